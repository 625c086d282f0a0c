import { max, rollup, sum } from 'd3-array'
import { hashText } from '@/server/common/hash'
import { savedEndpoint } from '@/server/inference/backend-for'
import { priceListOf, usageCost } from '@/server/replay/ledger'
import { NONE, type RunFilter } from '@/server/runs/shared/run-query'
import { readRubrics } from '@/server/store/rubrics'
import type { Store } from '@/server/store/store'
import { answersTo } from '@/server/store/table/answers'
import { matchingRunIds } from '@/server/store/table/filter'
import { FRAME_CHARS, LEAST_CHARS, READ_CHARS } from './reading'
import { QUESTION_PREFIX, questionIn } from './shared/question'
import { modelGradedRubrics, unansweredRuns, type RunToAsk } from './store/unanswered'

/** The same words in a project are the same question, so asking again pays only for the runs that are new. */
export const questionId = ({ projectId }: Store, question: string): string =>
  QUESTION_PREFIX + hashText(`${projectId} ${question}`).slice(0, 12)

export interface AskedQuestion {
  /** Its rubric's id. */
  readonly id: string
  readonly question: string
}

/** Those that have an answer in the project, the latest first. */
export async function askedQuestions(store: Store): Promise<AskedQuestion[]> {
  const questions = new Map((await readRubrics(store)).map((rubric) => [rubric.id, questionIn(rubric)]))
  return (await modelGradedRubrics(store)).flatMap((id) => {
    const question = questions.get(id)
    return question === undefined ? [] : { id, question }
  })
}

export interface AnswerTally {
  /** Null if the project has no such question. */
  readonly question: string | null
  /** The runs with each answer, and under `NONE` those with none. */
  readonly counts: Readonly<Record<string, number>>
  readonly models: readonly string[]
}

/** Over the runs that pass the rest of the filter. */
export async function tallyAnswers(
  store: Store,
  { question: id = '', answer, ...filter }: RunFilter,
): Promise<AnswerTally> {
  const rubric = (await readRubrics(store, id)).at(-1)
  const answers = await answersTo(store, id)
  const given = (await matchingRunIds(store, filter)).map((run) => answers.get(run))
  const counts = rollup(
    given,
    (same) => same.length,
    (each) => each?.answer ?? NONE,
  )
  return {
    question: (rubric && questionIn(rubric)) ?? null,
    counts: Object.fromEntries(counts),
    models: [...new Set(given.flatMap((each) => each?.model ?? []))],
  }
}

const CHARS_A_TOKEN = 3.3
const BRIEF_TOKENS = 400
const REPLY_TOKENS = { usual: 200, most: 4096 }

/** From the table's columns, so that no log is read. Each compaction adds up to a window of messages. */
function promptTokensOf({ modelCalls, toolCalls, compactions, peakTokens }: RunToAsk): number {
  const least = (modelCalls + toolCalls) * (LEAST_CHARS + FRAME_CHARS)
  const read = Math.max(READ_CHARS, least) / CHARS_A_TOKEN
  return BRIEF_TOKENS + Math.round(Math.min(read, peakTokens * (1 + compactions)))
}

export interface QuestionQuote {
  /** The runs that would be asked. */
  readonly ids: readonly string[]
  readonly model: string
  readonly tokens: number
  /** In US dollars. Both are null for a model with no price. The limit leaves room for second tries. */
  readonly cost: number | null
  readonly costLimit: number | null
}

export async function quoteQuestion(
  store: Store,
  {
    question,
    filter,
    endpoint,
  }: { readonly question: string; readonly filter: RunFilter; readonly endpoint: string },
): Promise<QuestionQuote> {
  const { model } = await savedEndpoint(store, endpoint)
  const runs = await unansweredRuns(store, filter, questionId(store, question), model)
  const sizes = runs.map(promptTokensOf)
  const quote = {
    ids: runs.map(({ id }) => id),
    model,
    tokens: sum(sizes) + runs.length * REPLY_TOKENS.usual,
  }
  const price = (await priceListOf(store))(model)
  if (!price) return { ...quote, cost: null, costLimit: null }
  const cost = sum(sizes, (promptTokens) =>
    usageCost({ promptTokens, completionTokens: REPLY_TOKENS.usual }, price),
  )
  // A call is sent only if the limit would also cover its worst case.
  const worst = usageCost({ promptTokens: 3 * (max(sizes) ?? 0), completionTokens: REPLY_TOKENS.most }, price)
  return { ...quote, cost, costLimit: Math.max(1, Math.ceil(100 * (1.5 * cost + worst))) / 100 }
}
