import { z } from 'zod'
import { PROFILE_NAMES } from '@/server/engine/cache'
import { explainStored } from '@/server/runs/cache'
import { IF_LARGE_LOG } from '../aside/slowness'
import { allow, byId, router } from '../trpc'

export const cacheRouter = router({
  /** `call` is the call's number in the log. Null if the cache held there. */
  explain: allow('viewer', IF_LARGE_LOG)
    .input(byId.extend({ call: z.int32().nonnegative(), profile: z.enum(PROFILE_NAMES).nullish() }))
    .query(({ ctx, input }) => explainStored(ctx.store, input.id, input.call, input.profile)),
})
