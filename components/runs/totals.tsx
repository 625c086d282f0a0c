import { keepPreviousData, useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useTRPC } from '@/components/trpc'
import { compact, counted, dollars, percent, whole, type FigureSource } from '@/server/common/figures'
import type { GroupSort } from '@/server/runs/shared/run-query'
import type { RunGroup } from '@/server/store/table/groups'
import type { TableColumn } from '../ui/table/column'
import type { RunsView } from './params'

type RunTotals = Omit<RunGroup, 'key'>

const sourceOf = (estimates: number): FigureSource | undefined => (estimates > 0 ? 'estimated' : undefined)

const total = (
  id: GroupSort,
  title: string,
  width: number,
  hint: string,
  cell: (group: RunTotals) => ReactNode,
): TableColumn<RunTotals> => ({ id, title, width, hint, cell, numeric: true, sortFirst: 'descending' })

/** Says how many runs a figure covers, if not all. */
const over = (figure: string, known: number, { runs }: RunTotals): ReactNode => (
  <>
    {known > 0 && known < runs && <small className="muted">{whole(known)} known · </small>}
    {figure}
  </>
)

const TOTALS: readonly TableColumn<RunTotals>[] = [
  total('runs', 'Runs', 72, 'How many there are', (group) => whole(group.runs)),
  total('solvedRate', 'Solved', 80, 'Of the runs whose outcome is known', (group) =>
    over(percent(group.solvedRate), group.judged, group),
  ),
  total('modelCalls', 'Calls', 88, 'In all', (group) => whole(group.modelCalls)),
  total('cost', 'Cost', 112, 'Of the runs whose cost is known', (group) =>
    over(dollars(group.cost, sourceOf(group.estimatedCosts)), group.costed, group),
  ),
  total('peakTokens', 'Peak tokens', 108, 'The largest prompt of any run', (group) =>
    whole(group.peakTokens, sourceOf(group.estimatedPrompts)),
  ),
  total('promptTokens', 'Prompt tokens', 120, 'In all', (group) =>
    compact(group.promptTokens, sourceOf(group.estimatedPrompts)),
  ),
  total('cacheHitRate', 'Cache hit rate', 116, 'Over all prompt tokens', (group) =>
    percent(group.cacheHitRate, sourceOf(group.estimatedHits)),
  ),
  total('compactions', 'Compactions', 112, 'In all', (group) => whole(group.compactions)),
  total('findings', 'Findings', 88, 'In all', (group) => whole(group.findings)),
]

/** The room that `over` takes. */
const COVERAGE_WIDTH = 72

/** The columns that some groups need: Solved only where an outcome is known, and room to say how many are. */
export function totalsColumns(groups: readonly RunTotals[]): TableColumn<RunTotals>[] {
  const isPartly = (known: 'judged' | 'costed'): boolean =>
    groups.some((group) => group[known] > 0 && group[known] < group.runs)
  const wide = [isPartly('judged') && 'solvedRate', isPartly('costed') && 'cost']
  return TOTALS.filter(({ id }) => id !== 'solvedRate' || groups.some(({ judged }) => judged > 0)).map(
    (column) =>
      wide.includes(column.id) ? { ...column, width: (column.width ?? 0) + COVERAGE_WIDTH } : column,
  )
}

/** The cells of a table's last row, by the id of their column. `first` is that of the names. */
export function totalsRow(totals: RunTotals, first: string): Record<string, ReactNode> {
  const { runs, costed, judged, cost, estimatedCosts, solvedRate } = totals
  return {
    ...Object.fromEntries(
      TOTALS.map(({ id, hint, cell }) => [
        id,
        <span key={id} title={hint}>
          {cell(totals)}
        </span>,
      ]),
    ),
    [first]: (
      <>
        Total of {counted(runs, 'run')}
        {costed > 0 && costed < runs && <span className="muted"> · {whole(costed)} have a known cost</span>}
      </>
    ),
    outcome: judged > 0 && (
      <span title={`Of the ${whole(judged)} whose outcome is known`}>{percent(solvedRate)} solved</span>
    ),
    cost: dollars(cost, sourceOf(estimatedCosts)),
  }
}

/** The totals of all the runs that pass a filter, on every page. */
export function useTotals({ project, filter }: RunsView): RunTotals | null | undefined {
  return useQuery(
    useTRPC().table.totals.queryOptions({ project, filter }, { placeholderData: keepPreviousData }),
  ).data
}
