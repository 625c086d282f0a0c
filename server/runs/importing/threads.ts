import { availableParallelism } from 'node:os'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { setFlagsFromString } from 'node:v8'
import Tinypool from 'tinypool'
import type { PriceEntry } from '@/server/engine/analysis'
import type { Log } from '@/server/engine/log'
import type { SourceFile } from '@/server/formats/importer'
import type { ReadOutcome } from '@/server/formats/read'
import type { PackedSource } from '@/server/store/sources'
import { packageRoot } from '@/server/system/folders'
import type { ColumnMapping } from '../columns'
import type { PackedAnalysis, PackedRun } from './packed-run'

export interface HandedFile extends Pick<SourceFile, 'path' | 'foundIn' | 'size'> {
  /** Its bytes, or its place on disk. */
  readonly content: Uint8Array | string
}

export interface HandedLog {
  readonly format: string
  /** The file, then its companions. */
  readonly files: readonly HandedFile[]
}

export interface ReadTask {
  readonly logs: readonly HandedLog[]
  readonly columns: ColumnMapping
  readonly prices: readonly PriceEntry[]
}

export interface PackTask {
  readonly runs: readonly { readonly log: Log; readonly warnings: readonly string[] }[]
  readonly prices: readonly PriceEntry[]
}

export interface AnalysisTask {
  readonly log: Log
  readonly prices: readonly PriceEntry[]
}

/** What a thread made of a log and its companions. */
export interface PackedReading {
  readonly outcomes: (
    | Extract<ReadOutcome, { kind: 'warning' | 'failed' }>
    | { readonly kind: 'packed'; readonly run: PackedRun }
  )[]
  readonly sources: readonly PackedSource[]
}

/** With more, they would wait for the one thread that writes. */
const MOST_THREADS = 6

/**
 * Each thread optimises the same code anew, on cores that the threads need: a quarter of an import's CPU time, and a
 * tenth if it inlines less and waits longer. Node 20 alone has the last flag, and later versions have a cheaper compiler.
 * The limit on one inlined function must stay as it is: V8 aborts if that changes while it compiles in the background.
 */
const compilerFlags = (inlined: number, budget: number): string =>
  `--max-inlined-bytecode-size-cumulative=${inlined}` +
  (process.versions.node.startsWith('20.') ? ` --interrupt-budget=${budget}` : '')

const [FRUGAL_COMPILER, USUAL_COMPILER] = [compilerFlags(200, 600_000), compilerFlags(920, 67_584)]

/** Most of what is made of a log dies with it, and is never copied if the heap starts large enough. Only new threads take it up. */
const [ROOMY_HEAP, USUAL_HEAP] = ['--min-semi-space-size=16', '--min-semi-space-size=0']

export const importThreadCount = (): number => Math.min(MOST_THREADS, availableParallelism())

/**
 * Threads that do all of an import's work that needs no database. A task that fails gives nothing: its logs are then
 * read by the import's own thread, which reports the cause against the right file.
 */
export class ImportThreads {
  readonly #pool: Tinypool

  /** `atOnce` start now, and the others when those are busy. */
  constructor(
    readonly count: number,
    atOnce = count,
  ) {
    setFlagsFromString(`${FRUGAL_COMPILER} ${ROOMY_HEAP}`)
    this.#pool = new Tinypool({
      filename: pathToFileURL(path.join(packageRoot(), 'dist', 'import-worker.js')).href,
      minThreads: atOnce,
      maxThreads: count,
      // The import's own thread hands out tasks, and is often held up by a write.
      concurrentTasksPerWorker: 8,
      useAtomics: false,
      idleTimeout: 10_000,
      resourceLimits: { maxYoungGenerationSizeMb: 48 },
    })
  }

  /** The task's bytes are handed over, and are of no more use here. */
  read(task: ReadTask): Promise<readonly (PackedReading | undefined)[]> {
    const transferList = task.logs.flatMap(({ files }) =>
      files.flatMap(({ content }) => (typeof content === 'string' ? [] : (content.buffer as ArrayBuffer))),
    )
    return this.#pool.run(task, { name: 'read', transferList }).catch(() => [])
  }

  pack(task: PackTask): Promise<readonly PackedRun[]> {
    return this.#pool.run(task, { name: 'pack' }).catch(() => [])
  }

  analyse(task: AnalysisTask): Promise<PackedAnalysis | undefined> {
    return this.#pool.run(task, { name: 'analyse' }).catch(() => undefined)
  }

  close(): Promise<void> {
    setFlagsFromString(`${USUAL_COMPILER} ${USUAL_HEAP}`)
    return this.#pool.destroy()
  }
}
