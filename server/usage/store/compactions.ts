import { z } from 'zod'
import type { CompactionReview } from '@/server/engine/findings'
import type { Cause } from '@/server/engine/log'
import type { RunFilter } from '@/server/runs/shared/run-query'
import { columnCodec } from '@/server/store/codec'
import type { Store } from '@/server/store/store'
import { resolveFilter } from '@/server/store/table/filter'

const SIGNS = columnCodec('Compaction.signs', z.record(z.string(), z.number()))

export interface RankedCompaction extends CompactionReview {
  readonly run: { readonly id: string; readonly name: string }
}

/** A page of the compactions of some runs, the most harmful first. `total` counts them all. Past the end, it is the first page. */
export async function worstCompactions(
  store: Store,
  {
    filter,
    page,
    pageSize,
  }: { readonly filter: RunFilter; readonly page: number; readonly pageSize: number },
): Promise<{ rows: RankedCompaction[]; total: number; page: number }> {
  const { db, projectId } = store
  const { where } = await resolveFilter(store, filter)
  const keys = await db.$queryRaw<{ logId: string; position: number; total: bigint }[]>`
    SELECT "logId", "position", count(*) OVER () AS "total" FROM "Compaction"
    WHERE "projectId" = ${projectId} AND "logId" IN (SELECT "id" FROM "Log" WHERE ${where})
    ORDER BY "harm" DESC, "removedTokens" DESC, "logId" DESC, "position" DESC
    LIMIT ${pageSize} OFFSET ${page * pageSize}`
  if (keys.length === 0 && page > 0) return worstCompactions(store, { filter, page: 0, pageSize })
  const found = await db.compaction.findMany({
    where: { OR: keys.map(({ logId, position }) => ({ logId, position: Number(position) })) },
    orderBy: [{ harm: 'desc' }, { removedTokens: 'desc' }, { logId: 'desc' }, { position: 'desc' }],
    omit: { projectId: true, logId: true },
    include: { log: { select: { id: true, name: true } } },
  })
  const rows = found.map(({ log, cause, signs, ...row }) => ({
    ...row,
    run: log,
    cause: cause as Cause,
    signs: SIGNS.read(signs, `${log.id} ${row.position}`),
  }))
  return { rows, total: Number(keys[0]?.total ?? 0), page }
}
