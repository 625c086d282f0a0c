import { rollups, sort, sum } from 'd3-array'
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

export function usageTotalsOf(slices: readonly RunSlice[]): UsageTotals {
  const counted = (index: 2 | 3 | 4 | 5): number => sum(slices, ({ slice }) => slice[index])
  const [calls, unpricedCalls] = [counted(2), counted(3)]
  const costs = BILL_CAUSES.map(
    (cause, index) => [cause, sum(slices, ({ slice }) => slice[6][index])] as const,
  )
  return {
    runs: new Set(slices.map(({ run }) => run)).size,
    calls,
    unpricedCalls,
    promptTokens: counted(4),
    outputTokens: counted(5),
    total: calls > unpricedCalls ? sum(costs, ([, cost]) => cost) : null,
    causes: Object.fromEntries(costs) as CostByCause,
  }
}

export interface UsageGroup extends UsageTotals {
  /** `NONE` where it is not known. */
  readonly key: string
}

export const keyOf = ({ run, slice }: RunSlice, by: UsageFacet | 'day'): string =>
  (by === 'day' ? slice[0] !== null && isoDay(slice[0]) : by === 'model' ? slice[1] : run[by]) || NONE

/** Days in order, with the unknown one last. Other groups come dearest first, and then by tokens. */
export function usageGroupsOf(slices: readonly RunSlice[], by: UsageFacet | 'day'): UsageGroup[] {
  const all = rollups(slices, usageTotalsOf, (slice) => keyOf(slice, by)).map(([key, totals]) => ({
    key,
    ...totals,
  }))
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
