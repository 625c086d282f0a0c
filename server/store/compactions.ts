import type { CompactionReview } from '@/server/engine/findings'
import { insertRows } from './bulk'
import { columnText, type Store, type Transaction } from './store'

export function insertCompactions(
  { projectId }: Store,
  tx: Transaction,
  logId: string,
  reviews: readonly CompactionReview[],
): Promise<void> {
  const rows = reviews.map((review) => ({
    ...review,
    logId,
    projectId,
    lane: columnText(review.lane),
    summary: review.summary && columnText(review.summary),
    signs: JSON.stringify(review.signs),
  }))
  return insertRows(tx, 'Compaction', rows)
}
