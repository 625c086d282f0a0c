import { availableParallelism } from 'node:os'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import Tinypool from 'tinypool'
import { packageRoot } from '@/server/system/folders'
import type { AsideThreads } from './served'

const MOST_THREADS = 4
/** A thread keeps the logs and the tokenizers that it has loaded, and its end gives their memory back. */
const IDLE_MS = 60_000

/** A thread's start takes a core, which the page's other queries need first. */
const PAGE_LOAD_MS = 1000

const poolOf = (maxThreads: number): Tinypool =>
  new Tinypool({
    filename: pathToFileURL(path.join(packageRoot(), 'dist', 'aside-worker.js')).href,
    minThreads: 0,
    maxThreads,
    // Requests for one log then share its reading.
    concurrentTasksPerWorker: 32,
    idleTimeout: IDLE_MS,
    useAtomics: false,
  })

/** No thread runs until a request needs one. */
export function asideThreads(): AsideThreads & { close(): Promise<void> } {
  const pool = poolOf(Math.max(1, Math.min(MOST_THREADS, availableParallelism() - 1)))
  // Apart, so that a page never waits behind a long request.
  const forPages = poolOf(1)
  let loadedThread: unknown
  return {
    procedure: (task) => pool.run(task, { name: 'procedure' }),
    operation: (task) => pool.run(task, { name: 'operation' }),
    download: (task) => pool.run(task, { name: 'download' }),
    pageQuery: (task) =>
      loadedThread && forPages.threads[0] === loadedThread
        ? forPages.run(task, { name: 'procedure' })
        : undefined,
    async startPageThread(sender) {
      await sleep(PAGE_LOAD_MS, undefined, { ref: false })
      await forPages.run(sender, { name: 'load' })
      loadedThread = forPages.threads[0]
    },
    close: async () => void (await Promise.all([pool.destroy(), forPages.destroy()])),
  }
}
