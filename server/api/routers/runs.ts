import { z } from 'zod'
import { recallsOf } from '@/server/engine/analysis'
import { requestAt } from '@/server/engine/log'
import { listedWindows } from '@/server/engine/simulation'
import { contentsOf } from '@/server/runs/contents'
import { findInRun, seekInRun } from '@/server/runs/find'
import { locateEntries } from '@/server/runs/locate'
import { outcomeChoiceSchema, setOutcomes } from '@/server/runs/outcomes'
import { runRows, versionOf, viewRun } from '@/server/runs/read'
import { loadLog, loadSkeleton, readPart } from '@/server/store/log-contents'
import { IF_LARGE_LOG } from '../aside/slowness'
import { allow, byId, router } from '../trpc'

const count = z.int32().nonnegative()
const linked = z.object({ number: count, id: z.string().max(1000).optional() })
const sought = byId.extend({ query: z.string().max(10_000) })

/** Every `id` here is that of a run or of a branch. */
export const runsRouter = router({
  list: allow('viewer')
    .input(z.object({ limit: count }).optional())
    .query(({ ctx, input }) => runRows(ctx.store, input?.limit)),

  get: allow('viewer')
    .input(byId)
    .query(({ ctx, input }) => viewRun(ctx.store, input.id)),

  contents: allow('viewer')
    .input(byId.extend({ numbers: z.array(count).max(20_000), limit: count.optional() }))
    .query(({ ctx, input }) => contentsOf(ctx.store, input.id, input.numbers, input.limit)),

  locate: allow('viewer')
    .input(byId.extend({ revision: count, entries: z.array(linked.nullable()).max(10) }))
    .query(({ ctx, input }) => locateEntries(ctx.store, input.id, input.revision, input.entries)),

  /** By model, where it is listed. */
  windows: allow('viewer')
    .input(byId)
    .query(async ({ ctx, input }) => listedWindows(await loadSkeleton(ctx.store, input.id))),

  metadata: allow('viewer')
    .input(byId)
    .query(({ ctx, input }) => readPart(ctx.store, input.id, 'metadata')),

  find: allow('viewer', IF_LARGE_LOG)
    .input(sought)
    .query(({ ctx, input }) => findInRun(ctx.store, input.id, input.query)),

  seek: allow('viewer', IF_LARGE_LOG)
    .input(sought)
    .query(({ ctx, input }) => seekInRun(ctx.store, input.id, input.query)),

  request: allow('viewer', IF_LARGE_LOG)
    .input(byId.extend({ call: count }))
    .query(async ({ ctx, input }) => requestAt(await loadLog(ctx.store, input.id), input.call)),

  recalls: allow('viewer', IF_LARGE_LOG)
    .input(byId)
    .query(async ({ ctx, input }) => recallsOf(await loadLog(ctx.store, input.id))),

  setOutcome: allow('teacher')
    .input(byId.extend({ outcome: outcomeChoiceSchema }))
    .mutation(({ ctx, input }) => setOutcomes(ctx.store, [input.id], input.outcome)),

  /** It is polled, which unlike a stream needs no mending after a restart, and checks access each time. */
  version: allow('viewer')
    .input(byId)
    .query(({ ctx, input }) => versionOf(ctx.store, input.id)),
})
