import { resolve } from 'node:path'
import { openPaths } from '@/server/formats/read'
import { enqueue, runJob } from '@/server/jobs/queue'
import { watchPaths } from '@/server/live/watch/watcher'
import { databaseLocation } from '@/server/store/location'
import type { Store } from '@/server/store/store'
import { oneLine, print, printProblem } from './output'

/** A log that was written this lately is likely to grow. */
const LATELY_MS = 10 * 60 * 1000
const MOST_OPENED = 4

async function likelyToGrow(roots: readonly string[]): Promise<string[]> {
  const logs = []
  for await (const { path, stamp } of openPaths(roots))
    if (path.endsWith('.jsonl') && stamp && stamp.modifiedAt > Date.now() - LATELY_MS)
      logs.push({ path, time: stamp.modifiedAt })
  return logs
    .sort((a, b) => b.time - a.time)
    .slice(0, MOST_OPENED)
    .map(({ path }) => path)
}

/**
 * Has the job threads import what changes under the paths, for as long as the process lives. Call the result once the
 * paths are imported: it opens the latest logs, so that even their first new step is quick.
 */
export async function follow(store: Store, paths: readonly string[]): Promise<() => Promise<void>> {
  const roots = paths.map((path) => resolve(path))
  const ignoredFile = resolve(databaseLocation())
  await watchPaths(roots, {
    importChanged: (changed) =>
      runJob(store, 'importChanges', { roots, paths: changed, ignoredFile }, { here: true }),
    onImported: ({ id, name }) => void print(`imported  ${id}  ${oneLine(name)}`),
    onFailure: ({ path, error }) => printProblem('error', { path, message: error }),
    ignoredFile,
  })
  return async () => {
    const latest = await likelyToGrow(roots)
    if (latest.length > 0)
      await enqueue(store, 'importChanges', { roots, paths: latest, ignoredFile }, { here: true })
  }
}
