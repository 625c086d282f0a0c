import { createHash } from 'node:crypto'
import type { Anchor } from '@/server/engine/edits'
import { readGrades, visibleGrades } from '@/server/store/grades'
import { getRubric } from '@/server/store/rubrics'
import type { Store } from '@/server/store/store'
import { orConflict, recordGrade, type GradeJudgement, type Saved } from '../grades'
import { kindOf, subjectKey } from '../shared/grade'
import type { Grade } from '../shared/grade-schema'
import { mirrored, type Answers, type Rubric } from '../shared/rubrics'
import { partsOfSubject } from '../shared/subject-parts'
import { getItem, type QueueItemRow, type QueueRow } from '../store/queues'
import { readFlags, type Flag } from '../store/turns'

export interface ItemKey {
  /** The queue's id. */
  readonly id: string
  readonly position: number
}

export interface OpenItem {
  readonly queue: QueueRow
  readonly rubric: Rubric
  readonly row: QueueItemRow
  readonly target: Anchor | undefined
  /** True if this person sees the second branch of a pair as A. */
  readonly swapped: boolean
}

export async function openItem(store: Store, { id, position }: ItemKey): Promise<OpenItem> {
  const { queue, row } = await getItem(store, id, position)
  const draw = createHash('sha256')
    .update(`${queue.secret} ${position} ${store.actor.name}`)
    .digest()
    .readUInt8()
  const { targetId } = partsOfSubject(row.subject)
  return {
    queue,
    row,
    rubric: await getRubric(store, queue.rubric, queue.rubricVersion),
    target: targetId === null || row.hash === null ? undefined : { id: targetId, hash: row.hash },
    swapped: row.versus !== null && draw % 2 === 1,
  }
}

/** Turns answers between the stored order of a pair and the order in which this person sees it. */
const turned = ({ rubric, swapped }: OpenItem, answers: Answers): Answers =>
  swapped ? mirrored(rubric, answers) : answers

function asSeen<T extends Pick<Grade, 'answers' | 'history'>>(item: OpenItem, grade: T): T {
  const history = grade.history?.map((earlier) => ({ ...earlier, answers: turned(item, earlier.answers) }))
  return { ...grade, answers: turned(item, grade.answers), history }
}

/** A grade is kept even if its lease has ended, since the work is done. A pair's answers come as the caller saw it. */
export async function gradeItem(store: Store, key: ItemKey, judgement: GradeJudgement): Promise<Saved> {
  const item = await openItem(store, key)
  const { row, rubric, target, swapped } = item
  const subject = row.versus === null ? { target } : { versus: row.versus, swapped }
  const answers = turned(item, judgement.answers)
  const saved = await orConflict(
    recordGrade(store, { id: row.logId, runId: row.runId }, rubric, subject, { ...judgement, answers }),
  )
  return { ...saved, grade: asSeen(item, saved.grade) }
}

export interface QueueItemGrade extends Omit<Grade, 'branch' | 'target' | 'versus' | 'swapped'> {
  readonly mine: boolean
}

/** The grades and flags of an item that the caller may see. They do not reveal which branch of a pair is which. */
export async function gradesOfItem(
  store: Store,
  key: ItemKey,
): Promise<{ grades: QueueItemGrade[]; withheld: number; flags: Flag[] }> {
  const item = await openItem(store, key)
  const { logId, runId, subject } = item.row
  const all = (await readGrades(store, [logId])).filter((grade) => subjectKey(grade) === subject)
  const grades = (await visibleGrades(store, runId, all)).map(
    ({ branch, target, versus, swapped, ...grade }) => ({
      ...asSeen(item, grade),
      mine: kindOf(grade) === 'person' && grade.author === store.actor.name,
    }),
  )
  return {
    grades,
    withheld: all.length - grades.length,
    flags: await readFlags(store, item.queue, key.position),
  }
}
