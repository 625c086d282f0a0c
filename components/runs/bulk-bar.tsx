import dynamic from 'next/dynamic'
import { useState, type ReactNode } from 'react'
import { Needs, useMay } from '@/components/access/role'
import { LearnDialog } from '@/components/bank/learn-dialog'
import { Button, LinkButton } from '@/components/ui/button'
import { Menu, MenuItem, MenuNote } from '@/components/ui/menu'
import { Toolbar } from '@/components/ui/pane'
import { whole } from '@/server/common/figures'
import type { Project } from '@/server/store/projects'
import { NewQueueButton } from '../grading/queues/new-queue'
import { useCommands } from '../ui/commands'
import { CsvButton } from './csv-button'
import { OUTCOME_ACTIONS } from './outcome'
import type { RunsView } from './params'
import styles from './runs.module.css'
import { TagDialog } from './tag-dialog'
import type { Bulk } from './use-bulk'
import type { RowSelection } from './use-selection'

// It brings every strategy with it, which the table should not wait for.
const ReplayDialog = dynamic(
  () => import('@/components/replay/replay-dialog').then((module) => module.ReplayDialog),
  {
    loading: () => null,
  },
)

/** The Compare page takes a filter for more runs than an address can list. */
const MOST_IN_A_LINK = 200

interface Props {
  readonly view: RunsView
  readonly selection: RowSelection
  readonly bulk: Bulk
  readonly projects: readonly Project[]
  readonly onPurge: () => void
}

/** It takes the place of the filters while any run is checked. */
export function BulkBar({ view, selection, bulk, projects, onPurge }: Props): ReactNode {
  const [isTagging, setTagging] = useState(false)
  const [isReplaying, setReplaying] = useState(false)
  const [isLearning, setLearning] = useState(false)
  const { ids } = selection.filter
  const others = projects.filter(({ id }) => id !== view.project)
  const [verb, key, removal] = view.params.deleted
    ? (['Restore', 'r', bulk.restore] as const)
    : (['Delete', 'd', bulk.remove] as const)
  const [mayWrite, mayMove] = [useMay('teacher'), useMay('admin')]
  const writes = [
    { title: 'Tag the checked runs', keys: 't', run: () => setTagging(true) },
    ...OUTCOME_ACTIONS.map(([outcome, title]) => ({
      title: `Outcome of the checked runs: ${title}`,
      run: () => bulk.busy || bulk.setOutcome(outcome),
    })),
    { title: 'Replay the checked runs', run: () => setReplaying(true) },
    { title: 'Draw lessons from the checked runs', run: () => setLearning(true) },
    { title: `${verb} the checked runs`, keys: key, run: () => bulk.busy || removal() },
  ]
  useCommands('Checked runs', [
    ...(mayWrite ? writes : []),
    ...(mayMove ? others : []).map((project) => ({
      title: `Move the checked runs to ${project.name}`,
      run: () => bulk.move(project),
    })),
    { title: 'Uncheck all', keys: 'Escape', run: selection.clear },
  ])
  return (
    <div className={styles.bulk}>
      <Toolbar>
        <strong>{whole(selection.count)} checked</strong>
        <Needs role="teacher">
          <Button hint="t" disabled={bulk.busy} onClick={() => setTagging(true)}>
            Tag
          </Button>
          <Menu label="Set outcome">
            {OUTCOME_ACTIONS.map(([outcome, title]) => (
              <MenuItem key={outcome} onClick={() => bulk.busy || bulk.setOutcome(outcome)}>
                {title}
              </MenuItem>
            ))}
          </Menu>
        </Needs>
        <Needs role="admin">
          <Menu label="Move to">
            {others.map((project) => (
              <MenuItem key={project.id} onClick={() => bulk.move(project)}>
                {project.name}
              </MenuItem>
            ))}
            {others.length === 0 && (
              <MenuNote>Create another project first, in the menu at the top left.</MenuNote>
            )}
          </Menu>
        </Needs>
        <Needs role="teacher">
          {!view.params.deleted && <Button onClick={() => setReplaying(true)}>Replay</Button>}
          {!view.params.deleted && <Button onClick={() => setLearning(true)}>Learn</Button>}
        </Needs>
        {!view.params.deleted && ids && ids.length > 1 && ids.length <= MOST_IN_A_LINK && (
          <LinkButton href={`/compare?ids=${ids.join()}`}>Compare</LinkButton>
        )}
        {!view.params.deleted && (
          <NewQueueButton project={view.project} filter={selection.filter} variant="plain" />
        )}
        <CsvButton view={view} filter={selection.filter} variant="plain" />
        <Needs role="teacher">
          <Button hint={key} disabled={bulk.busy} onClick={removal}>
            {verb}
          </Button>
        </Needs>
        {view.params.deleted && (
          <Needs role="admin">
            <Button onClick={onPurge}>Purge</Button>
          </Needs>
        )}
        {selection.count < selection.total && (
          <Button variant="quiet" onClick={selection.selectAll}>
            Check all {whole(selection.total)} that match
          </Button>
        )}
        <span className="spacer" />
        <Button variant="quiet" hint="Esc" onClick={selection.clear}>
          Uncheck all
        </Button>
      </Toolbar>
      {isReplaying && (
        <ReplayDialog
          target={{ project: view.project, filter: selection.filter }}
          count={selection.count}
          onClose={() => setReplaying(false)}
        />
      )}
      {isLearning && (
        <LearnDialog project={view.project} filter={selection.filter} onClose={() => setLearning(false)} />
      )}
      {isTagging && (
        <TagDialog
          project={view.project}
          selection={selection}
          onChange={bulk.tag}
          onClose={() => setTagging(false)}
        />
      )}
    </div>
  )
}
