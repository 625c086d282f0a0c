import { z } from 'zod'
import type { RunQuery, RunSort } from '@/server/runs/shared/run-query'
import { batches } from '../bulk'
import { dialectOf, either } from '../dialect'
import { Prisma } from '../generated/client'
import type { LogRow } from '../logs'
import type { Store } from '../store'
import { caseless, column, resolveFilter, RUN_DATE, type Resolved } from './filter'

const { sql, raw } = Prisma

/** Under a LIMIT, SQLite keeps the leading rows in a tree. Past so many, sorting them all is quicker. */
const SHALLOW_ROWS = 3000

/** The page that holds every row. */
export const WHOLE_PAGE = { page: 0, pageSize: 2 ** 31 - 1 } as const

const TEXTS: readonly RunSort[] = ['name', 'model', 'format', 'agent', 'folder', 'task', 'attempt']

export const directionOf = (descending: boolean): Prisma.Sql => raw(descending ? 'DESC' : 'ASC')

function keyOf(store: Store, sort: RunSort): Prisma.Sql {
  if (sort === 'duration')
    return either(store, sql`julianday("endedAt") - julianday("startedAt")`, sql`"endedAt" - "startedAt"`)
  return TEXTS.includes(sort) ? caseless(store, column(sort)) : column(sort)
}

/** Unknown values come last either way, and ties stay in the order of import, so that pages never overlap. */
function orderOf(store: Store, { sort, descending }: Pick<RunQuery, 'sort' | 'descending'>): Prisma.Sql {
  const direction = directionOf(descending)
  if (sort === 'date') return sql`${RUN_DATE} ${direction}, "createdAt" ${direction}, "id" ${direction}`
  if (sort === 'createdAt') return sql`"createdAt" ${direction}, "id" ${direction}`
  return sql`${keyOf(store, sort)} ${direction} NULLS LAST, ${raw(either(store, '"rowid"', '"createdAt", "id"'))}`
}

/** In the order asked, without those that the project lacks. */
export async function readLogs({ db, projectId }: Store, ids: readonly string[]): Promise<LogRow[]> {
  const byId = new Map<string, LogRow>()
  for (const batch of batches(ids)) {
    const logs = await db.log.findMany({ where: { id: { in: batch } }, omit: { edits: true, verdict: true } })
    for (const log of logs) if (log.projectId === projectId) byId.set(log.id, log)
  }
  return ids.flatMap((id) => byId.get(id) ?? [])
}

/** Whether the project has more runs than this, or they have more calls. It reads no more runs than that. */
export async function hasRunsOver(
  { db, projectId }: Store,
  most: { runs: number; calls: number },
): Promise<boolean> {
  const [found] = await db.$queryRaw<{ runs: bigint; calls: bigint | null }[]>`
    SELECT count(*) AS "runs", sum("modelCalls") AS "calls" FROM (
      SELECT "modelCalls" FROM "Log" WHERE "projectId" = ${projectId} AND "parentId" IS NULL LIMIT ${most.runs + 1}) AS first`
  return Number(found?.runs) > most.runs || Number(found?.calls) > most.calls
}

/** Sorts the rows' numbers, which are far smaller than their ids, and looks up the ids of one page. */
async function deepPage(
  store: Store,
  where: Prisma.Sql,
  query: RunQuery,
): Promise<{ ids: string[]; total: number }> {
  const { db } = store
  const [sorted] = await db.$queryRaw<{ rows: string }[]>`
    SELECT json_group_array("row") AS "rows"
    FROM (SELECT "rowid" AS "row" FROM "Log" WHERE ${where} ORDER BY ${orderOf(store, query)})`
  const rows = z.array(z.number()).parse(JSON.parse(sorted?.rows ?? '[]'))
  const shown = rows.slice(query.page * query.pageSize, (query.page + 1) * query.pageSize)
  const [page] = await db.$queryRaw<{ ids: string }[]>`
    SELECT json_group_array("Log"."id") AS "ids"
    FROM json_each(${JSON.stringify(shown)}) AS shown CROSS JOIN "Log" ON "Log"."rowid" = shown.value`
  return { ids: z.array(z.string()).parse(JSON.parse(page?.ids ?? '[]')), total: rows.length }
}

/** One page of run ids. `total` counts all that pass the filter. Both come from an index alone. */
export async function pageOfRuns(
  store: Store,
  query: RunQuery,
): Promise<{ ids: string[]; total: number; found: Resolved['found'] }> {
  const { where, found } = await resolveFilter(store, query.filter)
  const skipped = query.page * query.pageSize
  // A search's condition costs more than a sort of all that it finds, so it is not run again for the total.
  if (dialectOf(store) === 'sqlite' && (found.length > 0 || skipped + query.pageSize > SHALLOW_ROWS))
    return { ...(await deepPage(store, where, query)), found }
  const rows = await store.db.$queryRaw<{ id: string }[]>`
    SELECT "id" FROM "Log" WHERE ${where} ORDER BY ${orderOf(store, query)} LIMIT ${query.pageSize} OFFSET ${skipped}`
  const ids = rows.map(({ id }) => id)
  const isLast = ids.length < query.pageSize && (ids.length > 0 || skipped === 0)
  if (isLast) return { ids, total: skipped + ids.length, found }
  const [all] = await store.db.$queryRaw<
    { total: bigint }[]
  >`SELECT count(*) AS "total" FROM "Log" WHERE ${where}`
  return { ids, total: Number(all?.total), found }
}
