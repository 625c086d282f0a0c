import { skipToken, useQuery } from '@tanstack/react-query'
import { useEffect, useEffectEvent, type ReactNode } from 'react'
import { whole } from '@/server/common/figures'
import type { TableRow } from '@/server/runs/table'
import { hrefOf } from '../runs/run-href'
import { useListed, type ListedRuns } from '../runs/use-listed'
import { useTRPC } from '../trpc'
import { Button } from '../ui/button'
import { useCommands } from '../ui/commands'
import { Link, useRouter } from '../ui/link'
import { useRun } from './run-state'
import styles from './run.module.css'

/** At either end of the listed runs, adds the table's page that lies beyond. */
function useFurtherPage(
  listed: ListedRuns | undefined,
  at: number,
  setListed: (listed: ListedRuns) => void,
): void {
  const [first = 0, last = 0] = listed?.pages ?? []
  const isAtEnd = listed && at === listed.runs.length - 1 && (last + 1) * listed.query.pageSize < listed.total
  const page = isAtEnd ? last + 1 : at === 0 ? first - 1 : -1
  const { data } = useQuery(
    useTRPC().table.page.queryOptions(listed && page >= 0 ? { ...listed.query, page } : skipToken, {
      gcTime: 0,
    }),
  )
  const add = useEffectEvent((rows: readonly TableRow[], total: number) => {
    if (!listed) return
    const known = new Set(listed.runs.map(({ id }) => id))
    const more = rows.filter(({ id }) => !known.has(id)).map((row) => ({ id: row.id, href: hrefOf(row) }))
    setListed(
      page > last
        ? { ...listed, total, pages: [first, page], runs: [...listed.runs, ...more] }
        : { ...listed, total, pages: [page, last], runs: [...more, ...listed.runs] },
    )
  })
  useEffect(() => {
    if (data) add(data.rows, data.total)
  }, [data])
}

/** Goes through the rows of the table that the run was opened from, over all its pages, and back to it. */
export function Neighbours(): ReactNode {
  const [{ view }, router, [listed, setListed]] = [useRun(), useRouter(), useListed()]
  const runs = listed?.runs ?? []
  const at = runs.findIndex(({ id }) => id === view.runId)
  useFurtherPage(listed, at, setListed)
  const [previous, next] = at < 0 ? [] : [runs[at - 1], runs[at + 1]]
  const open = (run: typeof next) => () => run && router.push(run.href)
  useCommands('Table of runs', [
    { title: 'Open the next run of the table', keys: 'g n', run: open(next) },
    { title: 'Open the previous run of the table', keys: 'g p', run: open(previous) },
  ])
  if (!listed || (!previous && !next)) return null
  const { pageSize } = listed.query
  const place = listed.pages[0] * pageSize + at
  const href = place < pageSize ? listed.href : `${listed.href}&page=${Math.floor(place / pageSize) + 1}`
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
        {whole(place + 1)} of {whole(listed.total)}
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
