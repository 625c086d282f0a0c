import { must, unreachable } from '@/server/common/control'
import type { CountTokens } from '@/server/common/tokens'
import { calledActions, writtenAction } from './actions'
import { CacheClues } from './cache-clues'
import { askedThinking, asksLongLifetime, effortOf, serviceTierOf, uncoveredTokens } from './call-terms'
import type { CallEvent, Event, MessageEvent } from './events'
import type { Log } from './log'
import { LogMemo } from './memo'
import { toolResultOf, type Item, type Part } from './message'
import { Numberer, type Numbered } from './numbering'
import type { EntryNumber } from './numbers'
import { maskedParts } from './render'
import { Sizer } from './sizer'
import {
  LOST_CALL,
  type SizedItem,
  type SkeletonCall,
  type SkeletonEvent,
  type SkeletonMessage,
} from './skeleton'
import { Subjects } from './subjects'
import { UndoLog } from './undo-log'

type Links = Partial<Pick<SizedItem, 'tool' | 'answers' | 'shows' | 'outdates'>>

/** A reply also holds what the provider's own tools returned, which is input to the model. */
const isWritten = (part: Part): boolean =>
  part.type !== 'image' && !(part.type === 'opaque' && /result|output|image/i.test(part.label))

type Output = Omit<Item, 'id'>

const outputOf = (reply: Output): Output =>
  reply.role === 'assistant' && reply.parts.every(isWritten)
    ? reply
    : { role: 'assistant', parts: reply.parts.filter(isWritten) }

const discardedBy = ({ discarded = [] }: CallEvent): Output =>
  outputOf({ role: 'assistant', parts: discarded })

const termsOf = (
  call: CallEvent,
): Pick<SkeletonCall, 'askedThinking' | 'effort' | 'longLived' | 'uncoveredTokens' | 'serviceTier'> => ({
  askedThinking: askedThinking(call),
  effort: effortOf(call),
  longLived: asksLongLifetime(call),
  uncoveredTokens: uncoveredTokens(call),
  serviceTier: serviceTierOf(call),
})

/** Field by field, which is several times as fast as a spread. */
const messageOf = (
  { lane, origin, answeredBy }: MessageEvent,
  id: number,
  item: SizedItem,
): SkeletonMessage => ({
  kind: 'message',
  id,
  lane,
  origin,
  role: item.role,
  tag: item.tag,
  key: item.key,
  tokens: item.tokens,
  keyWithReasoning: item.keyWithReasoning,
  reasoningTokens: item.reasoningTokens,
  imageTokens: item.imageTokens,
  blocks: item.blocks,
  lines: item.lines,
  chars: item.chars,
  tool: item.tool,
  answers: item.answers,
  failed: item.failed,
  shows: item.shows,
  outdates: item.outdates,
  answeredBy,
})

/** Sizes the events of a log, which must be given in order. */
export class Measurer {
  numbered: Numbered[] = []
  readonly undo = new UndoLog()
  readonly #numberer = new Numberer()
  readonly #numbers = new Map<string, number>()
  readonly #sizer: Sizer
  /** By call id. Some producers reuse ids, so the latest call wins. */
  readonly #toolCalls = new Map<string, Omit<Links, 'answers'> & { readonly reply: string }>()
  readonly #subjects: Subjects
  readonly #lastReply = new Map<string, Item>()
  /** By lane: the model of its first call, and of its latest. */
  firstModels = new Map<string, { readonly model: string; readonly position: number }>()
  readonly #models = new Map<string, string>()
  readonly #clues = new CacheClues((id) => this.#content(id), this.undo)

  /** `model` is for the lanes whose calls name none. */
  constructor(
    log: Pick<Log, 'events'>,
    count: CountTokens,
    private readonly model?: string,
    private readonly memo = new LogMemo(true),
  ) {
    this.number(log, 0)
    this.#sizer = new Sizer(count, 1, memo, this.undo)
    this.#subjects = new Subjects(memo, this.undo)
  }

  /** Takes a version of the log, whose events before `from` are those that it had. */
  number(log: Pick<Log, 'events'>, from: number): void {
    for (const { id } of this.numbered.slice(from)) this.#numbers.delete(id)
    this.firstModels = new Map([...this.firstModels].filter(([, { position }]) => position < from))
    this.numbered = this.#numberer.number(log, from)
    this.numbered.slice(from).forEach((entry, index) => {
      this.#numbers.set(entry.id, from + index)
      if (entry.kind === 'call' && entry.model && !this.firstModels.has(entry.lane))
        this.firstModels.set(entry.lane, { model: entry.model, position: from + index })
    })
  }

  /** For a log that is still being written: numbers an event or an inserted item before it is sized. */
  adopt(entry: Numbered, number: EntryNumber): void {
    this.numbered[number] = entry
    this.#numbers.set(entry.id, number)
  }

  numberOf(id: string | undefined): number | undefined {
    return id === undefined ? undefined : this.#numbers.get(id)
  }

  event(event: Event, id: number): SkeletonEvent {
    const base = { id, lane: event.lane, origin: event.origin }
    if (event.kind === 'call' && event.model) this.undo.set(this.#models, event.lane, event.model)
    this.#sizer.readBy(this.#models.get(event.lane) ?? this.firstModels.get(event.lane)?.model ?? this.model)
    switch (event.kind) {
      case 'message':
        this.#clues.message(event)
        return messageOf(event, id, this.#sizer.item(id, event, this.#links(event, event.lane)))
      case 'call':
        return this.#call(event, id)
      case 'replace': {
        const splices = event.splices.map((splice) => ({
          remove: splice.remove.map((item) => this.#number(item)),
          insert: splice.insert.map((entry) =>
            'keep' in entry ? { keep: this.#number(entry.keep) } : this.#item(entry, event.lane),
          ),
          before: this.numberOf(splice.before),
        }))
        const { cause, uncertain, tokensBefore } = event
        return {
          kind: 'replace',
          ...base,
          cause,
          splices,
          by: this.numberOf(event.by),
          uncertain,
          tokensBefore,
          volatile: this.#clues.volatile(event),
        }
      }
      case 'mask': {
        const item = must(this.#content(event.item), `Item ${event.item}`)
        const stub = this.#sizer.parts(item.role, maskedParts(item.parts, event.stub))
        return {
          kind: 'mask',
          ...base,
          item: this.#number(event.item),
          stub,
          volatile: this.#clues.volatile(event),
        }
      }
      case 'release':
        return { kind: 'release', ...base, item: this.#number(event.item) }
      case 'preamble':
        return {
          kind: 'preamble',
          ...base,
          system: event.system === undefined ? undefined : this.#sizer.text(event.system),
          tools: event.tools && this.#sizer.tools(event.tools),
          volatile: this.#clues.volatile(event),
        }
      default:
        return unreachable(event)
    }
  }

  #number(id: string): number {
    return must(this.#numbers.get(id), `Item ${id}`)
  }

  #content(id: string | undefined): Item | undefined {
    const entry = this.numbered[this.numberOf(id) ?? -1]
    return entry && 'parts' in entry ? entry : undefined
  }

  #call(call: CallEvent, id: number): SkeletonCall {
    const reply = this.#content(call.reply)
    const output = this.#sizer.item(
      0,
      reply ? this.memo.of(outputOf, reply) : this.memo.of(discardedBy, call),
    )
    const terms = this.memo.of(termsOf, call)
    const transient = call.transient ?? []
    return {
      kind: 'call',
      id,
      lane: call.lane,
      origin: call.origin,
      model: call.model,
      time: call.time,
      endTime: call.endTime,
      status: call.status,
      usage: call.usage,
      cost: call.cost,
      reply: this.numberOf(call.reply),
      outputTokens: output.tokens + output.reasoningTokens,
      transientTokens: transient.reduce((sum, { text }) => sum + this.#sizer.text(text).tokens, 0),
      transientMessages: transient.filter(({ placement }) => placement === 'message').length,
      thinking: this.#clues.thinking(call),
      askedThinking: terms.askedThinking,
      effort: terms.effort,
      restarts: call.restarts,
      resent: call.resent,
      longLived: terms.longLived,
      breakpoints: call.breakpoints,
      uncoveredTokens: terms.uncoveredTokens,
      serviceTier: terms.serviceTier,
      gap: undefined,
    }
  }

  #item(item: Item, lane: string): SizedItem {
    const id = this.#number(item.id)
    return this.#sizer.item(id, item, this.#links(item, lane))
  }

  #links(item: Item, lane: string): Links {
    if (item.role === 'assistant') {
      const actions = this.memo.of(calledActions, item.parts)
      for (const action of actions) {
        const { shows, outdates } = this.#subjects.of(action)
        this.undo.set(this.#toolCalls, `${action.callId}`, {
          tool: action.tool,
          reply: item.id,
          shows,
          outdates,
        })
      }
      this.undo.set(this.#lastReply, lane, item)
      return { tool: actions[0]?.tool }
    }
    const result = toolResultOf(item.parts)
    if (result?.callId !== undefined) {
      const call = this.#toolCalls.get(result.callId)
      if (!call) return { tool: result.name, answers: LOST_CALL }
      return {
        tool: call.tool,
        answers: this.#number(call.reply),
        shows: call.shows,
        outdates: call.outdates,
      }
    }
    const reply = item.tag === 'observation' ? this.#lastReply.get(lane) : undefined
    const action = reply && this.memo.of(writtenAction, reply.parts)
    return { tool: result?.name ?? action?.tool, ...(action && this.#subjects.of(action)) }
  }
}
