import type { CompactionReview } from '@/server/engine/findings'
import { insertRows, type BulkRow } from './bulk'
import { columnText, type Store, type Transaction } from './store'

export const compactionRowsOf = (
  { projectId }: Store,
  logId: string,
  reviews: readonly CompactionReview[],
): BulkRow[] =>
  reviews.map((review) => ({
    ...review,
    logId,
    projectId,
    lane: columnText(review.lane),
    summary: review.summary && columnText(review.summary),
    signs: JSON.stringify(review.signs),
  }))

export const insertCompactions = (
  store: Store,
  tx: Transaction,
  logId: string,
  reviews: readonly CompactionReview[],
): Promise<void> => insertRows(tx, 'Compaction', compactionRowsOf(store, logId, reviews))
