import { z } from 'zod'
import { projectNameSchema } from '@/server/runs/shared/run-query'
import { saveProject, visibleProjects } from '@/server/store/projects'
import { roleOf } from '@/server/store/rights'
import { allow, byId, router, scope } from '../trpc'

export const projectsRouter = router({
  /** `current` is the one that holds `id`, or else the request's. */
  list: allow('member')
    .input(byId.partial().optional())
    .query(async ({ ctx }) => ({
      projects: await visibleProjects(ctx.store),
      current: ctx.store.projectId,
    })),

  /** An open page polls this, to notice that the server or its access to the project is gone. */
  standing: allow('viewer').query(({ ctx }) => ({ role: roleOf(ctx.store) })),

  create: allow('owner')
    .input(z.object({ name: projectNameSchema }))
    .mutation(({ ctx, input }) => saveProject(ctx.store, input.name)),

  rename: allow('admin')
    .input(scope.extend({ name: projectNameSchema }))
    .mutation(({ ctx, input }) => saveProject(ctx.store, input.name, ctx.store.projectId)),
})
