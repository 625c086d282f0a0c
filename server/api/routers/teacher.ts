import { z } from 'zod'
import { demandEndpoint } from '@/server/access/inputs'
import { VERDICTS } from '@/server/engine/proposal'
import { enqueue } from '@/server/jobs/queue'
import { settleProposal } from '@/server/store/proposals'
import { PROMPT_NAMES } from '@/server/teaching/model/default-prompts'
import { teachingOrderSchema } from '@/server/teaching/model/order'
import { savePrompt, versionsOf } from '@/server/teaching/model/prompts'
import { openProposals } from '@/server/teaching/model/review'
import { allow, byId, router } from '../trpc'

/** The model teacher. */
export const teacherRouter = router({
  start: allow('teacher')
    .input(teachingOrderSchema)
    .mutation(async ({ ctx, input }) => {
      demandEndpoint(ctx.store, input.endpoint)
      return { jobId: await enqueue(ctx.store, 'teach', input) }
    }),

  proposals: allow('viewer')
    .input(byId)
    .query(({ ctx, input }) => openProposals(ctx.store, input.id)),

  settle: allow('teacher')
    .input(byId.extend({ verdict: z.enum(VERDICTS) }))
    .mutation(({ ctx, input }) => settleProposal(ctx.store, input.id, input.verdict)),

  prompts: allow('viewer').query(({ ctx }) =>
    Promise.all(PROMPT_NAMES.map(async (name) => ({ name, versions: await versionsOf(ctx.store, name) }))),
  ),

  savePrompt: allow('teacher')
    .input(
      z.object({
        name: z.enum(PROMPT_NAMES),
        text: z.string().trim().min(1).max(50_000),
        base: z.int().positive(),
      }),
    )
    .mutation(({ ctx, input }) => savePrompt(ctx.store, input.name, input.text, input.base)),
})
