// A day is a number: the days since 1970 in UTC, which is also the time zone of the filter of runs.

export const DAY_MS = 86_400_000

/** `2026-03-01`. */
export const isoDay = (day: number): string => new Date(day * DAY_MS).toISOString().slice(0, 10)

export const dayOfIso = (iso: string): number => Date.parse(iso) / DAY_MS

export type ChartPeriod = 'day' | 'week' | 'month'

/** The shortest period of which a chart can show so many days. */
export const periodFor = (days: number): ChartPeriod => (days <= 100 ? 'day' : days <= 700 ? 'week' : 'month')

/** The first and last day of the period that holds a day. A week starts on Monday, and day 0 was a Thursday. */
export function periodAround(day: number, period: ChartPeriod): [first: number, last: number] {
  if (period === 'day') return [day, day]
  if (period === 'week') return [day - ((day + 3) % 7), day - ((day + 3) % 7) + 6]
  const date = new Date(day * DAY_MS)
  const startOf = (later: number): number =>
    Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + later) / DAY_MS
  return [startOf(0), startOf(1) - 1]
}
