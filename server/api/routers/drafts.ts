import { z } from 'zod'
import { unwrap } from '@/server/common/control'
import { checkDraft, editDraftSchema, originalOf, styleOf } from '@/server/engine/edits'
import { announceJobChange } from '@/server/jobs/signal'
import { loadLog } from '@/server/store/log-contents'
import { getLog } from '@/server/store/logs'
import { IF_LARGE_LOG } from '../aside/slowness'
import { allow, byId, router } from '../trpc'

/** What the editor needs that takes a log's text. */
export const draftsRouter = router({
  style: allow('viewer', IF_LARGE_LOG)
    .input(byId.extend({ lane: z.string() }))
    .query(async ({ ctx, input }) => {
      // An editor has opened. Saving is a job, which should not have to wait for the job threads to start.
      announceJobChange()
      return styleOf(await loadLog(ctx.store, input.id), input.lane, (position) => position)
    }),

  original: allow('viewer', IF_LARGE_LOG)
    .input(byId.extend({ target: z.int().nonnegative() }))
    .query(async ({ ctx, input }) => unwrap(originalOf(await loadLog(ctx.store, input.id), input.target))),

  /** It changes nothing. It is a mutation because a draft is too long for an address. */
  check: allow('viewer', IF_LARGE_LOG)
    .input(byId.extend({ draft: editDraftSchema }))
    .mutation(async ({ ctx: { store }, input: { id, draft } }) => {
      const { runId } = await getLog(store, id)
      const recorded = id === runId ? undefined : await loadLog(store, runId)
      return unwrap(checkDraft(await loadLog(store, id), draft, recorded))
    }),
})
