import { questionOrderSchema } from '@/server/questions/shared/question'
import { partFailed } from '../failure'
import { defineJob } from '../kind'

/** Has a model answer one question about each run of a set. Reaching the cost limit is no failure. */
export const questionJob = defineJob({
  queue: 'model',
  input: questionOrderSchema,
  run: async (order, context) => (await import('@/server/questions/answer-runs')).answerRuns(order, context),
  failure: ({ answered, failed, left }) =>
    partFailed(
      failed.map(({ reason }) => reason),
      { total: answered + failed.length + left, noun: 'run', verb: 'answered for' },
    ),
})
