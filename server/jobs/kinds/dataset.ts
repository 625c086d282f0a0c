import { z } from 'zod'
import { discardBuild } from '@/server/datasets/store/builds'
import { defineJob } from '../kind'

/**
 * Builds a data set from the recipe that it had when the build was asked for. Its progress is in runs and branches.
 * It is in the queue of models since it may wait for a teacher.
 */
export const datasetJob = defineJob({
  queue: 'model',
  input: z.object({ id: z.string(), buildId: z.string(), recipe: z.unknown() }),
  async run({ id, buildId, recipe: draft }, { store, signal, progress, journal }) {
    const { buildDataset } = await import('@/server/datasets/build')
    const { parseRecipe } = await import('@/server/datasets/recipe')
    const { recipe } = parseRecipe(draft)
    const { number, summary } = await buildDataset(
      store,
      { id, recipe },
      { id: buildId, signal, progress, journal },
    )
    return { id, buildId, number, examples: summary.kept.examples, stop: summary.stop }
  },
  cleanUp: ({ buildId }, store) => discardBuild(store, buildId),
})
