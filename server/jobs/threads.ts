import { constants, getPriority, setPriority } from 'node:os'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { Worker } from 'node:worker_threads'
import { messageOf } from '@/server/common/control'
import { packageRoot } from '@/server/system/folders'
import type { RunnerScope } from './dispatch'
import type { Queue } from './kind'

/** A thread is sent these in a message, so it can load its code before they are known. */
export interface RunnerOrders extends RunnerScope {
  readonly location: string
}

export interface ThreadSetup {
  readonly queues: readonly Queue[]
  /** True if an import is about to come. */
  readonly isForImport: boolean
}

/** An import or a sweep can keep a thread busy for minutes, so they have one to themselves. */
const THREADS: readonly (readonly Queue[])[] = [
  ['import', 'sweep'],
  ['edit', 'model'],
]
/** What a pass over a long log makes dies young, and a larger nursery lets it. */
const resourceLimits = { maxYoungGenerationSizeMb: 96 }

/** An import uses every core, and a request must not wait for one. Beside a busy web thread, a job's gets a quarter of a core. */
const NICENESS = 5

const RESTART_MS = 2000
/** A thread that is too busy to answer by then leaves its jobs to be taken over. */
const STOP_MS = 5000

export interface JobThreads {
  /** Resolves once each thread has opened the database. */
  readonly ready: Promise<unknown>
  /** Starts the threads that were left out. */
  widen(): void
  /** Hands their jobs back to the queue. End the process next. */
  stop(): Promise<void>
  /** They take no more jobs. It resolves once they have ended those that they have. */
  retire(): Promise<void>
}

const says = (worker: Worker, word: string): Promise<void> =>
  new Promise((resolve) => worker.on('message', (message) => message === word && resolve()))

/**
 * Runs a database's jobs in worker threads. One that fails is started again. A thread takes a core for half a second
 * to start, so with `isForImport` only the one that imports does, until `widen`.
 */
export function startJobThreads(orders: Promise<RunnerOrders>, isForImport = false): JobThreads {
  // The threads inherit it.
  setPriority(Math.min(getPriority() + NICENESS, constants.priority.PRIORITY_LOW))
  const workers = new Set<Worker>()
  let isRetired = false
  let widen = (): void => undefined
  const widened = isForImport && new Promise<void>((resolve) => (widen = resolve))
  function keepRunning(queues: readonly Queue[], onReady: () => void): void {
    if (isRetired) return
    const workerData: ThreadSetup = { queues, isForImport: isForImport && queues.includes('import') }
    const worker = new Worker(path.join(packageRoot(), 'dist', 'worker.js'), { workerData, resourceLimits })
    workers.add(worker)
    void orders.then((given) => worker.postMessage(given))
    void says(worker, 'ready').then(onReady)
    worker.on('error', (error) =>
      console.error(`A job thread stopped, and will restart: ${messageOf(error)}`),
    )
    worker.on('exit', () => {
      workers.delete(worker)
      setTimeout(() => keepRunning(queues, onReady), RESTART_MS).unref()
    })
    worker.unref()
  }
  async function tellAll(order: string, answer: string): Promise<void> {
    const answered = Promise.all([...workers].map((worker) => says(worker, answer)))
    for (const worker of workers) worker.postMessage(order)
    await Promise.race([answered, sleep(STOP_MS)])
  }
  return {
    ready: Promise.all(
      THREADS.map(async (queues) => {
        if (!queues.includes('import')) await widened
        await new Promise<void>((resolve) => keepRunning(queues, resolve))
      }),
    ),
    widen,
    async stop() {
      await tellAll('stop', 'stopped')
      // Only now, since a thread that halts may hold the lock that another needs to hand its jobs back.
      await tellAll('halt', 'halted')
    },
    async retire() {
      isRetired = true
      for (const worker of workers) worker.postMessage('retire')
      await Promise.all([...workers].map((worker) => new Promise((resolve) => worker.once('exit', resolve))))
    },
  }
}
