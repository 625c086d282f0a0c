import { dialectOf } from './dialect'
import type { Locks } from './locks'
import type { Store, Transaction } from './store'

/** The first key of PostgreSQL's advisory locks, which says what the second one names. */
export const LOCK_SPACES = { transactions: 0x504c01, subjects: 0x504c02, migrations: 0x504c03 } as const

const lines = new WeakMap<Locks, Map<string, Promise<unknown>>>()

/** Those who want one subject wait here, where they hold none of the pool's connections. */
function inTurn<T>({ locks }: Store, subject: string, work: () => Promise<T>): Promise<T> {
  const turns = lines.get(locks) ?? new Map<string, Promise<unknown>>()
  lines.set(locks, turns)
  const result = (turns.get(subject) ?? Promise.resolve()).then(work)
  const turn: Promise<unknown> = result
    .catch(() => undefined)
    .then(() => turns.get(subject) === turn && turns.delete(subject))
  turns.set(subject, turn)
  return result
}

/**
 * A transaction that reads and writes only what belongs to one subject, such as a run. On PostgreSQL it runs
 * beside those of other subjects, whereas a plain `$transaction` runs alone, as every transaction does on SQLite.
 */
export function transactionOn<T>(
  store: Store,
  subject: string,
  work: (tx: Transaction) => Promise<T>,
): Promise<T> {
  if (dialectOf(store) === 'sqlite') return store.db.$transaction(work)
  // The level is not in the types, which are SQLite's. See `PostgresAdapter` for what naming it does.
  const options = { isolationLevel: 'ReadCommitted' as 'Serializable' }
  const transact = (): Promise<T> =>
    store.db.$transaction(async (tx) => {
      await tx.$executeRaw`SELECT pg_advisory_xact_lock_shared(${LOCK_SPACES.transactions}, 0),
      pg_advisory_xact_lock(${LOCK_SPACES.subjects}, hashtext(${subject}))`
      return work(tx)
    }, options)
  return inTurn(store, subject, transact)
}
