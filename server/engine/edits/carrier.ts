import { least } from 'd3-array'
import { must } from '@/server/common/control'
import type { SpliceOf } from '../log/context'
import type { Event } from '../log/events'
import type { Full } from '../log/fold'
import type { Log } from '../log/log'
import type { EventNumber } from '../log/numbers'
import { FULL_PAIRING, isHead, Steps, type StepSpan } from '../log/steps'
import { hasEffect, rebaseSplices, type Followers } from './rebase'
import { renumberer } from './renumber'

/** What later ops must know of one inserted step. */
interface InsertedStep {
  readonly number: number
  readonly range: ReadonlySet<string>
  readonly followers: Followers<Full>
  /** The followers that are still visible. */
  readonly standing: Set<string>
  readonly gone: Set<string>
}

const namedBy = (splices: readonly SpliceOf<Full>[]): string[] =>
  splices.flatMap(({ remove, before }) => (before === undefined ? remove : [...remove, before]))

/**
 * Reads one lane's history from its start, while compressions are inserted where it stands. `insertEvents` and
 * `renumber` carry the whole rest of a log over one edit. This carries one event over all the edits, when it is reached.
 */
export class Carrier {
  /** Those that have been read or inserted. */
  readonly events: Event[] = []
  readonly steps: Steps<Full>
  readonly #old: Steps<Full>
  readonly #renumbered: (event: Event) => Event
  /** By the items that they removed, or that their own items follow. */
  readonly #concerned = new Map<string, InsertedStep[]>()
  readonly #compressed = new Set<string>()
  #inserted = 0
  #position = 0

  constructor(
    private readonly log: Log,
    lane: string,
  ) {
    this.steps = new Steps<Full>(FULL_PAIRING, log.lanes)
    this.#old = Steps.of<Full>(log, FULL_PAIRING)
    const now = { span: (id: string) => this.#spanOf(id) }
    this.#renumbered = renumberer({ old: this.#old, now, events: log.events, summaryId: (id) => id }, lane)
  }

  /** Reads on to a position of the log that it was given, and gives those events as they now are. */
  readTo(end: EventNumber): Event[] {
    const carried = this.log.events.slice(this.#position, end).flatMap((event) => this.#carried(event) ?? [])
    this.#position = end
    // A compress call's text names the range of the op that comes after it, so the steps go first.
    for (const event of carried) this.steps.apply(event)
    const read = this.#inserted > 0 ? carried.map(this.#renumbered) : carried
    for (const event of read) this.events.push(event)
    return read
  }

  /** `standing` are the items that the step leaves in the context, and `range` those that it takes out. */
  insert(
    events: readonly Event[],
    range: readonly string[],
    standing: readonly string[],
    followers: Followers<Full>,
  ): void {
    const step = {
      ...{ number: ++this.#inserted, range: new Set(range), followers },
      ...{ standing: new Set(standing), gone: new Set<string>() },
    }
    for (const id of new Set([...range, ...[...followers.values()].flat()]))
      this.#concerned.set(id, [...(this.#concerned.get(id) ?? []), step])
    for (const id of range) this.#compressed.add(id)
    for (const event of events) {
      this.steps.apply(event)
      this.events.push(event)
    }
  }

  /** What has not been read comes after every inserted step. */
  #spanOf(id: string): StepSpan {
    const [now, old] = [this.steps.span(id), this.#old.span(id)]
    if (!isHead(now) || isHead(old)) return now
    return { ...old, first: old.first + this.#inserted, last: old.last + this.#inserted }
  }

  #carried(event: Event): Event | undefined {
    if (event.kind === 'mask' || event.kind === 'release')
      return this.#compressed.has(event.item) ? undefined : event
    if (event.kind !== 'replace') return event
    let splices: readonly SpliceOf<Full>[] = event.splices
    let step = this.#nextConcerned(splices, 0)
    if (!step) return event
    for (; step; step = this.#nextConcerned(splices, step.number)) {
      const { range, followers, standing, gone } = must(step)
      const has = (id: string): boolean => (followers.has(id) ? standing.has(id) : !range.has(id))
      splices = rebaseSplices<Full>(splices, { has }, followers, gone)
      for (const { remove } of splices) for (const id of remove) standing.delete(id)
    }
    if (!hasEffect(splices)) return undefined
    return {
      ...event,
      splices: splices.map((splice) => ({
        ...splice,
        remove: [...splice.remove],
        insert: [...splice.insert],
      })),
    }
  }

  /** The other steps would leave these splices as they are. */
  #nextConcerned(splices: readonly SpliceOf<Full>[], after: number): InsertedStep | undefined {
    const steps = namedBy(splices).flatMap((id) => this.#concerned.get(id) ?? [])
    return least(
      steps.filter(({ number }) => number > after),
      ({ number }) => number,
    )
  }
}
