import { createHash } from 'node:crypto'
import { kindOf, subjectKey, type GradeSubject } from '@/server/grading/shared/grade'
import type { Grade } from '@/server/grading/shared/grade-schema'
import type { Rubric } from '@/server/grading/shared/rubrics'
import { blindfoldOf } from './blind-grading'
import { parseGrade, type StoredGradeRow } from './grade-row'
import { transactionOnRun } from './logs'
import { columnText, ownerOf, type Store, type Transaction } from './store'

export type GradeSlot = GradeSubject & Pick<Grade, 'author' | 'model' | 'ruling'>

/** A subject has one grade from each person and each version of a model's prompt, and one ruling. */
export function slotOf(grade: GradeSlot): string {
  const grader = grade.model ? [grade.model.name, grade.model.promptVersion] : !grade.ruling && grade.author
  return createHash('sha256')
    .update(JSON.stringify([subjectKey(grade), kindOf(grade), grader]))
    .digest('hex')
}

/** Takes the place of the author's earlier grade of that subject. */
async function writeGrade(store: Store, runId: string, grade: Grade, db: Transaction): Promise<void> {
  const key = { logId: grade.branch ?? runId, slot: slotOf(grade) }
  const fields = {
    ...ownerOf(store),
    subject: subjectKey(grade),
    rubric: columnText(grade.rubric),
    author: columnText(grade.author),
    kind: grade.rejectedBy === undefined ? kindOf(grade) : 'rejected',
    body: JSON.stringify(grade),
    createdAt: new Date(grade.createdAt),
  }
  await db.grade.upsert({
    where: { logId_slot: key },
    create: { ...key, ...fields },
    update: fields,
    select: { slot: true },
  })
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

/** Gives a slot's next grade: the same one to write nothing, or `undefined` to empty the slot. */
export type GradeChange<Next = Grade | undefined> = (stored: Grade | undefined) => Next

/** `changeGrade` as a part of a transaction on the run. */
export async function changeGradeIn<Next extends Grade | undefined>(
  store: Store,
  db: Transaction,
  log: { id: string; runId: string },
  slot: GradeSlot,
  change: GradeChange<Next>,
): Promise<Next> {
  const key = { logId: log.id, slot: slotOf(slot) }
  const row = await db.grade.findUnique({ where: { logId_slot: key } })
  const stored = row ? parseGrade(row) : undefined
  const grade = change(stored)
  if (grade === stored) return grade
  if (grade) await writeGrade(store, log.runId, grade, db)
  else await db.grade.deleteMany({ where: key })
  return grade
}

/** Reads a slot and writes it in one transaction. */
export const changeGrade = <Next extends Grade | undefined>(
  store: Store,
  log: { id: string; runId: string },
  slot: GradeSlot,
  change: GradeChange<Next>,
): Promise<Next> => transactionOnRun(store, log.runId, (db) => changeGradeIn(store, db, log, slot, change))

/**
 * The grades on some logs, oldest first. A model's grade that a person rejected is out of force, and comes only with
 * `rejected`. It withholds nothing: see `visibleGrades` for what a grader may see.
 */
export async function readGrades(
  { db, projectId }: Store,
  logIds: readonly string[],
  { rejected = false } = {},
): Promise<Grade[]> {
  const rows = await db.grade.findMany({
    where: { logId: { in: [...logIds] }, ...(!rejected && { kind: { not: 'rejected' } }) },
    orderBy: [{ createdAt: 'asc' }, { slot: 'asc' }],
  })
  // Not in the query, where it would make SQLite read all of the project's grades.
  return rows.filter((row) => row.projectId === projectId).map(parseGrade)
}

export interface GradedSubject {
  readonly runId: string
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
  const rows = await db.$queryRaw<(StoredGradeRow & { runId: string; subject: string })[]>`
    SELECT l."runId", g."logId", g."slot", g."subject", g."body" FROM "Grade" g
    JOIN "Log" l ON l."id" = g."logId" JOIN "Log" r ON r."id" = l."runId"
    WHERE g."projectId" = ${projectId} AND g."rubric" = ${id} AND g."kind" <> 'rejected' AND r."deletedAt" IS NULL
    ORDER BY g."createdAt"`
  const subjects = new Map<string, GradedSubject>()
  for (const { runId, logId, slot, subject, body } of rows) {
    const grade = parseGrade({ logId, slot, body })
    if (grade.rubricVersion !== version) continue
    const known = subjects.get(logId + subject) ?? { runId, logId, subject, grades: [] }
    known.grades.push(grade)
    subjects.set(logId + subject, known)
  }
  return [...subjects.values()]
}

/** Of a run's grades, those that the caller may see. See `blindfoldOf`. */
export async function visibleGrades(store: Store, runId: string, grades: readonly Grade[]): Promise<Grade[]> {
  if (grades.length === 0) return []
  const isWithheld = await blindfoldOf(store, [runId])
  return grades.filter((grade) => !isWithheld(runId, grade))
}
