import { actionsOf } from '../../analysis/facts/extract'
import { withoutAdvice } from '../../edits/offer'
import { isResearchTool } from '../../findings/kinds/stalled-search'
import { askedThinking, asksLongLifetime, effortOf, serviceTierOf } from '../../log/call-terms'
import type { CallEvent, Event, MessageEvent, Transient } from '../../log/events'
import type { Full } from '../../log/fold'
import { Seqs } from '../../log/kernel'
import type { Log } from '../../log/log'
import { measure } from '../../log/measure'
import { isObservation, text, toolResultOf, type Item, type Part } from '../../log/message'
import type { EntryNumber, ItemNumber, StepNumber } from '../../log/numbers'
import { withSuffix } from '../../log/render'
import type { Bare, SizedItem } from '../../log/skeleton'
import { isHead, type Steps } from '../../log/steps'
import type { Configured } from '../registry'
import type { FindingOp, MaskOp } from '../strategy'
import { stubText, type ReplaceDraft } from './drafts'
import type { GrowingLog } from './growing-log'
import { cutLimitsOf, repeatsOf } from './hindsight'
import { NameReader, type NamesByResult } from './names'
import { stillFitting } from './recorded'
import { SteppedLane, type TransientSize } from './stepped-lane'
import { Stepper, type Stepping } from './stepper'

const NOTE = /\n?<NOTE>step \d+, \d+ tokens left<\/NOTE>\s*$/

/** The parts without SWE-MeM's note at their end. Undefined if they have none. */
function withoutNote(parts: readonly Part[]): Part[] | undefined {
  const result = toolResultOf(parts)
  const content = result?.content ?? parts
  const last = content.at(-1)
  if (last?.type !== 'text' || !NOTE.test(last.text.slice(-100))) return undefined
  const said = last.text.replace(NOTE, '')
  const rest = said ? [text(said)] : []
  return result
    ? [{ ...result, content: [...result.content.slice(0, -1), ...rest] }]
    : [...parts.slice(0, -1), ...rest]
}

/** How ACM's hint or Scroll's digest starts. Undefined for any other text. */
const labelOf = ({ text: said }: Transient): string | undefined =>
  /^\s*\[(CURRENT CONTEXT TOKEN:|working memory\])/.exec(said)?.[1]

/** What only a whole log shows, by the ids of replies, as it was at one step. */
interface Hindsight {
  readonly step: StepNumber
  readonly repeats: ReadonlySet<string>
  readonly lateResults: ReadonlyMap<string, string>
}

/**
 * Runs a strategy on a log with its text: `append` each new message, run `prepare` before each call, and send
 * `log.render(lane.transient)`. It needs no store and no endpoint, and can start at the end of a stored log.
 */
export class TextLane extends SteppedLane {
  readonly hasMemoryOps = true
  /** What only the coming call is shown. */
  transient: readonly Transient[] = []
  /** The messages of the strategy's findings. */
  readonly notes = new Set<string>()
  /** True once the strategy has changed or removed something that was in the context. */
  hasRewritten = false
  /** While it is set, a note or a hint that the recording has is kept in place of the strategy's own. */
  keepsRecorded = false
  readonly #seqs = new Seqs()
  readonly #names = new NameReader()
  #stepper!: Stepper
  #recordedTransient: readonly Transient[] = []
  #hindsight: Hindsight | undefined

  /** `recording` is the log whose actions are being played. Without one, a model is writing them. */
  constructor(
    readonly log: GrowingLog,
    private readonly configured: Configured,
    budget: number,
    private readonly recording?: Log,
  ) {
    super(log.lane, budget, log.prompt)
    this.restart()
  }

  /** Starts the strategy anew on the context as it is, as happens where a lane forks. */
  restart(): void {
    this.log.appended = this.slots.map(({ item }) => item)
    this.#stepper = new Stepper(this, this.configured)
  }

  /** Writes a message, with the strategy's note if it gets one. Returns it as it was written. */
  append(message: MessageEvent): MessageEvent {
    this.transient = []
    const note = this.#stepper.writesNotes && this.#stepper.noteFor(this.log.size(message))
    const noted = note ? { ...message, parts: withSuffix(message.parts, note) } : message
    this.log.write(noted)
    return noted
  }

  /**
   * Writes an event of the recording. A note is never added twice. The strategy offers its tools from the start, so
   * an edit's later offer of them changes nothing.
   */
  play(event: Event): void {
    const { log } = this
    const { tools } = this.configured.strategy
    if (event.kind === 'message') {
      const bare = this.#stepper.writesNotes && isObservation(event) && withoutNote(event.parts)
      if (bare && this.keepsRecorded) log.write(event)
      else this.append(bare ? { ...event, parts: bare } : event)
    } else if (event.kind === 'call' && this.cacheOp) {
      log.write({ ...event, breakpoints: this.breakpoints })
    } else if (event.kind === 'preamble' && event.system && tools) {
      log.write({ ...event, system: withoutAdvice(event.system, tools) })
    } else {
      const fitted = stillFitting<Full, Event>(event, log.context, this.headLength)
      log.write(fitted ?? { kind: 'preamble', id: event.id, lane: event.lane })
    }
  }

  /** Says which recorded call is to be prepared next. */
  comeTo(call: CallEvent): void {
    const model = call.model ?? this.prompt.sent.model ?? this.log.asLog.header.model
    this.coming = {
      time: call.time,
      model,
      longLived: asksLongLifetime(call),
      serviceTier: serviceTierOf(call),
      restarts: call.restarts,
      askedThinking: askedThinking(call),
      effort: effortOf(call),
    }
  }

  offerTools(): void {
    this.log.offer(this.configured.strategy.tools ?? [])
  }

  /** Readies the context for the next call. `recorded` is what the recording showed to that call alone. */
  prepare(recorded: readonly Transient[] = []): Stepping {
    this.offerTools()
    this.transient = this.#recordedTransient = recorded
    return this.#stepper.step(this.log.appended.splice(0))
  }

  get call(): number {
    return this.log.events.length
  }

  get step(): number {
    return this.log.step
  }

  get steps(): Steps<Bare> {
    return this.log.sizedSteps
  }

  get archives(): number {
    return this.log.archives.length
  }

  protected get pending(): TransientSize {
    return {
      transientTokens: this.transient.reduce((sum, each) => sum + this.count(each.text), 0),
      transientMessages: this.transient.filter(({ placement }) => placement === 'message').length,
    }
  }

  protected get names(): NamesByResult {
    return this.#names.of(this.log.events)
  }

  lateResult(reply: ItemNumber): number | undefined {
    const result = this.recording && this.#known().lateResults.get(this.log.idOf(reply))
    return result === undefined ? undefined : (this.log.numberOf(result) ?? Number.MAX_SAFE_INTEGER)
  }

  /** It analyses the whole log, which a live agent's calls cannot wait for unless the reply searches. */
  repeats(reply: ItemNumber): boolean {
    const actions = actionsOf(this.content(reply)?.parts ?? [])
    if (!actions.some(({ tool }) => isResearchTool(tool))) return false
    return this.#known().repeats.has(this.log.idOf(reply))
  }

  content(id: number): Item | undefined {
    return this.log.item(id)
  }

  seqOf(id: number): number | undefined {
    return this.#seqs.at(this.log.events, id)
  }

  protected isHead(id: number): boolean {
    return isHead(this.steps.span(id))
  }

  protected count(said: string): number {
    return this.log.count(said)
  }

  stubTokens({ id }: SizedItem, op: MaskOp): number {
    return this.count(stubText(this.content(id), op))
  }

  mask({ id }: SizedItem, op: MaskOp): void {
    this.hasRewritten = true
    this.log.add({ kind: 'mask', item: this.log.idOf(id), stub: stubText(this.content(id), op) })
  }

  release(item: ItemNumber): void {
    this.hasRewritten = true
    this.log.add({ kind: 'release', item: this.log.idOf(item) })
  }

  replace(draft: ReplaceDraft<number>): void {
    this.hasRewritten = true
    this.log.replace(draft)
  }

  show({ text: said, placement }: Transient): void {
    const [own, recorded] = [{ text: said, placement }, this.#recordedTransient]
    const others = recorded.filter((each) => labelOf(each) === undefined || labelOf(each) !== labelOf(own))
    this.transient = others.length < recorded.length && this.keepsRecorded ? recorded : [...others, own]
  }

  report({ message }: FindingOp): void {
    this.notes.add(message)
  }

  #known(): Hindsight {
    const step = this.recording ? 0 : this.step
    if (this.#hindsight?.step === step) return this.#hindsight
    const log = this.recording ?? this.log.asLog
    const skeleton = measure(log, this.log.count)
    const idAt = (number: EntryNumber): string => log.events[number]?.id ?? ''
    const late = [...cutLimitsOf(skeleton).lateResults]
    return (this.#hindsight = {
      step,
      repeats: new Set(repeatsOf(log, skeleton).map(idAt)),
      lateResults: new Map(late.map(([reply, result]) => [idAt(reply), idAt(result)])),
    })
  }
}
