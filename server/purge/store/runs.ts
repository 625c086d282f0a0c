import { batches } from '@/server/store/bulk'
import { touchProject } from '@/server/store/projects'
import { rowsOf, type Scan } from '@/server/store/scan'
import type { Store } from '@/server/store/store'
import { textIn } from './holders'

const JOBS: Scan = { table: 'Job', key: ['id'], columns: ['kind', 'input', 'partial', 'result'] }
const RUNS_PER_TRANSACTION = 20

/** A job's output and journal hold what its models read and wrote. One that is running stops at its next heartbeat. */
export async function dropJobsAbout({ db, projectId }: Store, logIds: readonly string[]): Promise<void> {
  const ids = new Set(logIds)
  for await (const job of rowsOf(db, projectId, JOBS)) {
    const words = JOBS.columns.flatMap((column) => textIn(job[column]).match(/[\w-]+/g) ?? [])
    if (job.kind !== 'purge' && words.some((word) => ids.has(word)))
      await db.job.deleteMany({ where: { id: String(job.id) } })
  }
}

/** Deletes runs for good, each whole, with their branches and all the rows that hang on those. */
export async function eraseRuns(store: Store, runIds: readonly string[]): Promise<void> {
  for (const batch of batches(runIds, RUNS_PER_TRANSACTION)) {
    await store.db.$transaction(async (tx) => {
      const here = await tx.log.findMany({
        where: { id: { in: batch } },
        select: { id: true, projectId: true },
      })
      const where = {
        runId: { in: here.filter((log) => log.projectId === store.projectId).map(({ id }) => id) },
      }
      await tx.queueItem.deleteMany({ where })
      await tx.log.deleteMany({ where })
      await touchProject(store, tx)
    })
  }
}
