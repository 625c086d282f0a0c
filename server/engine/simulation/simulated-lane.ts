import { must } from '@/server/common/control'
import { profileFor } from '../cache/profiles'
import type { Slot } from '../log/context'
import type { Transient } from '../log/events'
import { MANAGE_CONTEXT_TOOL } from '../log/memory/acm'
import type { Item } from '../log/message'
import type { ItemNumber } from '../log/numbers'
import type {
  Bare,
  Sized,
  SizedItem,
  SkeletonCall,
  SkeletonEvent,
  SkeletonLane,
  SkeletonMessage,
} from '../log/skeleton'
import type { Steps } from '../log/steps'
import { isReply } from '../strategies/cuts'
import type { Configured } from '../strategies/registry'
import { stubText, type InsertedItemDraft, type ReplaceDraft } from '../strategies/stepper/drafts'
import type { NamesByResult } from '../strategies/stepper/names'
import { stillFitting } from '../strategies/stepper/recorded'
import { SteppedLane } from '../strategies/stepper/stepped-lane'
import { Stepper, type Stepping } from '../strategies/stepper/stepper'
import type { FindingOp, MaskOp } from '../strategies/strategy'
import { copyOfCall, copyOfMessage } from './copies'
import { madeKey } from './made-text'
import type { SimulatedLog } from './simulated-log'
import { askedSummary, SimulatedSummary, type AskedSummary } from './summaries'

/** A lane that waits for a summary to be among its options. */
export interface SummaryWait {
  readonly request: AskedSummary
  readonly slots: readonly Slot<Bare>[]
  readonly goOn: () => SummaryWait | undefined
}

/** Plays one lane's recorded events through the stepper, and writes them and the strategy's ops as sizes. */
export class SimulatedLane extends SteppedLane {
  readonly hasMemoryOps: boolean
  call = -1
  step = 0
  archives = 0
  /** The call that is about to be made, with the transient text that it has so far. */
  pending: SkeletonCall | undefined = undefined
  readonly #stepper: Stepper
  #recordedCall: SkeletonCall | undefined = undefined
  #summary: SimulatedSummary | undefined = undefined
  #appended: SizedItem[]
  #offered: boolean

  constructor(
    readonly log: SimulatedLog,
    readonly source: SkeletonLane,
    configured: Configured,
    budget: number,
    /** The definitions of the strategy's tools, if it has any. */
    private readonly tools: Sized | undefined,
    /** Whether it waits for a summary that is not written, where it would make a placeholder. */
    private readonly waits: boolean,
  ) {
    super(source.id, budget, log.analyser.prompts.lane(source.id), source.calibration.hidden)
    this.hasMemoryOps = log.options.keepOps ?? false
    this.prices = log.settings.prices
    this.profile = log.settings.profile
    this.#stepper = new Stepper(this, configured)
    // A fork starts with its parent's context, where the tools may be on offer already.
    this.#appended = this.slots.map((slot) => slot.item)
    this.#offered = (this.prompt.context.tools?.key ?? 0) < 0
    if (this.#appended.length > 0) this.step = this.steps.replies(this.lane).length
  }

  play(event: SkeletonEvent): SummaryWait | undefined {
    if (event.kind === 'call') return this.#call(event)
    if (event.kind === 'message') this.#message(event)
    else this.#op(event)
    return undefined
  }

  #op(event: Exclude<SkeletonEvent, SkeletonCall | SkeletonMessage>): void {
    if (event.kind === 'preamble' && event.tools && this.tools)
      return this.log.push({ ...event, tools: this.#withTools(event.tools) })
    if (event.kind === 'replace' && event.cause === 'manage_context') this.archives++
    // An op with nothing left to do keeps its id, since a lane may fork there.
    const { id, lane, origin } = event
    const fitted = stillFitting<Bare, SkeletonEvent>(event, this.prompt.context, this.headLength)
    this.log.push(fitted ?? { kind: 'preamble', id, lane, origin, system: undefined, tools: undefined })
  }

  #message(event: SkeletonMessage): void {
    if (isReply(event)) this.step++
    const note = this.#stepper.noteFor(event)
    const item = note ? copyOfMessage(event, this.log.maker.extend(event, note, Infinity)) : event
    this.#appended.push(item)
    this.log.push(item)
  }

  #call(call: SkeletonCall): SummaryWait | undefined {
    const { log, lane } = this
    if (this.tools && !this.#offered) {
      const tools = this.#withTools(this.prompt.context.tools)
      log.push({ kind: 'preamble', id: log.nextId++, lane, origin: undefined, system: undefined, tools })
    }
    this.call = call.id
    this.coming = this.pending = this.#recordedCall = call
    const stepping = this.#stepper.step(this.#appended)
    this.#appended = []
    return this.#finishCall(stepping, stepping.next())
  }

  #finishCall(stepping: Stepping, first: ReturnType<Stepping['next']>): SummaryWait | undefined {
    for (let asked = first; !asked.done; asked = stepping.next(this.#summary.written)) {
      const request = this.waits && askedSummary(this, asked.value)
      if (request && !request.written) return this.#wait(request, stepping, asked)
      this.#summary = new SimulatedSummary(this, asked.value)
    }
    const call = must(this.pending)
    this.log.push(this.cacheOp ? Object.assign(copyOfCall(call), { breakpoints: this.breakpoints }) : call)
    this.pending = undefined
    return undefined
  }

  #wait(request: AskedSummary, stepping: Stepping, asked: ReturnType<Stepping['next']>): SummaryWait {
    return { request, slots: this.slots, goOn: () => this.#finishCall(stepping, asked) }
  }

  #withTools(recorded: Sized | undefined): Sized {
    this.#offered = true
    return {
      key: madeKey('tools', recorded?.key),
      tokens: (recorded?.tokens ?? 0) + (this.tools?.tokens ?? 0),
    }
  }

  get steps(): Steps<Bare> {
    return this.log.steps
  }

  protected get names(): NamesByResult {
    return this.log.options.names ?? {}
  }

  lateResult(reply: ItemNumber): number | undefined {
    const { lateResults } = this.log.input
    return lateResults.size > 0 ? lateResults.get(reply) : undefined
  }

  repeats(reply: ItemNumber): boolean {
    return this.log.repeats.has(reply)
  }

  content(id: number): Item | undefined {
    return id < this.log.input.nextId ? this.log.options.content?.(id) : undefined
  }

  protected isHead(id: number): boolean {
    return this.log.input.head.has(id)
  }

  protected count(text: string): number {
    return this.log.maker.count(text)
  }

  #stub(item: SizedItem, op: MaskOp): Sized {
    const { maker, options } = this.log
    const { key, tokens } = op.keepChars ? maker.extend(item, op.stub, op.keepChars) : maker.make(op.stub)
    const content = options.count && this.content(item.id)
    return { key, tokens: content ? this.count(stubText(content, op)) : tokens }
  }

  stubTokens(item: SizedItem, op: MaskOp): number {
    return this.#stub(item, op).tokens
  }

  mask(item: SizedItem, op: MaskOp): void {
    const { log, lane } = this
    const stub = this.#stub(item, op)
    log.push({ kind: 'mask', id: log.nextId++, lane, origin: undefined, item: item.id, stub })
  }

  release(item: ItemNumber): void {
    const { log, lane } = this
    const profile = log.settings.profile ?? profileFor(this.#recordedCall?.model ?? this.source.model)
    if (profile.selfHosted)
      return log.push({ kind: 'release', id: log.nextId++, lane, origin: undefined, item })
    const message = `${profile.label} is a hosted API and cannot release KV entries, so releasing changes nothing there. Mask instead, or choose a self-hosted profile.`
    log.report('cannot-release', this.call, message)
  }

  replace({ cause, splices: drafts, by, trigger }: ReplaceDraft<number>): void {
    const { log, lane } = this
    const splices = drafts.map(({ remove, insert }) => ({ remove, insert: this.#items(insert) }))
    if (trigger) must(this.#summary).record(splices.flatMap(({ insert }) => insert))
    if (cause === 'manage_context') this.archives++
    const id = log.nextId++
    log.push({ kind: 'replace', id, lane, origin: undefined, cause, splices, by, uncertain: undefined })
  }

  #items(drafts: readonly InsertedItemDraft<number>[]): SizedItem[] {
    const { log } = this
    let call: ItemNumber | undefined
    return drafts.map(({ role, tag, text, tokens, answers = call }) => {
      const isCounted = log.options.count && tag !== 'placeholder'
      const size = log.maker.make(text, isCounted ? undefined : tokens)
      const item = log.item(role, tag, size, role === 'user' ? undefined : MANAGE_CONTEXT_TOOL.name, answers)
      if (role === 'assistant') call = item.id
      return item
    })
  }

  show(transient: Transient): void {
    this.log.transients.set(this.call, transient)
    const call = (this.pending = copyOfCall(must(this.#recordedCall)))
    call.transientTokens += this.count(transient.text)
    if (transient.placement === 'message') call.transientMessages++
  }

  report({ finding, message }: FindingOp): void {
    this.log.report(finding, this.call, message)
  }
}
