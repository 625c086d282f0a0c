import { UserError } from '@/server/common/control'
import type { PriceEntry } from '@/server/engine/analysis'
import { touchProject } from './projects'
import { ownerOf, type Store } from './store'

/** The user's own prices, by model and then by date. */
export const readPrices = ({ db, projectId }: Store): Promise<PriceEntry[]> =>
  db.price.findMany({
    where: { projectId },
    omit: { projectId: true, actorId: true },
    orderBy: [{ model: 'asc' }, { since: 'asc' }],
  })

type PriceKey = Pick<PriceEntry, 'model' | 'since'>

/** Takes the place of the entry that it `replaces`, or else of one for the same model and day. */
export async function writePrice(store: Store, entry: PriceEntry, replaces?: PriceKey): Promise<void> {
  const { projectId } = store
  const data = { ...entry, ...ownerOf(store) }
  const where = { projectId_model_since: { projectId, model: entry.model, since: entry.since } }
  await store.db.$transaction(async (tx) => {
    const removed =
      replaces &&
      (await tx.price.deleteMany({ where: { projectId, model: replaces.model, since: replaces.since } }))
    if (removed?.count && (await tx.price.findUnique({ where }))) {
      throw new UserError(`${entry.model} already has a price from that date. Change or remove that one.`)
    }
    await tx.price.upsert({ where, create: data, update: data })
  })
}

export async function removePrice({ db, projectId }: Store, { model, since }: PriceKey): Promise<void> {
  await db.price.deleteMany({ where: { projectId, model, since } })
}

/** The models that the project's runs name. */
export async function modelsInUse({ db, projectId }: Store): Promise<string[]> {
  const groups = await db.log.groupBy({
    by: ['model'],
    where: { projectId, deletedAt: null },
    orderBy: { model: 'asc' },
  })
  return groups.flatMap(({ model }) => model || [])
}

export interface StoredCost {
  readonly id: string
  readonly revision: number
  readonly cost: number | null
}

/** Of every run and branch, with deleted ones, since they can come back. */
export const readCosts = ({ db, projectId }: Store): Promise<StoredCost[]> =>
  db.log.findMany({ where: { projectId }, select: { id: true, revision: true, cost: true } })

/** A log that has been written since was priced then, and is left alone. A new bill has its remedies simulated again. */
export async function writeCost(
  store: Store,
  { id, revision, cost }: StoredCost,
  bill: string,
): Promise<void> {
  const where = { id, projectId: store.projectId, revision }
  await store.db.$transaction(async (tx) => {
    if ((await tx.log.updateMany({ where, data: { cost } })).count === 0) return
    await tx.runUsage.updateMany({ where: { logId: id }, data: { bill, remedies: null, remediesBy: null } })
    await touchProject(store, tx)
  })
}

/** A price that no recorded call was billed at, such as that of the longer cache, can still change a remedy. */
export async function forgetRemedies(store: Store): Promise<void> {
  const { db, projectId } = store
  await db.runUsage.updateMany({ where: { log: { projectId } }, data: { remedies: null, remediesBy: null } })
  await touchProject(store, db)
}
