import { z } from 'zod'
import { addComment, listComments, removeComment } from '@/server/grading/comments'
import { LONGEST_NOTE } from '@/server/grading/shared/rubrics'
import { IF_LARGE_LOG } from '../aside/slowness'
import { allow, byId, idSchema, router } from '../trpc'

const one = byId.extend({ comment: idSchema })
const text = z.string().max(LONGEST_NOTE)

const draftSchema = one.extend({
  number: z.int().nonnegative(),
  text: text.trim().min(1, 'A comment cannot be empty.'),
  quote: z.object({ exact: text.min(1), prefix: text, suffix: text }).optional(),
})

export const commentsRouter = router({
  list: allow('viewer', IF_LARGE_LOG)
    .input(byId)
    .query(({ ctx, input }) => listComments(ctx.store, input.id)),
  add: allow('teacher', IF_LARGE_LOG)
    .input(draftSchema)
    .mutation(({ ctx, input }) => addComment(ctx.store, input)),
  remove: allow('teacher')
    .input(one)
    .mutation(({ ctx, input }) => removeComment(ctx.store, input.id, input.comment)),
})
