import { keepPreviousData, useQuery, useQueryClient } from '@tanstack/react-query'
import { useEffect } from 'react'
import type { RunsView } from '@/components/runs/params'
import { useTRPC } from '@/components/trpc'
import type { Overview } from '@/server/usage/overview'
import type { UsageFacet } from '@/server/usage/shared/measures'

const POLL_MS = 1000
/** The first runs of an import are waited for. */
const EMPTY_POLL_MS = 200
const EMPTY_POLLS = 25

/** Follows the project's runs, whoever changes them, and the remedies while they are being simulated. */
export function useOverview(
  { project, filter }: RunsView,
  by: UsageFacet,
): { data: Overview | undefined; error: { message: string } | null; isPlaceholderData: boolean } {
  const trpc = useTRPC()
  const queryClient = useQueryClient()
  const { data, error, isPlaceholderData, isFetching } = useQuery(
    trpc.usage.overview.queryOptions(
      { project, filter, by },
      {
        placeholderData: keepPreviousData,
        refetchOnMount: 'always',
        refetchInterval: ({ state }) => (state.error || state.data?.pendingRuns ? POLL_MS : false),
      },
    ),
  )
  const { data: edition = 0 } = useQuery(
    trpc.table.watch.queryOptions(
      { project },
      {
        refetchInterval: ({ state }) =>
          data?.runs === 0 && state.dataUpdateCount < EMPTY_POLLS ? EMPTY_POLL_MS : POLL_MS,
        gcTime: 0,
      },
    ),
  )
  // One request at a time, so that a quick import cannot keep cancelling a slow answer.
  const isBehind = data !== undefined && data.edition < edition && !isFetching && !error
  useEffect(() => {
    if (!isBehind) return
    void queryClient.invalidateQueries(trpc.usage.pathFilter())
    void queryClient.invalidateQueries(trpc.table.groups.pathFilter())
  }, [isBehind, queryClient, trpc])
  return { data, error, isPlaceholderData }
}
