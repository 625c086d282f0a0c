import { batches, placeholders } from '@/server/store/bulk'
import { openSource, sweepSources, type StoredSource } from '@/server/store/sources'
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

/**
 * Deletes sources with the earlier and later versions of their files, which share their bytes. Their runs stay,
 * since nothing is read from a source after an import.
 */
export async function dropSources(store: Store, ids: readonly string[]): Promise<void> {
  const { db } = store
  const family = new Set(ids)
  for (const id of family) {
    const select = { id: true, baseId: true }
    for (const relative of await db.source.findMany({ where: { OR: [{ id }, { baseId: id }] }, select }))
      family.add(relative.id).add(relative.baseId ?? id)
  }
  // First they are marked as abandoned half-written sources, so that nothing reads or extends them while their chunks
  // are deleted.
  await db.$transaction(async (tx) => {
    for (const batch of batches([...family])) {
      await tx.logSource.deleteMany({ where: { sourceId: { in: batch } } })
      const data = { sha256: null, path: '""', createdAt: new Date(0) }
      await tx.source.updateMany({ where: { id: { in: batch } }, data })
    }
  })
  await sweepSources(store)
}
