import type { Log } from './log'
import { commonStart } from './sharing'

interface Earlier {
  readonly log: Log
  readonly result: unknown
}

/** How many events two logs begin with, as the very same objects, in lanes that mean the same. */
function sharedLength(before: Log, after: Log): number {
  const lanes = new Map(after.lanes.map((lane) => [lane.id, lane]))
  const isAlike = before.lanes.every(({ id, kind, forkAfter }) => {
    const lane = lanes.get(id)
    return lane === undefined || (lane.kind === kind && lane.forkAfter === forkAfter)
  })
  if (!isAlike || before.header.format !== after.header.format) return 0
  return commonStart(before.events, after.events)
}

/**
 * What has been worked out from a log, for use on its next version. It knows an event by its object, so the versions
 * must share those that have not changed. A new memo gives the same results as one that has been used.
 */
export class LogMemo {
  readonly #results = new Map<
    unknown,
    Pick<Map<object, unknown>, 'get'> & { set(key: object, value: unknown): unknown }
  >()
  readonly #earlier = new Map<string, Earlier>()

  /** One that outlasts its log lets go of what the log has lost. That takes weak maps, which slow the collector. */
  constructor(readonly isLasting = false) {}

  /** `work(value)`, for a function that depends on nothing else and is made only once. */
  of<Value extends object, Result>(work: (value: Value, memo: LogMemo) => Result, value: Value): Result {
    let results = this.#results.get(work)
    if (!results) this.#results.set(work, (results = this.isLasting ? new WeakMap() : new Map()))
    let result = results.get(value) as Result | undefined
    if (result === undefined) results.set(value, (result = work(value, this)))
    return result
  }

  /**
   * Goes on with a pass over the events. `work` is given what it made of the last version, which it may reuse, and
   * the position of the first event that differs from that one's. With no earlier version, that is 0.
   */
  resume<Result>(
    name: string,
    log: Log,
    work: (from: number, earlier: Result | undefined) => Result,
  ): Result {
    const earlier = this.#earlier.get(name)
    this.#earlier.delete(name)
    const result = work(earlier ? sharedLength(earlier.log, log) : 0, earlier?.result as Result | undefined)
    this.#earlier.set(name, { log, result })
    return result
  }

  /** For results that each depend only on the events up to their `position`. `find` gives those from a position on. */
  since<Found extends { readonly position: number }>(
    name: string,
    log: Log,
    find: (from: number) => Iterable<Found>,
  ): readonly Found[] {
    return this.resume<Found[]>(name, log, (from, earlier = []) => [
      ...earlier.filter(({ position }) => position < from),
      ...find(from),
    ])
  }
}
