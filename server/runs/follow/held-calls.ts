import { least } from 'd3-array'
import { sharingWith, type Log } from '@/server/engine/log'
import { claimsOf, copiesAmong, withCopies, type CallClaims } from '@/server/formats/copies'
import { changeCallKeys, holdersOf, writeCallKeys, type CallKeyRow } from '@/server/store/call-keys'
import type { Store, Transaction } from '@/server/store/store'
import { paidElsewhere, rowsOf } from '../paid-once'

const FEW_CALLS = 50

export interface CallChanges {
  /** With its copies marked. */
  readonly log: Log
  readonly write: (tx: Transaction) => Promise<void>
  /** The keys for which another run may have to change. See `settleCalls`. */
  readonly contested: readonly string[]
}

/** What is stored of a growing run's claims to its calls, so that the store is asked only about new ones. */
export class HeldCalls {
  /** Nothing until it has been written. */
  #rows: Map<string, CallKeyRow> | undefined
  readonly #paid = new Set<string>()
  #marked: Log | undefined
  /** The key whose row has the rank. */
  #lowest: string | undefined
  /** The claims of the last version, if it had no copy. */
  #plain: CallClaims | undefined
  /**
   * The start of the run's rank, if no other run with its first call was opened at the same moment. Growth then moves
   * it past no other run, and a run that comes and takes one of its calls changes its edition.
   */
  #opened: string | undefined

  constructor(private readonly runId: string) {}

  async prepare(store: Store, read: Log): Promise<CallChanges> {
    const claims = claimsOf(read)
    if (!claims) return { log: read, write: async () => undefined, contested: [] }
    const added = await this.#onlyAdded(store, read, claims)
    if (added) return added
    const contested = await this.#ask(store, claims)
    const copies = copiesAmong(claims, (key) => this.#paid.has(key))
    const { log } = sharingWith(this.#marked, withCopies(read, copies))
    this.#marked = log

    const before = this.#rows
    const rows = new Map<string, CallKeyRow>()
    const marked = copies.size > 0 ? claimsOf(log) : undefined
    for (const row of rowsOf(marked ?? claims)) if (!rows.has(row.key)) rows.set(row.key, row)
    this.#rows = rows
    this.#lowest = least(rows.keys())
    this.#plain = copies.size === 0 && !claims.calls.some(({ isCopy }) => isCopy) ? claims : undefined
    if (!before) return { log, contested, write: (tx) => writeCallKeys(tx, this.runId, [...rows.values()]) }
    const changed: CallKeyRow[] = []
    for (const row of rows.values()) {
      const old = before.get(row.key)
      if (old?.rank === row.rank && old.pays === row.pays) before.delete(row.key)
      else changed.push(row)
    }
    return { log, contested, write: (tx) => changeCallKeys(tx, this.runId, [...before.keys()], changed) }
  }

  /** The usual step, which need not build every row again: calls were added, and no other call has one of their keys. */
  async #onlyAdded(store: Store, log: Log, claims: CallClaims): Promise<CallChanges | undefined> {
    const [rows, lowest, before] = [this.#rows, this.#lowest, this.#plain?.calls]
    if (!rows || !lowest || !before || this.#opened !== claims.opened) return undefined
    if (!before.every(({ keys }, index) => claims.calls[index]?.keys === keys)) return undefined
    const fresh = claims.calls.slice(before.length)
    const keys = fresh.flatMap((call) => call.keys)
    const isOwn = (key: string, index: number): boolean =>
      key > lowest && !rows.has(key) && keys.indexOf(key) === index
    if (fresh.length > FEW_CALLS || fresh.some(({ isCopy }) => isCopy) || !keys.every(isOwn)) return undefined
    const holders = await holdersOf(store, [...(before[0]?.keys ?? []), ...keys])
    if (holders.some(({ logId }) => logId !== this.runId)) return undefined
    const changed = [
      { key: lowest, rank: claims.rank, pays: 1 },
      ...keys.map((key) => ({ key, rank: '', pays: 1 })),
    ]
    for (const row of changed) rows.set(row.key, row)
    this.#plain = claims
    this.#marked = log
    return { log, contested: [], write: (tx) => changeCallKeys(tx, this.runId, [lowest], changed) }
  }

  /** Finds which calls other runs pay for, and gives the keys that another run holds among those that it asked about. */
  async #ask(store: Store, { calls, opened, rank }: CallClaims): Promise<string[]> {
    const first = calls[0]?.keys ?? []
    const isTied = (await holdersOf(store, first)).some(
      (holder) => holder.logId !== this.runId && holder.rank.startsWith(opened),
    )
    const known = !isTied && this.#opened === opened ? this.#rows : undefined
    this.#opened = isTied ? undefined : opened
    const keys: string[] = []
    for (const call of calls) for (const key of call.keys) if (!known?.has(key)) keys.push(key)
    const holders = await holdersOf(store, keys)
    for (const key of keys) this.#paid.delete(key)
    for (const key of paidElsewhere(this.runId, rank, holders)) this.#paid.add(key)
    return [...new Set(holders.flatMap(({ logId, key }) => (logId === this.runId ? [] : key)))]
  }
}
