import { keepPreviousData, useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useTRPC } from '@/components/trpc'
import { Link } from '@/components/ui/link'
import { ErrorNotice, Loading } from '@/components/ui/states'
import { compact, dollars, percent, whole, type FigureSource } from '@/server/common/figures'
import { GROUP_SORTS, type Facet, type GroupSort } from '@/server/runs/shared/run-query'
import type { RunGroup } from '@/server/store/table/groups'
import type { TableColumn } from '../ui/table/column'
import { DataTable } from '../ui/table/data-table'
import { Pager } from '../ui/table/pager'
import { FilterBar } from './filters/filter-bar'
import { NoRows } from './no-rows'
import { PAGE_SIZE, pageSearch, type RunsView } from './params'
import { FACET_TITLES, valueTitle } from './titles'

const sourceOf = (estimates: number): FigureSource | undefined => (estimates > 0 ? 'estimated' : undefined)

const total = (
  id: GroupSort,
  title: string,
  width: number,
  hint: string,
  cell: (group: RunGroup) => ReactNode,
): TableColumn<RunGroup> => ({ id, title, width, hint, cell, numeric: true, sortFirst: 'descending' })

/** Says how many runs a figure covers, if not all. */
const over = (figure: string, known: number, { runs }: RunGroup): ReactNode => (
  <>
    {known > 0 && known < runs && <small className="muted">{whole(known)} known · </small>}
    {figure}
  </>
)

const TOTALS: readonly TableColumn<RunGroup>[] = [
  total('runs', 'Runs', 72, 'How many runs the group has', (group) => whole(group.runs)),
  total('solvedRate', 'Solved', 150, 'Of the runs whose outcome is known', (group) =>
    over(percent(group.solvedRate), group.judged, group),
  ),
  total('modelCalls', 'Calls', 92, 'In all', (group) => whole(group.modelCalls)),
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
  total('cost', 'Cost', 170, 'Of the runs whose cost is known', (group) =>
    over(dollars(group.cost, sourceOf(group.estimatedCosts)), group.costed, group),
  ),
]

/** A row of totals for each value of a facet, which opens to its runs. */
export function GroupList({
  view,
  by,
  welcome,
}: {
  view: RunsView
  by: Facet
  welcome: ReactNode
}): ReactNode {
  const { project, params, filter, change } = view
  const { groupSort: sort, groupDesc: descending, page } = params
  const { data, error, isPlaceholderData } = useQuery(
    useTRPC().table.groups.queryOptions(
      { project, filter, by, sort, descending, page, pageSize: PAGE_SIZE },
      { placeholderData: keepPreviousData },
    ),
  )
  const hrefOf = ({ key }: RunGroup): string =>
    `/runs${pageSearch({ ...params, [by]: [key], group: null, page: null })}`
  const key: TableColumn<RunGroup> = {
    id: 'key',
    title: FACET_TITLES[by],
    sortFirst: 'ascending',
    cell: (group) => (
      <Link href={hrefOf(group)} prefetch={false}>
        {valueTitle(by, group.key)}
      </Link>
    ),
  }
  if (data?.total === 0 && !isPlaceholderData && Object.keys(filter).length === 0) return welcome
  return (
    <>
      <FilterBar view={view} />
      <ErrorNotice error={error} />
      {!data && !error && <Loading what="groups" />}
      {data && (
        <>
          <DataTable
            label="Groups"
            columns={[key, ...TOTALS]}
            rows={data.rows}
            rowId={(group) => group.key}
            hrefOf={hrefOf}
            sort={{ id: sort, descending }}
            onSort={({ id, descending: groupDesc }) =>
              change({ groupSort: GROUP_SORTS.find((known) => known === id) ?? null, groupDesc })
            }
            stale={isPlaceholderData}
            empty={!isPlaceholderData && <NoRows view={view} total={data.total} />}
          />
          <Pager
            page={page}
            pageSize={PAGE_SIZE}
            total={data.total}
            noun="group"
            onPage={(next) => change({ page: next })}
          >
            {by === 'tag' && <span>A run counts under each of its tags.</span>}
          </Pager>
        </>
      )}
    </>
  )
}
