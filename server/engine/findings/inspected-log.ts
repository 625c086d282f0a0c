import { must } from '@/server/common/control'
import type { Analysis, CallAnalysis } from '../analysis/analysis'
import { outline, type Compaction, type Outline } from '../analysis/outline'
import { sizeOf } from '../analysis/transcript'
import type { Log } from '../log/log'
import { LogMemo } from '../log/memo'
import { isSummary, textOf, type Part } from '../log/message'
import { numbering, type Numbered } from '../log/numbering'
import type { EntryNumber, EventNumber } from '../log/numbers'
import type { Skeleton } from '../log/skeleton'
import { stepsNamed } from '../log/steps'
import { exchangesOf, type Exchange } from './exchanges'
import type { Evidence, Finding } from './finding'
import { opening } from './quote'

/** Says where one kind of finding shows. The registry adds the kind. */
export type Detector = (subject: InspectedLog) => Iterable<Omit<Finding, 'kind'>>

/** False when the model read a good deal that the log leaves out, such as project notes or attached files. */
export const isFullyLogged = ({ gapTokens, promptTokens }: CallAnalysis): boolean =>
  gapTokens <= 0.05 * promptTokens

/** A log with what every detector asks of it. An event's number is also its position in the log. */
export class InspectedLog {
  readonly numbered: readonly Numbered[]
  readonly outline: Outline
  /** The agent's calls, failed ones too, for each lane that has some. */
  readonly calls = new Map<string, CallAnalysis[]>()
  readonly exchanges: ReadonlyMap<string, readonly Exchange[]>
  readonly #compactions: ReadonlyMap<number, Compaction>

  constructor(
    readonly trajectory: Log,
    readonly skeleton: Skeleton,
    analysis: Analysis,
    /** Spares a log that has grown the reading of its earlier texts. */
    readonly memo = new LogMemo(),
  ) {
    this.numbered = numbering(trajectory)
    this.outline = outline(skeleton, {}, analysis)
    this.#compactions = new Map(this.outline.compactions.map((entry) => [entry.position, entry]))
    for (const lane of skeleton.lanes) if (lane.kind !== 'auxiliary') this.calls.set(lane.id, [])
    for (const call of analysis.calls) {
      if (call.event.origin !== 'inherited') this.calls.get(call.event.lane)?.push(call)
    }
    for (const [lane, calls] of this.calls) if (calls.length === 0) this.calls.delete(lane)
    this.exchanges = exchangesOf(trajectory, this.calls, memo)
  }

  /** Those that this log made, in the lanes where the agent made calls. */
  get compactions(): Compaction[] {
    return this.outline.compactions.filter(
      ({ event }) => event.origin !== 'inherited' && this.calls.has(event.lane),
    )
  }

  parts(number: EntryNumber): readonly Part[] {
    const entry = this.numbered[number]
    return entry && 'parts' in entry ? entry.parts : []
  }

  text(number: EntryNumber): string {
    return textOf(this.parts(number))
  }

  /** An item's size, as the transcript gives it. */
  tokens(number: EntryNumber): number {
    const { item, lane } = must(this.outline.lives.get(number))
    return sizeOf(this, lane, [item])
  }

  step(number: EntryNumber): number {
    return this.outline.steps.span(number).last
  }

  /** How many of a lane's calls come before a position. */
  callsBefore(lane: string, position: EventNumber): number {
    const calls = this.calls.get(lane) ?? []
    let [low, high] = [0, calls.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if (must(calls[middle]).position < position) low = middle + 1
      else high = middle
    }
    return low
  }

  callsBetween(lane: string, from: number, to: number): number {
    return this.callsBefore(lane, to) - this.callsBefore(lane, from)
  }

  callBefore(lane: string, position: EventNumber): CallAnalysis | undefined {
    return this.calls.get(lane)?.[this.callsBefore(lane, position) - 1]
  }

  callAfter(lane: string, position: EventNumber): CallAnalysis | undefined {
    return this.calls.get(lane)?.[this.callsBefore(lane, position)]
  }

  /** The number of the first call that saw what a compaction left, or else of the lane's last call. */
  callOf({ event, position }: Compaction): number {
    return must(this.callAfter(event.lane, position) ?? this.callBefore(event.lane, position)).position
  }

  /** The op after which the model could no longer read an item. Infinity if there is none. */
  hiddenAt(number: EntryNumber): number {
    const life = this.outline.lives.get(number)
    return Math.min(life?.leftAt ?? Infinity, life?.maskedAt ?? Infinity, life?.releasedAt ?? Infinity)
  }

  compactionAt(op: number): Compaction | undefined {
    return this.#compactions.get(op)
  }

  summaryOf({ inserted }: Compaction): number | undefined {
    return inserted.find((number) => isSummary(must(this.outline.lives.get(number)).item))
  }

  /** Names an op that hid something, to start a sentence. */
  nameOf(op: number): string {
    const compaction = this.compactionAt(op)
    if (compaction) return `Compaction ${compaction.number} (${stepsNamed(compaction.span)})`
    return this.numbered[op]?.kind === 'mask' ? 'Masking' : 'A KV release'
  }

  /** Points at an op that hid something: at its summary, if it wrote one. */
  evidenceOf(op: number): Evidence {
    const compaction = this.compactionAt(op)
    const summary = compaction && this.summaryOf(compaction)
    return summary === undefined
      ? { number: op, label: 'Hidden here' }
      : { number: summary, label: 'The summary', quote: opening(this.text(summary)) }
  }
}
