import { extent, sort } from 'd3-array'
import { isoDay, periodAround, periodFor, type ChartPeriod } from './shared/days'
import type { UsageFacet } from './shared/measures'
import { keyOf, UsageSum, type RunSlice, type UsageTotals } from './totals'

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

interface PeriodSums {
  readonly all: UsageSum
  readonly split: readonly UsageSum[]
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
  const byStart = new Map<number, PeriodSums>()
  const byDay = new Map<number, PeriodSums>()
  const sumsAround = (day: number): PeriodSums => {
    const [start] = periodAround(day, period)
    const sums = byStart.get(start) ?? {
      all: new UsageSum(),
      split: [...keys, null].map(() => new UsageSum()),
    }
    byStart.set(start, sums)
    byDay.set(day, sums)
    return sums
  }
  for (const slice of slices) {
    const day = slice.slice[0]
    if (day === null) continue
    const { all, split } = byDay.get(day) ?? sumsAround(day)
    all.add(slice)
    split.at(keys.indexOf(keyOf(slice, by)))?.add(slice)
  }
  const periods = sort(byStart, ([start]) => start).map(([start, { all, split }]): UsagePeriod => ({
    from: isoDay(start),
    to: isoDay(periodAround(start, period)[1]),
    ...all.totals(),
    split: split.map((part) => {
      const { total, runs, promptTokens, outputTokens } = part.totals()
      return { total, runs, promptTokens, outputTokens }
    }),
  }))
  return { period, periods, from: isoDay(first), to: isoDay(last) }
}
