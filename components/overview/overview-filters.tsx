import { useState, type ReactNode } from 'react'
import { FacetMenu } from '@/components/runs/filters/facet-menu'
import { RangeMenu } from '@/components/runs/filters/range-menu'
import { SampleMenu } from '@/components/runs/filters/sample-menu'
import { isFiltered, NO_FILTERS, type RunsView } from '@/components/runs/params'
import { Button } from '@/components/ui/button'
import { useCommands } from '@/components/ui/commands'
import { Toolbar } from '@/components/ui/pane'
import { Segmented } from '@/components/ui/segmented'
import { FACETS } from '@/server/runs/shared/run-query'
import { DAY_MS, isoDay } from '@/server/usage/shared/days'
import styles from './overview.module.css'

const SPANS = [7, 30, 90]

/** The filters of the table of runs, after a shortcut to their dates. */
export function OverviewFilters({ view }: { view: RunsView }): ReactNode {
  const { params, change } = view
  const [today] = useState(() => Math.floor(Date.now() / DAY_MS))
  useCommands('Filters', [
    { title: 'Clear the filters', keys: 'Escape', run: () => isFiltered(params) && change(NO_FILTERS) },
  ])
  return (
    <div className={styles.filters}>
      <Toolbar>
        <Segmented
          label="Runs started in the last"
          value={params.to ? undefined : params.from}
          onChange={(from) => change({ from, to: null })}
          options={[
            ...SPANS.map((days) => ({ value: isoDay(today - days + 1), label: `${days} days` })),
            { value: null, label: 'All' },
          ]}
        />
        {FACETS.map((facet) => (
          <FacetMenu key={facet} view={view} facet={facet} />
        ))}
        <RangeMenu view={view} />
        <SampleMenu view={view} />
        {isFiltered(params) && (
          <Button variant="quiet" hint="Esc" onClick={() => change(NO_FILTERS)}>
            Clear
          </Button>
        )}
      </Toolbar>
    </div>
  )
}
