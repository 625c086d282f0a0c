import { setImmediate as breathe } from 'node:timers/promises'
import { must, UserError } from '@/server/common/control'
import { hashText } from '@/server/common/hash'
import { keepBackup } from '@/server/store/backup/automatic'
import { describeFailure, isNotFound, isOutage } from '@/server/store/failure'
import type { JobProgress } from '@/server/store/jobs'
import { loadLog } from '@/server/store/log-contents'
import {
  keptRuns,
  readRunVersions,
  laggingRunIds,
  staleRunIds,
  type RunVersions,
} from '@/server/store/run-versions'
import type { Store } from '@/server/store/store'
import { keptFilesOf, readAgain, type KeptFiles } from './kept-files'
import { pairUp, traitsOf, type RunTraits } from './pairing'
import { swapRun, type ReadingAttempt, type RefreshOutcome } from './swap'
import { CURRENT, importerVersion } from './versions'

/** How many runs came to each end. */
export interface RefreshReport extends Record<RefreshOutcome, number> {
  readonly failed: { readonly id: string; readonly error: string }[]
  /** The copy of the store from before these versions. Null if no run was stale. */
  readonly backup: string | null
}

export interface RefreshOptions {
  /** Also tries the runs again that were kept at an earlier try. */
  readonly retryKept?: boolean
  readonly signal?: AbortSignal
  readonly progress?: (progress: JobProgress) => void
}

/** Runs that came from the same files in the same way, so that a file of many runs is not read once for each. */
interface RunBatch {
  readonly columns: RunVersions['columns']
  readonly runs: Map<string, KeptFiles>
}

class Refresh {
  readonly counts = { read: 0, analysed: 0, kept: 0 }
  readonly failed: RefreshReport['failed'] = []
  #done = 0

  constructor(
    private readonly store: Store,
    private readonly ids: readonly string[],
    private readonly options: RefreshOptions,
  ) {}

  async run(): Promise<void> {
    const batches = new Map<string, RunBatch>()
    for (const id of this.ids) {
      const files = await this.#guarded(id, async () => {
        const made = await readRunVersions(this.store, id)
        const isOld = !made || made.importerVersion < importerVersion(made.importer)
        // Asked in the run's turn, since a watch may have added to it while others were made.
        const kept =
          isOld || (await laggingRunIds(this.store, [id])).length > 0
            ? await keptFilesOf(this.store, id)
            : undefined
        if (!kept) return void (await this.#swap(id))
        return { kept, columns: made?.columns ?? null }
      })
      if (!files) continue
      const { kept, columns } = files
      const key = JSON.stringify([kept.sources.map((source) => source.id), columns])
      const batch = batches.get(key) ?? { columns, runs: new Map() }
      batches.set(key, batch)
      batch.runs.set(id, kept)
    }
    for (const batch of batches.values()) await this.#readAgain(batch)
  }

  /** Reads the files twice, first to tell which run is which, so that only one log is in memory at a time. */
  async #readAgain({ columns, runs }: RunBatch): Promise<void> {
    const { store } = this
    const files = must([...runs.values()][0])
    const stored = new Map<string, RunTraits>()
    for (const [id, { origin }] of runs)
      await this.#guarded(id, async () =>
        stored.set(id, traitsOf(await loadLog(store, id), { row: origin.row })),
      )
    const readings: RunTraits[] = []
    for await (const { log, row, files: read } of readAgain(store, files, columns)) {
      readings.push(traitsOf(log, { path: read[0]?.path, row }))
      this.options.signal?.throwIfAborted()
      await breathe()
    }
    const pairs = pairUp(stored, readings)
    const swap = (id: string, reading: ReadingAttempt['reading']): Promise<unknown> => {
      stored.delete(id)
      return this.#guarded(id, () => this.#swap(id, { files: must(runs.get(id)), reading }))
    }
    let index = 0
    for await (const reading of readAgain(store, files, columns)) {
      const id = pairs.get(must(readings[index++]))
      await (id === undefined ? breathe() : swap(id, reading))
      if (stored.size === 0) break
    }
    for (const id of stored.keys()) await swap(id, undefined)
  }

  async #swap(id: string, attempt?: ReadingAttempt): Promise<void> {
    this.options.progress?.({ done: this.#done++, total: this.ids.length })
    this.counts[await swapRun(this.store, id, attempt)]++
  }

  /** A run that fails stops no other. One that was purged or moved meanwhile is passed over. */
  async #guarded<T>(id: string, work: () => Promise<T>): Promise<T | undefined> {
    await breathe()
    this.options.signal?.throwIfAborted()
    try {
      return await work()
    } catch (error) {
      if (isOutage(error)) throw error
      if (!isNotFound(error)) this.failed.push({ id, error: describeFailure(error) })
      return undefined
    }
  }
}

/** Makes a run anew if its figures are behind its events. */
export async function refreshIfLagging(store: Store, runId: string): Promise<void> {
  const refresh = new Refresh(store, await laggingRunIds(store, [runId]), {})
  await refresh.run()
  const [failure] = refresh.failed
  if (failure) throw new UserError(failure.error)
}

/**
 * Makes the project's stale runs anew with this code, after a backup, and those whose figures a watch has left behind.
 * It can be cut off at any point, and run again.
 */
export async function refreshRuns(store: Store, options: RefreshOptions = {}): Promise<RefreshReport> {
  const kept = options.retryKept ? (await keptRuns(store)).map(({ id }) => id) : []
  const stale = [...(await staleRunIds(store, CURRENT)), ...kept]
  const ids = [...new Set([...stale, ...(await laggingRunIds(store))])]
  const label = `before-refresh-${hashText(JSON.stringify(CURRENT)).slice(0, 8)}`
  const backup = stale.length > 0 ? await keepBackup(store, label) : null
  const refresh = new Refresh(store, ids, options)
  await refresh.run()
  return { ...refresh.counts, failed: refresh.failed, backup }
}
