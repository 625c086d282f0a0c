import { assumptionsSchema, findingsUnder } from '@/server/runs/assumptions'
import { IF_LARGE_LOG } from '../aside/slowness'
import { allow, byId, router } from '../trpc'

export const findingsRouter = router({
  /** The findings of a run or a branch, in the order of their calls. */
  list: allow('viewer', IF_LARGE_LOG)
    .input(byId.extend(assumptionsSchema.shape))
    .query(({ ctx, input }) => findingsUnder(ctx.store, input.id, input)),
})
