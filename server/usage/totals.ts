import { sort, sum } from 'd3-array'
import { NONE } from '@/server/runs/shared/run-query'
import type { CostByCause } from './shared/causes'
import { isoDay } from './shared/days'
import { BILL_CAUSES, type UsageFacet } from './shared/measures'
import type { BillSlice } from './shared/roll-up'

/** What some calls came to. */
export interface UsageTotals {
  /** The runs that made them. */
  readonly runs: number
  readonly calls: number
  /** Those with neither a recorded cost nor a price, which `total` leaves out. */
  readonly unpricedCalls: number
  readonly promptTokens: number
  readonly outputTokens: number
  /** In US dollars: the sum of `causes`. Null if no call has a cost. */
  readonly total: number | null
  readonly causes: CostByCause
}

/** A slice with what is known of its run. */
export interface RunSlice {
  readonly run: { readonly id: string; readonly folder: string | null; readonly agent: string | null }
  readonly slice: BillSlice
}

/** Adds slices up. Those of one run must come one after another. */
export class UsageSum {
  readonly #costs = new Float64Array(BILL_CAUSES.length)
  readonly #counts = { runs: 0, calls: 0, unpricedCalls: 0, promptTokens: 0, outputTokens: 0 }
  #last: RunSlice['run'] | undefined

  add({ run, slice }: RunSlice): void {
    const counts = this.#counts
    const costs = this.#costs
    if (run !== this.#last) counts.runs++
    this.#last = run
    counts.calls += slice[2]
    counts.unpricedCalls += slice[3]
    counts.promptTokens += slice[4]
    counts.outputTokens += slice[5]
    for (let cause = 0; cause < costs.length; cause++)
      costs[cause] = (costs[cause] ?? 0) + (slice[6][cause] ?? 0)
  }

  totals(): UsageTotals {
    const [counts, costs] = [this.#counts, this.#costs]
    return {
      ...counts,
      total: counts.calls > counts.unpricedCalls ? sum(costs) : null,
      causes: Object.fromEntries(BILL_CAUSES.map((cause, index) => [cause, costs[index]])) as CostByCause,
    }
  }
}

export function usageTotalsOf(slices: readonly RunSlice[]): UsageTotals {
  const all = new UsageSum()
  for (const slice of slices) all.add(slice)
  return all.totals()
}

export interface UsageGroup extends UsageTotals {
  /** `NONE` where it is not known. */
  readonly key: string
}

export const keyOf = ({ run, slice }: RunSlice, by: UsageFacet | 'day'): string =>
  (by === 'day' ? slice[0] !== null && isoDay(slice[0]) : by === 'model' ? slice[1] : run[by]) || NONE

/** Days in order, with the unknown one last. Other groups come dearest first, and then by tokens. */
export function usageGroupsOf(slices: readonly RunSlice[], by: UsageFacet | 'day'): UsageGroup[] {
  const sums = new Map<string, UsageSum>()
  for (const slice of slices) {
    const key = keyOf(slice, by)
    let group = sums.get(key)
    if (!group) sums.set(key, (group = new UsageSum()))
    group.add(slice)
  }
  const all = Array.from(sums, ([key, group]) => ({ key, ...group.totals() }))
  return by === 'day'
    ? sort(
        all,
        ({ key }) => key === NONE,
        ({ key }) => key,
      )
    : sort(
        all,
        ({ total }) => -(total ?? 0),
        ({ promptTokens }) => -promptTokens,
        ({ key }) => key,
      )
}
