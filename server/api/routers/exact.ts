import { z } from 'zod'
import { demandTokenizer } from '@/server/access/inputs'
import { enqueue } from '@/server/jobs/queue'
import { readExactCounts, removeExactCounts } from '@/server/store/exact-counts'
import { allow, byId, router } from '../trpc'

export const exactRouter = router({
  start: allow('teacher')
    .input(byId.extend({ tokenizer: z.string().trim().min(1).max(2000) }))
    .mutation(async ({ ctx, input }) => {
      await demandTokenizer(ctx.store, input.tokenizer)
      return { jobId: await enqueue(ctx.store, 'exact', input) }
    }),

  /** The `exact` setting of `analyse`. It is empty until a count has ended, and again once the log changes. */
  get: allow('viewer')
    .input(byId)
    .query(async ({ ctx, input }) => (await readExactCounts(ctx.store, input.id))?.counts ?? {}),

  /** The tokenizer that the log was last counted with. */
  tokenizer: allow('viewer')
    .input(byId)
    .query(async ({ ctx, input }) => (await readExactCounts(ctx.store, input.id))?.tokenizer ?? null),

  remove: allow('teacher')
    .input(byId)
    .mutation(({ ctx, input }) => removeExactCounts(ctx.store, input.id)),
})
