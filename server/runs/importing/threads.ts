import { availableParallelism } from 'node:os'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import Tinypool from 'tinypool'
import type { PriceEntry } from '@/server/engine/analysis'
import type { Log } from '@/server/engine/log'
import type { ReadOutcome } from '@/server/formats/read'
import type { PackedSource } from '@/server/store/sources'
import { packageRoot } from '@/server/system/folders'
import type { ColumnMapping } from '../columns'
import type { PackedRun } from './packed-run'

export interface LogInMemory {
  readonly format: string
  /** The file, then its companions. */
  readonly files: readonly { readonly path: string; readonly foundIn: string | undefined; readonly bytes: Uint8Array }[]
}

export interface ReadTask {
  readonly logs: readonly LogInMemory[]
  readonly columns: ColumnMapping
  readonly prices: readonly PriceEntry[]
}

export interface PackTask {
  readonly runs: readonly { readonly log: Log; readonly warnings: readonly string[] }[]
  readonly prices: readonly PriceEntry[]
}

/** What a thread made of a log and its companions. */
export interface PackedReading {
  readonly outcomes: (
    Extract<ReadOutcome, { kind: 'warning' | 'failed' }> | { readonly kind: 'packed'; readonly run: PackedRun }
  )[]
  readonly sources: readonly PackedSource[]
}

/** With more, they would wait for the one thread that writes. */
const MOST_THREADS = 6

export const importThreadCount = (): number => Math.min(MOST_THREADS, availableParallelism())

/**
 * Threads that do all of an import's work that needs no database. A task that fails gives nothing: its logs are then
 * read by the import's own thread, which reports the cause against the right file.
 */
export class ImportThreads {
  readonly #pool: Tinypool

  constructor(readonly count: number) {
    this.#pool = new Tinypool({
      filename: pathToFileURL(path.join(packageRoot(), 'dist', 'import-worker.js')).href,
      minThreads: count,
      maxThreads: count,
      // The import's own thread hands out tasks, and is often held up by a write.
      concurrentTasksPerWorker: 3,
      useAtomics: false,
      // Most of what is parsed dies young, and a larger nursery lets it.
      resourceLimits: { maxYoungGenerationSizeMb: 96 },
    })
  }

  /** The task's bytes are handed over, and are of no more use here. */
  read(task: ReadTask): Promise<readonly (PackedReading | undefined)[]> {
    const transferList = task.logs.flatMap(({ files }) => files.map(({ bytes }) => bytes.buffer as ArrayBuffer))
    return this.#pool.run(task, { name: 'read', transferList }).catch(() => [])
  }

  pack(task: PackTask): Promise<readonly PackedRun[]> {
    return this.#pool.run(task, { name: 'pack' }).catch(() => [])
  }

  close(): Promise<void> {
    return this.#pool.destroy()
  }
}
