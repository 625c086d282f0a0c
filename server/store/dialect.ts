import { Prisma } from './generated/client'
import type { Locks } from './locks'
import { isPostgres } from './paths'
import { columnText, type Store, type Transaction } from './store'

export type Dialect = 'sqlite' | 'postgresql'

export const dialectOf = ({ location }: Pick<Store, 'location'>): Dialect =>
  isPostgres(location) ? 'postgresql' : 'sqlite'

/** Prisma's filter for a column that holds a text, in either case of the ASCII letters. */
export const containing = (store: Store, text: string): { contains: string } => ({
  contains: columnText(text),
  ...(dialectOf(store) === 'postgresql' && { mode: 'insensitive' }),
})

/** Of two ways to write a piece of SQL, the one for this store. */
export const either = <T>(store: Store, sqlite: T, postgres: T): T =>
  dialectOf(store) === 'sqlite' ? sqlite : postgres

/** An aggregate: the values as one text, since the SQLite driver is slow for each row. Neither argument is input. */
export const listOf = (store: Store, expression: string, separator: string): Prisma.Sql =>
  Prisma.raw(`${either(store, 'group_concat', 'string_agg')}(${expression}, '${separator}')`)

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
