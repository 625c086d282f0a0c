import { z } from 'zod'
import { must, ok, refuse, type Result } from '@/server/common/control'
import type { Log } from '@/server/engine/log'
import { revisionFor, type GradeJudgement } from '@/server/grading/grades'
import { backendFor } from '@/server/inference/backend-for'
import { Caller, Stop } from '@/server/replay/caller'
import { Ledger } from '@/server/replay/ledger'
import { Meter } from '@/server/replay/meter'
import type { SetContext } from '@/server/replay/replay-set'
import type { Spent } from '@/server/replay/shared/figures'
import { isNotFound } from '@/server/store/failure'
import { changeGrade } from '@/server/store/grades'
import { readOnce } from '@/server/store/log-contents'
import { touchProject } from '@/server/store/projects'
import { getRubric } from '@/server/store/rubrics'
import { ask, type AskedModel } from '@/server/teaching/model/ask'
import { tagged } from '@/server/teaching/model/material'
import { RunReading } from './reading'
import { citationText, QUESTION_ANSWERS, questionIn, type QuestionOrder } from './shared/question'
import { unansweredRuns } from './store/unanswered'

const MOST_CITED = 5

async function answerOf(teacher: AskedModel, log: Log, question: string): Promise<Result<GradeJudgement>> {
  const reading = new RunReading(log)
  const { replies } = reading
  if (replies.length === 0) return refuse('Its main lane has no step.')
  const closing =
    'Long messages are cut. Give your reason, then the numbers of the steps that show it, then your answer. Answer Unclear if what you are shown does not tell.'
  return ask(teacher, {
    prompt: 'grade',
    material: (limit) =>
      [tagged('run', reading.text(limit)), tagged('question', question), closing].join('\n\n'),
    schema: z.object({
      reason: z.string().max(400),
      steps: z.array(z.int().min(1).max(replies.length)).max(MOST_CITED),
      answer: z.enum(QUESTION_ANSWERS),
    }),
    accept({ reason, steps, answer }, model) {
      if (answer === 'Yes' && steps.length === 0) return refuse('A Yes must cite at least one step.')
      const cited = [...new Set(steps)]
        .sort((a, b) => a - b)
        .map((step) => ({ step, event: must(replies[step - 1]) }))
      return ok({ answers: { answer, steps: citationText(cited) }, reasons: { answer: reason }, model })
    },
  })
}

/** It holds no answer, since anyone can read a job's result, and a queue may be hiding the answers. */
export interface QuestionReport {
  readonly answered: number
  readonly failed: readonly { readonly run: string; readonly reason: string }[]
  /** The runs that were not asked, because of the cost limit. */
  readonly left: number
  readonly spent: Spent
  readonly costLimit?: number | undefined
}

/** Each answer is stored as it comes. After a crash or a failure, it asks only the runs that still have none. */
export async function answerRuns(
  { rubric: rubricId, ids, endpoint, costLimit }: QuestionOrder,
  {
    id: job,
    store,
    journal,
    signal,
    progress,
  }: Pick<SetContext, 'id' | 'store' | 'journal' | 'signal' | 'progress'>,
): Promise<QuestionReport> {
  const rubric = await getRubric(store, rubricId)
  const question = questionIn(rubric) ?? rubric.name
  const backend = await backendFor(store, endpoint)
  const ledger = await Ledger.open(store, journal, costLimit)
  const waiting = await unansweredRuns(store, { ids }, rubricId, backend.endpoint.model)
  let pass = 0
  while (!(await journal.begin(`pass ${pass}`))) pass++
  const failed: { run: string; reason: string }[] = []
  let done = ids.length - waiting.length
  const report = (): void => progress({ done, total: ids.length, spent: ledger.spent })

  async function answerOne(id: string): Promise<void> {
    const { trajectory } = await readOnce(store, id)
    const line = { backend, journal, signal, scope: `${job}/question`, meter: new Meter(ledger, id) }
    const caller = new Caller(line, `${id}/${pass}`)
    const answer = await answerOf({ store, backend: caller, seed: 0, pass, signal }, trajectory, question)
    if (!answer.ok) return void failed.push({ run: id, reason: answer.reason })
    const log = { id, runId: id }
    const [grade, change] = revisionFor(store, log, rubric, {}, answer.value)
    // The same answer about a run that has grown gets the new time, or it would be asked for again and again.
    await changeGrade(store, log, grade, (stored) => ({ ...change(stored), createdAt: grade.createdAt }))
    await touchProject(store, store.db)
  }

  let isBroken = false
  async function work(): Promise<void> {
    for (let run = waiting.shift(); run && !isBroken; run = waiting.shift()) {
      try {
        await answerOne(run.id)
      } catch (error) {
        // The others hold some of the limit for their calls, so the last one to work may still get further.
        if (error instanceof Stop) return void waiting.unshift(run)
        if (!isNotFound(error)) {
          isBroken = true
          throw error
        }
      }
      done++
      report()
    }
  }

  report()
  const workers = Array.from({ length: backend.endpoint.concurrency }, work)
  // Every call in flight is charged and stored before an error ends the job.
  await Promise.allSettled(workers)
  await Promise.all(workers)
  return { answered: done - failed.length, failed, left: waiting.length, spent: ledger.spent, costLimit }
}
