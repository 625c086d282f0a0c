import type { Client } from '@libsql/client'
import { PrismaLibSql } from '@prisma/adapter-libsql'
import { LRUCache } from 'lru-cache'
import { ONE_BY_ONE, ROWS_MARK, rowsFor } from './bulk'
import { LONG_READ } from './dialect'
import { BUSY_TIMEOUT_MS, connect, rollBack, whenFree, writing, type SqliteConnection } from './sqlite'
import { mayReadAside, SideReads } from './sqlite-side-reads'

interface Query {
  readonly sql: string
  readonly args: readonly unknown[]
}

interface Result {
  readonly columns: string[]
  readonly columnTypes: string[]
  readonly rows: unknown[][]
  readonly rowsAffected: number
}

interface Prepared extends Pick<Result, 'columns' | 'columnTypes'> {
  readonly statement: ReturnType<SqliteConnection['prepare']>
}

/** A sort of 100,000 runs then stays in memory. */
const CACHE_KB = 16_000
/** A statement keeps its last arguments, so one that had large ones is not kept. */
const MOST_KEPT_BYTES = 64 * 1024

/** The driver takes longer over a call than SQLite does over a short row. */
const ROWS_AT_ONCE = 16

const isWrite = (sql: string): boolean =>
  /^\s*(INSERT|UPDATE|DELETE|REPLACE|WITH\b[^]*\b(INSERT|UPDATE|DELETE))\b/i.test(sql)
const isRead = (sql: string): boolean => /^\s*(SELECT|WITH)\b/i.test(sql) && !isWrite(sql)

const sizeOf = (arg: unknown): number =>
  typeof arg === 'string' || arg instanceof Uint8Array ? arg.length : 8

function bindable(arg: unknown): unknown {
  if (typeof arg === 'string') return arg
  if (typeof arg === 'number' && !Number.isFinite(arg)) throw new RangeError(`${arg} cannot be stored.`)
  if (arg instanceof ArrayBuffer) return Buffer.from(arg)
  if (arg instanceof Uint8Array) return Buffer.from(arg.buffer, arg.byteOffset, arg.length)
  return typeof arg === 'boolean' ? Number(arg) : (arg ?? null)
}

/** As Prisma's adapter takes a value. A blob from the driver has its buffer to itself. */
function plain(value: unknown): unknown {
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : value
  return value instanceof Uint8Array ? value.buffer : value
}

/**
 * Stands in for @libsql/client 0.17 under Prisma's adapter, which lets one caller at a time in. That client blocks
 * the thread while it waits for a lock, defers its transactions, leaks a connection for each, and after a timeout
 * never commits again.
 */
class SqliteClient {
  readonly #connection: SqliteConnection
  readonly #prepared = new LRUCache<string, Prepared>({ max: 200 })

  constructor(
    file: string,
    private readonly timeout: number,
  ) {
    this.#connection = connect(file, timeout)
    // Freed pages are zeroed, since an upload that is dropped may hold a secret that was purged.
    this.#connection.exec(`PRAGMA cache_size=-${CACHE_KB}; PRAGMA secure_delete=ON`)
  }

  async execute(query: Query): Promise<Result> {
    return isWrite(query.sql)
      ? writing(this.#connection, () => this.#run(query), this.timeout)
      : this.#run(query)
  }

  async transaction(): Promise<object> {
    const connection = this.#connection
    await whenFree(connection, 'BEGIN IMMEDIATE', this.timeout)
    return {
      execute: async (query: Query) => {
        if (!connection.inTransaction) throw new Error('The transaction has been rolled back.')
        return this.#run(query)
      },
      async commit() {
        try {
          connection.exec('COMMIT')
        } finally {
          rollBack(connection)
        }
      },
      rollback: async () => rollBack(connection),
    }
  }

  /** The columns that a query would give. */
  describe(sql: string): Pick<Result, 'columns' | 'columnTypes'> {
    const prepared = this.#prepared.get(sql) ?? this.#prepare(sql)
    this.#keep(sql, prepared, [])
    return { columns: prepared.columns, columnTypes: prepared.columnTypes }
  }

  close(): void {
    this.#prepared.clear()
    this.#connection.close()
  }

  #prepare(sql: string): Prepared {
    const statement = this.#connection.prepare(sql).safeIntegers(true)
    const columns = statement.columns()
    if (columns.length > 0) statement.raw(true)
    return {
      statement,
      columns: columns.map(({ name }) => name),
      columnTypes: columns.map(({ type }) => type ?? ''),
    }
  }

  /** A statement takes longer to prepare than to run, so all lengths share two: one of a few rows, and one of one. */
  #insert(marked: string, rows: readonly (readonly unknown[])[]): Result {
    const tuple = `(${rows[0]?.map(() => '?').join()})`
    let [at, rowsAffected] = [0, 0]
    for (const count of marked.includes(ONE_BY_ONE) ? [1] : [ROWS_AT_ONCE, 1]) {
      if (at + count > rows.length) continue
      const sql = marked.replace(ROWS_MARK, Array(count).fill(tuple).join())
      const prepared = this.#prepared.get(sql) ?? this.#prepare(sql)
      this.#prepared.delete(sql)
      const values: unknown[] = []
      for (; at + count <= rows.length; at += count) {
        values.length = 0
        for (const row of rows.slice(at, at + count)) for (const value of row) values.push(bindable(value))
        rowsAffected += prepared.statement.run(values).changes
      }
      this.#keep(sql, prepared, values)
    }
    return { columns: [], columnTypes: [], rows: [], rowsAffected }
  }

  #keep(sql: string, prepared: Prepared, values: readonly unknown[]): void {
    const size = values.reduce<number>((sum, value) => sum + sizeOf(value), sql.length)
    // A pragma takes effect as it is prepared.
    if (size <= MOST_KEPT_BYTES && !/^\s*PRAGMA/i.test(sql)) this.#prepared.set(sql, prepared)
  }

  #run({ sql, args }: Query): Result {
    const many = rowsFor(sql, args)
    if (many) return this.#insert(sql, many)
    const prepared = this.#prepared.get(sql) ?? this.#prepare(sql)
    const { statement, columns, columnTypes } = prepared
    // One that fails is not used again.
    this.#prepared.delete(sql)
    const values = args.map(bindable)
    const rows = columns.length > 0 ? (statement.all(values) as unknown[][]).map((row) => row.map(plain)) : []
    const rowsAffected = columns.length > 0 ? 0 : statement.run(values).changes
    this.#keep(sql, prepared, values)
    return { columns, columnTypes, rows, rowsAffected }
  }
}

type Adapter = Awaited<ReturnType<PrismaLibSql['connect']>>

/** Prisma's adapter over a client of ours. Each one lets a single caller in at a time. */
function adapterOver(client: Pick<SqliteClient, 'execute'>): Promise<Adapter> {
  const factory = new PrismaLibSql({ url: 'file:unused' })
  factory.createClient = () => client as unknown as Client
  return factory.connect()
}

/** Reads have a connection of their own, so they go on while a write waits for its turn. */
export class SqliteAdapter extends PrismaLibSql {
  constructor(
    private readonly file: string,
    private readonly busyTimeoutMs = BUSY_TIMEOUT_MS,
  ) {
    super({ url: 'file:unused' })
  }

  override async connect(): Promise<Adapter> {
    const writer = await adapterOver(new SqliteClient(this.file, this.busyTimeoutMs))
    const readingClient = new SqliteClient(this.file, this.busyTimeoutMs)
    const reader = await adapterOver(readingClient)
    const sideReads = new SideReads(this.file, this.busyTimeoutMs)
    const sideClient = {
      execute: async ({ sql, args }: Query): Promise<Result> => ({
        ...readingClient.describe(sql),
        rows: (await sideReads.rows(sql, args.map(bindable))).map((row) => row.map(plain)),
        rowsAffected: 0,
      }),
    }
    const [query, dispose] = [writer.queryRaw.bind(writer), writer.dispose.bind(writer)]
    writer.queryRaw = async (asked) => {
      if (!isRead(asked.sql)) return query(asked)
      const isAside = mayReadAside() && asked.sql.includes(LONG_READ)
      return (isAside ? await adapterOver(sideClient) : reader).queryRaw(asked)
    }
    writer.dispose = () => {
      sideReads.close()
      return reader.dispose().then(dispose)
    }
    return writer
  }
}
