import { AsyncResource } from 'node:async_hooks'
import { setImmediate as breathe } from 'node:timers/promises'
import { dialectOf, either, textsIn } from './dialect'
import { columnText, type Database, type Transaction } from './store'

/** The first key of PostgreSQL's advisory locks, which says what the second one names. */
export const LOCK_SPACES = { transactions: 0x504c01, subjects: 0x504c02, migrations: 0x504c03 } as const

type Work<T> = (tx: Transaction) => Promise<T>

interface Caller {
  readonly work: Work<unknown>
  readonly resolve: (value: unknown) => void
  readonly reject: (error: unknown) => void
}

/**
 * A group takes no more callers after this long, since those in it wait for its end, as do other connections. Fifty
 * grades fit, so the last is not kept waiting by what the first asks for next.
 */
const GROUP_MS = 150

/** Those who wait for a transaction, by client and subject. They hold none of the pool's connections. */
const lines = new WeakMap<object, Map<string, Caller[]>>()

/** Runs the first caller's work, and then that of those behind it, each of which is undone alone if it fails. */
async function workOff(tx: Transaction, line: Caller[], group: Caller[]): Promise<(() => void)[]> {
  const answers: (() => void)[] = []
  const until = performance.now() + GROUP_MS
  for (let caller = group[0]; caller; caller = performance.now() < until ? line.shift() : undefined) {
    const { work, resolve, reject } = caller
    if (answers.length === 0) {
      answers.push(resolve.bind(undefined, await work(tx)))
      continue
    }
    group.push(caller)
    await tx.$executeRaw`SAVEPOINT caller`
    try {
      answers.push(resolve.bind(undefined, await work(tx)))
    } catch (error) {
      // After some failures, such as a full disk, the whole transaction has ended.
      await tx.$executeRaw`ROLLBACK TO caller`.catch(() => Promise.reject(error))
      answers.push(() => reject(error))
    }
  }
  return answers
}

/** `subjects` is a JSON array. */
function transact<T>(store: Database, subjects: string, work: Work<T>): Promise<T> {
  if (dialectOf(store) === 'sqlite') return store.db.$transaction(work)
  // The level is not in the types, which are SQLite's. See `PostgresAdapter` for what naming it does.
  const options = { isolationLevel: 'ReadCommitted' as 'Serializable' }
  return store.db.$transaction(async (tx) => {
    // Those who lock in one order cannot wait for each other.
    await tx.$executeRawUnsafe(
      `SELECT pg_advisory_xact_lock_shared(${LOCK_SPACES.transactions}, 0), pg_advisory_xact_lock(${LOCK_SPACES.subjects}, "key")
      FROM (SELECT hashtext("value") AS "key" FROM (${textsIn(store, '$1')}) AS named ORDER BY 1) AS sorted`,
      subjects,
    )
    return work(tx)
  }, options)
}

async function serveLine(
  store: Database,
  subjects: string,
  line: Caller[],
  onEmpty: () => void,
): Promise<void> {
  // SQLite's driver is synchronous, so without a pause each request would commit before the next was read.
  await breathe()
  for (let first = line.shift(); first; first = line.shift()) {
    const group = [first]
    try {
      for (const answer of await transact(store, subjects, (tx) => workOff(tx, line, group))) answer()
    } catch (error) {
      for (const { reject } of group) reject(error)
    }
    if (line.length > 0) await breathe()
  }
  onEmpty()
}

/**
 * A transaction that reads and writes only what belongs to a subject, such as a run, or to several. On PostgreSQL it
 * runs beside those of other subjects, whereas a plain `$transaction` runs alone, as every transaction does on SQLite.
 * Callers who would wait for each other share one commit, and none is answered before it.
 */
export function transactionOn<T>(
  store: Database,
  subject: string | readonly string[],
  work: Work<T>,
): Promise<T> {
  const waiting = lines.get(store.db) ?? new Map<string, Caller[]>()
  lines.set(store.db, waiting)
  const key = either(store, '', JSON.stringify([...new Set([subject].flat().map(columnText))].sort()))
  return new Promise<T>((resolve, reject) => {
    const caller = { work: AsyncResource.bind(work), resolve, reject } as Caller
    const line = waiting.get(key) ?? []
    line.push(caller)
    if (waiting.has(key)) return
    waiting.set(key, line)
    void serveLine(store, key, line, () => waiting.delete(key))
  })
}
