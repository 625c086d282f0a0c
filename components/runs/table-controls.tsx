import type { ReactNode } from 'react'
import { Button } from '@/components/ui/button'
import { Menu, MenuItem, Popover } from '@/components/ui/menu'
import { FACETS } from '@/server/runs/shared/run-query'
import { NewQueueButton } from '../grading/queues/new-queue'
import { useCommands } from '../ui/commands'
import { COLUMNS } from './columns'
import { CsvButton } from './csv-button'
import { Choice, FilterLabel, toggled } from './filters/controls'
import styles from './filters/filters.module.css'
import type { RunsView } from './params'
import { FACET_TITLES } from './titles'

function ColumnMenu({
  view: { params, change },
  shown,
}: {
  view: RunsView
  shown: readonly string[]
}): ReactNode {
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

/** How the table is arranged, and what is done with all its runs. `columns` are those shown, unless it is grouped. */
export function TableControls({ view, columns }: { view: RunsView; columns?: readonly string[] }): ReactNode {
  const { params, change } = view
  useCommands('Groups', [
    ...FACETS.map((group) => ({ title: `Group by ${group}`, run: () => change({ group }) })),
    { title: 'Do not group', run: () => change({ group: null }) },
  ])
  return (
    <>
      <Menu variant="quiet" label={<FilterLabel title="Group by" chosen={params.group ?? undefined} />}>
        {FACETS.map((group) => (
          <MenuItem key={group} checked={group === params.group} onClick={() => change({ group })}>
            <span className="spacer">{FACET_TITLES[group]}</span>
          </MenuItem>
        ))}
        <hr />
        <MenuItem onClick={() => change({ group: null })}>Do not group</MenuItem>
      </Menu>
      {columns && <ColumnMenu view={view} shown={columns} />}
      <NewQueueButton project={view.project} filter={view.filter} variant="quiet" />
      <CsvButton view={view} filter={view.filter} variant="quiet" />
    </>
  )
}
