import { useStored } from '@/components/ui/use-stored'
import type { RunQuery } from '@/server/runs/shared/run-query'

/** The rows of the table that this browser showed last, and those that have been stepped to from there. */
export interface ListedRuns {
  /** The table's address, with a query and without its page. */
  readonly href: string
  readonly query: Omit<RunQuery, 'page'> & { readonly project: string }
  /** The first and the last page that `runs` holds. */
  readonly pages: readonly [number, number]
  readonly total: number
  readonly runs: readonly { readonly id: string; readonly href: string }[]
}

export const useListed = (): ReturnType<typeof useStored<ListedRuns>> => useStored<ListedRuns>('listed pages')
