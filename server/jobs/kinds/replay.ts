import { replayOrderSchema } from '@/server/replay/order'
import { defineJob } from '../kind'

/** Replays one step. Its partial output is a `StepSoFar`, and its result says where the step is. */
export const replayJob = defineJob({
  queue: 'model',
  input: replayOrderSchema,
  async run(order, { id, store, signal, partial }) {
    const { replayStep } = await import('@/server/replay/replay-step')
    return replayStep(store, order, { id, signal, onStep: partial })
  },
})
