import { sum } from 'd3-array'
import { must } from '@/server/common/control'
import {
  isSameValue,
  LogMemo,
  measure,
  numbering,
  packSkeleton,
  sharingWith,
  validate,
  type Log,
  type SharedLog,
} from '@/server/engine/log'
import { fitsSchema } from '@/server/formats/check'
import { growingPart, StoredPages } from '@/server/store/append'
import { pack } from '@/server/store/codec'
import { commitRun, type PreparedLog, type RunWrite } from '@/server/store/commit'
import { isNotFound } from '@/server/store/failure'
import { identitiesOf } from '@/server/store/identities'
import { getLog, readBranches, type LogRow } from '@/server/store/logs'
import { countPurges } from '@/server/store/purged/history'
import { purgedSecrets } from '@/server/store/purged/remembered'
import type { Store } from '@/server/store/store'
import { detailOf, identityOf, type RunSource } from '../identity'
import { settleCalls } from '../paid-once'
import { countTokens, deriveFrom } from '../prepare'
import { pricesOf } from '../prices'
import { madeNow, type ImportSettings } from '../refresh/versions'
import { nextVersion, type Stored } from '../store-run'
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

/**
 * Stores each version of a run as `storeRun` would, at the cost of what has changed and of some passes over its
 * skeleton. The caller must know that a version is of this run, and holds all of the last one.
 */
export class GrowingRun {
  readonly #memo = new LogMemo(true)
  readonly #pages = new StoredPages()
  readonly #packSkeleton = growingPart()
  readonly #packLabels = growingPart()
  readonly #calls: HeldCalls
  #last: Log | undefined
  /** In the messages of the stored version. */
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

  /**
   * Nothing if it is a case for `storeRun`: another writer has changed the run, or the version needs mending. The run
   * is then as it was, and this is of no more use.
   */
  async extend(store: Store, growth: RunGrowth): Promise<Stored | undefined> {
    const { runId, edition } = this
    this.edition = undefined
    const row = await liveRow(store, runId)
    if (!row || row.edition !== edition || this.purges !== (await countPurges(store.db))) return undefined
    const { warnings, source, settings, sourceIds, ties } = growth
    const last = this.#last
    const { log, fresh } = sharingWith(last, growth.log)
    if (!(await isClean(store, { log, fresh }, last, warnings))) return undefined
    this.#last = log

    const { columns, detail } = identityOf(log, warnings, this.#memo)
    const isLonger = columns.fingerprint !== this.known.fingerprint
    const sameEvents = !isLonger && detail.rest === this.known.rest && (!last || fresh.length === 0)
    this.known = { fingerprint: columns.fingerprint, rest: detail.rest }
    // Many lines of a log add nothing to its run.
    const isAsItWas = sameEvents && last !== undefined && isSameValue(last.header, log.header)
    const calls = isAsItWas ? undefined : await this.#calls.prepare(store, log)
    const prepared = calls && (await this.#prepare(store, calls.log, warnings))
    const committed = await commitRun(store, {
      runId,
      edition,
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
    if (!committed) return undefined
    this.edition = row.edition + 1
    await settleCalls(store, calls?.contested ?? [])
    const status = isLonger ? 'extended' : 'duplicate'
    const name = prepared?.summary.name ?? row.name
    return { status, id: runId, runId, name, updated: !isLonger && !sameEvents, warnings: [] }
  }

  async #prepare(store: Store, read: Log, warnings: readonly string[]): Promise<PreparedLog> {
    const { runId: id, purges } = this
    const { trajectory: log } = must(
      await nextVersion(store, { runId: id, relation: 'longer' }, read, warnings),
    )
    const skeleton = measure(log, countTokens, undefined, this.#memo)
    this.characters = sum(skeleton.events, (event) => (event.kind === 'message' ? event.chars : 0))
    const packedSkeleton = this.#packSkeleton(packSkeleton(skeleton))
    const { labels, findings, ...figures } = deriveFrom(
      log,
      skeleton,
      await pricesOf(store, skeleton),
      this.#memo,
    )
    const packedLabels = this.#packLabels(labels)
    const pages = await this.#pages.prepare(store, numbering(log))
    const { extra = null, ...header } = log.header
    const parts = {
      head: pack({ header, lanes: log.lanes, warnings }),
      metadata: pack(extra),
      skeleton: await packedSkeleton,
      labels: await packedLabels,
      findings: pack(findings),
    }
    return { id, branch: undefined, purges, parts, ...figures, ...pages }
  }
}

/** Whether `checkRun` and the project's purges would leave a log as it is, given that its other events passed. */
async function isClean(
  store: Store,
  { log, fresh }: SharedLog,
  last: Log | undefined,
  warnings: readonly string[],
): Promise<boolean> {
  const trajectory = { ...log, events: fresh }
  // A `LogBuilder` gives out the ids, so messages and calls that are only added cannot make a valid log invalid.
  const isAddedTo =
    last?.lanes.length === log.lanes.length &&
    last.events.length + fresh.length === log.events.length &&
    fresh.every(({ kind }) => kind === 'message' || kind === 'call')
  if (!fitsSchema({ trajectory }) || !(isAddedTo || validate(log).ok)) return false
  return !(await purgedSecrets(store))?.foundIn({ trajectory, warnings }).length
}
