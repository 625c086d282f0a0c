import { max, nice, sum, ticks } from 'd3-array'
import { useState, type KeyboardEvent, type ReactNode } from 'react'
import { Swatch } from '@/components/ui/badge'
import type { Colour } from '@/server/charts/palette'
import type { UsageOverTime, UsagePeriod } from '@/server/usage/over-time'
import { dayOfIso, isoDay, periodAround } from '@/server/usage/shared/days'
import styles from './period-chart.module.css'
import { daysText } from './titles'

export interface PeriodSeries {
  readonly title: string
  readonly colour: Colour
  readonly valueIn: (period: UsagePeriod) => number
}

interface Props {
  readonly label: string
  readonly overTime: UsageOverTime
  readonly series: readonly PeriodSeries[]
  /** A column's own figure. A run can be in two series, so it is not always their sum. */
  readonly totalIn: (period: UsagePeriod) => number
  readonly format: (value: number) => string
  readonly formatTick: (value: number) => string | undefined
  readonly onOpen: (period: UsagePeriod) => void
}

/** A short span is padded, so that one day is not drawn as a wall. */
const FEWEST_COLUMNS = 14
const MOST_LABELS = 7

const DAY_LABEL = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short', timeZone: 'UTC' })
const MONTH_LABEL = new Intl.DateTimeFormat('en-GB', { month: 'short', year: 'numeric', timeZone: 'UTC' })

/** The first day of every period, the empty ones too. */
function startsOf({ period, from, to }: UsageOverTime): string[] {
  const starts: string[] = []
  const first = Math.min(dayOfIso(from), dayOfIso(to) - FEWEST_COLUMNS + 1)
  for (let [day] = periodAround(first, period); day <= dayOfIso(to); day = periodAround(day, period)[1] + 1)
    starts.push(isoDay(day))
  return starts
}

/** The chart is one stop for Tab, and the arrow keys go from column to column. */
function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const columns = [...event.currentTarget.querySelectorAll('button')]
  const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key]
  if (step) columns[columns.findIndex((column) => column === event.target) + step]?.focus()
}

/** Stacked columns, one for each day, week or month. */
export function PeriodChart({
  label,
  overTime,
  series,
  totalIn,
  format,
  formatTick,
  onOpen,
}: Props): ReactNode {
  const [pointed, setPointed] = useState<string>()
  const starts = startsOf(overTime)
  const periods = new Map(overTime.periods.map((period) => [period.from, period]))
  const heightOf = (period: UsagePeriod): number => sum(series, ({ valueIn }) => valueIn(period))
  const [, top] = nice(0, max(overTime.periods, heightOf) || 1, 4)
  const labelled = Math.ceil(starts.length / MOST_LABELS)
  const dates = overTime.period === 'month' ? MONTH_LABEL : DAY_LABEL
  return (
    <div className={styles.chart}>
      {ticks(0, top, 4).map(
        (tick) =>
          formatTick(tick) && (
            <div key={tick} aria-hidden className={styles.rule} style={{ bottom: `${(tick / top) * 100}%` }}>
              <span>{formatTick(tick)}</span>
            </div>
          ),
      )}
      <div role="group" aria-label={label} className={styles.columns} onKeyDown={moveFocus}>
        {starts.map((start, index) => {
          const period = periods.get(start)
          return (
            <div key={start}>
              {period && (
                <button
                  type="button"
                  aria-label={`${daysText(period.from, period.to)}: ${format(totalIn(period))}`}
                  tabIndex={index === starts.length - 1 ? 0 : -1}
                  onClick={() => onOpen(period)}
                  onPointerEnter={() => setPointed(start)}
                  onPointerLeave={() => setPointed(undefined)}
                  onFocus={() => setPointed(start)}
                  onBlur={() => setPointed(undefined)}
                >
                  {series.map(({ colour, valueIn }) => (
                    <span
                      key={colour}
                      style={{ height: `${(valueIn(period) / top) * 100}%`, background: `var(--${colour})` }}
                    />
                  ))}
                </button>
              )}
              {index % labelled === 0 && <time aria-hidden>{dates.format(new Date(start))}</time>}
              {period && pointed === start && (
                <div
                  aria-hidden
                  className={styles.tip}
                  data-side={index < starts.length / 2 ? 'right' : 'left'}
                >
                  <p>
                    <strong>{daysText(period.from, period.to)}</strong>
                    <strong>{format(totalIn(period))}</strong>
                  </p>
                  {series.map(
                    ({ title, colour, valueIn }) =>
                      valueIn(period) > 0 && (
                        <p key={colour}>
                          <Swatch colour={colour} />
                          <span className="truncate spacer">{title}</span>
                          {format(valueIn(period))}
                        </p>
                      ),
                  )}
                </div>
              )}
            </div>
          )
        })}
      </div>
    </div>
  )
}
