import { counted } from '@/server/common/figures'
import { runFilterSchema } from '@/server/runs/shared/run-query'
import { unsimulatedRuns } from '@/server/usage/store/remedy-work'
import { defineJob } from '../kind'

/** An open overview asks for the next job. So the work follows its filter, and ends when nobody is looking. */
const LONGEST_MS = 30_000

/** A run that is still growing would be simulated again at every step. */
const STILL_MS = 2000
export const stillSince = (): Date => new Date(Date.now() - STILL_MS)

/** Simulates the overview's remedies on the runs that lack them. Its progress is in runs. */
export const remediesJob = defineJob({
  queue: 'model',
  input: runFilterSchema,
  async run(filter, { store, signal, progress }) {
    const { simulateStored } = await import('@/server/usage/simulate-stored')
    const ids = await unsimulatedRuns(store, filter, stillSince())
    return simulateStored(store, ids, { signal, progress, until: Date.now() + LONGEST_MS })
  },
  failure: (failed) =>
    failed[0] && `${counted(failed.length, 'run')} could not be simulated. ${failed[0].error}`,
})
