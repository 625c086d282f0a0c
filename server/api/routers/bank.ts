import { z } from 'zod'
import { savedEndpointSchema } from '@/server/access/inputs'
import { describeBanks, viewTasks, viewTrial } from '@/server/bank/bank-views'
import { findDuplicates, listItems, traceTheme, twinsOf, viewItem } from '@/server/bank/item-views'
import {
  bankNameSchema,
  embedderSchema,
  extractOrderSchema,
  gradeSchema,
  judgeOrderSchema,
  lessonSchema,
  querySchema,
  trialOrderSchema,
} from '@/server/bank/order'
import { retrieve } from '@/server/bank/retrieve'
import { idsInOrder } from '@/server/bank/selection'
import { createBank, deleteBank, getBank, writableBank } from '@/server/bank/store/banks'
import { editItem, enableItem, gradeItem, mergeItems, splitItem } from '@/server/bank/store/curation'
import { itemsBy } from '@/server/bank/store/items'
import { listTrials, readTrialTasks } from '@/server/bank/store/trials'
import { usesBy } from '@/server/bank/store/uses'
import { judgeRecord, overrule } from '@/server/bank/verdicts'
import { enqueue } from '@/server/jobs/queue'
import { selectionSchema, type Selection } from '@/server/runs/selection'
import type { Store } from '@/server/store/store'
import { ALWAYS_SLOW } from '../aside/slowness'
import { allow, byId, idSchema, router, scope } from '../trpc'

const inBank = scope.extend({ bank: extractOrderSchema.shape.bank })
const page = z.int().min(0).max(1e7).default(0)
const cosine = z.number().min(0).max(1).optional()
const endpoint = savedEndpointSchema.optional()
const chosen = { ...scope.shape, ...selectionSchema.shape, endpoint }

const VERDICTS_A_PAGE = 100

const withIds = async (store: Store, input: Selection): Promise<object> => ({
  ...input,
  ids: await idsInOrder(store, input),
})

const bankIdOf = async (store: Store, key: string): Promise<string> => (await writableBank(store, key)).id

/** A `bank` is an id or a name. An `id` is that of an item, a trial or a log. */
export const bankRouter = router({
  list: allow('viewer')
    .input(scope)
    .query(({ ctx }) => describeBanks(ctx.store)),

  create: allow('teacher')
    .input(scope.extend({ name: bankNameSchema }))
    .mutation(({ ctx, input }) => createBank(ctx.store, input.name)),

  delete: allow('admin')
    .input(inBank)
    .mutation(async ({ ctx: { store }, input }) => deleteBank(store, await getBank(store, input.bank))),

  /** Only the command line may name a local model of another kind, since that may be a folder. */
  embed: allow('teacher')
    .input(
      inBank.extend({
        embedder: embedderSchema
          .extend({ endpoint })
          .refine(
            (choice) => choice.endpoint !== undefined || choice.model === undefined,
            'A model needs its endpoint.',
          )
          .optional(),
      }),
    )
    .mutation(async ({ ctx: { store }, input: { bank, embedder } }) => ({
      jobId: await enqueue(store, 'embedBank', { bank: await bankIdOf(store, bank), embedder }),
    })),

  items: allow('viewer')
    .input(
      inBank.extend({
        q: z.string().max(500).optional(),
        state: z.enum(['active', 'disabled', 'merged']).optional(),
        page,
        pageSize: z.int().min(1).max(200).default(50),
      }),
    )
    .query(({ ctx, input }) => listItems(ctx.store, input.bank, input)),

  item: allow('viewer')
    .input(byId)
    .query(({ ctx, input }) => viewItem(ctx.store, input.id)),

  twins: allow('viewer')
    .input(inBank.extend({ ids: z.array(idSchema).max(200) }))
    .query(async ({ ctx: { store }, input }) =>
      twinsOf(store, await getBank(store, input.bank), await itemsBy(store, 'id', input.ids)),
    ),

  duplicates: allow('viewer', ALWAYS_SLOW)
    .input(inBank.extend({ least: cosine }))
    .query(({ ctx, input }) => findDuplicates(ctx.store, input.bank, input.least)),

  theme: allow('viewer')
    .input(inBank.extend({ text: z.string().max(2000).optional(), item: idSchema.optional(), least: cosine }))
    .query(({ ctx, input }) => traceTheme(ctx.store, input.bank, input)),

  edit: allow('teacher')
    .input(
      byId.extend({
        lesson: lessonSchema,
        base: z.object({ title: z.string(), description: z.string(), content: z.string() }),
      }),
    )
    .mutation(({ ctx, input }) => editItem(ctx.store, input.id, input.lesson, input.base)),

  enable: allow('teacher')
    .input(byId.extend({ enabled: z.boolean() }))
    .mutation(({ ctx, input }) => enableItem(ctx.store, input.id, input.enabled)),

  grade: allow('teacher')
    .input(byId.extend(gradeSchema.shape))
    .mutation(({ ctx, input }) => gradeItem(ctx.store, input.id, input.score, input.note)),

  merge: allow('teacher')
    .input(byId.extend({ others: z.array(idSchema).max(50), lesson: lessonSchema }))
    .mutation(({ ctx, input }) => mergeItems(ctx.store, [input.id, ...input.others], input.lesson)),

  split: allow('teacher')
    .input(byId)
    .mutation(({ ctx, input }) => splitItem(ctx.store, input.id)),

  /** For the playground, so it is not counted. A mutation, so that a long task travels in the body. */
  retrieve: allow('viewer')
    .input(inBank.extend(querySchema.shape))
    .mutation(({ ctx, input: { task, ...query } }) =>
      retrieve(ctx.store, { ...query, evaluating: task ? { taskId: task } : undefined }),
    ),

  /** The items that a rollout was shown, as they now read. */
  shownTo: allow('viewer')
    .input(byId)
    .query(async ({ ctx: { store }, input }) => {
      const scores = new Map(
        (await usesBy(store, 'logId', [input.id])).map(({ itemId, score }) => [itemId, score]),
      )
      return (await itemsBy(store, 'id', scores.keys())).map((item) => ({
        ...item,
        project: store.projectId,
        score: scores.get(item.id),
      }))
    }),

  judge: allow('teacher')
    .input(judgeOrderSchema.extend(chosen))
    .mutation(async ({ ctx: { store }, input }) => ({
      jobId: await enqueue(store, 'judge', judgeOrderSchema.parse(await withIds(store, input))),
    })),

  verdicts: allow('viewer')
    .input(scope.extend({ page }))
    .query(async ({ ctx, input }) => {
      const { verdicts, accuracy } = await judgeRecord(ctx.store)
      const rows = verdicts.slice(input.page * VERDICTS_A_PAGE, (input.page + 1) * VERDICTS_A_PAGE)
      return { accuracy, rows, total: verdicts.length, pageSize: VERDICTS_A_PAGE }
    }),

  overrule: allow('teacher')
    .input(byId.extend({ outcome: z.enum(['success', 'failure']).nullable() }))
    .mutation(({ ctx, input }) => overrule(ctx.store, input.id, input.outcome)),

  extract: allow('teacher')
    .input(extractOrderSchema.extend({ ...chosen, judge: endpoint }))
    .mutation(async ({ ctx: { store }, input }) => {
      const order = extractOrderSchema.parse(await withIds(store, input))
      return { jobId: await enqueue(store, 'extract', { ...order, bank: await bankIdOf(store, order.bank) }) }
    }),

  startTrial: allow('teacher')
    .input(trialOrderSchema.extend({ ...chosen, judge: endpoint }))
    .mutation(async ({ ctx: { store }, input }) => {
      const order = trialOrderSchema.parse(await withIds(store, input))
      return { jobId: await enqueue(store, 'trial', { ...order, bank: await bankIdOf(store, order.bank) }) }
    }),

  trials: allow('viewer')
    .input(inBank)
    .query(async ({ ctx: { store }, input }) => listTrials(store, (await getBank(store, input.bank)).id)),

  trial: allow('viewer')
    .input(byId)
    .query(({ ctx, input }) => viewTrial(ctx.store, input.id)),

  /** `position` counts the tasks that have ended, from 0. */
  trialTask: allow('viewer')
    .input(byId.extend({ position: page }))
    .query(async ({ ctx: { store }, input }) => {
      const tasks = await readTrialTasks(store, input.id, { skip: input.position, take: 1 })
      return (await viewTasks(store, tasks))[0] ?? null
    }),
})
