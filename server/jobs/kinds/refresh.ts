import { z } from 'zod'
import { counted } from '@/server/common/figures'
import { staleByProject } from '@/server/runs/refresh/stale'
import { insertJob, unfinishedJob } from '@/server/store/jobs'
import { laggingRunIds } from '@/server/store/run-versions'
import type { Store } from '@/server/store/store'
import { defineJob } from '../kind'

/** Follows an upgrade of an importer or of the analysis. Its progress is in runs. */
export const refreshJob = defineJob({
  // Not the queue of imports, which would wait until every run is done.
  queue: 'model',
  input: z.null(),
  async run(_input, { store, signal, progress }) {
    const { refreshRuns } = await import('@/server/runs/refresh/refresh')
    // Anyone in the project can read a job's result, so it leaves out the path on the server.
    const { backup, ...report } = await refreshRuns(store, { signal, progress })
    return report
  },
  failure: ({ failed }) =>
    failed[0] && `${counted(failed.length, 'run')} could not be refreshed. ${failed[0].error}`,
})

/** Queues one for each project that has no such job under way, and runs that are stale or that a watch has left behind. */
export async function queueRefreshes(local: Store): Promise<void> {
  for (const { store, stale } of await staleByProject(local)) {
    const isNeeded = stale > 0 || (await laggingRunIds(store)).length > 0
    if (isNeeded && !(await unfinishedJob(store, 'refresh'))) await insertJob(store, 'refresh', null)
  }
}
