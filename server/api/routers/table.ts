import { z } from 'zod'
import { enqueue } from '@/server/jobs/queue'
import { bringBack, moveToDeleted, undoDeletion } from '@/server/runs/deletion'
import { outcomeChoiceSchema, setOutcomes } from '@/server/runs/outcomes'
import {
  groupQuerySchema,
  runFilterSchema,
  runQuerySchema,
  tagSchema,
  viewNameSchema,
} from '@/server/runs/shared/run-query'
import { groupsCsv, tableCsv, tablePage } from '@/server/runs/table'
import { inProject, projectEdition } from '@/server/store/projects'
import { demand } from '@/server/store/rights'
import { changeTags } from '@/server/store/table/changes'
import { matchingRunIds } from '@/server/store/table/filter'
import { pageOfGroups, totalsOfRuns } from '@/server/store/table/groups'
import { listViews, removeView, saveView } from '@/server/store/table/views'
import { ALWAYS_SLOW, BRIEFLY_IF_MANY_RUNS } from '../aside/slowness'
import { allow, idSchema, router, scope } from '../trpc'

const matching = scope.extend({ filter: runFilterSchema })
const tags = z.array(tagSchema).max(50).optional()

/** The table of runs. A change applies to all that pass its filter, which may be a list of ids. */
export const tableRouter = router({
  page: allow('viewer', BRIEFLY_IF_MANY_RUNS)
    .input(runQuerySchema.extend(scope.shape))
    .query(({ ctx, input }) => tablePage(ctx.store, input)),

  groups: allow('viewer', BRIEFLY_IF_MANY_RUNS)
    .input(groupQuerySchema.extend(scope.shape))
    .query(({ ctx, input }) => pageOfGroups(ctx.store, input)),

  totals: allow('viewer', BRIEFLY_IF_MANY_RUNS)
    .input(matching)
    .query(async ({ ctx, input }) => (await totalsOfRuns(ctx.store, input.filter)) ?? null),

  /** A number that changes with the project's runs. It is polled, since a browser has few connections for streams. */
  watch: allow('viewer')
    .input(scope)
    .query(({ ctx }) => projectEdition(ctx.store)),

  /** A mutation, so that a long list of ids travels in the body. */
  csv: allow('viewer', ALWAYS_SLOW)
    .input(runQuerySchema.extend(scope.shape))
    .mutation(({ ctx, input }) => tableCsv(ctx.store, input)),

  groupsCsv: allow('viewer', BRIEFLY_IF_MANY_RUNS)
    .input(groupQuerySchema.extend(scope.shape))
    .query(({ ctx, input }) => groupsCsv(ctx.store, input)),

  tag: allow('teacher')
    .input(matching.extend({ add: tags, remove: tags }))
    .mutation(async ({ ctx: { store }, input }) =>
      changeTags(store, await matchingRunIds(store, input.filter), input),
    ),

  setOutcome: allow('teacher')
    .input(matching.extend({ outcome: outcomeChoiceSchema }))
    .mutation(
      async ({ ctx: { store }, input }) =>
        (await setOutcomes(store, await matchingRunIds(store, input.filter), input.outcome)).length,
    ),

  delete: allow('teacher')
    .input(matching)
    .mutation(async ({ ctx: { store }, input }) =>
      moveToDeleted(store, await matchingRunIds(store, input.filter)),
    ),

  undoDeletion: allow('teacher')
    .input(scope.extend({ at: z.iso.datetime() }))
    .mutation(({ ctx, input }) => undoDeletion(ctx.store, input.at)),

  restore: allow('teacher')
    .input(matching)
    .mutation(async ({ ctx: { store }, input }) =>
      bringBack(store, await matchingRunIds(store, input.filter)),
    ),

  move: allow('admin')
    .input(matching.extend({ to: idSchema }))
    .mutation(async ({ ctx: { store }, input }) => {
      const target = await inProject(store, input.to)
      demand(target, 'teacher', 'add runs to that project')
      const to = target.projectId
      return { jobId: await enqueue(store, 'move', { ids: await matchingRunIds(store, input.filter), to }) }
    }),

  views: allow('viewer')
    .input(scope)
    .query(({ ctx }) => listViews(ctx.store)),

  saveView: allow('teacher')
    .input(scope.extend({ name: viewNameSchema, search: z.string().max(20_000) }))
    .mutation(({ ctx, input }) => saveView(ctx.store, input)),

  removeView: allow('teacher')
    .input(scope.extend({ name: viewNameSchema }))
    .mutation(({ ctx, input }) => removeView(ctx.store, input.name)),
})
