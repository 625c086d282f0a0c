import { z } from 'zod'
import { demandEndpoint } from '@/server/access/inputs'
import { textsOf } from '@/server/grading/exhibit'
import { orConflict } from '@/server/grading/grades'
import { enqueue } from '@/server/jobs/queue'
import { PROMPT_NAMES } from '@/server/teaching/model/default-prompts'
import { inboxItem, readInbox } from '@/server/teaching/model/inbox'
import { teachingOrderSchema } from '@/server/teaching/model/order'
import { savePrompt, versionsOf } from '@/server/teaching/model/prompts'
import { openProposals } from '@/server/teaching/model/review'
import { adoptGrade, setRejected } from '@/server/teaching/model/verdicts'
import { IF_LARGE_LOG, IF_LARGE_PROPOSAL } from '../aside/slowness'
import { allow, byId, router, scope } from '../trpc'
import { atRevision, judgementSchema } from './grades'

/** The model teacher. */
export const teacherRouter = router({
  start: allow('teacher')
    .input(teachingOrderSchema)
    .mutation(async ({ ctx, input }) => {
      demandEndpoint(ctx.store, input.endpoint)
      return { jobId: await enqueue(ctx.store, 'teach', input) }
    }),

  proposals: allow('viewer', IF_LARGE_LOG)
    .input(atRevision)
    .query(({ ctx, input }) => openProposals(ctx.store, input.id)),

  inbox: allow('viewer')
    .input(scope)
    .query(({ ctx }) => readInbox(ctx.store)),

  /** Some texts of a log, for the inbox. */
  texts: allow('viewer')
    .input(byId.extend({ numbers: z.array(z.int32().nonnegative()).max(1000), whole: z.boolean() }))
    .query(({ ctx, input }) => textsOf(ctx.store, input.id, input.numbers, input.whole)),

  /** This and the next two take a proposal's `id`. */
  item: allow('viewer', IF_LARGE_PROPOSAL)
    .input(byId.extend({ width: z.int().min(400).max(8000) }))
    .query(({ ctx, input }) => inboxItem(ctx.store, input.id, input.width)),

  /** An edit is taken up by `branches.create` or `addEdit`. */
  adoptGrade: allow('teacher', IF_LARGE_PROPOSAL)
    .input(byId.extend(judgementSchema.shape))
    .mutation(({ ctx, input }) => orConflict(adoptGrade(ctx.store, input.id, input))),

  reject: allow('teacher')
    .input(byId.extend({ rejected: z.boolean().default(true) }))
    .mutation(({ ctx, input }) => setRejected(ctx.store, input.id, input.rejected)),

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
