import { setImmediate as breathe } from 'node:timers/promises'
import { must } from '@/server/common/control'
import { isOutage } from './failure'
import type { Database } from './store'

// Requests that arrive together ask much the same, and a query costs far more than a row. So calls that are made in
// one turn of the event loop go to the database as one. It starts after the last of them, so no answer is stale.

const MOST_AT_ONCE = 200

/**
 * Makes work for many into a function for one. `forAll` gives an answer for each ask, in order, and must leave nothing
 * done if it fails. Each ask is then tried alone, so that one bad ask fails no other.
 */
export function together<Ask, Answer>(
  forAll: (database: Database, asks: readonly Ask[]) => Promise<readonly Answer[]>,
): (database: Database, ask: Ask) => Promise<Answer> {
  const open = new WeakMap<object, { asks: Ask[]; answers: Promise<readonly Answer[]> }>()
  function begin(database: Database): NonNullable<ReturnType<typeof open.get>> {
    const asks: Ask[] = []
    const answers = breathe().then(() => {
      if (open.get(database.db)?.asks === asks) open.delete(database.db)
      return forAll(database, asks)
    })
    return { asks, answers }
  }
  return async (database, ask) => {
    const waiting = open.get(database.db)
    const group = waiting && waiting.asks.length < MOST_AT_ONCE ? waiting : begin(database)
    open.set(database.db, group)
    const place = group.asks.push(ask) - 1
    try {
      return must((await group.answers)[place])
    } catch (error) {
      // After a lost connection, nobody knows whether a write was made.
      if (group.asks.length === 1 || isOutage(error)) throw error
      return must((await forAll(database, [ask]))[0])
    }
  }
}

const reading = new WeakMap<object, Map<string, Promise<unknown>>>()

/** Callers with the same key share one reading, so they must not change it. The key names all that `read` depends on. */
export function sharedRead<T>(
  { db }: Database,
  key: readonly [kind: string, ...unknown[]],
  read: () => Promise<T>,
): Promise<T> {
  const open = reading.get(db) ?? new Map<string, Promise<unknown>>()
  reading.set(db, open)
  const name = JSON.stringify(key)
  const answer =
    open.get(name) ??
    breathe().then(() => {
      open.delete(name)
      return read()
    })
  open.set(name, answer)
  return answer as Promise<T>
}
