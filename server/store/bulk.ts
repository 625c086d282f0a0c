import type { Transaction } from './store'

type BulkValue = string | number | boolean | Uint8Array | null

export type BulkRow = Readonly<Record<string, BulkValue | Date>>

/** Far below the limits of SQLite and PostgreSQL on the parameters of one statement. */
const ROWS_PER_STATEMENT = 200

export function* batches<T>(values: readonly T[], size = ROWS_PER_STATEMENT): Generator<T[]> {
  for (let start = 0; start < values.length; start += size) yield values.slice(start, start + size)
}

/** The name of a table or a column, for SQL. */
export const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`

export const nameList = (names: readonly string[]): string => names.map(quoted).join()

/** `$1, $2, …` from the given number on, which both databases understand. */
export const placeholders = (count: number, first = 1): string =>
  Array.from({ length: count }, (_, index) => `$${first + index}`).join(',')

/** PostgreSQL takes 65,535 parameters, and no table has 60 columns. */
const ROWS_PER_INSERT = 1000

/** Stands in an INSERT for the rows, which the database's adapter fetches with `rowsFor`. */
export const ROWS_MARK = '/* rows */'

/** In such an INSERT, has SQLite take each row by itself. FTS5 writes a segment for every statement of several rows. */
export const ONE_BY_ONE = '/* one by one */'

/** The web app and the command line each bundle this module, and share a database client. */
const shared = globalThis as {
  pleatBulkRows?: { last: number; readonly held: Map<number, readonly BulkValue[][]> }
}
const tickets = (shared.pleatBulkRows ??= { last: 0, held: new Map() })

/** For an adapter: the values that a statement from `insertValues` stands for. Nothing for any other statement. */
export const rowsFor = (sql: string, [ticket]: readonly unknown[]): readonly BulkValue[][] | undefined =>
  sql.includes(ROWS_MARK) ? tickets.held.get(Number(ticket)) : undefined

/**
 * Runs an INSERT that has `ROWS_MARK` after VALUES. The rows go around Prisma, which would write every parameter as
 * JSON, with bytes in base64, and parse it again. That cost more than the database's own work.
 */
export async function insertValues(
  db: Transaction,
  sql: string,
  rows: readonly BulkValue[][],
): Promise<void> {
  for (const batch of batches(rows, ROWS_PER_INSERT)) {
    const ticket = ++tickets.last
    tickets.held.set(ticket, batch)
    await db.$executeRawUnsafe(sql, ticket).finally(() => tickets.held.delete(ticket))
  }
}

/** A date is written as Prisma writes it in SQLite, which PostgreSQL reads too. */
const bulkValueOf = (value: BulkRow[string] | undefined): BulkValue =>
  value instanceof Date ? value.toISOString().replace('Z', '+00:00') : (value ?? null)

/**
 * Inserts many rows, without the work that `createMany` does for each. A row whose key exists is left as it is, unless
 * `isNew`, when it is an error, or `replacingBy` names the key's columns. The table and all columns are
 * written into the SQL, so they never come from input.
 */
export function insertRows(
  db: Transaction,
  table: string,
  rows: readonly BulkRow[],
  { isNew = false, replacingBy }: { isNew?: boolean; replacingBy?: readonly string[] } = {},
): Promise<void> {
  const columns = Object.keys(rows[0] ?? {})
  const onConflict = replacingBy
    ? `(${nameList(replacingBy)}) DO UPDATE SET (${nameList(columns)}) = (${columns.map((name) => `excluded.${quoted(name)}`).join()})`
    : 'DO NOTHING'
  return insertValues(
    db,
    `INSERT INTO "${table}" (${nameList(columns)}) VALUES ${ROWS_MARK}${isNew ? '' : ` ON CONFLICT ${onConflict}`}`,
    rows.map((row) => columns.map((column) => bulkValueOf(row[column]))),
  )
}
