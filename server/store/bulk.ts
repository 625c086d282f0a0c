import type { Transaction } from './store'

type Value = string | number | Uint8Array | null

/** Far below the limits of SQLite and PostgreSQL on the parameters of one statement. */
export const ROWS_PER_STATEMENT = 200

export function* batches<T>(values: readonly T[], size = ROWS_PER_STATEMENT): Generator<T[]> {
  for (let start = 0; start < values.length; start += size) yield values.slice(start, start + size)
}

/** The name of a table or a column, for SQL. */
export const quoted = (name: string): string => `"${name.replaceAll('"', '""')}"`

export const nameList = (names: readonly string[]): string => names.map(quoted).join()

/** `$1, $2, …` from the given number on, which both databases understand. */
export const placeholders = (count: number, first = 1): string =>
  Array.from({ length: count }, (_, index) => `$${first + index}`).join(',')

/**
 * Multi-row inserts, without the work that `createMany` does for each row. A row whose key exists is left as it is.
 * The table and the rows' keys are written into the SQL, so they never come from input.
 */
export async function insertRows(
  db: Transaction,
  table: string,
  rows: readonly Readonly<Record<string, Value>>[],
): Promise<void> {
  const columns = Object.keys(rows[0] ?? {})
  const names = nameList(columns)
  for (const batch of batches(rows)) {
    const tuples = batch.map((_, row) => `(${placeholders(columns.length, row * columns.length + 1)})`)
    await db.$executeRawUnsafe(
      `INSERT INTO "${table}" (${names}) VALUES ${tuples.join(',')} ON CONFLICT DO NOTHING`,
      ...batch.flatMap((row) => columns.map((column) => row[column])),
    )
  }
}
