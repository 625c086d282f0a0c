import type { ReactNode } from 'react'
import { Button } from '@/components/ui/button'
import { Toolbar } from '@/components/ui/pane'
import { FACETS } from '@/server/runs/shared/run-query'
import { useCommands } from '../../ui/commands'
import { isFiltered, NO_FILTERS, type RunsView } from '../params'
import { FacetMenu } from './facet-menu'
import styles from './filters.module.css'
import { RangeMenu } from './range-menu'
import { SampleMenu } from './sample-menu'

/** Picks runs, for the table and the overview. Its children stand at the right. */
export function FilterBar({ view, children }: { view: RunsView; children?: ReactNode }): ReactNode {
  const { params, change } = view
  useCommands('Filters', [
    { title: 'Clear the filters', keys: 'Escape', run: () => isFiltered(params) && change(NO_FILTERS) },
    { title: 'Show only failed runs', run: () => change({ outcome: ['failure'] }) },
    { title: 'Show only runs with compactions', run: () => change({ compactions: { min: 1 } }) },
  ])
  return (
    <div className={styles.bar}>
      <Toolbar>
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
        <span className="spacer" />
        {children}
      </Toolbar>
    </div>
  )
}
