import { z } from 'zod'
import { savedEndpointSchema } from '@/server/access/inputs'
import { UserError } from '@/server/common/control'
import { enqueue } from '@/server/jobs/queue'
import { askedQuestions, questionId, quoteQuestion, tallyAnswers } from '@/server/questions/questions'
import { LONGEST_QUESTION, questionRubric } from '@/server/questions/shared/question'
import { demandPrices, priceListOf } from '@/server/replay/ledger'
import { runFilterSchema } from '@/server/runs/shared/run-query'
import { findUnfinishedJob } from '@/server/store/jobs'
import { saveRubric } from '@/server/store/rubrics'
import { allow, router, scope } from '../trpc'

const filtered = scope.extend({ filter: runFilterSchema.default({}) })
const words = z.string().trim().max(LONGEST_QUESTION)
const asking = filtered.extend({ question: words, endpoint: savedEndpointSchema })

export const questionsRouter = router({
  list: allow('viewer')
    .input(scope)
    .query(({ ctx }) => askedQuestions(ctx.store)),

  /** Of the filter's `question`. `jobId` is that of a job which is still answering it. */
  tally: allow('viewer')
    .input(filtered)
    .query(async ({ ctx: { store }, input: { filter } }) => ({
      ...(await tallyAnswers(store, filter)),
      jobId: (await findUnfinishedJob(store, 'question', { mentions: filter.question ?? '' })) ?? null,
    })),

  quote: allow('viewer')
    .input(asking)
    .query(async ({ ctx, input }) => {
      const { ids, ...quote } = await quoteQuestion(ctx.store, input)
      return { ...quote, runs: ids.length }
    }),

  /** Without a `costLimit`, it has the quote's. */
  ask: allow('teacher')
    .input(
      asking.extend({
        question: words.min(1, 'Type a question.'),
        costLimit: z.number().positive().optional(),
      }),
    )
    .mutation(async ({ ctx: { store }, input }) => {
      const { question, endpoint } = input
      const { ids, model, costLimit: usual } = await quoteQuestion(store, input)
      const costLimit = input.costLimit ?? usual ?? undefined
      demandPrices(await priceListOf(store), costLimit, [model])
      const { id: rubric } = await saveRubric(store, questionRubric(questionId(store, question), question))
      if (await findUnfinishedJob(store, 'question', { mentions: rubric }))
        throw new UserError('This question is being answered already. Wait for that job, or cancel it.')
      const jobId =
        ids.length > 0
          ? await enqueue(store, 'question', { rubric, ids: [...ids], endpoint, costLimit })
          : null
      return { question: rubric, jobId }
    }),
})
