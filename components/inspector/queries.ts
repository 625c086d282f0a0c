import { useQuery, type UseQueryResult } from '@tanstack/react-query'
import {
  labelsFrom,
  skeletonFrom,
  type PackedSkeleton,
  type Skeleton,
  type TailedPart,
} from '@/server/engine/log'
import { partUrl } from './opening'

async function fetchPart<T extends object>(id: string, part: 'skeleton' | 'labels'): Promise<TailedPart<T>> {
  const response = await fetch(partUrl(id, part))
  if (!response.ok) throw new Error(`The ${part} of this run could not be loaded (HTTP ${response.status}).`)
  const sent = (await response.json()) as T | TailedPart<T>
  return 'part' in sent ? sent : { part: sent }
}

/** Comparing a large value with the one before it would cost more than drawing it again. */
const LARGE = { structuralSharing: false, gcTime: 30_000 } as const

export function useSkeleton(id: string, enabled = true): UseQueryResult<Skeleton> {
  return useQuery({
    queryKey: ['skeleton', id],
    queryFn: async () => skeletonFrom(await fetchPart<PackedSkeleton>(id, 'skeleton')),
    enabled,
    ...LARGE,
  })
}

/** A line for each number of the skeleton. They load after the timeline is drawn. */
export function useLabels(id: string): UseQueryResult<readonly string[]> {
  return useQuery({
    queryKey: ['labels', id],
    queryFn: async () => labelsFrom(await fetchPart<string[]>(id, 'labels')),
    ...LARGE,
  })
}
