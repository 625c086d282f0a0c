import { accessRouter } from './routers/access'
import { bankRouter } from './routers/bank'
import { branchesRouter } from './routers/branches'
import { datasetsRouter } from './routers/datasets'
import { draftsRouter } from './routers/drafts'
import { evaluationRouter } from './routers/evaluation'
import { examplesRouter } from './routers/examples'
import { findingsRouter } from './routers/findings'
import { foldersRouter } from './routers/folders'
import { gradesRouter } from './routers/grades'
import { commentsRouter } from './routers/comments'
import { questionsRouter } from './routers/questions'
import { queuesRouter } from './routers/queues'
import { rubricsRouter } from './routers/rubrics'
import { runsRouter } from './routers/runs'
import { endpointsRouter } from './routers/endpoints'
import { replayRouter } from './routers/replay'
import { cacheRouter } from './routers/cache'
import { exactRouter } from './routers/exact'
import { pricesRouter } from './routers/prices'
import { jobsRouter } from './routers/jobs'
import { compareRouter } from './routers/compare'
import { kernelRouter } from './routers/kernel'
import { projectsRouter } from './routers/projects'
import { purgeRouter } from './routers/purge'
import { tableRouter } from './routers/table'
import { teacherRouter } from './routers/teacher'
import { usageRouter } from './routers/usage'
import { router } from './trpc'

/** To add a router, write a file in `routers/` and list it here. */
export const appRouter = router({
  runs: runsRouter,
  table: tableRouter,
  usage: usageRouter,
  questions: questionsRouter,
  projects: projectsRouter,
  access: accessRouter,
  branches: branchesRouter,
  drafts: draftsRouter,
  teacher: teacherRouter,
  grades: gradesRouter,
  comments: commentsRouter,
  rubrics: rubricsRouter,
  queues: queuesRouter,
  datasets: datasetsRouter,
  findings: findingsRouter,
  examples: examplesRouter,
  folders: foldersRouter,
  endpoints: endpointsRouter,
  replay: replayRouter,
  evaluation: evaluationRouter,
  compare: compareRouter,
  cache: cacheRouter,
  exact: exactRouter,
  prices: pricesRouter,
  jobs: jobsRouter,
  kernel: kernelRouter,
  purge: purgeRouter,
  bank: bankRouter,
})

export type AppRouter = typeof appRouter
