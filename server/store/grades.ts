import { createHash } from 'node:crypto'
import { kindOf, subjectKey, type Subject } from '@/server/engine/grading/grade'
import type { Rubric } from '@/server/engine/rubrics'
import type { Grade } from '@/server/engine/run'
import { Prisma } from './generated/client'
import { transactionOnRun } from './logs'
import { columnText, ownerOf, type Store, type Transaction } from './store'

export type Slot = Subject & Pick<Grade, 'author' | 'model' | 'ruling'>

/** A subject has one grade from each person and each version of a model's prompt, and one ruling. */
export function slotOf(grade: Slot): string {
  const grader = grade.model ? [grade.model.name, grade.model.promptVersion] : !grade.ruling && grade.author
  return createHash('sha256')
    .update(JSON.stringify([subjectKey(grade), kindOf(grade), grader]))
    .digest('hex')
}

export const parseGrade = ({ body }: { body: string }): Grade => JSON.parse(body) as Grade

/** Takes the place of the author's earlier grade of that subject. */
async function writeGrade(store: Store, runId: string, grade: Grade, db: Transaction): Promise<void> {
  const key = { logId: grade.branch ?? runId, slot: slotOf(grade) }
  const fields = {
    ...ownerOf(store),
    subject: subjectKey(grade),
    rubric: columnText(grade.rubric),
    author: columnText(grade.author),
    kind: kindOf(grade),
    body: JSON.stringify(grade),
    createdAt: new Date(grade.createdAt),
  }
  await db.grade.upsert({ where: { logId_slot: key }, create: { ...key, ...fields }, update: fields })
}

/** Writes a grade from a file, unless its author has saved a later one since the import looked. */
export async function mergeGrade(store: Store, runId: string, grade: Grade, db: Transaction): Promise<void> {
  const later = {
    logId: grade.branch ?? runId,
    slot: slotOf(grade),
    createdAt: { gt: new Date(grade.createdAt) },
  }
  if ((await db.grade.count({ where: later })) === 0) await writeGrade(store, runId, grade, db)
}

/** Reads a slot and writes it in one transaction. If `change` returns the grade that it was given, nothing is written. */
export function changeGrade(
  store: Store,
  log: { id: string; runId: string },
  slot: Slot,
  change: (stored: Grade | undefined) => Grade,
): Promise<Grade> {
  return transactionOnRun(store, log.runId, async (db) => {
    const row = await db.grade.findUnique({ where: { logId_slot: { logId: log.id, slot: slotOf(slot) } } })
    const stored = row ? parseGrade(row) : undefined
    const grade = change(stored)
    if (grade !== stored) await writeGrade(store, log.runId, grade, db)
    return grade
  })
}

/** The grades on some logs, oldest first. It withholds nothing: see `visibleGrades` for what a grader may see. */
export async function readGrades({ db, projectId }: Store, logIds: readonly string[]): Promise<Grade[]> {
  const rows = await db.grade.findMany({
    where: { projectId, logId: { in: [...logIds] } },
    orderBy: [{ createdAt: 'asc' }, { slot: 'asc' }],
  })
  return rows.map(parseGrade)
}

export interface GradedSubject {
  readonly logId: string
  readonly subject: string
  /** Oldest first. */
  readonly grades: Grade[]
}

/** All that the project has graded on one version of a rubric, without deleted runs. */
export async function readGradedSubjects(
  { db, projectId }: Store,
  { id, version }: Pick<Rubric, 'id' | 'version'>,
): Promise<GradedSubject[]> {
  const rows = await db.$queryRaw<{ logId: string; subject: string; body: string }[]>`
    SELECT g."logId", g."subject", g."body" FROM "Grade" g
    JOIN "Log" l ON l."id" = g."logId" JOIN "Log" r ON r."id" = l."runId"
    WHERE g."projectId" = ${projectId} AND g."rubric" = ${id} AND r."deletedAt" IS NULL ORDER BY g."createdAt"`
  const subjects = new Map<string, GradedSubject>()
  for (const { logId, subject, body } of rows) {
    const grade = parseGrade({ body })
    if (grade.rubricVersion !== version) continue
    const known = subjects.get(logId + subject) ?? { logId, subject, grades: [] }
    known.grades.push(grade)
    subjects.set(logId + subject, known)
  }
  return [...subjects.values()]
}

/**
 * The subjects that a queue may still ask this person to grade, as the log's id followed by the subject's key.
 * Whatever others said of them is withheld.
 */
export async function blindSubjects(store: Store, logIds: readonly string[]): Promise<Set<string>> {
  const theirs = Prisma.sql`FROM "Grade" g WHERE g."logId" = i."logId" AND g."subject" = i."subject"`
  const rows = await store.db.$queryRaw<{ logId: string; subject: string }[]>`
    SELECT i."logId", i."subject" FROM "QueueItem" i JOIN "Queue" q ON q."id" = i."queueId"
    WHERE i."logId" IN (${Prisma.join([...logIds])}) AND q."projectId" = ${store.projectId} AND EXISTS (SELECT 1 ${theirs})
      AND (SELECT count(*) ${theirs} AND g."kind" = 'person') < q."overlap"
      AND NOT EXISTS (SELECT 1 ${theirs}
        AND (g."kind" = 'ruling' OR (g."kind" = 'person' AND g."author" = ${store.actor.name})))`
  return new Set(rows.map(({ logId, subject }) => logId + subject))
}

/** Of a run's grades, those that the caller may see: none on a subject that a queue may still ask them to grade. */
export async function visibleGrades(store: Store, runId: string, grades: readonly Grade[]): Promise<Grade[]> {
  if (grades.length === 0) return []
  const blind = await blindSubjects(store, [...new Set(grades.map(({ branch }) => branch ?? runId))])
  return grades.filter((grade) => !blind.has((grade.branch ?? runId) + subjectKey(grade)))
}
