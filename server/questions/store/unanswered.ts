import type { RunFilter } from '@/server/runs/shared/run-query'
import { columnText, type Store } from '@/server/store/store'
import { resolveFilter } from '@/server/store/table/filter'

export interface RunToAsk {
  readonly id: string
  readonly modelCalls: number
  readonly toolCalls: number
  readonly compactions: number
  readonly peakTokens: number
}

/** The runs with a call that a model has not answered a question about since they last changed, newest first. */
export async function unansweredRuns(
  store: Store,
  filter: RunFilter,
  rubric: string,
  model: string,
): Promise<RunToAsk[]> {
  const { where } = await resolveFilter(store, filter)
  const rows = await store.db.$queryRaw<RunToAsk[]>`
    SELECT "id", "modelCalls", "toolCalls", "compactions", "peakTokens" FROM "Log"
    WHERE ${where} AND "modelCalls" > 0 AND NOT EXISTS (
      SELECT 1 FROM "Grade" g WHERE g."logId" = "Log"."id" AND g."rubric" = ${rubric} AND g."kind" = 'model'
        AND g."author" = ${columnText(model)} AND g."createdAt" >= "Log"."updatedAt")
    ORDER BY "createdAt" DESC, "id" DESC`
  return rows.map(({ id, modelCalls, toolCalls, compactions, peakTokens }) => ({
    id,
    modelCalls: Number(modelCalls),
    toolCalls: Number(toolCalls),
    compactions: Number(compactions),
    peakTokens: Number(peakTokens),
  }))
}

/** The rubrics on which a model has graded something in the project, the latest first. */
export async function modelGradedRubrics({ db, projectId }: Store): Promise<string[]> {
  const groups = await db.grade.groupBy({
    by: ['rubric'],
    where: { projectId, kind: 'model' },
    orderBy: { _max: { createdAt: 'desc' } },
  })
  return groups.map(({ rubric }) => rubric)
}
