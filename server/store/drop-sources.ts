import { batches } from './bulk'
import { sweepSources } from './sources'
import type { Store } from './store'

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

/** Drops whatever the project keeps of the file at a path. */
export async function dropSourcesAt(store: Store, path: string): Promise<void> {
  const where = { projectId: store.projectId, path: JSON.stringify(path) }
  const ids = (await store.db.source.findMany({ where, select: { id: true } })).map(({ id }) => id)
  if (ids.length > 0) await dropSources(store, ids)
}
