import { z } from 'zod'
import type { Answers, Rubric, RubricDraft } from '@/server/grading/shared/rubrics'

// A question is a rubric for whole runs, and an answer is a model's grade on it. So people can grade the same runs on
// it, and see how far the model agrees with them.

export const QUESTION_ANSWERS = ['Yes', 'No', 'Unclear'] as const
type QuestionAnswer = (typeof QUESTION_ANSWERS)[number]

export const LONGEST_QUESTION = 500
const LONGEST_NAME = 120
export const QUESTION_PREFIX = 'question-'

export const questionOrderSchema = z.object({
  rubric: z.string(),
  ids: z.array(z.string()).min(1),
  endpoint: z.string(),
  /** In US dollars, for the whole job. */
  costLimit: z.number().positive().optional(),
})
export type QuestionOrder = z.infer<typeof questionOrderSchema>

export const questionRubric = (id: string, question: string): RubricDraft => ({
  id,
  name: question.length > LONGEST_NAME ? `${question.slice(0, LONGEST_NAME - 1).toWellFormed()}…` : question,
  description: 'A question about a whole run.',
  appliesTo: 'run',
  criteria: [
    {
      type: 'choice',
      id: 'answer',
      label: 'Answer',
      question,
      weight: 1,
      options: QUESTION_ANSWERS.map((label) => ({ label })),
    },
    { type: 'text', id: 'steps', label: 'Steps', question: 'Which steps show it?', required: false },
  ],
})

/** Nothing for a rubric that is no question, or that has been edited until it is none. */
export function questionIn({ id, criteria }: Rubric): string | undefined {
  return id.startsWith(QUESTION_PREFIX) ? criteria.find((each) => each.id === 'answer')?.question : undefined
}

/** A step of the main lane, and the number of its reply, by which a link finds it. */
export interface CitedStep {
  readonly step: number
  readonly event: number
}

export const citationText = (cited: readonly CitedStep[]): string =>
  cited.map(({ step, event }) => `${step} (event ${event})`).join(', ')

/** What a model said of one run. */
export interface RunAnswer {
  readonly answer: QuestionAnswer
  readonly reason: string
  readonly cited: readonly CitedStep[]
  readonly model: string
}

export function runAnswerOf(answers: Answers, reason: string, model: string): RunAnswer | undefined {
  const answer = QUESTION_ANSWERS.find((each) => each === answers.answer)
  const cited = [...`${answers.steps}`.matchAll(/(\d+) \(event (\d+)\)/g)].map(([, step, event]) => ({
    step: Number(step),
    event: Number(event),
  }))
  return answer && { answer, reason, cited, model }
}
