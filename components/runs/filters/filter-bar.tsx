import type { ReactNode } from 'react'
import { Button } from '@/components/ui/button'
import { Menu, MenuItem, Popover } from '@/components/ui/menu'
import { Toolbar } from '@/components/ui/pane'
import { FACETS } from '@/server/runs/shared/run-query'
import { NewQueueButton } from '../../grading/queues/new-queue'
import { useCommands } from '../../ui/commands'
import { COLUMNS, shownColumns } from '../columns'
import { CsvButton } from '../csv-button'
import { isFiltered, NO_FILTERS, type RunsView } from '../params'
import { FACET_TITLES } from '../titles'
import { Choice, FilterLabel, toggled } from './controls'
import { FacetMenu } from './facet-menu'
import styles from './filters.module.css'
import { RangeMenu } from './range-menu'
import { SampleMenu } from './sample-menu'

function ColumnMenu({ view: { params, filter, change } }: { view: RunsView }): ReactNode {
  const shown = shownColumns(params.columns, filter.q !== undefined)
  return (
    <Popover label="Columns" variant="quiet">
      <div className={styles.columns}>
        {COLUMNS.map(({ id, title }) => (
          <Choice
            key={id}
            title={title}
            checked={shown.includes(id)}
            onChange={() => change({ columns: toggled(shown, id), page: params.page })}
          />
        ))}
      </div>
      <hr />
      <Button variant="quiet" onClick={() => change({ columns: null, page: params.page })}>
        Show the usual columns
      </Button>
    </Popover>
  )
}

export function FilterBar({ view }: { view: RunsView }): ReactNode {
  const { params, change } = view
  useCommands('Filters', [
    { title: 'Clear the filters', keys: 'Escape', run: () => isFiltered(params) && change(NO_FILTERS) },
    { title: 'Show only failed runs', run: () => change({ outcome: ['failure'] }) },
    { title: 'Show only runs with compactions', run: () => change({ compactions: { min: 1 } }) },
    ...FACETS.map((group) => ({ title: `Group by ${group}`, run: () => change({ group }) })),
    { title: 'Do not group', run: () => change({ group: null }) },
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
        <Menu variant="quiet" label={<FilterLabel title="Group by" chosen={params.group ?? undefined} />}>
          {FACETS.map((group) => (
            <MenuItem key={group} checked={group === params.group} onClick={() => change({ group })}>
              {FACET_TITLES[group]}
            </MenuItem>
          ))}
          <hr />
          <MenuItem onClick={() => change({ group: null })}>Do not group</MenuItem>
        </Menu>
        {!params.group && <ColumnMenu view={view} />}
        <NewQueueButton project={view.project} filter={view.filter} variant="quiet" />
        <CsvButton view={view} filter={view.filter} variant="quiet" />
      </Toolbar>
    </div>
  )
}
