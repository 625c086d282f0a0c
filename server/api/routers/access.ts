import { z } from 'zod'
import { roleOf } from '@/server/store/rights'
import { allow, idSchema, router, scope } from '../trpc'

export const accessRouter = router({
  /** The caller's role in the project that is named, that holds `id`, or that the request is in. `page` is only a key for the browser's cache. */
  role: allow('member')
    .input(scope.extend({ id: idSchema.optional(), page: z.string().optional() }))
    .query(({ ctx }) => roleOf(ctx.store) ?? null),
})
