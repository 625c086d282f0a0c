import { assumptionsSchema, findingsUnder } from '@/server/runs/assumptions'
import { allow, byId, router } from '../trpc'

export const findingsRouter = router({
  /** The findings of a run or a branch, in the order of their calls. */
  list: allow('viewer')
    .input(byId.extend(assumptionsSchema.shape))
    .query(({ ctx, input }) => findingsUnder(ctx.store, input.id, input)),
})
