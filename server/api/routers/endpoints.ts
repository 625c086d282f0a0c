import { z } from 'zod'
import { offeredModel } from '@/server/inference/embedded/install'
import {
  describeEndpoints,
  endpointFormSchema,
  endpointKinds,
  saveEndpoint,
} from '@/server/inference/endpoints'
import { enqueue } from '@/server/jobs/queue'
import { removeEndpoint } from '@/server/store/endpoints'
import { unfinishedJob } from '@/server/store/jobs'
import { allow, byId, router } from '../trpc'

export const endpointsRouter = router({
  list: allow('viewer').query(({ ctx }) => describeEndpoints(ctx.store)),
  kinds: allow('viewer').query(endpointKinds),
  save: allow('admin')
    .input(endpointFormSchema)
    .mutation(({ ctx, input }) => saveEndpoint(ctx.store, input)),
  remove: allow('admin')
    .input(byId)
    .mutation(({ ctx, input }) => removeEndpoint(ctx.store, input.id)),
  check: allow('teacher')
    .input(byId)
    .mutation(async ({ ctx, input }) => ({ jobId: await enqueue(ctx.store, 'checkEndpoint', input) })),
  offer: allow('viewer').query(async ({ ctx }) => ({
    ...offeredModel(),
    jobId: await unfinishedJob(ctx.store, 'downloadModel'),
  })),
  download: allow('admin')
    .input(z.object({ source: z.string().trim().max(2000).optional() }))
    .mutation(async ({ ctx, input }) => ({
      jobId:
        (await unfinishedJob(ctx.store, 'downloadModel')) ??
        (await enqueue(ctx.store, 'downloadModel', input, { here: true })),
    })),
})
