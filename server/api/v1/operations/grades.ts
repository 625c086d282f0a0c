import { z } from 'zod'
import { modelLabelSchema } from '@/server/engine/edits'
import { saveGrade } from '@/server/grading/grades'
import { gradeSchema } from '@/server/grading/shared/grade-schema'
import { answersSchema, rubricSchema } from '@/server/grading/shared/rubric-schema'
import { LONGEST_NOTE } from '@/server/grading/shared/rubrics'
import { pageOfGrades } from '@/server/grading/store/grade-pages'
import { readRubrics } from '@/server/store/rubrics'
import { IF_LARGE_LOG } from '../../aside/slowness'
import { bodyOf, json } from '../operation'
import { pageFields } from './runs'

export const listGrades = json(
  'listGrades',
  {
    method: 'GET',
    path: '/grades',
    rule: 'viewer',
    summary: 'A page of grades, oldest first',
    query: z.object({
      run: z.string().optional().describe('Only those on this run and its branches.'),
      rubric: z.string().optional(),
      ...pageFields,
    }),
    answer: z.object({
      grades: z.array(gradeSchema.extend({ run: z.string() })),
      withheld: z
        .int()
        .describe('Those of this page that are left out, since a queue may ask you for the same.'),
      total: z.int(),
    }),
  },
  ({ store, query }) => pageOfGrades(store, query),
)

const grading = z.strictObject({
  rubric: z.string(),
  rubricVersion: z.int32().positive().optional().describe('The default is the latest.'),
  target: z.int().nonnegative().optional().describe('From `targets`. Leave it out to grade the whole run.'),
  answers: answersSchema,
  note: z.string().max(LONGEST_NOTE).optional(),
  model: modelLabelSchema
    .optional()
    .describe("Set it if a model gave the answers. The grade is then that model's."),
  base: z
    .int()
    .nonnegative()
    .optional()
    .describe(
      'How many times you have graded this: 0 for never. If it is another number, nothing is written.',
    ),
})

export const gradeRun = json(
  'gradeRun',
  {
    method: 'POST',
    path: '/runs/{id}/grades',
    rule: 'teacher',
    slow: IF_LARGE_LOG,
    summary:
      'Grades a memory call, a step or the run. An earlier grade by the same author goes into its history',
    body: { 'application/json': grading },
    answer: gradeSchema.omit({ target: true, branch: true }).extend({ target: z.int().nullable() }),
  },
  async ({ store, request, params }) =>
    saveGrade(store, { ...(await bodyOf(request, grading)), id: params.id }),
)

export const listRubrics = json(
  'listRubrics',
  {
    method: 'GET',
    path: '/rubrics',
    rule: 'viewer',
    summary: 'Every version of each rubric',
    answer: z.array(rubricSchema),
  },
  ({ store }) => readRubrics(store),
)
