import { isDeepStrictEqual } from 'node:util'
import { sum } from 'd3-array'
import { must } from '@/server/common/control'
import type { PriceEntry } from '@/server/engine/analysis'
import { textOf, type Log } from '@/server/engine/log'
import { MB } from '@/server/formats/input/limits'
import { sharedKeysOf } from '@/server/store/call-keys'
import { isOutage } from '@/server/store/failure'
import { takeIfFree, type Unlock } from '@/server/store/locks'
import { unpackLog } from '@/server/store/log-contents'
import { commitNewRuns, type NewRunWrite } from '@/server/store/new-runs'
import { readPrices } from '@/server/store/prices'
import { countPurges } from '@/server/store/purged/history'
import { searchIndex } from '@/server/store/search/search'
import { packSource, type PackedSource } from '@/server/store/sources'
import { newId, type Store } from '@/server/store/store'
import { writeTexts } from '@/server/store/texts'
import { sha256Of } from '../file-prints'
import { identityOf, sourceKeyOf, type BareIdentity, type Identity } from '../identity'
import { madeNow } from '../refresh/versions'
import { lockNameOf, type RunFile } from '../run-file'
import { unrelatedGroups, withCandidates, withKeptSources, type PlacedRun } from './novelty'
import { joinHalves, packRecord, type PackedLog, type PackedRecord, type PackedRun } from './packed-run'
import type { ImportThreads } from './threads'

/*
 * Runs that are new to the store are written many to a transaction, with a few queries for all of them. Any other run
 * is handed back, to be stored alone by `storeRun`.
 */

/** A recorded run with no branch, grade or comment. */
export interface ArrivingRun {
  readonly file: RunFile
  /** The files' own bytes, if a thread has packed them. */
  readonly sources?: readonly PackedSource[] | undefined
  readonly content: Log | PackedRun
  readonly warnings: readonly string[]
  onImported(id: string, name: string): void
  storeAlone(identity: Identity): Promise<void>
}

/** What runs are packed under. If it has changed by the time that they are written, they are stored alone. */
export interface BatchTerms {
  readonly purges: number
  readonly prices: readonly PriceEntry[]
}

interface Placed extends PlacedRun {
  readonly arriving: ArrivingRun
  readonly content: Log | PackedLog
}

interface Batch {
  readonly runs: readonly ArrivingRun[]
  readonly packing?: Promise<ReadonlyMap<ArrivingRun, PackedRun | undefined>> | undefined
}

/** Other writers wait for a batch's transaction, and a reader for its first runs. */
const FIRST_BATCH_RUNS = 4
const BATCH_RUNS = 200
const BATCH_BYTES = 16 * MB
const BATCH_MS = 500
/** Larger files are written ahead of the transaction, a little at a time. */
const LARGEST_PACKED_SOURCE = 32 * MB

const isLog = (content: object): content is Log => 'events' in content

/** One that takes seconds to pack. */
const isLong = ({ events }: Log): boolean => events.length > 4000

/** A log that is yet to be packed is held by two threads, as text, as JSON and for the search index. */
const BYTES_PER_CHARACTER = 4

const charactersIn = ({ events }: Log): number =>
  sum(events, (event) => (event.kind === 'message' ? textOf(event.parts).length : 0))

const sizeOf = ({ originals }: RunFile): number => sum(originals, ({ size }) => size)

function whole({ identity, content }: Placed): Identity {
  return { ...identity, trajectory: isLog(content) ? content : unpackLog(content, content.texts) }
}

function sourceKeyIn(content: Log | PackedRun): string | null {
  if (!isLog(content)) return content.identity.columns.sourceKey
  const { format, sourceId } = content.header
  return sourceId === undefined ? null : sourceKeyOf(format, sourceId)
}

export class RunBatches {
  #open: ArrivingRun[] = []
  #openedAt = 0
  #bytes = 0
  #most = FIRST_BATCH_RUNS
  /** Oldest first. Threads are packing them. */
  readonly #closed: Batch[] = []

  /** `threadsFor` is told how many runs a batch has to pack, and may give threads to do it. */
  constructor(
    private readonly store: Store,
    private readonly terms: BatchTerms,
    private readonly threadsFor: (runs: number) => ImportThreads | undefined,
  ) {}

  async add(run: ArrivingRun): Promise<void> {
    if (this.#open.length === 0) [this.#openedAt, this.#bytes] = [Date.now(), 0]
    if (this.#open.at(-1)?.file !== run.file && !run.file.hasSources)
      this.#bytes += Math.min(sizeOf(run.file), BATCH_BYTES / 2)
    if (isLog(run.content)) this.#bytes += BYTES_PER_CHARACTER * charactersIn(run.content)
    this.#open.push(run)
    const isFull = this.#open.length >= this.#most || this.#bytes >= BATCH_BYTES
    if (isFull || Date.now() - this.#openedAt >= BATCH_MS) await this.#writeDownTo(this.#close())
  }

  /** Whether a run that waits here has one of these ties or source keys, or was read from a file of one of these sizes. */
  holdsAny(keys: readonly string[], sizes: readonly number[]): boolean {
    if (keys.length + sizes.length === 0) return false
    const wanted = new Set<unknown>([...keys, ...sizes])
    return [this.#open, ...this.#closed.map(({ runs }) => runs)].some((runs) =>
      runs.some(
        ({ file, content }) =>
          wanted.has(file.originals[0]?.size) ||
          wanted.has(sourceKeyIn(content)) ||
          file.options.ties?.some((tie) => wanted.has(tie)),
      ),
    )
  }

  /** Stores all that wait. */
  async drain(): Promise<void> {
    if (this.#open.length > 0) this.#close()
    await this.#writeDownTo(0)
  }

  /** Gives the number of batches that may go on waiting. */
  #close(): number {
    const runs = this.#open
    this.#open = []
    this.#most = Math.min(2 * this.#most, BATCH_RUNS)
    const raw = runs.flatMap((run) =>
      isLog(run.content) && !isLong(run.content) ? [{ run, log: run.content }] : [],
    )
    const threads = raw.length > 0 ? this.threadsFor(raw.length) : undefined
    const packing = threads
      ?.pack({
        runs: raw.map(({ run, log }) => ({ log, warnings: run.warnings })),
        prices: this.terms.prices,
      })
      .then((packed) => new Map(raw.map(({ run }, index) => [run, packed[index]])))
    this.#closed.push({ runs, packing })
    return threads ? threads.count + 1 : 0
  }

  async #writeDownTo(left: number): Promise<void> {
    while (this.#closed.length > left) {
      const { runs, packing } = must(this.#closed.shift())
      const packed = await packing
      const placed = runs.map((arriving): Placed => {
        const { file, warnings } = arriving
        const given = packed?.get(arriving) ?? arriving.content
        const [identity, content]: [BareIdentity, Log | PackedLog] = isLog(given)
          ? [identityOf(given, warnings), given]
          : [given.identity, given.log]
        return { arriving, file, identity: file.place(identity), content }
      })
      for (const group of await unrelatedGroups(placed)) {
        // The cause of a failure is reported for each run, as it fails again alone.
        const stored = await this.#storeNew(group).catch((error: unknown) => {
          if (isOutage(error)) throw error
          return new Map<Placed, NewRunWrite>()
        })
        await this.#settle([...stored.values()])
        for (const run of group) if (!stored.has(run)) await run.arriving.storeAlone(whole(run))
      }
    }
  }

  async #settle(runs: readonly NewRunWrite[]): Promise<void> {
    const sessions = runs.filter(({ callKeys }) => callKeys.length > 0)
    const keys = await sharedKeysOf(
      this.store,
      sessions.map(({ id }) => id),
    )
    if (keys.length > 0) await (await import('../paid-once')).settleCalls(this.store, keys)
  }

  /** Gives those that it stored. It holds the locks that `storeRun` takes, and leaves a run whose lock is taken. */
  async #storeNew(group: readonly Placed[]): Promise<Map<Placed, NewRunWrite>> {
    const { store } = this
    const locks = new Map<string, Unlock | undefined>()
    try {
      for (const name of new Set(group.map(({ identity }) => lockNameOf(store, identity))))
        locks.set(name, await takeIfFree(store.locks, name))
      const held = group.filter(({ identity }) => locks.get(lockNameOf(store, identity)))
      const kept = await withKeptSources(store, [...new Set(held.map(({ file }) => file))])
      return await this.#commit(await this.#newAmong(held, kept), kept)
    } finally {
      for (const release of locks.values()) await release?.()
    }
  }

  async #newAmong(runs: readonly Placed[], kept: ReadonlySet<RunFile>): Promise<Map<Placed, PackedLog>> {
    const { store, terms } = this
    const fresh = new Map<Placed, PackedLog>()
    // Asked before any text is written, which a purge that has ended would leave behind.
    const now = { purges: await countPurges(store.db), prices: await readPrices(store) }
    if (!isDeepStrictEqual(now, terms)) return fresh
    const doubted = await withCandidates(store, runs)
    for (const run of runs) {
      const { file, content, arriving } = run
      if (await file.wasReadBefore(store, kept.has(file))) continue
      if (doubted.has(run) && (await file.match(store, whole(run)))) continue
      const log = isLog(content) ? await this.#pack(arriving, content) : content
      // An export may mark a call as another run's, which this store need not have.
      if (log.callKeys.every(({ pays }) => pays)) fresh.set(run, log)
    }
    return fresh
  }

  /** A thread analyses a long log, while this one stores its texts and files. */
  async #pack({ file, warnings }: ArrivingRun, log: Log): Promise<PackedLog> {
    const { prices } = this.terms
    const analysing = isLong(log) ? this.threadsFor(Infinity)?.analyse({ log, prices }) : undefined
    const record = await packRecord(log, warnings)
    if (analysing) await Promise.all([this.#writeAhead([record]), file.sourceIds(this.store, undefined)])
    return joinHalves(
      record,
      (await analysing) ?? (await import('./packed-analysis')).packAnalysis(log, prices),
    )
  }

  /** Stores texts and their words, to which nothing refers yet. Gives each log's entry for the search index. */
  async #writeAhead(logs: readonly PackedRecord[]): Promise<string[]> {
    await writeTexts(
      this.store,
      logs.flatMap(({ texts }) => texts),
    )
    return searchIndex.prepareAll(
      this.store,
      logs.map(({ searchTexts }) => searchTexts),
    )
  }

  /** The ids of a file's sources. Those that are to be written with its runs are added to `packed`. */
  async #sourcesOf(
    { file, sources }: ArrivingRun,
    isKept: boolean,
    packed: Map<string, PackedSource>,
  ): Promise<string[]> {
    if (isKept || file.hasSources || sizeOf(file) > LARGEST_PACKED_SOURCE)
      return file.sourceIds(this.store, undefined)
    const ids = []
    for (const [index, original] of file.originals.entries()) {
      const source = sources?.[index] ?? (await packSource(original))
      // `storeRun` says so to the user.
      if (source.sha256 !== (await sha256Of(original)))
        throw new Error('The file changed while it was being read.')
      const id = newId()
      packed.set(id, source)
      ids.push(id)
    }
    return ids
  }

  async #commit(
    fresh: ReadonlyMap<Placed, PackedLog>,
    kept: ReadonlySet<RunFile>,
  ): Promise<Map<Placed, NewRunWrite>> {
    const { store } = this
    const writes = new Map<Placed, NewRunWrite>()
    if (fresh.size === 0) return writes
    const indexed = await this.#writeAhead([...fresh.values()])
    const sources = new Map<string, PackedSource>()
    const sourceIds = new Map<RunFile, string[]>()
    for (const [run, log] of fresh) {
      const { file } = run
      const ids = sourceIds.get(file) ?? (await this.#sourcesOf(run.arriving, kept.has(file), sources))
      sourceIds.set(file, ids)
      writes.set(run, {
        ...log,
        id: newId(),
        indexed: must(indexed[writes.size]),
        identity: await file.columnsOf(run.identity),
        versions: madeNow(file.options.settings),
        ties: file.options.ties ?? [],
        sourceIds: ids,
      })
    }
    if (!(await commitNewRuns(store, { runs: [...writes.values()], sources, purges: this.terms.purges })))
      return new Map()
    for (const [run, { id }] of writes) {
      run.file.holds(id, sourceIds.get(run.file))
      run.arriving.onImported(id, must(fresh.get(run)).name)
    }
    return writes
  }
}
