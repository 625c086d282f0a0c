import { extent, group, rollup } from 'd3-array'
import { isoDay, periodAround, periodFor, type ChartPeriod } from './shared/days'
import type { UsageFacet } from './shared/measures'
import { keyOf, usageTotalsOf, type RunSlice, type UsageTotals } from './totals'

/** One day, week or month in which there were calls. */
export interface UsagePeriod extends UsageTotals {
  readonly from: string
  readonly to: string
  /** For each of the keys that were asked for, and then for all the others together. */
  readonly split: readonly Pick<UsageTotals, 'total' | 'runs' | 'promptTokens' | 'outputTokens'>[]
}

export interface UsageOverTime {
  readonly period: ChartPeriod
  readonly periods: readonly UsagePeriod[]
  /** The first and last day with a call. */
  readonly from: string
  readonly to: string
}

/** Null if no call has a time. */
export function overTime(
  slices: readonly RunSlice[],
  by: UsageFacet,
  keys: readonly string[],
): UsageOverTime | null {
  const [first, last] = extent(slices, ({ slice }) => slice[0])
  if (first === undefined) return null
  const period = periodFor(last - first + 1)
  const placeOf = (slice: RunSlice): number => keys.indexOf(keyOf(slice, by))
  const byStart = group(slices, ({ slice: [day] }) => (day === null ? null : periodAround(day, period)[0]))
  const periods = [...byStart].flatMap(([start, within]): UsagePeriod[] => {
    if (start === null) return []
    const parts = rollup(within, usageTotalsOf, placeOf)
    const split = [...keys.keys(), -1].map((place) => {
      const { total = null, runs = 0, promptTokens = 0, outputTokens = 0 } = parts.get(place) ?? {}
      return { total, runs, promptTokens, outputTokens }
    })
    return [
      { from: isoDay(start), to: isoDay(periodAround(start, period)[1]), ...usageTotalsOf(within), split },
    ]
  })
  periods.sort((a, b) => a.from.localeCompare(b.from))
  return { period, periods, from: isoDay(first), to: isoDay(last) }
}
