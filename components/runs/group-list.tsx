import { keepPreviousData, useQuery } from '@tanstack/react-query'
import type { ReactNode } from 'react'
import { useTRPC } from '@/components/trpc'
import { Link } from '@/components/ui/link'
import { ErrorNotice, Loading } from '@/components/ui/states'
import { GROUP_SORTS, type Facet } from '@/server/runs/shared/run-query'
import type { RunGroup } from '@/server/store/table/groups'
import type { TableColumn } from '../ui/table/column'
import { DataTable } from '../ui/table/data-table'
import { Pager } from '../ui/table/pager'
import { FilterBar } from './filters/filter-bar'
import { NoRows } from './no-rows'
import { PAGE_SIZE, pageSearch, type RunsView } from './params'
import { SweepStep } from './sweep-step'
import { TableControls } from './table-controls'
import { FACET_TITLES, valueTitle } from './titles'
import { totalsColumns, totalsRow, useTotals } from './totals'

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
  const totals = useTotals(view)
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
      <FilterBar view={view}>
        <TableControls view={view} />
      </FilterBar>
      <ErrorNotice error={error} />
      {!data && !error && <Loading what="groups" />}
      {data && (
        <>
          <DataTable
            label="Groups"
            columns={[key, ...totalsColumns(totals ? [...data.rows, totals] : data.rows)]}
            rows={data.rows}
            rowId={(group) => group.key}
            hrefOf={hrefOf}
            sort={{ id: sort, descending }}
            onSort={({ id, descending: groupDesc }) =>
              change({ groupSort: GROUP_SORTS.find((known) => known === id) ?? null, groupDesc })
            }
            footer={totals ? totalsRow(totals, 'key') : undefined}
            stale={isPlaceholderData}
            empty={!isPlaceholderData && <NoRows view={view} total={data.total} />}
          />
          <Pager
            page={page}
            pageSize={PAGE_SIZE}
            total={data.total}
            noun="group"
            end={<SweepStep view={view} />}
            onPage={(next) => change({ page: next })}
          >
            {by === 'tag' && <span>A run counts under each of its tags.</span>}
          </Pager>
        </>
      )}
    </>
  )
}
