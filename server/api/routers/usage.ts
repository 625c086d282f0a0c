import { z } from 'zod'
import { stillSince } from '@/server/jobs/kinds/remedies'
import { enqueue } from '@/server/jobs/queue'
import { runFilterSchema, type RunFilter } from '@/server/runs/shared/run-query'
import { unfinishedJob } from '@/server/store/jobs'
import type { Store } from '@/server/store/store'
import { overviewOf } from '@/server/usage/overview'
import { runsBehind } from '@/server/usage/runs-behind'
import { USAGE_FACETS } from '@/server/usage/shared/measures'
import { shownFigureSchema } from '@/server/usage/shared/shown-figure'
import { COMPACTION_SORTS } from '@/server/usage/shared/compaction-sorts'
import { worstCompactions } from '@/server/usage/store/compactions'
import { hasRunSince, unsimulatedRuns, wasStoppedSince } from '@/server/usage/store/remedy-work'
import { BRIEFLY_IF_MANY_RUNS } from '../aside/slowness'
import { allow, router, scope } from '../trpc'

/** A job that failed or was cancelled is not started again at once. */
const PAUSE_MS = 60_000

const filtered = scope.extend({ filter: runFilterSchema.default({}) })
const paged = filtered.extend({
  page: z.int().min(0).max(1e7).default(0),
  pageSize: z.int().min(1).max(100).default(20),
})

/** While new runs are still arriving it waits, so that the import has every core. */
async function startRemedies(store: Store, filter: RunFilter): Promise<void> {
  if ((await unfinishedJob(store, 'remedies')) || (await hasRunSince(store, stillSince()))) return
  if (await wasStoppedSince(store, 'remedies', new Date(Date.now() - PAUSE_MS))) return
  if ((await unsimulatedRuns(store, filter, stillSince())).length > 0)
    await enqueue(store, 'remedies', filter)
}

export const usageRouter = router({
  /** Ask again while it has `pendingRuns`: their remedies are then being simulated. */
  overview: allow('viewer', BRIEFLY_IF_MANY_RUNS)
    .input(filtered.extend({ by: z.enum(USAGE_FACETS).default('model') }))
    .query(async ({ ctx: { store }, input: { filter, by } }) => {
      const overview = await overviewOf(store, filter, by)
      if (overview.pendingRuns > 0) await startRemedies(store, filter)
      return overview
    }),

  runsBehind: allow('viewer', BRIEFLY_IF_MANY_RUNS)
    .input(paged.extend({ figure: shownFigureSchema }))
    .query(({ ctx, input }) => runsBehind(ctx.store, input)),

  compactions: allow('viewer', BRIEFLY_IF_MANY_RUNS)
    .input(paged.extend({ sort: z.enum(COMPACTION_SORTS).default('harm') }))
    .query(({ ctx, input }) => worstCompactions(ctx.store, input)),
})
