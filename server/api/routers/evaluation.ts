import { z } from 'zod'
import { savedEndpointSchema } from '@/server/access/inputs'
import { evidenceOnBranch, evidenceOnProposal } from '@/server/evaluation/evidence'
import { evaluationOrderSchema, MOST_ARMS, verificationOrderSchema } from '@/server/evaluation/order'
import { planEvaluation, planVerification } from '@/server/evaluation/plan'
import { enqueue } from '@/server/jobs/queue'
import { IF_LARGE_LOG } from '../aside/slowness'
import { allow, byId, router, scope } from '../trpc'

const pageOrderSchema = evaluationOrderSchema.extend({
  ...scope.shape,
  models: z
    .array(z.object({ endpoint: savedEndpointSchema }))
    .min(1)
    .max(MOST_ARMS),
})

/** `id` is a branch's. */
const branchOrderSchema = verificationOrderSchema
  .omit({ ids: true, proposals: true })
  .extend({ ...byId.shape, endpoint: savedEndpointSchema.optional() })

export const evaluationRouter = router({
  plan: allow('teacher')
    .input(pageOrderSchema)
    .mutation(({ ctx, input }) => planEvaluation(ctx.store, { ...input, strategyFiles: [] })),
  start: allow('teacher')
    .input(pageOrderSchema)
    .mutation(async ({ ctx, input: { project, ...order } }) => ({
      jobId: await enqueue(ctx.store, 'evaluate', { ...order, strategyFiles: [] }),
    })),
  planVerification: allow('teacher', IF_LARGE_LOG)
    .input(branchOrderSchema)
    .mutation(({ ctx, input }) => planVerification(ctx.store, { ...input, ids: [input.id], proposals: [] })),
  verify: allow('teacher')
    .input(branchOrderSchema)
    .mutation(async ({ ctx, input: { id, ...order } }) => ({
      jobId: await enqueue(ctx.store, 'verify', { ...order, ids: [id], proposals: [] }),
    })),
  /** `revision` is only a key for the browser's cache. */
  ofBranch: allow('viewer')
    .input(byId.extend({ revision: z.number().optional() }))
    .query(({ ctx, input }) => evidenceOnBranch(ctx.store, input.id)),
  /** `id` is a proposal's. */
  ofProposal: allow('viewer')
    .input(byId)
    .query(({ ctx, input }) => evidenceOnProposal(ctx.store, input.id)),
})
