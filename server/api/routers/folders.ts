import { z } from 'zod'
import { UserError } from '@/server/common/control'
import { servedFolderChoice, type FolderChoice } from '@/server/live/watch/choice'
import { getJob, unfinishedJob } from '@/server/store/jobs'
import { allow, router, scope } from '../trpc'

const pathSchema = z.string().max(4096)

function choice(): FolderChoice {
  const served = servedFolderChoice()
  if (!served) throw new UserError("A server with accounts never reads its machine's session folders.")
  return served
}

export const foldersRouter = router({
  /** Null on a server with accounts. */
  list: allow('viewer').query(async () => (await servedFolderChoice()?.list()) ?? null),

  /** The first import of what is watched, while it lasts. */
  importing: allow('viewer')
    .input(scope)
    .query(async ({ ctx: { store } }) => {
      const id = await unfinishedJob(store, 'importWatched')
      return id === undefined ? null : { progress: (await getJob(store, id)).progress }
    }),

  watch: allow('admin')
    .input(scope.extend({ paths: z.array(pathSchema).max(100) }))
    .mutation(({ ctx, input }) => choice().watch(ctx.store, input.paths)),

  stop: allow('admin')
    .input(z.object({ path: pathSchema }))
    .mutation(({ input }) => choice().stop(input.path)),
})
