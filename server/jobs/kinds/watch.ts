import { z } from 'zod'
import { defineJob } from '../kind'

const paths = z.array(z.string()).readonly()
const folder = z.object({ agent: z.string(), path: z.string(), files: paths })

/**
 * Imports what paths and folders hold as `pleat serve` starts or a watch begins. Its progress is in bytes. A broken
 * file is listed in its result and does not fail it: the job runs at every start, and a retry would mend nothing.
 */
export const importWatchedJob = defineJob({
  queue: 'import',
  input: z.object({
    roots: paths,
    folders: z.array(folder),
    ignoredFile: z.string(),
    restore: z.boolean().optional(),
  }),
  async run(places, { store, signal, progress }) {
    const { importPlaces } = await import('@/server/live/watch/first-import')
    return importPlaces(store, places, { signal, onProgress: (done, total) => progress({ done, total }) })
  },
})

/** Imports the files that changed under the paths and folders that `pleat serve` watches. */
export const importChangesJob = defineJob({
  queue: 'import',
  input: z.object({ roots: paths, paths, ignoredFile: z.string(), folder: folder.optional() }),
  async run(changes, { store }) {
    const { importChanges } = await import('@/server/live/watch/changes')
    return importChanges(store, changes)
  },
})

/** Works out the figures that `importChanges` has left behind the events of a long run. */
export const catchUpJob = defineJob({
  queue: 'import',
  input: z.object({ id: z.string() }),
  async run({ id }, { store }) {
    const { catchUp } = await import('@/server/runs/follow/follow')
    await catchUp(store, id)
    return null
  },
})
