import { z } from 'zod'
import { demandEndpoint } from '@/server/access/inputs'
import { EXPORT_FORMATS, exportComparison } from '@/server/compare/comparison-tables'
import { compareStored, groupingSchema, runsOfSameTask } from '@/server/compare/many-runs'
import { summariesOrderSchema, sweepOrderSchema } from '@/server/compare/orders'
import { settingsOf } from '@/server/compare/shared/sweep'
import { storedClues, storedDefaults } from '@/server/compare/stored'
import { configure } from '@/server/engine/strategies'
import { enqueue, type JobResult } from '@/server/jobs/queue'
import { jobInputOf } from '@/server/store/job-input'
import { getJob, type JobState } from '@/server/store/jobs'
import { ALWAYS_SLOW, IF_LARGE_LOG } from '../aside/slowness'
import { allow, byId, router } from '../trpc'

export const compareRouter = router({
  /** What the browser needs beside a skeleton to simulate. `revision` is only a key for its cache. */
  clues: allow('viewer', IF_LARGE_LOG)
    .input(byId.extend({ revision: z.number().optional() }))
    .query(({ ctx, input }) => storedClues(ctx.store, input.id)),

  /** A live session's recorded and predicted bill. */
  bill: allow('viewer', ALWAYS_SLOW)
    .input(byId.extend({ revision: z.number().optional() }))
    .query(async ({ ctx, input }) =>
      (await import('@/server/compare/stored-bill')).storedBill(ctx.store, input.id),
    ),

  /** The window, cache profile and prices that a what-if on this log starts from. */
  defaults: allow('viewer', IF_LARGE_LOG)
    .input(byId)
    .query(({ ctx, input }) => storedDefaults(ctx.store, input.id)),

  sameTask: allow('viewer')
    .input(byId)
    .query(({ ctx, input }) => runsOfSameTask(ctx.store, input.id)),

  groups: allow('viewer', ALWAYS_SLOW)
    .input(groupingSchema)
    .query(({ ctx, input }) => compareStored(ctx.store, input)),

  export: allow('viewer', ALWAYS_SLOW)
    .input(groupingSchema.extend({ format: z.enum(EXPORT_FORMATS) }))
    .query(async ({ ctx, input }) => exportComparison(await compareStored(ctx.store, input), input.format)),

  /** A bad grid is refused here. Follow the job with `jobs.watch`, or with `sweep`. */
  startSweep: allow('teacher')
    .input(sweepOrderSchema)
    .mutation(async ({ ctx, input }) => {
      for (const setting of settingsOf(input.grid)) configure(setting)
      return { jobId: await enqueue(ctx.store, 'sweep', input) }
    }),

  sweep: allow('viewer')
    .input(byId)
    .query(({ ctx, input }) => getJob(ctx.store, input.id) as Promise<JobState<JobResult<'sweep'>>>),

  /** What a sweep was started with. null for a job of another kind. */
  sweepOrder: allow('viewer')
    .input(byId)
    .query(
      async ({ ctx, input }) =>
        sweepOrderSchema.safeParse(await jobInputOf(ctx.store, input.id, 'sweep')).data ?? null,
    ),

  /** The job's result goes into `SimulateOptions.summaries`. */
  startSummaries: allow('teacher')
    .input(summariesOrderSchema)
    .mutation(async ({ ctx, input }) => {
      demandEndpoint(ctx.store, input.endpoint)
      configure(input.setting)
      return { jobId: await enqueue(ctx.store, 'summaries', input) }
    }),
})
