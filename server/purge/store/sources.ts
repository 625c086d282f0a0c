import { batches, placeholders } from '@/server/store/bulk'
import { openSource, type StoredSource } from '@/server/store/sources'
import type { Store } from '@/server/store/store'

/** The whole sources of the project, and those that came with runs that were moved to it, by id. */
export async function* projectSources(store: Store): AsyncGenerator<[string, StoredSource]> {
  const { db, projectId } = store
  const where = { sha256: { not: null }, OR: [{ projectId }, { logs: { some: { log: { projectId } } } }] }
  for (const source of await db.source.findMany({ where })) yield [source.id, await openSource(store, source)]
}

export async function sourcesOfRuns({ db }: Store, runIds: readonly string[]): Promise<string[]> {
  const ids = new Set<string>()
  for (const batch of batches(runIds))
    for (const { sourceId } of await db.logSource.findMany({ where: { logId: { in: batch } } }))
      ids.add(sourceId)
  return [...ids]
}

/** The files that are kept for other runs, and in which these were met as duplicates. */
export async function sourcesWithCopies({ db }: Store, runIds: readonly string[]): Promise<string[]> {
  const ids = new Set<string>()
  for (const batch of batches(runIds)) {
    const rows = await db.$queryRawUnsafe<{ id: string }[]>(
      `SELECT s."id" FROM "LogCopy" c JOIN "Source" s ON s."projectId" = c."metIn" AND s."sha256" = c."sha256"
      WHERE c."logId" IN (${placeholders(batch.length)})`,
      ...batch,
    )
    for (const { id } of rows) ids.add(id)
  }
  return [...ids]
}

/** The project's sources, each with one of its runs, but for those that these importers read. */
export async function* sourcesNotReadBy(
  store: Store,
  importers: readonly string[],
): AsyncGenerator<{ id: string; source: StoredSource; runId: string }> {
  const { db, projectId } = store
  const log = { OR: [{ made: null }, { made: { importer: { notIn: [...importers] } } }] }
  for (const row of await db.source.findMany({ where: { projectId, logs: { some: { log } } } })) {
    const link = await db.logSource.findFirst({ where: { sourceId: row.id } })
    if (link) yield { id: row.id, source: await openSource(store, row), runId: link.logId }
  }
}
