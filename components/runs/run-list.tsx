import { keepPreviousData, useQuery } from '@tanstack/react-query'
import { useEffect, useEffectEvent, useMemo, useState, type ReactNode } from 'react'
import { useTRPC } from '@/components/trpc'
import { ErrorNotice, Loading } from '@/components/ui/states'
import { RUN_SORTS } from '@/server/runs/shared/run-query'
import type { Project } from '@/server/store/projects'
import { PurgeDialog } from '../purge/purge-dialog'
import { DataTable } from '../ui/table/data-table'
import { Pager } from '../ui/table/pager'
import { useSize } from '../ui/use-size'
import { BulkBar } from './bulk-bar'
import { columnsFor, fittingColumns } from './columns'
import { FilterBar } from './filters/filter-bar'
import { NoRows } from './no-rows'
import { PAGE_SIZE, pageSearch, type RunsView } from './params'
import { hrefOf } from './run-href'
import { SweepStep } from './sweep-step'
import { TableControls } from './table-controls'
import { Toast } from './toast'
import { totalsRow, useTotals } from './totals'
import { useBulk } from './use-bulk'
import { useListed } from './use-listed'
import { useSelection } from './use-selection'

interface Props {
  readonly view: RunsView
  readonly projects: readonly Project[]
  /** Shown in place of the table while the project has no runs. */
  readonly welcome: ReactNode
}

export function RunList({ view, projects, welcome }: Props): ReactNode {
  const { project, params, filter, change } = view
  const { sort, desc: descending, page } = params
  const query = { project, filter, sort, descending, pageSize: PAGE_SIZE }
  const { data, error, isPlaceholderData } = useQuery(
    useTRPC().table.page.queryOptions({ ...query, page }, { placeholderData: keepPreviousData }),
  )
  const totals = useTotals(view)
  const [, setListed] = useListed()
  const loaded = isPlaceholderData ? undefined : data
  const href = `/runs${pageSearch({ ...params, project, page: null })}`
  const remember = useEffectEvent(({ rows, total }: NonNullable<typeof data>, address: string) => {
    const runs = rows.map((row) => ({ id: row.id, href: hrefOf(row) }))
    setListed({ href: address, query, pages: [page, page], total, runs })
  })
  useEffect(() => {
    if (loaded) remember(loaded, href)
  }, [loaded, href])
  const selection = useSelection(filter, data)
  const [isPurging, setPurging] = useState(false)
  const bulk = useBulk(project, selection)
  const isSearch = filter.q !== undefined
  const hasQuestion = filter.question !== undefined
  const [measured, { width }] = useSize()
  const rows = data?.rows
  const shown = useMemo(
    () => params.columns ?? fittingColumns(width, isSearch || hasQuestion, rows ?? []),
    [params.columns, width, isSearch, hasQuestion, rows],
  )
  const columns = useMemo(() => columnsFor(shown, isSearch, hasQuestion), [shown, isSearch, hasQuestion])
  const isNew = data?.total === 0 && !isPlaceholderData && Object.keys(filter).length === 0

  return (
    <>
      {isPurging && (
        <PurgeDialog project={view.project} selection={selection} onClose={() => setPurging(false)} />
      )}
      {selection.count > 0 ? (
        <BulkBar
          view={view}
          selection={selection}
          bulk={bulk}
          projects={projects}
          onPurge={() => setPurging(true)}
        />
      ) : (
        !isNew && (
          <FilterBar view={view}>
            <TableControls view={view} columns={shown} />
          </FilterBar>
        )
      )}
      <div ref={measured} />
      <ErrorNotice error={error} />
      {!data && !error && <Loading what="runs" />}
      {isNew && welcome}
      {data && !isNew && (
        <>
          <DataTable
            label="Runs"
            columns={columns}
            rows={data.rows}
            rowId={({ id }) => id}
            hrefOf={hrefOf}
            sort={{ id: sort, descending }}
            onSort={({ id, descending: desc }) =>
              change({ sort: RUN_SORTS.find((known) => known === id) ?? null, desc })
            }
            selection={{ checked: selection.checked, onChange: selection.check, nameOf: ({ name }) => name }}
            footer={totals ? totalsRow(totals, 'name') : undefined}
            stale={isPlaceholderData}
            empty={!isPlaceholderData && <NoRows view={view} total={data.total} />}
          />
          <Pager
            page={page}
            pageSize={PAGE_SIZE}
            total={data.total}
            noun={params.deleted ? 'deleted run' : 'run'}
            end={<SweepStep view={view} page={data} />}
            onPage={(next) => change({ page: next })}
          >
            {data.rows.length > 0 && (
              <span className="truncate">
                <kbd>j k</kbd> move · <kbd>x</kbd> check · <kbd>Enter</kbd> open · <kbd>?</kbd> all keys · ~
                estimated
              </span>
            )}
          </Pager>
        </>
      )}
      <Toast bulk={bulk} />
    </>
  )
}
