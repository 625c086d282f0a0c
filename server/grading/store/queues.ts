import { GRADES } from '@/server/store/blind-grading'
import { insertRows } from '@/server/store/bulk'
import { NotFound } from '@/server/store/failure'
import { Prisma, type Queue, type QueueItem } from '@/server/store/generated/client'
import { missingLog } from '@/server/store/logs'
import { columnText, newId, ownerOf, type Store } from '@/server/store/store'
import { sharedRead } from '@/server/store/together'
import type { QueueDraft } from '../shared/queue'

const { sql } = Prisma

export type QueueRow = Queue
export type QueueItemRow = QueueItem
export type NewItem = Omit<QueueItemRow, 'queueId' | 'position'>

/** A queue's items as `i`, with their runs as `r`. A run that is deleted or moved away takes its items with it. */
export const itemsOf = (queue: QueueRow): Prisma.Sql => sql`
  FROM "QueueItem" i JOIN "Log" r ON r."id" = i."runId" JOIN "Log" l ON l."id" = i."logId"
  WHERE i."queueId" = ${queue.id} AND r."projectId" = ${queue.projectId} AND r."deletedAt" IS NULL`

/** The turns at item `i`, as `t`. */
export const TURNS = sql`FROM "QueueTurn" t WHERE t."queueId" = i."queueId" AND t."position" = i."position"`

export async function insertQueue(
  store: Store,
  { filter, ...draft }: QueueDraft & { rubricVersion: number },
  items: readonly NewItem[],
): Promise<string> {
  const id = newId()
  const { name, rubric, rubricVersion, overlap } = draft
  const rows = items.map((item, position) => ({ queueId: id, position, ...item }))
  await store.db.$transaction(async (db) => {
    const settings = { name, rubric, rubricVersion, overlap, filter: JSON.stringify(filter), secret: newId() }
    await db.queue.create({ data: { id, ...ownerOf(store), ...settings } })
    await insertRows(db, 'QueueItem', rows)
  })
  return id
}

export async function getQueue(store: Store, id: string): Promise<QueueRow> {
  const where = { id: columnText(id), projectId: store.projectId }
  const queue = await sharedRead(store, ['queue', where], () => store.db.queue.findFirst({ where }))
  if (!queue) throw new NotFound(`There is no queue ${id}.`)
  return queue
}

/** Newest first. */
export const readQueues = ({ db, projectId }: Store): Promise<QueueRow[]> =>
  db.queue.findMany({ where: { projectId }, orderBy: { createdAt: 'desc' } })

/** Its grades stay with their runs. */
export async function deleteQueue({ db, projectId }: Store, id: string): Promise<void> {
  await db.queue.deleteMany({ where: { id: columnText(id), projectId } })
}

/** In one query, since every grade needs it. An item whose run has left the project is not found. */
export async function getItem(
  store: Store,
  id: string,
  position: number,
): Promise<{ queue: QueueRow; row: QueueItemRow }> {
  const [found] = await sharedRead(
    store,
    ['queue item', store.projectId, id, position],
    () => store.db.$queryRaw<(QueueRow & QueueItemRow & { holder: string | null })[]>`
    SELECT q.*, i.*, l."projectId" AS "holder"
    FROM "Queue" q JOIN "QueueItem" i ON i."queueId" = q."id" LEFT JOIN "Log" l ON l."id" = i."logId"
    WHERE q."id" = ${columnText(id)} AND q."projectId" = ${store.projectId} AND i."position" = ${position}`,
  )
  if (!found)
    throw new NotFound(`The queue "${(await getQueue(store, id)).name}" has no item ${position + 1}.`)
  if (found.holder !== store.projectId) throw missingLog(found.logId)
  const whole = {
    ...found,
    position,
    overlap: Number(found.overlap),
    rubricVersion: Number(found.rubricVersion),
  }
  return { queue: whole, row: whole }
}

/** Undefined if the queue has no such item. */
export async function logOfItem({ db }: Store, id: string, position: number): Promise<string | undefined> {
  const [item] = await db.$queryRaw<{ logId: string }[]>`
    SELECT "logId" FROM "QueueItem" WHERE "queueId" = ${columnText(id)} AND "position" = ${position}`
  return item?.logId
}

export interface ListedItem extends Pick<QueueItemRow, 'position' | 'logId' | 'subject'> {
  /** The name of the item's run. */
  readonly name: string
}

export async function readItems({ db }: Store, queue: QueueRow): Promise<ListedItem[]> {
  const rows = await db.$queryRaw<ListedItem[]>`
    SELECT i."position", i."logId", i."subject", r."name" ${itemsOf(queue)} ORDER BY i."position"`
  return rows.map((row) => ({ ...row, position: Number(row.position) }))
}

export interface QueueProgress {
  readonly items: number
  /** The items that have all their grades, or a ruling. */
  readonly done: number
  /** The items that the caller graded. */
  readonly mine: number
  /** Of the items that are not done: those that the caller skipped, those that are flagged, and the others that the caller has not graded. */
  readonly skipped: number
  readonly flagged: number
  readonly left: number
}

export async function progressOf({ db, actor }: Store, queue: QueueRow): Promise<QueueProgress> {
  // Unless it is materialized, each state is worked out again wherever it is named.
  const [row] = await db.$queryRaw<Record<keyof QueueProgress, bigint>[]>`
    WITH "states" AS MATERIALIZED (SELECT
      (SELECT count(*) ${GRADES} AND g."kind" = 'person') >= ${queue.overlap}
        OR EXISTS (SELECT 1 ${GRADES} AND g."kind" = 'ruling') AS "done",
      EXISTS (SELECT 1 ${GRADES} AND g."kind" = 'person' AND g."author" = ${actor.name}) AS "mine",
      EXISTS (SELECT 1 ${TURNS} AND t."state" = 'skipped' AND t."author" = ${actor.name}) AS "skipped",
      EXISTS (SELECT 1 ${TURNS} AND t."state" = 'flagged') AS "flagged"
      ${itemsOf(queue)})
    SELECT count(*) AS "items", count(*) FILTER (WHERE "done") AS "done", count(*) FILTER (WHERE "mine") AS "mine",
      count(*) FILTER (WHERE "skipped" AND NOT "done" AND NOT "mine") AS "skipped",
      count(*) FILTER (WHERE "flagged" AND NOT "done") AS "flagged",
      count(*) FILTER (WHERE NOT ("done" OR "mine" OR "skipped" OR "flagged")) AS "left"
    FROM "states"`
  const count = (name: keyof QueueProgress): number => Number(row?.[name])
  return {
    items: count('items'),
    done: count('done'),
    mine: count('mine'),
    skipped: count('skipped'),
    flagged: count('flagged'),
    left: count('left'),
  }
}
