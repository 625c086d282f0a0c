import type { RunFilter } from '@/server/runs/shared/run-query'
import { listOf } from '@/server/store/dialect'
import type { Store } from '@/server/store/store'
import { resolveFilter } from '@/server/store/table/filter'
import { REMEDIES_VERSION, type RunRemedies } from '../remedies'
import type { UsageRollUp } from '../shared/roll-up'

/** The runs with a cost whose remedies are not simulated yet and that have not changed since a time, the dearest first. */
export async function unsimulatedRuns(
  store: Store,
  filter: RunFilter,
  stillSince = new Date(),
): Promise<string[]> {
  const { where } = await resolveFilter(store, filter)
  const [found] = await store.db.$queryRaw<{ ids: string | null }[]>`
    SELECT ${listOf(store, '"id"', ',')} AS "ids" FROM (
      SELECT "id" FROM "Log" JOIN "RunUsage" ON "logId" = "id"
      WHERE ${where} AND "cost" IS NOT NULL AND "updatedAt" <= ${stillSince}
        AND coalesce("remediesBy", '') <> ${REMEDIES_VERSION}
      ORDER BY "cost" DESC) AS sorted`
  return found?.ids?.split(',') ?? []
}

/** What the remedies of a run rest on. */
type RollUpTexts = Pick<UsageRollUp, 'bill' | 'contents'>

/** Null if the run is gone, or another job has simulated it meanwhile. */
export async function rollUpToSimulate({ db }: Store, logId: string): Promise<RollUpTexts | null> {
  const row = await db.runUsage.findUnique({ where: { logId } })
  return row && row.remediesBy !== REMEDIES_VERSION ? { bill: row.bill, contents: row.contents } : null
}

/** Writes nothing if the run has grown or been priced anew since its roll-up was `read`. */
export async function writeRemedies(
  { db }: Store,
  logId: string,
  read: RollUpTexts,
  remedies: RunRemedies,
): Promise<void> {
  const data = { remedies: JSON.stringify(remedies), remediesBy: REMEDIES_VERSION }
  await db.runUsage.updateMany({ where: { logId, ...read }, data })
}

export const hasRunSince = async ({ db, projectId }: Store, time: Date): Promise<boolean> =>
  (await db.log.findFirst({
    where: { projectId, parentId: null, deletedAt: null, createdAt: { gt: time } },
    select: { id: true },
  })) !== null

/** Drops the jobs of this kind that are done, and tells whether one has failed or been cancelled since a time. */
export async function wasStoppedSince({ db, projectId }: Store, kind: string, time: Date): Promise<boolean> {
  await db.job.deleteMany({ where: { projectId, kind, status: 'done' } })
  return (await db.job.count({ where: { projectId, kind, finishedAt: { gt: time } } })) > 0
}
