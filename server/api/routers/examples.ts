import { runJob } from '@/server/jobs/queue'
import { allow, router, scope } from '../trpc'

export const examplesRouter = router({
  /** Answers with the runs' ids and names once they are stored. */
  load: allow('teacher')
    .input(scope.optional())
    .mutation(({ ctx }) => runJob(ctx.store, 'examples', {})),
})
