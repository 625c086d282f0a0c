import { availableParallelism } from 'node:os'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import Tinypool from 'tinypool'
import { packageRoot } from '@/server/system/folders'
import type { AsideThreads } from './served'

const MOST_THREADS = 4
/** A thread keeps the logs and the tokenizers that it has loaded, and its end gives their memory back. */
const IDLE_MS = 60_000

/** No thread runs until a request needs one. */
export function asideThreads(): AsideThreads & { close(): Promise<void> } {
  const pool = new Tinypool({
    filename: pathToFileURL(path.join(packageRoot(), 'dist', 'aside-worker.js')).href,
    minThreads: 0,
    maxThreads: Math.max(1, Math.min(MOST_THREADS, availableParallelism() - 1)),
    // Requests for one log then share its reading.
    concurrentTasksPerWorker: 32,
    idleTimeout: IDLE_MS,
    useAtomics: false,
  })
  return {
    procedure: (task) => pool.run(task, { name: 'procedure' }),
    operation: (task) => pool.run(task, { name: 'operation' }),
    close: () => pool.destroy(),
  }
}
