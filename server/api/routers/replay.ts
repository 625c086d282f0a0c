import { z } from 'zod'
import { demandEndpoint, savedEndpointSchema } from '@/server/access/inputs'
import { UserError } from '@/server/common/control'
import { enqueue } from '@/server/jobs/queue'
import { placeSchema, replayOrderSchema, setOrderSchema, type SetOrder } from '@/server/replay/order'
import { previewReplay } from '@/server/replay/preview'
import { readReplay } from '@/server/replay/store/replays'
import { mcpServers } from '@/server/replay/tools/mcp-config'
import { selectedLogs, selectionSchema } from '@/server/runs/selection'
import { isBilled, sandboxName } from '@/server/sandbox/providers'
import { libraryTasks } from '@/server/sandbox/task'
import { findUnfinishedJob } from '@/server/store/jobs'
import type { Store } from '@/server/store/store'
import { ALWAYS_SLOW, IF_LARGE_LOG } from '../aside/slowness'
import { allow, byId, idSchema, router, scope } from '../trpc'

const pageOrderSchema = setOrderSchema.extend({
  ...selectionSchema.shape,
  ...scope.shape,
  id: idSchema.optional(),
  endpoint: savedEndpointSchema.optional(),
  judge: savedEndpointSchema.optional(),
})

/** `id` is for one log, in whichever project holds it. */
async function orderOf(store: Store, input: z.infer<typeof pageOrderSchema>): Promise<SetOrder> {
  const logs = await selectedLogs(store, input.id === undefined ? input : { ids: [input.id] })
  if (logs.length === 0) throw new UserError('No run is selected.')
  return setOrderSchema.parse({ ...input, ids: logs.map(({ id }) => id) })
}

export const replayRouter = router({
  /** `revision` is only a key for the browser's cache. */
  preview: allow('viewer', IF_LARGE_LOG)
    .input(placeSchema.extend({ revision: z.number().optional() }))
    .query(({ ctx, input }) => previewReplay(ctx.store, input.id, input)),
  start: allow('teacher')
    .input(replayOrderSchema)
    .mutation(async ({ ctx, input }) => {
      demandEndpoint(ctx.store, input.endpointId)
      return { jobId: await enqueue(ctx.store, 'replay', input) }
    }),
  estimate: allow('teacher', ALWAYS_SLOW)
    .input(pageOrderSchema)
    .mutation(async ({ ctx, input }) => {
      const { BANK_LESSONS } = await import('@/server/bank/recall')
      const { estimateOrder } = await import('@/server/replay/estimate')
      return estimateOrder(ctx.store, await orderOf(ctx.store, input), BANK_LESSONS)
    }),
  startSet: allow('teacher')
    .input(pageOrderSchema)
    .mutation(async ({ ctx, input }) => ({
      jobId: await enqueue(ctx.store, 'replaySet', {
        ...(await orderOf(ctx.store, input)),
        strategyFiles: [],
      }),
    })),
  /** The job that is replaying this log, so that a page can take it up again. */
  active: allow('viewer')
    .input(byId)
    .query(
      async ({ ctx, input }) =>
        (await findUnfinishedJob(ctx.store, 'replaySet', { mentions: input.id })) ?? null,
    ),
  /** The latest result in each mode. `revision` is only a key for the browser's cache. */
  results: allow('viewer')
    .input(byId.extend({ revision: z.number().optional() }))
    .query(async ({ ctx, input }) => ({
      shadow: (await readReplay(ctx.store, input.id, 'shadow')) ?? null,
      continue: (await readReplay(ctx.store, input.id, 'continue')) ?? null,
    })),
  /** The tasks that a page may name. */
  tasks: allow('viewer').query(async () => ({
    names: await libraryTasks(),
    isBilled: isBilled(sandboxName()),
  })),
  mcpServers: allow('viewer').query(async () => [...(await mcpServers()).keys()]),
})
