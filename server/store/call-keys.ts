import { batches, insertRows, placeholders } from './bulk'
import type { Store, Transaction } from './store'

/** A run's claim to a call, by one of the call's keys. See server/formats/copies.ts. */
export interface CallKeyRow {
  readonly key: string
  /** The run's, in the row with its lowest key. It changes as the run grows, and the other rows need not. */
  readonly rank: string
  /** 1 if the call counts in this run, and 0 if it is inherited there. */
  readonly pays: number
}

export interface CallHolder extends CallKeyRow {
  readonly logId: string
  /** 1 if the run has a branch. */
  readonly hasBranches: number
}

export async function writeCallKeys(
  tx: Transaction,
  logId: string,
  rows: readonly CallKeyRow[],
): Promise<void> {
  await tx.callKey.deleteMany({ where: { logId } })
  await changeCallKeys(tx, logId, [], rows)
}

/** Deletes the rows with some keys, and then adds rows. */
export async function changeCallKeys(
  tx: Transaction,
  logId: string,
  gone: readonly string[],
  rows: readonly CallKeyRow[],
): Promise<void> {
  for (const keys of batches(gone)) await tx.callKey.deleteMany({ where: { logId, key: { in: keys } } })
  await insertRows(
    tx,
    'CallKey',
    rows.map((row) => ({ logId, ...row })),
  )
}

const HOLDERS = `SELECT k."logId", k."key", k."pays",
    (SELECT r."rank" FROM "CallKey" r WHERE r."logId" = k."logId" ORDER BY r."key" LIMIT 1) AS "rank",
    CASE WHEN EXISTS (SELECT 1 FROM "Log" b WHERE b."runId" = l."id" AND b."id" <> l."id" AND b."deletedAt" IS NULL)
      THEN 1 ELSE 0 END AS "hasBranches"
  FROM "CallKey" k CROSS JOIN "Log" l
  WHERE l."id" = k."logId" AND l."projectId" = $1 AND l."deletedAt" IS NULL`

/** The claims of the project's runs to these keys. A deleted run has none. */
export async function holdersOf({ db, projectId }: Store, keys: readonly string[]): Promise<CallHolder[]> {
  const holders: CallHolder[] = []
  for (const batch of batches(keys, 900)) {
    const query = `${HOLDERS} AND k."key" IN (${placeholders(batch.length, 2)})`
    for (const row of await db.$queryRawUnsafe<CallHolder[]>(query, projectId, ...batch))
      holders.push({ ...row, pays: Number(row.pays), hasBranches: Number(row.hasBranches) })
  }
  return holders
}

/** The keys of these runs' calls that some other run has too. A branch's id stands for its run. */
export async function sharedKeysOf({ db }: Store, logIds: readonly string[]): Promise<string[]> {
  const keys = new Set<string>()
  for (const batch of batches(logIds, 900)) {
    const rows = await db.$queryRawUnsafe<{ key: string }[]>(
      `SELECT k."key" FROM "CallKey" k
       WHERE k."logId" IN (SELECT "runId" FROM "Log" WHERE "id" IN (${placeholders(batch.length)}))
         AND EXISTS (SELECT 1 FROM "CallKey" o WHERE o."key" = k."key" AND o."logId" <> k."logId")`,
      ...batch,
    )
    for (const { key } of rows) keys.add(key)
  }
  return [...keys]
}
