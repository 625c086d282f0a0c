import { blindfoldOf } from '@/server/store/blind-grading'
import { Prisma } from '@/server/store/generated/client'
import { parseGrade, type StoredGradeRow } from '@/server/store/grade-row'
import { getLog } from '@/server/store/logs'
import { columnText, type Store } from '@/server/store/store'
import type { Grade } from '../shared/grade-schema'

export interface GradeQuery {
  readonly run?: string | undefined
  readonly rubric?: string | undefined
  readonly page: number
  readonly pageSize: number
}

export interface GradePage {
  readonly grades: (Grade & { readonly run: string })[]
  /** How many of the page a queue withholds from the caller. */
  readonly withheld: number
  readonly total: number
}

/** The project's grades, oldest first, without those on deleted runs. */
export async function pageOfGrades(
  store: Store,
  { run, rubric, page, pageSize }: GradeQuery,
): Promise<GradePage> {
  const { db, projectId } = store
  const runId = run === undefined ? undefined : (await getLog(store, run)).runId
  const matching = Prisma.sql`
    FROM "Grade" g JOIN "Log" l ON l."id" = g."logId" JOIN "Log" r ON r."id" = l."runId"
    WHERE g."projectId" = ${projectId} AND g."kind" <> 'rejected' AND r."deletedAt" IS NULL
    ${runId === undefined ? Prisma.empty : Prisma.sql`AND l."runId" = ${runId}`}
    ${rubric === undefined ? Prisma.empty : Prisma.sql`AND g."rubric" = ${columnText(rubric)}`}`
  const [counted] = await db.$queryRaw<{ total: number | bigint }[]>`SELECT count(*) AS "total" ${matching}`
  const rows = await db.$queryRaw<(StoredGradeRow & { runId: string })[]>`
    SELECT g."logId", l."runId", g."slot", g."body" ${matching}
    ORDER BY g."createdAt", g."logId", g."slot" LIMIT ${pageSize} OFFSET ${page * pageSize}`
  const isWithheld = await blindfoldOf(store, [...new Set(rows.map((row) => row.runId))])
  const grades = rows.flatMap((row) => {
    const grade = parseGrade(row)
    return isWithheld(row.runId, grade) ? [] : [{ ...grade, run: row.runId }]
  })
  return { grades, withheld: rows.length - grades.length, total: Number(counted?.total ?? 0) }
}

export const hasGradesOver = async ({ db, projectId }: Store, count: number): Promise<boolean> =>
  (
    await db.$queryRaw<
      unknown[]
    >`SELECT 1 FROM "Grade" WHERE "projectId" = ${projectId} LIMIT 1 OFFSET ${count}`
  ).length > 0
