import { z } from 'zod'
import { anchorSchema } from '@/server/engine/edits'
import { earlierVersions } from '@/server/grading/earlier-versions'
import { anchorAt, countWithheld, listGrades, orConflict, saveGrade } from '@/server/grading/grades'
import { LABELS, setLabel } from '@/server/grading/labels'
import { answersSchema } from '@/server/grading/shared/rubric-schema'
import { LONGEST_NOTE } from '@/server/grading/shared/rubrics'
import { IF_LARGE_LOG } from '../aside/slowness'
import { allow, byId, idSchema, router } from '../trpc'

/** The schema of a person's grade. Only a job can write a model-labelled one. */
export const judgementSchema = z.object({
  answers: answersSchema,
  note: z.string().max(LONGEST_NOTE).optional(),
  base: z.int().nonnegative().optional(),
})

const seen = z.object({ revision: z.int(), anchor: anchorSchema.optional() }).optional()

const draftSchema = byId.extend({
  seen,
  target: z.int().nonnegative().optional(),
  rubric: idSchema,
  rubricVersion: z.int32().positive().optional(),
  ...judgementSchema.shape,
})

/** `revision` is there for the browser's cache, since an edit moves the numbers. */
export const atRevision = byId.extend({ revision: z.int().optional() })

export const gradesRouter = router({
  /** The name that the caller's work goes under. */
  author: allow('member').query(({ ctx }) => ctx.store.actor.name),
  list: allow('viewer', IF_LARGE_LOG)
    .input(atRevision)
    .query(({ ctx, input }) => listGrades(ctx.store, input.id)),
  withheld: allow('viewer')
    .input(byId)
    .query(({ ctx, input }) => countWithheld(ctx.store, input.id)),
  anchor: allow('viewer')
    .input(byId.extend({ revision: z.int(), target: z.int32().nonnegative() }))
    .query(({ ctx, input }) => anchorAt(ctx.store, input.id, input.revision, input.target)),
  earlier: allow('viewer', IF_LARGE_LOG)
    .input(atRevision)
    .query(({ ctx, input }) => earlierVersions(ctx.store, input.id)),
  label: allow('teacher', IF_LARGE_LOG)
    .input(
      byId.extend({
        rubric: z.enum(LABELS),
        target: z.int().nonnegative().optional(),
        seen,
        on: z.boolean(),
      }),
    )
    .mutation(({ ctx, input }) => setLabel(ctx.store, input)),
  save: allow('teacher', IF_LARGE_LOG)
    .input(draftSchema)
    .mutation(({ ctx, input }) => orConflict(saveGrade(ctx.store, input))),
})
