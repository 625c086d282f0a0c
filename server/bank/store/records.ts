import { hashText } from '@/server/common/hash'
import { batches } from '@/server/store/bulk'
import type { BankRecord as Row, Prisma } from '@/server/store/generated/client'
import { columnText, ownerOf, type Store } from '@/server/store/store'
import type { ExtractionMethod, KnownOutcome, Lesson } from '../shared/lesson'
import { queryKeyOf } from '../shared/task-text'
import { takeSerials } from './banks'
import { RECORD_DETAIL } from './columns'

export interface RecordDetail {
  /** The extractor. */
  readonly model?: string | undefined
  /** What the extractor made of the runs before it wrote the items. */
  readonly analysis?: string | undefined
  readonly decidedBy?: 'recorded' | 'judge' | 'person' | undefined
  /** The parts in which runs that did not fit the model's window were read. */
  readonly parts?: number | undefined
  /** The fields of an imported record that Pleat does not read. */
  readonly extra?: Readonly<Record<string, unknown>> | undefined
}

interface Past {
  readonly id: string
  readonly taskId: string | null
  readonly query: string
  readonly method: ExtractionMethod
  readonly outcome: KnownOutcome | null
  readonly detail: RecordDetail
}

export interface NewRecord extends Past {
  readonly lessons: readonly Lesson[]
  /** Runs and branches. */
  readonly sources: readonly string[]
}

export interface BankRecord extends Past {
  readonly serial: number
  readonly queryKey: string
  readonly createdAt: string
}

const recordOf = (row: Row): BankRecord => ({
  id: row.id,
  serial: row.serial,
  taskId: row.taskId,
  query: row.query,
  queryKey: row.queryKey,
  method: row.method as ExtractionMethod,
  outcome: row.outcome as KnownOutcome | null,
  detail: RECORD_DETAIL.read(row.detail, row.id),
  createdAt: row.createdAt.toISOString(),
})

export const storedLesson = ({ title, description, content }: Lesson): Lesson => ({
  title: columnText(title),
  description: columnText(description),
  content: columnText(content),
})

export const itemIdOf = (recordId: string, position: number): string => hashText(`${recordId}/${position}`)

/** Adds those whose ids are new, in one transaction, and gives them. Their vectors come later: see `catchUp`. */
export function appendRecords(store: Store, bankId: string, all: readonly NewRecord[]): Promise<NewRecord[]> {
  return store.db.$transaction(async (tx) => {
    const held = await tx.bankRecord.findMany({
      where: { id: { in: all.map(({ id }) => id) } },
      select: { id: true },
    })
    const seen = new Set(held.map(({ id }) => id))
    const fresh = all.filter(({ id }) => !seen.has(id) && seen.add(id))
    const texts = fresh.reduce((sum, { lessons }) => sum + 1 + lessons.length, 0)
    let serial = await takeSerials(tx, bankId, texts)
    const owned = { bankId, ...ownerOf(store) }
    const records: Prisma.BankRecordCreateManyInput[] = []
    const items: Prisma.BankItemCreateManyInput[] = []
    for (const { id, taskId, query, method, outcome, detail, lessons } of fresh) {
      records.push({
        ...owned,
        id,
        serial: serial++,
        method,
        outcome,
        detail: JSON.stringify(detail),
        taskId: taskId && columnText(taskId),
        query: columnText(query),
        queryKey: queryKeyOf(query),
      })
      for (const [position, lesson] of lessons.entries()) {
        const place = { id: itemIdOf(id, position), recordId: id, number: serial, serial: serial++ }
        items.push({ ...owned, ...place, ...storedLesson(lesson) })
      }
    }
    await tx.bankRecord.createMany({ data: records })
    await tx.bankItem.createMany({ data: items })
    await tx.bankSource.createMany({
      data: fresh.flatMap(({ id, sources }) => sources.map((logId) => ({ recordId: id, logId }))),
    })
    return fresh
  })
}

export async function readRecords(
  { db, projectId }: Store,
  ids: Iterable<string>,
): Promise<Map<string, BankRecord>> {
  const records = new Map<string, BankRecord>()
  for (const batch of batches([...new Set(ids)]))
    for (const row of await db.bankRecord.findMany({ where: { id: { in: batch } } }))
      if (row.projectId === projectId) records.set(row.id, recordOf(row))
  return records
}

/** All that the bank has drawn from one task, oldest first. */
export async function recordsOfTask(
  { db }: Store,
  bankId: string,
  { taskId, queryKey }: BankRecord,
): Promise<BankRecord[]> {
  const rows = await db.bankRecord.findMany({ where: { bankId, queryKey, taskId } })
  return rows.map(recordOf).sort((a, b) => a.serial - b.serial)
}

/** Oldest first. */
export async function recordsAfter(
  { db }: Store,
  bankId: string,
  serial: number,
  take: number,
): Promise<BankRecord[]> {
  const where = { bankId, serial: { gt: serial } }
  return (await db.bankRecord.findMany({ where, orderBy: { serial: 'asc' }, take })).map(recordOf)
}

export interface RecordSource {
  readonly id: string
  readonly runId: string
  readonly name: string
}

/** By record. A run that has moved to another project is left out. */
export async function sourcesOfRecords(
  { db, projectId }: Store,
  ids: Iterable<string>,
): Promise<Map<string, RecordSource[]>> {
  const sources = new Map<string, RecordSource[]>()
  for (const batch of batches([...new Set(ids)])) {
    const rows = await db.bankSource.findMany({
      where: { recordId: { in: batch }, log: { projectId } },
      select: { recordId: true, log: { select: { id: true, runId: true, name: true } } },
      orderBy: { log: { name: 'asc' } },
    })
    for (const { recordId, log } of rows) sources.set(recordId, [...(sources.get(recordId) ?? []), log])
  }
  return sources
}

/** The records that were drawn from a run or from any of its branches. */
export async function recordsFromRun({ db }: Store, runId: string): Promise<Set<string>> {
  const rows = await db.bankSource.findMany({ where: { log: { runId } }, select: { recordId: true } })
  return new Set(rows.map(({ recordId }) => recordId))
}

export async function isDrawnFrom({ db }: Store, bankId: string, logId: string): Promise<boolean> {
  // With the bank in the query, SQLite would go through all of its records.
  const select = { record: { select: { bankId: true, method: true } } }
  const sources = await db.bankSource.findMany({ where: { logId }, select })
  return sources.some(({ record }) => record.bankId === bankId && record.method === 'single')
}
