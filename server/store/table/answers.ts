import { runAnswerOf, type RunAnswer } from '@/server/questions/shared/question'
import { blindfoldOf } from '../blind-grading'
import { parseGrade } from '../grade-row'
import { columnText, type Store } from '../store'

/**
 * By run: the latest answer of a model to a question, which is named by its rubric. One that a queue still hides from
 * the caller is left out.
 */
export async function answersTo(
  store: Store,
  rubric: string,
  ids?: readonly string[],
): Promise<Map<string, RunAnswer>> {
  const rows = await store.db.grade.findMany({
    where: {
      projectId: store.projectId,
      rubric: columnText(rubric),
      kind: 'model',
      logId: ids && { in: [...ids] },
    },
    select: { logId: true, slot: true, body: true },
    orderBy: { createdAt: 'asc' },
  })
  const isWithheld = await blindfoldOf(store, rows.length > 0 ? undefined : [])
  const answers = new Map<string, RunAnswer>()
  for (const row of rows) {
    const grade = parseGrade(row)
    const answer = runAnswerOf(grade.answers, grade.reasons?.answer ?? '', grade.author)
    if (answer && !grade.branch && !isWithheld(row.logId, grade)) answers.set(row.logId, answer)
  }
  return answers
}
