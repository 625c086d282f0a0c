import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query'
import { useEffect, useRef, type ReactNode } from 'react'
import { Needs } from '../access/role'
import { useTRPC } from '../trpc'
import { Button } from '../ui/button'
import { Link } from '../ui/link'
import { ErrorNotice, Notice } from '../ui/states'
import { useRun } from './run-state'

const WATCH_MS = 500

/** Loads everything about the run again whenever it grows or one of its branches changes, and says when it is gone. */
export function RunWatch(): ReactNode {
  const { id, view } = useRun()
  const [trpc, queries] = [useTRPC(), useQueryClient()]
  const { data: version, error } = useQuery(
    trpc.runs.version.queryOptions(
      { id },
      { refetchInterval: WATCH_MS, refetchOnWindowFocus: true, gcTime: 0 },
    ),
  )
  const restore = useMutation(trpc.table.restore.mutationOptions())
  const seen = useRef({ revision: view.revision, edition: version?.edition })
  useEffect(() => {
    if (!version) return
    const { revision, edition = version.edition } = seen.current
    seen.current = version
    if (revision !== version.revision || edition !== version.edition)
      void queries.invalidateQueries({ predicate: ({ queryHash }) => queryHash.includes(id) })
  }, [version, queries, id])

  if (error?.data?.code === 'BAD_REQUEST')
    return (
      <Notice tone="danger">
        This run has been purged, or moved to a project that you cannot open.{' '}
        <Link href="/runs">Go to the runs</Link>
      </Notice>
    )
  if (!version?.isDeleted) return null
  return (
    <>
      <Notice tone="warning">
        This run is deleted, so no table or total counts it.{' '}
        <Needs role="teacher">
          <Button onClick={() => restore.mutate({ filter: { ids: [view.runId], deleted: true } })}>
            Restore
          </Button>
        </Needs>
      </Notice>
      <ErrorNotice error={restore.error} />
    </>
  )
}
