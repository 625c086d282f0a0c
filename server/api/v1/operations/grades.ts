import { z } from 'zod'
import { rubricSchema } from '@/server/engine/rubric-schema'
import { gradeSchema } from '@/server/engine/run'
import { pageOfGrades } from '@/server/store/grade-pages'
import { readRubrics } from '@/server/store/rubrics'
import { json } from '../operation'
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
