import { z } from 'zod'
import { PANES } from '@/server/grading/exhibit'
import { createQueue } from '@/server/grading/queues/create'
import { exhibitOf, textsOfItem } from '@/server/grading/queues/exhibit'
import { gradeItem, gradesOfItem, openItem } from '@/server/grading/queues/item'
import { awaitsRuling, listQueues, reviewPage, reviewQueue, viewQueue } from '@/server/grading/queues/review'
import { ITEM_STATES, queueDraftSchema } from '@/server/grading/shared/queue'
import { LONGEST_NOTE } from '@/server/grading/shared/rubrics'
import { deleteQueue, getQueue } from '@/server/grading/store/queues'
import { clearTurns, leaseItems, passItem, unflagItem } from '@/server/grading/store/turns'
import { ALWAYS_SLOW, IF_LARGE_ITEM, IF_MANY_GRADES } from '../aside/slowness'
import { allow, byId, router, scope } from '../trpc'
import { judgementSchema } from './grades'

const count = z.int32().nonnegative()
const byItem = byId.extend({ position: count })

/** Every `id` here is that of a queue. */
export const queuesRouter = router({
  list: allow('viewer')
    .input(scope)
    .query(({ ctx }) => listQueues(ctx.store)),

  create: allow('teacher', ALWAYS_SLOW)
    .input(queueDraftSchema.extend(scope.shape))
    .mutation(({ ctx, input }) => createQueue(ctx.store, input)),

  delete: allow('teacher')
    .input(byId)
    .mutation(({ ctx, input }) => deleteQueue(ctx.store, input.id)),

  get: allow('viewer')
    .input(byId)
    .query(async ({ ctx: { store }, input }) => viewQueue(store, await getQueue(store, input.id))),

  review: allow('viewer', IF_MANY_GRADES)
    .input(
      byId.extend({
        state: z.enum(ITEM_STATES).optional(),
        page: count.default(0),
        pageSize: count.min(1).max(500).default(100),
      }),
    )
    .query(({ ctx, input }) => reviewPage(ctx.store, input)),

  /** The positions of the items to grade next. */
  lease: allow('teacher')
    .input(byId)
    .mutation(async ({ ctx: { store }, input }) => leaseItems(store, await getQueue(store, input.id))),

  /** The positions of the items that are disputed or flagged. */
  awaitingRuling: allow('viewer', IF_MANY_GRADES)
    .input(byId)
    .query(async ({ ctx, input }) =>
      (await reviewQueue(ctx.store, input.id)).items.filter(awaitsRuling).map(({ position }) => position),
    ),

  clear: allow('teacher')
    .input(byId.extend({ state: z.enum(['leased', 'skipped']) }))
    .mutation(async ({ ctx: { store }, input }) =>
      clearTurns(store, await getQueue(store, input.id), input.state),
    ),

  exhibit: allow('viewer', IF_LARGE_ITEM)
    .input(byItem.extend({ width: count.min(400).max(8000) }))
    .query(({ ctx, input }) => exhibitOf(ctx.store, input)),

  texts: allow('viewer')
    .input(byItem.extend({ pane: z.enum(PANES), numbers: z.array(count).max(1000), whole: z.boolean() }))
    .query(({ ctx, input }) => textsOfItem(ctx.store, input)),

  grades: allow('viewer')
    .input(byItem)
    .query(({ ctx, input }) => gradesOfItem(ctx.store, input)),

  grade: allow('teacher')
    .input(byItem.extend({ ...judgementSchema.shape, ruling: z.boolean().optional() }))
    .mutation(({ ctx, input }) => gradeItem(ctx.store, input, input)),

  pass: allow('teacher')
    .input(
      byItem.extend({
        state: z.enum(['skipped', 'flagged']),
        note: z.string().max(LONGEST_NOTE).default(''),
      }),
    )
    .mutation(async ({ ctx: { store }, input }) =>
      passItem(store, (await openItem(store, input)).queue, input.position, input),
    ),

  unflag: allow('teacher')
    .input(byItem)
    .mutation(async ({ ctx: { store }, input }) =>
      unflagItem(store, await getQueue(store, input.id), input.position),
    ),
})
