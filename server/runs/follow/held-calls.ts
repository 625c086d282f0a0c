import { commonStart, sharingWith, type Log } from '@/server/engine/log'
import { claimsOf, copiesAmong, withCopies, type CallClaims } from '@/server/formats/copies'
import { changeCallKeys, holdersOf, writeCallKeys, type CallKeyRow } from '@/server/store/call-keys'
import type { Store, Transaction } from '@/server/store/store'
import { paidElsewhere, rowsOf } from '../paid-once'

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
  /**
   * The start of the run's rank, if no other run with its first call was opened at the same moment. Growth then moves
   * it past no other run, and a run that comes and takes one of its calls changes its edition.
   */
  #opened: string | undefined

  constructor(private readonly runId: string) {}

  async prepare(store: Store, read: Log): Promise<CallChanges> {
    const claims = claimsOf(read)
    if (!claims) return { log: read, write: async () => undefined, contested: [] }
    const contested = await this.#ask(store, claims)
    const copies = copiesAmong(claims, (key) => this.#paid.has(key))
    const { log } = sharingWith(this.#marked, withCopies(read, copies))
    this.#marked = log

    const before = this.#rows
    const rows = new Map<string, CallKeyRow>()
    const marked = copies.size > 0 ? claimsOf(log) : undefined
    for (const row of rowsOf(marked ?? claims)) if (!rows.has(row.key)) rows.set(row.key, row)
    this.#rows = rows
    if (!before) return { log, contested, write: (tx) => writeCallKeys(tx, this.runId, [...rows.values()]) }
    const changed: CallKeyRow[] = []
    for (const row of rows.values()) {
      const old = before.get(row.key)
      if (old?.rank === row.rank && old.pays === row.pays) before.delete(row.key)
      else changed.push(row)
    }
    return { log, contested, write: (tx) => changeCallKeys(tx, this.runId, [...before.keys()], changed) }
  }

  /** The stored version up to `shared`, and then the events that were read, whose calls are not yet claimed or marked. */
  unasked(read: Log, shared: number): Log {
    const marked = this.#marked?.events
    if (!marked) return read
    if (commonStart(marked, read.events) >= shared) return (this.#marked = read)
    return (this.#marked = { ...read, events: marked.slice(0, shared).concat(read.events.slice(shared)) })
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
