import { must } from '@/server/common/control'
import { bindsReasoning } from '../log/bound-reasoning'
import type { Slot } from '../log/context'
import type { CallEvent, Event, MessageEvent, Transient } from '../log/events'
import type { Full } from '../log/fold'
import { MAIN_LANE } from '../log/log'
import { textOf, toolResultOf, type Item, type Tool } from '../log/message'
import { renderRulesFor } from '../log/render-rules'
import { settingText } from '../strategies/setting'
import { GrowingLog } from '../strategies/stepper/growing-log'
import { BY_PLEAT } from './added'
import { gapsBetween, spliceFor } from './agent-edits'
import { LiveLane } from './live-lane'
import type { MemoryTools } from './memory-calls'
import type { AskedMessage } from './prompts'
import { pricesOfModel, windowOfModel, type LiveSetup } from './setup'
import { spokenIn } from './signature'
import type { HistoryEntry, LiveTurn } from './turn'

/** No tokenizer differs from the stand-in by more. A server that reports such a size is counting something else. */
const SCALES = { least: 0.6, most: 1.8 }
/** A smaller error is not worth sizing the whole prompt again. */
const SCALE_ERROR = 0.01

const isSameTool = (a: Tool, b: Tool | undefined): boolean =>
  a === b || JSON.stringify(a) === JSON.stringify(b)

/** One context of a live agent: its log, the strategy at work on it, and the agent's own history as last seen. */
export class LiveConversation {
  readonly log: GrowingLog
  readonly lane: LiveLane
  readonly setting: string
  history: HistoryEntry[] = []
  /** True once the context differs from the agent's own. */
  isEdited = false
  /** The strategy's failures in a row. */
  failures = 0
  tools: MemoryTools | undefined
  /** The slots that the last call was sent, as far as a reply's reasoning can still be bound to them. */
  #sent: readonly Slot<Full>[] = []
  #keepsPrefix = false

  /** The ids of its events begin with `prefix`. */
  constructor(setup: LiveSetup, prefix: string, model: string | undefined, time: number) {
    const { strategy, count, scale, budget = windowOfModel(model).budget } = setup
    const header = { name: '', format: 'requests', fidelity: 'captured', model } as const
    const empty = { header, lanes: [{ id: MAIN_LANE, kind: 'main' as const }], events: [] }
    this.log = new GrowingLog(empty, 0, MAIN_LANE, renderRulesFor(model), prefix, count, scale)
    this.lane = new LiveLane(this.log, strategy, budget)
    this.lane.prices = pricesOfModel(setup, model, time)
    this.setting = settingText({ strategy: strategy.strategy.name, params: strategy.params })
  }

  /** Writes the events of stored turns again. The strategy that made them gets its own state back. */
  restore(path: readonly LiveTurn[]): void {
    let isOwn = path.every(({ setting }) => setting === this.setting)
    for (const { events, steppings, history } of path) {
      let written = 0
      const writeUpTo = (end: number): void =>
        events.slice(written, (written = end)).forEach(this.write, this)
      for (const { start, end, coming } of steppings) {
        if (!isOwn) break
        writeUpTo(start)
        this.lane.coming = coming
        try {
          this.lane.catchUp(events.slice(start, (written = end)))
        } catch {
          isOwn = false
        }
      }
      writeUpTo(events.length)
      this.history.splice(history.kept, Infinity, ...history.added)
      this.isEdited ||= events.some(({ extra }) => extra?.pleat ?? extra?.pleatNote)
    }
    if (!isOwn) this.lane.restart()
  }

  write(event: Event): void {
    if (event.kind === 'call') this.#noteCall(event)
    if (event.kind === 'preamble') [this.#sent, this.#keepsPrefix] = [[], false]
    this.log.write(event)
  }

  /** Makes the system prompt and the tools these. `isPleats`: they differ from the agent's. */
  setPreamble(system: string | undefined, tools: readonly Tool[], isPleats: boolean): void {
    const { context } = this.log
    const held = context.tools ?? []
    const hasSystem = (system ?? '') === (context.system ?? '')
    const hasTools =
      held.length === tools.length && held.every((tool, index) => isSameTool(tool, tools[index]))
    this.isEdited ||= isPleats
    if (hasSystem && hasTools) return
    this.write({
      kind: 'preamble',
      id: this.log.newId(),
      lane: MAIN_LANE,
      ...(!hasSystem && { system: system ?? '' }),
      ...(!hasTools && { tools: [...tools] }),
      ...(isPleats && { extra: BY_PLEAT }),
    })
  }

  /** Adds one of the agent's messages to its history, as the item with this id. */
  remember(key: string, id: string, { parts }: AskedMessage): void {
    this.history.push(this.#entry(key, id, parts))
  }

  /** Writes one of the agent's messages, with the strategy's note if it gets one. */
  append(key: string, message: MessageEvent, takesNote: boolean): void {
    const { parts } = message
    const written = takesNote ? this.lane.append(message) : (this.log.write(message), message)
    this.remember(key, message.id, message)
    if (written.parts === parts) return
    const pleatNote = textOf((toolResultOf(written.parts)?.content ?? written.parts).slice(-1))
    written.extra = { ...written.extra, pleatNote }
    this.isEdited = true
  }

  /** Makes the agent's history these messages, where it has changed them. Returns how many stay at its start. */
  follow(keys: readonly string[], messages: readonly AskedMessage[]): number {
    const { log } = this
    const gaps = gapsBetween(
      this.history.map(({ key }) => key),
      keys,
    )
    // From the end, so that the positions of the earlier gaps hold.
    for (const gap of gaps.toReversed()) {
      const added = messages
        .slice(gap.start, gap.end)
        .map(({ role, parts, tag }): Item => ({ id: log.newId(), role, parts, tag }))
      const splice = spliceFor(log, this.history, gap, added)
      if (splice) log.add({ kind: 'replace', cause: 'inferred', splices: [splice] })
      const entries = added.map(({ id, parts }, index) =>
        this.#entry(must(keys[gap.start + index]), id, parts),
      )
      this.history.splice(gap.from, gap.to - gap.from, ...entries)
    }
    return gaps[0]?.from ?? keys.length
  }

  /** Drops the signed reasoning that follows the first change since the last call, which the server would refuse. */
  dropUnboundReasoning(model: string | undefined): void {
    if (!this.isEdited || !bindsReasoning(model)) return
    const { log } = this
    const slots = [...log.slots]
    const changed = this.#sent.findIndex((slot, index) => slot !== slots[index])
    if (changed < 0 && this.#keepsPrefix) return
    for (const { item, stub } of slots.slice(changed < 0 ? this.#sent.length : changed)) {
      if (stub === undefined && item.parts.some((part) => part.type === 'reasoning' && part.signature))
        log.add({ kind: 'mask', item: item.id, stub: spokenIn(item.parts), extra: BY_PLEAT })
    }
  }

  #entry(key: string, id: string, parts: Item['parts']): HistoryEntry {
    return { key, id, tokens: this.log.count(textOf(parts)) }
  }

  #noteCall({ usage, transient = [], reply }: CallEvent): void {
    if (reply !== undefined) [this.#sent, this.#keepsPrefix] = [[...this.log.slots], transient.length === 0]
    this.calibrate(usage?.promptTokens ?? NaN, transient)
  }

  /** The server's count of the prompt corrects the tokenizer, as a lane's calibration does in a simulation. */
  calibrate(promptTokens: number, transient: readonly Transient[]): void {
    const { lane } = this
    lane.transient = transient
    const error = promptTokens / lane.tokens
    const scale = lane.prompt.options.scale * error
    if (Math.abs(error - 1) > SCALE_ERROR && scale >= SCALES.least && scale <= SCALES.most)
      lane.prompt.rescale(scale)
    lane.transient = []
  }
}
