import { isMainThread } from 'node:worker_threads'
import { PrismaPg } from '@prisma/adapter-pg'
import { placeholders, ROWS_MARK, rowsFor } from '../bulk'
import { isOutage, isRefusal } from '../failure'
import { LOCK_SPACES } from '../transactions'
import { patiently, poolOf } from './connection'

type Adapter = Awaited<ReturnType<PrismaPg['connect']>>
type Queryable = Pick<Adapter, 'queryRaw' | 'executeRaw'>
type Query = Parameters<Adapter['queryRaw']>[0]

/** A frozen client must not hold the other writers up for good. Compiling a query takes longer than running any here. */
const SETTINGS = "SET idle_in_transaction_session_timeout = '2min'; SET jit = off"

/** Opening a connection costs more than many saves, so they outlast the pauses between requests. */
const MAIN_POOL = { max: 10, idleTimeoutMillis: 10 * 60_000, allowExitOnIdle: true }

const RUN_ALONE: Query = {
  sql: `SELECT pg_advisory_xact_lock(${LOCK_SPACES.transactions}, 0)`,
  args: [],
  argTypes: [],
}

/** PostgreSQL refuses a NUL even in a text that is only looked for. */
const withoutNul = (query: Query): Query => ({
  ...query,
  args: query.args.map((arg) => (typeof arg === 'string' ? arg.replaceAll('\0', '\uFFFD') : arg)),
})

/** Puts in the rows that a statement from `insertValues` stands for. */
function withRows(query: Query): Query {
  const rows = rowsFor(query.sql, query.args)
  if (!rows) return query
  const tuples = rows.map(({ length }, row) => `(${placeholders(length, row * length + 1)})`)
  const args = rows.flat()
  return {
    sql: query.sql.replace(ROWS_MARK, () => tuples.join()),
    args,
    argTypes: args.map(() => ({ scalarType: 'unknown', arity: 'scalar' })),
  }
}

function intercept(target: Queryable, around: <T>(query: Query, send: () => Promise<T>) => Promise<T>): void {
  const [queryRaw, executeRaw] = [target.queryRaw.bind(target), target.executeRaw.bind(target)]
  target.queryRaw = (query) => around(query, () => queryRaw(withoutNul(query)))
  target.executeRaw = (query) => around(query, () => executeRaw(withoutNul(withRows(query))))
}

/**
 * Makes PostgreSQL keep SQLite's promise that a transaction runs alone, unless it names an isolation level. It also
 * waits out a restart. A write that may have reached the server is never sent twice: its caller gets the error.
 */
export class PostgresAdapter extends PrismaPg {
  constructor(url: string) {
    super(
      poolOf(url, {
        ...(isMainThread ? MAIN_POOL : { max: 4 }),
        onConnect: (client) => client.query(SETTINGS),
      }),
      {
        disposeExternalPool: true,
      },
    )
  }

  override async connect(): Promise<Adapter> {
    const adapter = await super.connect()
    const start = adapter.startTransaction.bind(adapter)
    intercept(adapter, ({ sql }, send) => patiently(/^\s*SELECT\b/i.test(sql) ? isOutage : isRefusal, send))
    adapter.startTransaction = (level) =>
      patiently(isOutage, async () => {
        const transaction = await start()
        intercept(transaction, (_, send) => send())
        try {
          if (!level) await transaction.executeRaw(RUN_ALONE)
          return transaction
        } catch (error) {
          await transaction.executeRaw({ ...RUN_ALONE, sql: 'ROLLBACK' }).catch(() => undefined)
          await transaction.rollback()
          throw error
        }
      })
    return adapter
  }
}
