import { z } from 'zod'
import { demandEndpoint, demandTokenizer } from '@/server/access/inputs'
import { droppedBy, previewOf, withNames } from '@/server/datasets/browse'
import { creditOf } from '@/server/datasets/credit'
import { getDataset, listDatasets } from '@/server/datasets/datasets'
import { recipeForm } from '@/server/datasets/form'
import { readExampleRows } from '@/server/datasets/lists'
import { prospectsOf } from '@/server/datasets/prospects'
import { datasetNameSchema, parseRecipe } from '@/server/datasets/recipe'
import { FILTER_IDS } from '@/server/datasets/shared/filters'
import { readDataset, removeDataset, writeDataset } from '@/server/datasets/store/datasets'
import { filesOf } from '@/server/datasets/stored-files'
import { editDraftSchema } from '@/server/engine/edits'
import { enqueue } from '@/server/jobs/queue'
import { findUnfinishedJob } from '@/server/store/jobs'
import { newId } from '@/server/store/store'
import { ALWAYS_SLOW } from '../aside/slowness'
import { allow, byId, idSchema, router, scope } from '../trpc'

const count = z.int32().nonnegative()
const paged = byId.extend({ page: count.default(0) })

/** The list of a build's files is cut off, since a distillation has a file for each sequence. */
const MOST_FILES = 200

/** `id` is a data set's up to `build`, a build's from `examples` on, and a log's from `credit` on. */
export const datasetsRouter = router({
  form: allow('viewer').query(recipeForm),

  list: allow('viewer')
    .input(scope)
    .query(({ ctx }) => listDatasets(ctx.store)),

  get: allow('viewer')
    .input(byId)
    .query(async ({ ctx: { store }, input }) => {
      const dataset = await getDataset(store, input.id)
      const jobId = await findUnfinishedJob(store, 'dataset', { mentions: dataset.id })
      return { ...dataset, project: store.projectId, jobId }
    }),

  save: allow('teacher')
    .input(
      scope.extend({
        id: idSchema.optional(),
        name: datasetNameSchema,
        recipe: z.unknown(),
        base: z.string().optional(),
      }),
    )
    .mutation(async ({ ctx: { store }, input }) => {
      const { recipe } = parseRecipe(input.recipe)
      demandEndpoint(store, recipe.output.teacher)
      await demandTokenizer(store, recipe.output.tokenizer)
      return writeDataset(store, input.name, recipe, input.id, input.base)
    }),

  delete: allow('teacher')
    .input(byId)
    .mutation(({ ctx, input }) => removeDataset(ctx.store, input.id)),

  build: allow('teacher')
    .input(byId)
    .mutation(async ({ ctx: { store }, input }) => {
      const { id, recipe } = await readDataset(store, input.id)
      return { jobId: await enqueue(store, 'dataset', { id, buildId: newId(), recipe }) }
    }),

  examples: allow('viewer')
    .input(paged.extend({ list: z.string().regex(/^(examples|train|validation|warning:\w{1,40})$/) }))
    .query(({ ctx, input }) => readExampleRows(ctx.store, input.id, input.list, input.page)),

  dropped: allow('viewer')
    .input(paged.extend({ filter: z.enum(FILTER_IDS) }))
    .query(({ ctx, input }) => droppedBy(ctx.store, input.id, input.filter, input.page)),

  preview: allow('viewer', ALWAYS_SLOW)
    .input(byId.extend({ index: count, sequence: count.default(0) }))
    .query(({ ctx, input }) => previewOf(ctx.store, input.id, input.index, input.sequence)),

  files: allow('viewer')
    .input(byId)
    .query(async ({ ctx, input }) => {
      const files = await filesOf(ctx.store, input.id)
      const shown = files.toSorted((a, b) => Number(a.name.includes('/')) - Number(b.name.includes('/')))
      return { files: shown.slice(0, MOST_FILES), total: files.length }
    }),

  /** `revision` is there for the browser's cache. */
  credit: allow('viewer', ALWAYS_SLOW)
    .input(
      byId.extend({
        budget: z.int().min(1).optional(),
        buildId: idSchema.optional(),
        revision: z.int().optional(),
      }),
    )
    .query(async ({ ctx: { store }, input }) => {
      const credit = await creditOf(store, input)
      return { ...credit, group: await withNames(store, credit.group, ({ id }) => id) }
    }),

  /** It changes nothing. It is a mutation because a draft is too long for an address. */
  prospects: allow('teacher', ALWAYS_SLOW)
    .input(byId.extend({ draft: editDraftSchema.optional() }))
    .mutation(({ ctx, input }) => prospectsOf(ctx.store, input)),
})
