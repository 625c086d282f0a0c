import { z } from 'zod'
import { rubricAgreement } from '@/server/grading/grades'
import { rubricDraftSchema } from '@/server/grading/shared/rubric-schema'
import { readRubrics, saveRubric } from '@/server/store/rubrics'
import { IF_MANY_GRADES } from '../aside/slowness'
import { allow, idSchema, router } from '../trpc'

const version = z.int32().positive().optional()

export const rubricsRouter = router({
  /** Every version of each. */
  list: allow('viewer').query(({ ctx }) => readRubrics(ctx.store)),

  save: allow('teacher')
    .input(z.object({ rubric: rubricDraftSchema, base: version }))
    .mutation(({ ctx, input }) => saveRubric(ctx.store, input.rubric, input.base)),

  agreement: allow('viewer', IF_MANY_GRADES)
    .input(z.object({ rubric: idSchema, version }))
    .query(({ ctx, input }) => rubricAgreement(ctx.store, input.rubric, input.version)),
})
