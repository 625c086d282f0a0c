import { createHash } from 'node:crypto'
import { must } from '@/server/common/control'
import { kindOf, subjectKey, type GradeSubject } from '@/server/grading/shared/grade'
import type { Grade } from '@/server/grading/shared/grade-schema'
import type { Rubric } from '@/server/grading/shared/rubrics'
import { blindfoldOf } from './blind-grading'
import { insertRows, type BulkRow } from './bulk'
import { either } from './dialect'
import { parseGrade, type StoredGradeRow } from './grade-row'
import { missingLog } from './logs'
import { columnText, ownerOf, type Store, type Transaction } from './store'
import { together } from './together'
import { transactionOn } from './transactions'

export type GradeSlot = GradeSubject & Pick<Grade, 'author' | 'model' | 'ruling'>

/** A subject has one grade from each person and each version of a model's prompt, and one ruling. */
export function slotOf(grade: GradeSlot): string {
  const grader = grade.model ? [grade.model.name, grade.model.promptVersion] : !grade.ruling && grade.author
  return createHash('sha256')
    .update(JSON.stringify([subjectKey(grade), kindOf(grade), grader]))
    .digest('hex')
}

const rowOf = (store: Store, runId: string, grade: Grade): BulkRow & StoredGradeRow => ({
  logId: grade.branch ?? runId,
  slot: slotOf(grade),
  ...ownerOf(store),
  subject: subjectKey(grade),
  rubric: columnText(grade.rubric),
  author: columnText(grade.author),
  kind: grade.rejectedBy === undefined ? kindOf(grade) : 'rejected',
  body: JSON.stringify(grade),
  createdAt: new Date(grade.createdAt),
})

/** Each takes the place of its author's earlier grade of that subject. */
const writeGrades = (db: Transaction, rows: readonly BulkRow[]): Promise<void> =>
  insertRows(db, 'Grade', rows, { replacingBy: ['logId', 'slot'] })

/** Writes a grade from a file, unless its author has saved a later one since the import looked. */
export async function mergeGrade(store: Store, runId: string, grade: Grade, db: Transaction): Promise<void> {
  const later = {
    logId: grade.branch ?? runId,
    slot: slotOf(grade),
    createdAt: { gt: new Date(grade.createdAt) },
  }
  if ((await db.grade.count({ where: later })) === 0) await writeGrades(db, [rowOf(store, runId, grade)])
}

/** Gives a slot's next grade: the same one to write nothing, or `undefined` to empty the slot. */
export type GradeChange<Next = Grade | undefined> = (stored: Grade | undefined) => Next

interface SlotChange {
  readonly store: Store
  readonly log: { readonly id: string; readonly runId: string }
  readonly slot: string
  readonly change: GradeChange
}

type Changed = { readonly grade: Grade | undefined } | { readonly error: unknown }

/** For each change: the project that its run is in by now, and the grade in its slot. */
async function readSlots(
  db: Transaction,
  changes: readonly SlotChange[],
): Promise<{ projectId: string | null; body: string | null }[]> {
  const elements = either(
    must(changes[0]).store,
    '(SELECT "value", "key" AS "place" FROM json_each($1)) AS wanted',
    'json_array_elements($1::json) WITH ORDINALITY AS wanted ("value", "place")',
  )
  return db.$queryRawUnsafe(
    `SELECT (SELECT "projectId" FROM "Log" WHERE "id" = "value" ->> 0) AS "projectId",
      (SELECT "body" FROM "Grade" WHERE "logId" = "value" ->> 1 AND "slot" = "value" ->> 2) AS "body"
    FROM ${elements} ORDER BY "place"`,
    JSON.stringify(changes.map(({ log, slot }) => [columnText(log.runId), columnText(log.id), slot])),
  )
}

/** Makes the changes in order, with one read and one write for all. One that throws is left out. */
async function changeSlots(db: Transaction, changes: readonly SlotChange[]): Promise<Changed[]> {
  const slots = await readSlots(db, changes)
  const changed = new Map<
    string,
    { logId: string; slot: string; row: ReturnType<typeof rowOf> | undefined }
  >()
  const results = changes.map(({ store, log, slot, change }, index): Changed => {
    const key = { logId: log.id, slot }
    const { projectId, body } = must(slots[index])
    const earlier = changed.get(log.id + slot)
    const latest = earlier ? earlier.row?.body : body
    try {
      // A grade that came after the run's move would stay behind, where nobody sees it.
      if (projectId !== store.projectId) throw missingLog(log.runId)
      const stored = typeof latest === 'string' ? parseGrade({ ...key, body: latest }) : undefined
      const grade = change(stored)
      if (grade !== stored)
        changed.set(log.id + slot, { ...key, row: grade && rowOf(store, log.runId, grade) })
      return { grade }
    } catch (error) {
      return { error }
    }
  })
  for (const { row, ...where } of changed.values()) if (!row) await db.grade.deleteMany({ where })
  await writeGrades(
    db,
    [...changed.values()].flatMap(({ row }) => row ?? []),
  )
  return results
}

function gradeIn(changed: Changed): Grade | undefined {
  if ('error' in changed) throw changed.error
  return changed.grade
}

/** `changeGrade` as a part of a transaction on the run. */
export async function changeGradeIn<Next extends Grade | undefined>(
  store: Store,
  db: Transaction,
  log: SlotChange['log'],
  slot: GradeSlot,
  change: GradeChange<Next>,
): Promise<Next> {
  const [changed] = await changeSlots(db, [{ store, log, slot: slotOf(slot), change }])
  return gradeIn(must(changed)) as Next
}

const changeSlot = together((database, changes: readonly SlotChange[]) =>
  transactionOn(
    database,
    changes.map(({ log }) => log.runId),
    (db) => changeSlots(db, changes),
  ),
)

/** Reads a slot and writes it in one transaction, which those who save together share. */
export const changeGrade = async <Next extends Grade | undefined>(
  store: Store,
  log: SlotChange['log'],
  slot: GradeSlot,
  change: GradeChange<Next>,
): Promise<Next> => gradeIn(await changeSlot(store, { store, log, slot: slotOf(slot), change })) as Next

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
