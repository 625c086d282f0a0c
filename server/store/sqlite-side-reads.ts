import { availableParallelism } from 'node:os'
import { isMainThread } from 'node:worker_threads'
import Database from 'libsql/promise'
import pLimit from 'p-limit'
import { must } from '@/server/common/control'

export const MOST_SIDE_READS = Math.min(8, availableParallelism())

let isAllowed = isMainThread

/** libsql 0.5 aborts the process if a thread is ended during a side read. So this is for one that ends only when idle. */
export function allowSideReads(): void {
  isAllowed = true
}

export const mayReadAside = (): boolean => isAllowed

/** A text, a name or a comment, which is passed over, or else a parameter. */
const TOKEN = /'[^']*'|"[^"]*"|\/\*[^]*?\*\/|--.*|(\?|\$\d+)/g

function literalOf(value: unknown): string {
  if (value === null) return 'NULL'
  // In brackets, since two minus signs begin a comment.
  if (typeof value === 'number' || typeof value === 'bigint') return `(${value})`
  if (value instanceof Buffer) return `x'${value.toString('hex')}'`
  if (typeof value !== 'string') throw new TypeError(`A ${typeof value} cannot be a parameter.`)
  // A NUL would end the statement.
  if (value.includes('\0')) return `CAST(${literalOf(Buffer.from(value))} AS TEXT)`
  return `'${value.replaceAll("'", "''")}'`
}

/** As in SQLite, each `?` takes the next value, and so does the first use of each `$N`. */
function withLiterals(sql: string, values: readonly unknown[]): string {
  const places = new Map<string | number, number>()
  return sql.replace(TOKEN, (token, parameter: string | undefined, at: number) => {
    if (parameter === undefined) return token
    const name = parameter === '?' ? at : parameter
    if (!places.has(name)) places.set(name, places.size)
    return literalOf(values[must(places.get(name))])
  })
}

/**
 * Queries on a SQLite file that leave the calling thread free, each on a connection and a thread of the driver's. In
 * libsql 0.5 only `exec` leaves the calling thread. It takes no parameters and gives no rows, so the values are written
 * into the query, and its rows go through a temporary table.
 */
export class SideReads {
  readonly #idle: Database[] = []
  readonly #inTurn = pLimit(MOST_SIDE_READS)
  #isClosed = false

  constructor(
    private readonly file: string,
    private readonly timeout: number,
  ) {}

  rows(select: string, values: readonly unknown[]): Promise<unknown[][]> {
    return this.#inTurn(async () => {
      const connection = this.#idle.pop() ?? new Database(this.file, { timeout: this.timeout })
      try {
        await connection.exec(
          `PRAGMA temp_store=MEMORY; CREATE TEMP TABLE "Answer" AS ${withLiterals(select, values)}`,
        )
        const answer = await connection.prepare('SELECT * FROM temp."Answer"')
        const rows = (await answer.safeIntegers(true).raw().all()) as unknown[][]
        await connection.exec('DROP TABLE temp."Answer"')
        this.#idle.push(connection)
        return rows
      } catch (error) {
        connection.close()
        throw error
      } finally {
        if (this.#isClosed) this.close()
      }
    })
  }

  /** A query that is running closes its connection when it ends. */
  close(): void {
    this.#isClosed = true
    for (const connection of this.#idle.splice(0)) connection.close()
  }
}
