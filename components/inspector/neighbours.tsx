import type { ReactNode } from 'react'
import { useListed } from '../runs/use-listed'
import { Button } from '../ui/button'
import { useCommands } from '../ui/commands'
import { Link, useRouter } from '../ui/link'
import { useRun } from './run-state'
import styles from './run.module.css'

/** Goes through the rows of the table that the run was opened from, and back to it. */
export function Neighbours(): ReactNode {
  const [{ view }, router, [listed]] = [useRun(), useRouter(), useListed()]
  const { runs = [], href = '/runs' } = listed ?? {}
  const at = runs.findIndex(({ id }) => id === view.runId)
  const [previous, next] = at < 0 ? [] : [runs[at - 1], runs[at + 1]]
  const open = (run: typeof next) => () => run && router.push(run.href)
  useCommands('Table of runs', [
    { title: 'Open the next run of the table', keys: 'g n', run: open(next) },
    { title: 'Open the previous run of the table', keys: 'g p', run: open(previous) },
  ])
  if (!previous && !next) return null
  return (
    <nav aria-label="Runs of the table" className={styles.neighbours}>
      <Button
        variant="quiet"
        aria-label="Previous run"
        title="Previous run (g p)"
        disabled={!previous}
        onClick={open(previous)}
      >
        ←
      </Button>
      <Link href={href} prefetch={false} title="Back to the table">
        {at + 1} of {runs.length}
      </Link>
      <Button
        variant="quiet"
        aria-label="Next run"
        title="Next run (g n)"
        disabled={!next}
        onClick={open(next)}
      >
        →
      </Button>
    </nav>
  )
}
