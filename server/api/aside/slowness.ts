import { hasGradesOver } from '@/server/grading/store/grade-pages'
import { logOfItem } from '@/server/grading/store/queues'
import { isLargeLog } from '@/server/store/log-contents'
import type { Store } from '@/server/store/store'
import { getProposal } from '@/server/teaching/store/proposals'

/** What a request names, read before its input is checked. */
interface RequestSubject {
  readonly id?: string | undefined
  readonly position?: number | undefined
}

/** Whether a request is too slow for the web thread. The first one that is waits for a thread to start. */
export type Slowness = (store: Store, subject: RequestSubject) => Promise<boolean>

/** For work on many logs, and for work that loads a tokenizer. */
export const ALWAYS_SLOW: Slowness = async () => true

export const IF_LARGE_LOG: Slowness = async (store, { id }) => id !== undefined && isLargeLog(store, id)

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
