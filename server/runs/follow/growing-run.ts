import { sum } from 'd3-array'
import { must } from '@/server/common/control'
import {
  commonStart,
  isSameValue,
  labelsOf,
  LogMemo,
  measure,
  measureTail,
  packSkeleton,
  sharingWith,
  validate,
  type Log,
  type SharedLog,
  type SkeletonLane,
} from '@/server/engine/log'
import { fitsSchema } from '@/server/formats/check'
import { growingPart, StoredPages, writeTail } from '@/server/store/append'
import { pack } from '@/server/store/codec'
import { commitRun, type PreparedLog, type RunWrite } from '@/server/store/commit'
import { isNotFound } from '@/server/store/failure'
import { identitiesOf } from '@/server/store/identities'
import { packHead } from '@/server/store/log-packing'
import { getLog, readBranches, type LogRow } from '@/server/store/logs'
import { countPurges } from '@/server/store/purged/history'
import { purgedSecrets } from '@/server/store/purged/remembered'
import type { Store } from '@/server/store/store'
import { detailOf, identityBehind, identityOf, type BareIdentity, type RunSource } from '../identity'
import { settleCalls } from '../paid-once'
import { countTokens, deriveFrom } from '../prepare'
import { pricesOf } from '../prices'
import { madeNow, type ImportSettings } from '../refresh/versions'
import { nextVersion, type Stored } from '../store-run'
import { columnsOfHeader } from '../summary'
import { HeldCalls } from './held-calls'

/** The next version of a run, with what else its transaction writes. */
export interface RunGrowth extends Pick<RunWrite, 'sourceIds' | 'ties' | 'also'> {
  readonly log: Log
  readonly warnings: readonly string[]
  readonly source: RunSource
  readonly settings?: ImportSettings | undefined
}

async function liveRow(store: Store, runId: string): Promise<LogRow | undefined> {
  const row = await getLog(store, runId).catch((error: unknown) => {
    if (!isNotFound(error)) throw error
  })
  return row && !row.deletedAt ? row : undefined
}

/** The last version that was stored with its figures. */
interface AnalysedVersion {
  readonly identity: BareIdentity
  readonly warnings: readonly string[]
  readonly lanes: readonly SkeletonLane[]
  readonly length: number
}

const haveSameEvents = (one: Log, other: Log): boolean =>
  commonStart(one.events, other.events) === Math.max(one.events.length, other.events.length)

/**
 * Stores each version of a run at the cost of what has changed: `extend` with some passes over its skeleton, and
 * `append` without. The caller must know that a version is of this run, and holds all of the last one.
 */
export class GrowingRun {
  readonly #memo = new LogMemo(true)
  readonly #tailMemo = new LogMemo(true)
  readonly #pages = new StoredPages()
  readonly #packSkeleton = growingPart()
  readonly #packLabels = growingPart()
  readonly #calls: HeldCalls
  /** The last version as it was given, and as it is stored. */
  #last: Log | undefined
  #stored: Log | undefined
  #analysed: AnalysedVersion | undefined
  /** While the figures are behind: the position of the first event that has changed since they were worked out. */
  #changed: number | undefined
  /** In the messages of the version that was analysed. */
  characters = 0

  private constructor(
    readonly runId: string,
    private edition: number | undefined,
    private readonly purges: number,
    /** The digests of the stored version. */
    private known: Readonly<Record<'fingerprint' | 'rest', string | undefined>>,
  ) {
    this.#calls = new HeldCalls(runId)
  }

  /** Nothing for a run that is deleted, or has branches, which are built anew from each version. */
  static async of(store: Store, runId: string): Promise<GrowingRun | undefined> {
    const purges = await countPurges(store.db)
    const row = await liveRow(store, runId)
    if (!row || (await readBranches(store, runId)).length > 0) return undefined
    const [identity] = await identitiesOf(store, [runId])
    const detail = identity && detailOf(identity)
    const rest = detail && 'rest' in detail ? detail.rest : undefined
    return new GrowingRun(runId, row.edition, purges, { fingerprint: identity?.fingerprint, rest })
  }

  /** How many events it has, once a version has been stored. */
  get length(): number {
    return this.#last?.events.length ?? 0
  }

  /** How many of its events are in the tail. Nothing, but from an `append` until the next `extend`. */
  get tailLength(): number | undefined {
    return this.#changed === undefined ? undefined : this.length - this.#changed
  }

  /**
   * Stores a version as `storeRun` would. Nothing if it is a case for that: another writer has changed the run, or the
   * version needs mending. The run is then as it was, and this is of no more use.
   */
  async extend(store: Store, growth: RunGrowth): Promise<Stored | undefined> {
    const row = await this.#ownRow(store)
    const { warnings, source, settings, sourceIds, ties } = growth
    const [last, stored, wasBehind] = [this.#last, this.#stored, this.#changed !== undefined]
    const shared = sharingWith(last, growth.log)
    const isValid = (!wasBehind && isAddedTo(last, shared)) || validate(shared.log).ok
    if (!row || !isValid || !(await isClean(store, shared, warnings))) return undefined
    const { log, fresh } = shared
    this.#last = log
    this.#changed = undefined

    const identity = identityOf(log, warnings, this.#memo)
    const { columns, detail } = identity
    const isLonger = columns.fingerprint !== this.known.fingerprint
    const isSame = !isLonger && detail.rest === this.known.rest && (!last || fresh.length === 0)
    this.known = { fingerprint: columns.fingerprint, rest: detail.rest }
    // Many lines of a log add nothing to its run.
    const isAsItWas = isSame && !wasBehind && last !== undefined && isSameValue(last.header, log.header)
    const calls = isAsItWas ? undefined : await this.#calls.prepare(store, log)
    const prepared = calls && (await this.#prepare(store, calls.log, warnings, identity))
    const sameEvents = wasBehind ? haveSameEvents(must(stored), must(this.#stored)) : isSame
    const isCommitted = await this.#commit(store, row, {
      logs: prepared ? [prepared] : [],
      identity: { ...columns, detail: JSON.stringify({ ...detail, ...source }) },
      versions: last ? undefined : madeNow(settings),
      sourceIds,
      ties,
      sameEvents,
      async also(tx) {
        await calls?.write(tx)
        await growth.also?.(tx)
      },
    })
    if (!isCommitted) return undefined
    await settleCalls(store, calls?.contested ?? [])
    return this.#result(prepared?.summary.name ?? row.name, isLonger, !sameEvents)
  }

  /**
   * Stores a valid version's events, with a tail for the skeleton and labels, after an `extend`. All that takes a pass
   * over the whole log stays as that left it: the figures, the findings, the warnings and the claims to calls.
   */
  async append(
    store: Store,
    growth: Omit<RunGrowth, 'warnings' | 'settings' | 'ties'>,
  ): Promise<Stored | undefined> {
    const row = await this.#ownRow(store)
    const [last, stored, analysed] = [must(this.#last), must(this.#stored), must(this.#analysed)]
    const { log: read, fresh } = sharingWith(last, growth.log)
    if (!row || !(await isClean(store, { log: read, fresh }, []))) return undefined
    const shared = commonStart(last.events, read.events)
    const sameEvents = shared === Math.max(last.events.length, read.events.length)
    const sameHead = isSameValue([last.header, last.lanes], [read.header, read.lanes])
    const { header } = sameHead ? stored : await this.#withStoredHeader(store, read)
    const log = { ...this.#calls.unasked(read, shared), header }
    this.#last = read
    this.#stored = log
    const changed = (this.#changed = Math.min(this.#changed ?? shared, shared))

    const { lanes, length, warnings } = analysed
    const { from, skeleton } = measureTail(log, countTokens, { lanes, changed }, this.#memo)
    const labels = labelsOf({ ...log, events: log.events.slice(from) }, this.#tailMemo)
    const write = {
      ...(await this.#pages.prepare(store, log)),
      tail: { length, from, skeleton: packSkeleton(skeleton), labels },
      parts: sameHead ? {} : packHead(log, warnings),
      columns: sameHead ? {} : columnsOfHeader(header),
      sameEvents,
    }
    const isCommitted = await this.#commit(store, row, {
      logs: [],
      purges: this.purges,
      identity: identityBehind(this.runId, analysed.identity, growth.source),
      sourceIds: growth.sourceIds,
      also: async (tx) => {
        await writeTail(store, tx, this.runId, write)
        await growth.also?.(tx)
      },
    })
    return isCommitted ? this.#result(columnsOfHeader(header).name, !sameEvents, !sameHead) : undefined
  }

  /** Nothing if another writer has changed the run. Until `#commit`, it counts as changed. */
  async #ownRow(store: Store): Promise<LogRow | undefined> {
    const { edition } = this
    this.edition = undefined
    const row = await liveRow(store, this.runId)
    return row?.edition === edition && this.purges === (await countPurges(store.db)) ? row : undefined
  }

  async #commit(
    store: Store,
    { edition }: LogRow,
    write: Omit<RunWrite, 'runId' | 'edition'>,
  ): Promise<boolean> {
    const isCommitted = await commitRun(store, { runId: this.runId, edition, ...write })
    if (isCommitted) this.edition = edition + 1
    return isCommitted
  }

  #result(name: string, isLonger: boolean, hasNews: boolean): Stored {
    const { runId } = this
    const status = isLonger ? 'extended' : 'duplicate'
    return { status, id: runId, runId, name, updated: !isLonger && hasNews, warnings: [] }
  }

  /** With the verdicts and labels that the stored run has from elsewhere. */
  async #withStoredHeader(store: Store, read: Log): Promise<Log> {
    return must(await nextVersion(store, { runId: this.runId, relation: 'longer' }, read, [])).trajectory
  }

  async #prepare(
    store: Store,
    read: Log,
    warnings: readonly string[],
    identity: BareIdentity,
  ): Promise<PreparedLog> {
    const { runId: id, purges } = this
    const log = (this.#stored = await this.#withStoredHeader(store, read))
    const skeleton = measure(log, countTokens, undefined, this.#memo)
    this.#analysed = { identity, warnings, lanes: skeleton.lanes, length: log.events.length }
    this.characters = sum(skeleton.events, (event) => (event.kind === 'message' ? event.chars : 0))
    const packedSkeleton = this.#packSkeleton(packSkeleton(skeleton))
    const { labels, findings, ...figures } = deriveFrom(
      log,
      skeleton,
      await pricesOf(store, skeleton),
      this.#memo,
    )
    const packedLabels = this.#packLabels(labels)
    const pages = await this.#pages.prepare(store, log)
    const parts = {
      ...packHead(log, warnings),
      skeleton: await packedSkeleton,
      labels: await packedLabels,
      findings: pack(findings),
    }
    return { id, branch: undefined, purges, parts, ...figures, ...pages }
  }
}

/** A `LogBuilder` gives out the ids, so messages and calls that are only added cannot make a valid log invalid. */
const isAddedTo = (last: Log | undefined, { log, fresh }: SharedLog): boolean =>
  last?.lanes.length === log.lanes.length &&
  last.events.length + fresh.length === log.events.length &&
  fresh.every(({ kind }) => kind === 'message' || kind === 'call')

/** Whether the schema and the project's purges would leave a log as it is, given that its other events passed. */
async function isClean(
  store: Store,
  { log, fresh }: SharedLog,
  warnings: readonly string[],
): Promise<boolean> {
  const trajectory = { ...log, events: fresh }
  return fitsSchema({ trajectory }) && !(await purgedSecrets(store))?.foundIn({ trajectory, warnings }).length
}
