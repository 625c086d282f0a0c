import { setImmediate as breathe } from 'node:timers/promises'
import { nameList, placeholders } from './bulk'
import type { Transaction } from './store'

/** Few, since one row can hold megabytes. */
const ROWS_PER_READ = 100

export type ScannedRow = Readonly<Record<string, unknown>>

/** Some columns of a table. All of this is written into SQL, so it never comes from input. */
export interface Scan {
  readonly table: string
  /** The primary key, or what is left of it within a project. */
  readonly key: readonly string[]
  readonly columns: readonly string[]
  /** Picks a project's rows, with `$1` for its id. The default tests the column `projectId`, and uses no index on it. */
  readonly within?: string
}

// Each read must go on along the primary key. Given an index of the project's rows, or a list of their parents, the
// database would go through all of that again for every hundred rows.
const IN_PROJECT = `"projectId" || '' = $1`

/** The `within` of a table that belongs to its project through another table. */
export const childOf = (parent: string, column: string): string =>
  `(SELECT "projectId" FROM "${parent}" AS parent WHERE parent."id" = "${column}") = $1`

/** Its primary key starts with the project. */
export const TEXTS: Scan = { table: 'Text', key: ['hash'], columns: ['bytes'], within: '"projectId" = $1' }

/** The few rows that follow `last`, in the order of the key. None at the end. */
export function rowsAfter<T = ScannedRow>(
  db: Transaction,
  projectId: string,
  { table, key, columns, within = IN_PROJECT }: Scan,
  last: T | undefined,
): Promise<T[]> {
  const after = last ? key.map((column) => (last as ScannedRow)[column]) : []
  const onward = last ? `AND (${nameList(key)}) > (${placeholders(key.length, 2)})` : ''
  return db.$queryRawUnsafe<T[]>(
    `SELECT ${nameList([...key, ...columns])} FROM "${table}" WHERE ${within} ${onward}
    ORDER BY ${nameList(key)} LIMIT ${ROWS_PER_READ}`,
    projectId,
    ...after,
  )
}

/** A project's rows, a few at a time. Rows may be changed or deleted meanwhile. */
export async function* rowsOf<T = ScannedRow>(
  db: Transaction,
  projectId: string,
  scan: Scan,
): AsyncGenerator<T> {
  for (let last: T | undefined; ; await breathe()) {
    const rows: T[] = await rowsAfter(db, projectId, scan, last)
    yield* rows
    if (rows.length < ROWS_PER_READ) return
    last = rows.at(-1)
  }
}
