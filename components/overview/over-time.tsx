import type { ReactNode } from 'react'
import { FACET_TITLES, valueTitle } from '@/components/runs/titles'
import { Swatch } from '@/components/ui/badge'
import { Segmented } from '@/components/ui/segmented'
import type { Colour } from '@/server/charts/palette'
import { compact, counted, whole } from '@/server/common/figures'
import { NONE } from '@/server/runs/shared/run-query'
import type { UsagePeriod } from '@/server/usage/over-time'
import type { Overview } from '@/server/usage/overview'
import { BILL_CAUSES, CAUSE_WORDS, USAGE_FACETS } from '@/server/usage/shared/measures'
import type { BillFigure } from '@/server/usage/shared/shown-figure'
import { billText, causeTexts } from '@/server/usage/shared/wording'
import type { UsageTotals } from '@/server/usage/totals'
import styles from './overview.module.css'
import { useChartParams, useOpenFigure, type UsageChartParams } from './params'
import { Opens, PathText, Section } from './parts'
import { PeriodChart, type PeriodSeries } from './period-chart'
import { CAUSE_COLOURS } from './titles'

const GROUP_COLOURS: readonly Colour[] = ['tool-1', 'tool-2', 'tool-3', 'tool-4', 'tool-5']
const OTHERS_COLOUR: Colour = 'system'

interface ChartMetric {
  readonly title: string
  readonly of: BillFigure['of']
  readonly read: (totals: UsagePeriod['split'][number]) => number
  readonly format: (value: number) => string
  readonly formatTick: (value: number) => string | undefined
}

const METRICS: Readonly<Record<UsageChartParams['show'], ChartMetric>> = {
  cost: {
    title: 'Cost',
    of: 'cost',
    read: ({ total }) => total ?? 0,
    format: billText,
    formatTick: (cost) => (Number.isInteger(cost) ? `$${compact(cost)}` : billText(cost)),
  },
  tokens: {
    title: 'Tokens',
    of: 'tokens',
    read: ({ promptTokens, outputTokens }) => promptTokens + outputTokens,
    format: compact,
    formatTick: compact,
  },
  runs: {
    title: 'Runs',
    of: 'calls',
    read: ({ runs }) => runs,
    format: (runs) => counted(runs, 'run'),
    formatTick: (runs) => (Number.isInteger(runs) ? compact(runs) : undefined),
  },
}

const CAUSE_SERIES = BILL_CAUSES.map((cause): PeriodSeries => ({
  title: CAUSE_WORDS[cause].title,
  colour: CAUSE_COLOURS[cause],
  valueIn: ({ causes }) => causes[cause],
}))

const groupSeries = ({ by, groups }: Overview, { read }: ChartMetric): PeriodSeries[] =>
  [...groups, undefined].map((group, index) => ({
    title: group ? valueTitle(by, group.key) : 'Others',
    colour: (group && GROUP_COLOURS[index]) ?? OTHERS_COLOUR,
    valueIn: ({ split }) => (split[index] ? read(split[index]) : 0),
  }))

function GroupRow({
  overview: { costSource, tokenSource, total },
  totals,
  colour,
  title,
  figure,
  children,
}: {
  overview: Overview
  totals: UsageTotals
  colour: Colour
  title?: string
  figure: Omit<BillFigure, 'of' | 'kind'>
  children: ReactNode
}): ReactNode {
  const of = (what: BillFigure['of']): BillFigure => ({ kind: 'bill', of: what, ...figure })
  return (
    <tr>
      <th scope="row">
        <Opens row figure={of(totals.total ? 'cost' : 'tokens')} title={title}>
          <Swatch colour={colour} />
          {children}
        </Opens>
      </th>
      <td className="number muted">
        <Opens figure={of('calls')}>{whole(totals.runs)}</Opens>
      </td>
      <td className="number muted">
        <Opens figure={of('tokens')}>{compact(METRICS.tokens.read(totals), tokenSource)}</Opens>
      </td>
      {total !== null && <td className="number">{billText(totals.total, costSource)}</td>}
    </tr>
  )
}

/** The chart's key, with the totals of each colour. */
function GroupTable({ overview }: { overview: Overview }): ReactNode {
  const { by, groups, others, total } = overview
  return (
    <table aria-label={`By ${by}`} className={`${styles.table} ${styles.groups}`}>
      <thead>
        <tr>
          {[FACET_TITLES[by], 'Runs', 'Tokens', ...(total === null ? [] : ['Cost'])].map((title) => (
            <th key={title}>{title}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {groups.map(({ key, ...totals }, index) => (
          <GroupRow
            key={key}
            overview={overview}
            totals={totals}
            colour={GROUP_COLOURS[index] ?? OTHERS_COLOUR}
            title={valueTitle(by, key)}
            figure={{ [by]: key }}
          >
            {by === 'folder' && key !== NONE ? (
              <PathText path={key} />
            ) : (
              <span className="truncate">{valueTitle(by, key)}</span>
            )}
          </GroupRow>
        ))}
        {others && (
          <GroupRow
            overview={overview}
            totals={others}
            colour={OTHERS_COLOUR}
            figure={{ except: { by, values: groups.map(({ key }) => key) } }}
          >
            {counted(others.groups, `other ${by}`)}
          </GroupRow>
        )}
      </tbody>
    </table>
  )
}

function CauseKey({ overview: { causes } }: { overview: Overview }): ReactNode {
  const texts = causeTexts(causes)
  return (
    <table aria-label="By cause" className={`${styles.table} ${styles.groups}`}>
      <thead>
        <tr>
          <th>Cause</th>
          <th>Cost</th>
        </tr>
      </thead>
      <tbody>
        {BILL_CAUSES.filter((cause) => causes[cause] > 0).map((cause) => (
          <tr key={cause}>
            <th scope="row">
              <Opens row figure={{ kind: 'bill', of: cause }}>
                <Swatch colour={CAUSE_COLOURS[cause]} />
                {CAUSE_WORDS[cause].title}
              </Opens>
            </th>
            <td className="number">{texts[cause]}</td>
          </tr>
        ))}
      </tbody>
    </table>
  )
}

export function OverTime({ overview }: { overview: Overview }): ReactNode {
  const [params, setParams] = useChartParams()
  const [, open] = useOpenFigure()
  const { overTime, undated, total } = overview
  const show = params.show === 'cost' && !total ? 'tokens' : params.show
  const by = params.by === 'cause' && show !== 'cost' ? overview.by : params.by
  const metric = METRICS[show]
  const controls = (
    <div className={styles.controls}>
      {overTime && (
        <Segmented
          label="Figure"
          value={show}
          onChange={(next) => void setParams({ show: next })}
          options={(['cost', 'tokens', 'runs'] as const).map((value) => ({
            value,
            label: METRICS[value].title,
            disabled: value === 'cost' && !total,
          }))}
        />
      )}
      <span className="muted">by</span>
      <Segmented
        label="Split by"
        value={by}
        onChange={(next) => void setParams({ by: next })}
        options={[
          ...USAGE_FACETS.map((value) => ({ value, label: FACET_TITLES[value] })),
          { value: 'cause' as const, label: 'Cause', disabled: show !== 'cost' },
        ]}
      />
    </div>
  )
  return (
    <Section title={overTime ? `${metric.title} each ${overTime.period}` : 'Over time'} aside={controls}>
      <div className={styles.overTime}>
        <div>
          {overTime ? (
            <PeriodChart
              label={`${metric.title} each ${overTime.period}, in UTC`}
              overTime={overTime}
              series={by === 'cause' ? CAUSE_SERIES : groupSeries(overview, metric)}
              totalIn={metric.read}
              format={metric.format}
              formatTick={metric.formatTick}
              onOpen={({ from, to }) => open({ kind: 'bill', of: metric.of, from, to })}
            />
          ) : (
            <p className={styles.blank}>These logs do not say when their calls were made.</p>
          )}
          {overTime && undated.runs > 0 && (
            <p className={styles.note}>
              Not drawn:{' '}
              <Opens figure={{ kind: 'bill', of: 'calls', undated: true }}>
                {counted(undated.runs, 'run')} with no date
              </Opens>
              .
            </p>
          )}
        </div>
        {by === 'cause' ? <CauseKey overview={overview} /> : <GroupTable overview={overview} />}
      </div>
    </Section>
  )
}
