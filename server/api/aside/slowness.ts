import { hasGradesOver } from '@/server/grading/store/grade-pages'
import { logOfItem } from '@/server/grading/store/queues'
import { isLargeLog } from '@/server/store/log-contents'
import type { Store } from '@/server/store/store'
import { hasRunsOver } from '@/server/store/table/page'
import { getProposal } from '@/server/teaching/store/proposals'

/** What a request names, read before its input is checked. */
interface RequestSubject {
  readonly id?: string | undefined
  readonly position?: number | undefined
  readonly filter?: { readonly q?: string | undefined } | undefined
}

/**
 * Whether a request is too slow for the web thread. The first one that is waits for a thread to start, unless it is
 * slow only `briefly`: for less time than that start. It is then answered in place, and a thread takes the next ones.
 */
export type Slowness = (store: Store, subject: RequestSubject) => Promise<boolean | 'briefly'>

/** For work on many logs, and for work that loads a tokenizer. */
export const ALWAYS_SLOW: Slowness = async () => true

export const IF_LARGE_LOG: Slowness = async (store, { id }) => id !== undefined && isLargeLog(store, id)

/** For a query over the runs that pass a filter. At these sizes it takes about 20 ms. */
export const BRIEFLY_IF_MANY_RUNS: Slowness = async (store, { filter }) =>
  (await hasRunsOver(store, { runs: 2000, calls: filter?.q ? 20_000 : Infinity })) && 'briefly'

/** `id` is a queue's. */
export const IF_LARGE_ITEM: Slowness = async (store, { id, position }) =>
  id !== undefined &&
  position !== undefined &&
  IF_LARGE_LOG(store, { id: await logOfItem(store, id, position) })

/** `id` is a proposal's. */
export const IF_LARGE_PROPOSAL: Slowness = async (store, { id }) =>
  id !== undefined && isLargeLog(store, (await getProposal(store, id)).logId)

/** For work that reads all of a project's grades. */
export const IF_MANY_GRADES: Slowness = (store) => hasGradesOver(store, 2000)
