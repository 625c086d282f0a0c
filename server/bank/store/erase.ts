import { group } from 'd3-array'
import { must } from '@/server/common/control'
import { batches } from '@/server/store/bulk'
import type { Store, Transaction } from '@/server/store/store'
import { DRAWN_FROM, TASK_ARMS } from './columns'
import { deleteVectors } from './spaces'

/** Each transaction reads the whole bank to find the merged items, so there are no more than this for one bank. */
const MOST_TRANSACTIONS = 20
const FEWEST_RECORDS = 200

async function eraseRecords(tx: Transaction, bankId: string, ids: string[]): Promise<void> {
  const erased = new Set(ids)
  const merged = await tx.bankItem.findMany({
    where: { bankId, drawnFrom: { not: '[]' } },
    select: { id: true, drawnFrom: true },
  })
  const items = merged
    .filter(({ id, drawnFrom }) => DRAWN_FROM.read(drawnFrom, id).some((record) => erased.has(record)))
    .map(({ id }) => id)
  for (const batch of batches(ids))
    for (const { id } of await tx.bankItem.findMany({
      where: { recordId: { in: batch } },
      select: { id: true },
    }))
      items.push(id)
  await deleteVectors(tx, bankId, [...ids, ...items])
  for (const batch of batches(items)) {
    await tx.bankItem.updateMany({
      where: { mergedInto: { in: batch } },
      data: { state: 'active', mergedInto: null },
    })
    await tx.bankItem.deleteMany({ where: { id: { in: batch } } })
  }
  for (const batch of batches(ids)) await tx.bankRecord.deleteMany({ where: { id: { in: batch } } })
}

/**
 * Erases what was drawn from some runs and their branches, in any project that they were once in. An item that one
 * of their items was merged into goes too, and its other parts come back. Call it before the runs are erased.
 */
export async function purgeRunsFromBanks({ db }: Store, logIds: readonly string[]): Promise<number> {
  const bankOf = new Map<string, string>()
  const ids = new Set<string>()
  for (const batch of batches(logIds)) {
    const where = { OR: [{ id: { in: batch } }, { runId: { in: batch } }] }
    for (const { id } of await db.log.findMany({ where, select: { id: true } })) ids.add(id)
    const records = await db.bankRecord.findMany({
      where: { sources: { some: { log: where } } },
      select: { id: true, bankId: true },
    })
    for (const { id, bankId } of records) bankOf.set(id, bankId)
  }
  for (const [bankId, same] of group(bankOf.keys(), (id) => must(bankOf.get(id))))
    for (const some of batches(same, Math.max(FEWEST_RECORDS, Math.ceil(same.length / MOST_TRANSACTIONS))))
      await db.$transaction((tx) => eraseRecords(tx, bankId, some))
  for (const { arms, ...key } of await db.bankTrialTask.findMany({
    select: { trialId: true, position: true, arms: true },
  })) {
    const { id, rollouts } = TASK_ARMS.read(arms, `${key.trialId} ${key.position}`)
    if (ids.has(id) || rollouts.some(([logId]) => ids.has(logId)))
      await db.bankTrialTask.deleteMany({ where: key })
  }
  return bankOf.size
}
