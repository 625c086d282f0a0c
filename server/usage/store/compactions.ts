import { z } from 'zod'
import type { CompactionReview } from '@/server/engine/findings'
import type { Cause } from '@/server/engine/log'
import type { RunFilter } from '@/server/runs/shared/run-query'
import { columnCodec } from '@/server/store/codec'
import { Prisma } from '@/server/store/generated/client'
import type { Store } from '@/server/store/store'
import { resolveFilter } from '@/server/store/table/filter'
import type { CompactionSort } from '../shared/compaction-sorts'

const SIGNS = columnCodec('Compaction.signs', z.record(z.string(), z.number()))

export interface RankedCompaction extends CompactionReview {
  readonly run: { readonly id: string; readonly name: string }
}

const ORDERS: Readonly<Record<CompactionSort, Prisma.Sql>> = {
  harm: Prisma.sql`"harm" DESC, "removedTokens" DESC`,
  removedTokens: Prisma.sql`"removedTokens" DESC`,
  reduction: Prisma.sql`"reduction" ASC NULLS LAST`,
  budgetUsed: Prisma.sql`"budgetUsed" DESC NULLS LAST`,
}

interface CompactionPage {
  readonly filter: RunFilter
  readonly sort: CompactionSort
  readonly page: number
  readonly pageSize: number
}

/** A page of the compactions of some runs, the worst first. `total` counts them all. Past the end, it is the first page. */
export async function worstCompactions(
  store: Store,
  wanted: CompactionPage,
): Promise<{ rows: RankedCompaction[]; total: number; page: number }> {
  const { db, projectId } = store
  const { filter, sort, page, pageSize } = wanted
  const { where } = await resolveFilter(store, filter)
  const keys = await db.$queryRaw<{ logId: string; position: number; total: bigint }[]>`
    SELECT "logId", "position", count(*) OVER () AS "total" FROM "Compaction"
    WHERE "projectId" = ${projectId} AND "logId" IN (SELECT "id" FROM "Log" WHERE ${where})
    ORDER BY ${ORDERS[sort]}, "logId" DESC, "position" DESC
    LIMIT ${pageSize} OFFSET ${page * pageSize}`
  if (keys.length === 0 && page > 0) return worstCompactions(store, { ...wanted, page: 0 })
  const unordered = await db.compaction.findMany({
    where: { OR: keys.map(({ logId, position }) => ({ logId, position: Number(position) })) },
    omit: { projectId: true, logId: true },
    include: { log: { select: { id: true, name: true } } },
  })
  const found = keys.flatMap(({ logId, position }) =>
    unordered.filter((row) => row.log.id === logId && row.position === Number(position)),
  )
  const rows = found.map(({ log, cause, signs, ...row }) => ({
    ...row,
    run: log,
    cause: cause as Cause,
    signs: SIGNS.read(signs, `${log.id} ${row.position}`),
  }))
  return { rows, total: Number(keys[0]?.total ?? 0), page }
}
