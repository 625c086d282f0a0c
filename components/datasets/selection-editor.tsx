import { keepPreviousData, useQuery } from '@tanstack/react-query'
import { useState, type ReactNode } from 'react'
import { FacetMenu } from '@/components/runs/filters/facet-menu'
import { RangeMenu } from '@/components/runs/filters/range-menu'
import { SampleMenu } from '@/components/runs/filters/sample-menu'
import { SearchBox } from '@/components/runs/filters/search-box'
import {
  filterOf,
  isFiltered,
  NO_FILTERS,
  pageSearch,
  paramsOf,
  type RunsParams,
  type RunsView,
} from '@/components/runs/params'
import { useTRPC } from '@/components/trpc'
import { Button } from '@/components/ui/button'
import { Link } from '@/components/ui/link'
import { ErrorNotice } from '@/components/ui/states'
import { counted } from '@/server/common/figures'
import { FACETS } from '@/server/runs/shared/run-query'
import styles from './datasets.module.css'
import type { ServedRecipe } from './params'

interface Props {
  readonly project: string
  readonly selection: ServedRecipe['selection']
  readonly onChange: (selection: ServedRecipe['selection']) => void
}

/** The filters of the table of runs, kept in the recipe in place of the URL. */
function FilterEditor({ project, selection, onChange }: Props): ReactNode {
  const [params, setParams] = useState(() => paramsOf(selection.filter ?? {}))
  const filter = filterOf(params)
  const change: RunsView['change'] = (changed) => {
    const blank = paramsOf({})
    const values = Object.entries(changed).map(([name, value]) => [
      name,
      value ?? blank[name as keyof RunsParams],
    ])
    const next: RunsParams = { ...params, ...Object.fromEntries(values) }
    setParams(next)
    onChange(isFiltered(next) ? { filter: filterOf(next) } : {})
  }
  const view = { project, params, filter, change }
  const { data, error } = useQuery(
    useTRPC().table.page.queryOptions(
      { project, filter, pageSize: 1 },
      { placeholderData: keepPreviousData },
    ),
  )
  return (
    <>
      <div className={styles.menus}>
        <SearchBox view={view} />
        {FACETS.map((facet) => (
          <FacetMenu key={facet} view={view} facet={facet} />
        ))}
        <RangeMenu view={view} />
        <SampleMenu view={view} />
        {isFiltered(params) && (
          <Button variant="quiet" onClick={() => change(NO_FILTERS)}>
            Clear
          </Button>
        )}
      </div>
      <ErrorNotice error={error} />
      <p role="status" className={styles.note}>
        {data && (
          <>
            <Link href={`/runs${pageSearch({ ...params, project })}`} target="_blank" prefetch={false}>
              {counted(data.total, 'run')}
            </Link>{' '}
            now. Each build selects anew.
          </>
        )}
      </p>
    </>
  )
}

export function SelectionEditor(props: Props): ReactNode {
  const ids = props.selection.ids ?? props.selection.filter?.ids
  if (!ids) return <FilterEditor {...props} />
  return (
    <p className={styles.menus}>
      <span className="spacer">
        The recipe names {counted(ids.length, 'run or branch', 'runs or branches')} by id.
      </span>
      <Button onClick={() => props.onChange({})}>Use a filter</Button>
    </p>
  )
}
