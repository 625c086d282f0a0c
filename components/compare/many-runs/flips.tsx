import { useState, type ReactNode } from 'react'
import { Badge } from '@/components/ui/badge'
import { Button } from '@/components/ui/button'
import { Link } from '@/components/ui/link'
import { Toolbar } from '@/components/ui/pane'
import type { Attempts, Flip, Pair } from '@/server/compare/shared/groups'
import { armText } from '@/server/compare/shared/spec'
import { useCommands } from '../../ui/commands'
import type { TableColumn } from '../../ui/table/column'
import { DataTable } from '../../ui/table/data-table'
import { Pager } from '../../ui/table/pager'
import styles from '../compare.module.css'
import { compareHref, useChoices, type CompareParams } from '../params'
import { PAGE_SIZE } from '../plain-table'

/** A run that solved the task beside one that did not, the baseline's first. The page's other choices stay. */
function sideBySide(choices: CompareParams, { baseline, other }: Flip, groups: readonly string[]): string {
  const ids = [baseline, other].map(({ solved, failed }) => solved[0] ?? failed[0])
  return compareHref({
    ...choices,
    view: 'run',
    run: ids[0],
    arm: [armText({ kind: 'recorded' }), armText({ kind: 'recorded', id: ids[1] })],
    groupOf: ids.map((id, index) => `${id}:${groups[index]}`),
    call: null,
    lane: null,
  })
}

const attempts = (runs: Attempts): ReactNode => (
  <span className={styles.armName}>
    {(['solved', 'failed'] as const).flatMap((outcome) =>
      runs[outcome].map((id) => (
        <Link key={id} href={`/runs/${id}`} prefetch={false} title="Open the run">
          <Badge tone={outcome === 'solved' ? 'success' : 'danger'}>{outcome}</Badge>
        </Link>
      )),
    )}
  </span>
)

/** The tasks that one of two groups solved and the other never did. A row opens them side by side. */
export function Flips({
  pair: { group, flips },
  baseline,
  onClose,
}: {
  pair: Pair
  baseline: string
  onClose: () => void
}): ReactNode {
  const [page, setPage] = useState(0)
  const [choices] = useChoices()
  const hrefOf = (flip: Flip): string => sideBySide(choices, flip, [baseline, group])
  useCommands('Flipped tasks', [{ title: 'Close the flipped tasks', keys: 'Escape', run: onClose }])
  const columns: TableColumn<Flip>[] = [
    {
      id: 'task',
      title: 'task',
      cell: (flip) => (
        <Link href={hrefOf(flip)} prefetch={false}>
          {flip.task}
        </Link>
      ),
    },
    {
      id: 'change',
      title: 'change',
      width: 100,
      cell: ({ direction }) => (direction === 'gained' ? '↑ gained' : '↓ lost'),
    },
    { id: 'baseline', title: baseline, cell: (flip) => attempts(flip.baseline) },
    { id: 'other', title: group, cell: (flip) => attempts(flip.other) },
  ]
  return (
    <div className={styles.drawer}>
      <Toolbar>
        <h2 className="truncate">Tasks that flipped in {group}</h2>
        <span className="muted">A task opens its runs side by side.</span>
        <span className="spacer" />
        <Button variant="quiet" hint="Esc" onClick={onClose}>
          Close
        </Button>
      </Toolbar>
      <DataTable
        label="Tasks that flipped"
        columns={columns}
        rows={flips.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE)}
        rowId={({ task }) => task}
        hrefOf={hrefOf}
      />
      <Pager page={page} pageSize={PAGE_SIZE} total={flips.length} noun="task" onPage={setPage} />
    </div>
  )
}
