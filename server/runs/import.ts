import { setImmediate as breathe } from 'node:timers/promises'
import { sum } from 'd3-array'
import { isUserError } from '@/server/common/control'
import type { SourceFile } from '@/server/formats/importer'
import { MB } from '@/server/formats/input/limits'
import type { ReportedOutcomes } from '@/server/formats/outcomes/verdict'
import type { PlannedLog } from '@/server/formats/plan'
import { readSources, type PlannedLogReader, type ReadOptions, type ReadOutcome } from '@/server/formats/read'
import type { Run } from '@/server/formats/shared/run'
import { hasAnyErased } from '@/server/store/erased'
import { describeFailure, isOutage } from '@/server/store/failure'
import { readPrices } from '@/server/store/prices'
import { countPurges } from '@/server/store/purged/history'
import { purgedSecrets } from '@/server/store/purged/remembered'
import type { Store } from '@/server/store/store'
import { wasErased } from './erased'
import { noteSha256 } from './file-prints'
import { identityOf, type Identity } from './identity'
import { isBare } from './importing/bare'
import { RunBatches, type ArrivingRun, type BatchTerms } from './importing/batches'
import { fitsInMemory, ReadAhead, sizeOfLog } from './importing/read-ahead'
import { importThreadCount, ImportThreads, type PackedReading } from './importing/threads'
import { EarlierReadings } from './importing/unchanged'
import type { StoredRunJoin } from './late-outcomes'
import { QuoteFilter } from './purged/quotes'
import { reunite, type Reunion } from './reunite'
import { RunFile } from './run-file'
import { RunWarnings } from './run-warnings'

/*
 * Logs are stored in their turn. One that has not changed is passed over (importing/unchanged.ts). Threads read the
 * next ones meanwhile (read-ahead.ts), and new runs are written in batches (batches.ts). A run of which the store has
 * a version, or that brings branches or grades, is stored alone (store-run.ts). What tokenizes is imported on first
 * use, since an import that finds nothing new, or leaves the work to threads, never needs it.
 */

interface Entry {
  readonly id: string
  readonly name: string
  readonly path: string
}

/** The JSON of `pleat import`, and the result of an upload's job. Scripts rely on these names. */
export interface ImportReport {
  readonly imported: Entry[]
  /** Stored runs that gained events, branches or grades. */
  readonly extended: Entry[]
  /** `updated` marks one that brought a new outcome or title. The runs that an outcome file speaks of are here. */
  readonly duplicates: (Entry & { readonly updated?: true })[]
  readonly failed: { readonly path: string; readonly error: string }[]
  /** Files in a folder or an archive that are not logs. */
  readonly skipped: { readonly path: string; readonly reason: string }[]
  readonly warnings: { readonly path: string; readonly line?: number | undefined; readonly message: string }[]
}

export interface ImportOptions extends Pick<ReadOptions, 'columns' | 'onProgress'> {
  readonly isUpload?: boolean | undefined
  /** False leaves deleted and purged runs as they are. */
  readonly restore?: boolean | undefined
  /** Stops the import after the runs in hand. What is stored by then stays, and is in the report. */
  readonly signal?: AbortSignal | undefined
  /** How many threads to start at once. By default there is one for each core, if there is much to read. */
  readonly threads?: number | undefined
}

/** Less than this is done before threads would have started. */
const BYTES_FOR_THREADS = 16 * MB
const LOGS_FOR_THREADS = 400
const RUNS_FOR_THREADS = 400

/** One log, as it is being stored. */
interface Turn {
  readonly log: PlannedLog
  readonly file: RunFile
  /** Stored runs that its first run takes the place of. */
  readonly parts: string[]
  readonly isLikelyNew: boolean
  readonly runIds: string[]
  /** False once it has given something that a second reading would not find stored. */
  isWhole: boolean
}

/** Of many sessions, the latest are wanted first. Other logs keep their order. */
function inOrder(logs: readonly PlannedLog[]): PlannedLog[] {
  const timeOf = ({ importer, file }: PlannedLog): number => (importer.folders && file.stamp?.modifiedAt) ?? 0
  return logs.toSorted((a, b) => timeOf(b) - timeOf(a))
}

/** Nothing if each run must be looked at by itself: for a purged secret, or because it may have been purged. */
async function batchTermsOf(store: Store, restore: boolean): Promise<BatchTerms | undefined> {
  const purges = await countPurges(store.db)
  if ((await purgedSecrets(store)) || (!restore && (await hasAnyErased(store)))) return undefined
  return { purges, prices: await readPrices(store) }
}

const isAsPlanned = (log: PlannedLog, { log: whole, parts, relatives }: Reunion): boolean =>
  parts.length + relatives.length === 0 &&
  whole.file === log.file &&
  whole.companions.length === log.companions.length &&
  whole.companions.every((file, index) => file === log.companions[index])

class Import {
  readonly report: ImportReport = {
    imported: [],
    extended: [],
    duplicates: [],
    failed: [],
    skipped: [],
    warnings: [],
  }
  readonly #warnings = new RunWarnings()
  readonly #quotes: QuoteFilter
  readonly #batches: RunBatches | undefined
  #threads: ImportThreads | undefined
  #runsToPack = 0
  #storedRuns: StoredRunJoin | undefined

  constructor(
    private readonly store: Store,
    private readonly options: ImportOptions,
    private readonly earlier: EarlierReadings,
    private readonly terms: BatchTerms | undefined,
  ) {
    this.#quotes = new QuoteFilter(store)
    this.#batches =
      terms &&
      new RunBatches(store, terms, (runs) => this.#start((this.#runsToPack += runs) >= RUNS_FOR_THREADS))
  }

  #start(isWorthwhile: boolean, files = 1): ImportThreads | undefined {
    const cores = importThreadCount()
    const count = this.options.threads ?? (isWorthwhile && cores > 1 ? cores : 0)
    return (this.#threads ??= count > 0 ? new ImportThreads(count, Math.min(count, files)) : undefined)
  }

  /** Threads take a while to start, which they do while the files are told apart. */
  startFor(files: readonly SourceFile[]): void {
    const unread = files.filter((file) => !this.earlier.wasRead(file))
    const isMuch = unread.length >= LOGS_FOR_THREADS || sum(unread, ({ size }) => size) >= BYTES_FOR_THREADS
    if (this.terms && unread.length > 0) this.#start(isMuch, unread.length)
  }

  async close(): Promise<void> {
    await this.#threads?.close()
  }

  async takeLogs(planned: readonly PlannedLog[], reader: PlannedLogReader): Promise<void> {
    const { earlier, options, terms } = this
    const logs: PlannedLog[] = []
    for (const log of planned) {
      const runs = reader.hasOutcomeFiles ? undefined : earlier.runsOf(log)
      for (const run of runs ?? []) this.report.duplicates.push({ ...run, path: log.file.path })
      if (runs) reader.pass(log)
      else logs.push(log)
    }
    const ordered = sum(logs, sizeOfLog) >= BYTES_FOR_THREADS ? inOrder(logs) : logs
    const ahead =
      this.#threads && terms && !reader.hasOutcomeFiles && logs.length > this.#threads.count
        ? new ReadAhead(
            this.#threads,
            ordered.filter((log) => fitsInMemory(log) && !earlier.wasRead(log.file)),
            { columns: options.columns ?? {}, prices: terms.prices },
          )
        : undefined
    const turns: Turn[] = []
    for (const log of ordered) {
      if (options.signal?.aborted) break
      turns.push(await this.#takeLog(log, reader, await ahead?.take(log)))
    }
    await this.#batches?.drain()
    const whole = turns.filter(({ isWhole }) => isWhole && !reader.hasOutcomeFiles)
    // Without it, the next import only takes longer.
    await earlier.remember(new Map(whole.map(({ log, runIds }) => [log, runIds]))).catch(() => undefined)
  }

  /** A file that cannot be read is left to the reading, which reports it. */
  async #reunite(log: PlannedLog): Promise<Reunion | undefined> {
    const reunion = await reunite(this.store, log).catch((error: unknown) => {
      if (isUserError(error)) return undefined
      throw error
    })
    const sizes = reunion?.log.companions.map(({ size }) => size) ?? []
    if (!this.#batches?.holdsAny(reunion?.sought ?? [], sizes)) return reunion
    await this.#batches.drain()
    return this.#reunite(log)
  }

  async #takeLog(
    log: PlannedLog,
    reader: PlannedLogReader,
    reading: PackedReading | undefined,
  ): Promise<Turn> {
    const { columns = {}, isUpload, signal } = this.options
    for (const [index, file] of [log.file, ...log.companions].entries())
      if (reading?.sources[index]) noteSha256(file, reading.sources[index].sha256)
    const reunion = await this.#reunite(log)
    const { log: whole = log, ties, parts = [], relatives } = reunion ?? {}
    const settings = { importer: log.importer.format, columns }
    const file = new RunFile([whole.file, ...whole.companions], {
      settings,
      isUpload,
      ties,
      parts,
      relatives,
    })
    const isLikelyNew = (!reunion || isAsPlanned(log, reunion)) && !this.earlier.wasRead(log.file)
    const turn: Turn = { log, file, parts, isLikelyNew, runIds: [], isWhole: true }
    if (reading && isLikelyNew) {
      await this.take({ ...whole, kind: 'file', format: settings.importer }, turn)
      for (const outcome of reading.outcomes) {
        if (outcome.kind === 'packed') await this.#batch(turn, outcome.run, reading.sources)
        else await this.take(outcome, turn)
      }
      reader.pass(log)
      await breathe()
      return turn
    }
    for await (const outcome of reader.read(log, whole)) {
      if (signal?.aborted) return { ...turn, isWhole: false }
      await this.take(outcome, turn)
      // Heartbeats, and the finalizers that free the driver's statements, run only between turns of the event loop.
      await breathe()
    }
    return turn
  }

  async joinToStored(file: SourceFile, verdicts: ReportedOutcomes): Promise<boolean> {
    if (this.options.signal?.aborted) return false
    const { path } = file
    this.#storedRuns ??= new (await import('./late-outcomes')).StoredRunJoin(this.store)
    const { judged, doubts } = await this.#storedRuns.apply(file, verdicts)
    for (const { id, name, changed, outcomeSource } of judged) {
      this.report.duplicates.push({ id, name, path, ...(changed && { updated: true }) })
      if (changed && outcomeSource === 'person')
        this.report.warnings.push({ path, message: `${name} keeps the outcome that a person set.` })
    }
    if (judged.length === 0 && doubts[0]) this.#fail(path, doubts[0])
    else this.report.warnings.push(...doubts.map((message) => ({ path, message })))
    return judged.length + doubts.length > 0
  }

  /** `turn` is absent for a file that is not a log. */
  async take(given: ReadOutcome, turn?: Turn): Promise<void> {
    const outcome = await this.#quotes.pass(given)
    this.#warnings.note(outcome)
    if (outcome.kind === 'run' && turn) {
      await this.#add(turn, outcome.run)
    } else if (outcome.kind === 'warning') {
      const { path, line, message } = outcome
      this.report.warnings.push({ path, line, message })
    } else if (outcome.kind === 'skipped') {
      this.report.skipped.push({ path: outcome.path, reason: outcome.reason })
    } else if (outcome.kind === 'failed') {
      this.#fail(outcome.path, outcome.error, turn)
    }
  }

  async #add(turn: Turn, run: Run): Promise<void> {
    if (!isBare(run)) turn.isWhole = false
    if (this.#batches && isBare(run) && turn.isLikelyNew && !turn.file.isReadAgain)
      return this.#batch(turn, run.trajectory)
    await this.#batches?.drain()
    await this.#storeAlone(turn, run, this.#warnings.take())
  }

  async #batch(turn: Turn, content: ArrivingRun['content'], sources?: ArrivingRun['sources']): Promise<void> {
    const warnings = this.#warnings.take()
    await this.#batches?.add({
      file: turn.file,
      sources,
      content,
      warnings,
      onImported: (id, name) => void this.report.imported.push(this.#entry(turn, id, name)),
      storeAlone: (identity) =>
        this.#storeAlone(turn, { trajectory: identity.trajectory }, warnings, identity),
    })
  }

  #entry({ log, runIds }: Turn, id: string, name: string): Entry {
    runIds.push(id)
    // A copy, since a name that was cut from a longer string keeps all of that string in memory.
    return { id, name: structuredClone(name), path: log.file.path }
  }

  async #storeAlone(turn: Turn, run: Run, warnings: readonly string[], identity?: Identity): Promise<void> {
    const { store } = this
    const { path } = turn.log.file
    const { restore = true } = this.options
    try {
      if (!restore && (await this.#wasPurged(turn, run))) {
        turn.isWhole = false
        await turn.file.holdsPurged(store)
        this.report.skipped.push({ path, reason: 'A run in it was purged, and stays so.' })
        return
      }
      const { storeRun } = await import('./store-run')
      const stored = await storeRun(store, run, { file: turn.file, identity, warnings, restore })
      const parts = turn.parts.splice(0)
      if (parts.length > 0)
        stored.warnings.push(...(await (await import('./absorb')).absorbRuns(store, parts, stored.runId)))
      const entry = this.#entry(turn, stored.id, stored.name)
      if (stored.status === 'duplicate')
        this.report.duplicates.push(stored.updated ? { ...entry, updated: true } : entry)
      else this.report[stored.status].push(entry)
      for (const message of stored.warnings) this.report.warnings.push({ path, message })
    } catch (error) {
      if (isOutage(error)) throw error
      this.#fail(path, describeFailure(error), turn)
    }
  }

  /** False once the user has imported it again. */
  async #wasPurged({ log, file }: Turn, { trajectory }: Run): Promise<boolean> {
    const { store } = this
    return (
      (await wasErased(store, trajectory, log.file.path)) &&
      !(await file.match(store, identityOf(trajectory)))
    )
  }

  /** A full disk fails every row of a file in the same way, which is said once. */
  #fail(path: string, error: string, turn?: Turn): void {
    if (turn) turn.isWhole = false
    const last = this.report.failed.at(-1)
    if (last?.path !== path || last.error !== error) this.report.failed.push({ path, error })
  }
}

/** Reads and stores runs, each whole or not at all. No file or run that fails stops the others. */
export async function importFiles(
  store: Store,
  given: AsyncIterable<SourceFile> | Iterable<SourceFile>,
  options: ImportOptions = {},
): Promise<ImportReport> {
  const { columns = {}, onProgress, restore = true, signal } = options
  const files: SourceFile[] = []
  for await (const file of given) files.push(file)
  const earlier = await EarlierReadings.of(store, files, columns)
  const reading = new Import(store, options, earlier, await batchTermsOf(store, restore))
  try {
    reading.startFor(files)
    for await (const outcome of readSources(files, {
      columns,
      onProgress,
      importerOf: (file) => earlier.importerOf(file),
      takeLogs: (logs, reader) => reading.takeLogs(logs, reader),
      joinToStored: (file, verdicts) => reading.joinToStored(file, verdicts),
    })) {
      if (signal?.aborted) break
      await reading.take(outcome)
    }
    return reading.report
  } finally {
    await reading.close()
  }
}
