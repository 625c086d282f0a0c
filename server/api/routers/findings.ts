import { compactionQuerySchema } from '@/server/engine/findings/compaction-query'
import { listCompactions } from '@/server/store/compactions'
import { readPart } from '@/server/store/log-contents'
import { allow, byId, router } from '../trpc'

export const findingsRouter = router({
  /** Those of a run or a branch, in the order of their calls. */
  list: allow('viewer')
    .input(byId)
    .query(({ ctx, input }) => readPart(ctx.store, input.id, 'findings')),

  compactions: allow('viewer')
    .input(compactionQuerySchema)
    .query(({ ctx, input }) => listCompactions(ctx.store, input)),
})
