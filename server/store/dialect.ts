import { Prisma } from './generated/client'
import { isPostgres } from './location'
import { columnText, type Database, type Store } from './store'

export type SqlDialect = 'sqlite' | 'postgresql'

export const dialectOf = ({ location }: Pick<Store, 'location'>): SqlDialect =>
  isPostgres(location) ? 'postgresql' : 'sqlite'

/** Prisma's filter for a column that holds a text, in either case of the ASCII letters. */
export const containing = (store: Store, text: string): { contains: string } => ({
  contains: columnText(text),
  ...(dialectOf(store) === 'postgresql' && { mode: 'insensitive' }),
})

/** Of two ways to write a piece of SQL, the one for this store. */
export const either = <T>(store: Database, sqlite: T, postgres: T): T =>
  dialectOf(store) === 'sqlite' ? sqlite : postgres

/** An aggregate: the values as one text, since the SQLite driver is slow for each row. Neither argument is input. */
export const joined = (store: Store, expression: string, separator: string): string =>
  `${either(store, 'group_concat', 'string_agg')}(${expression}, '${separator}')`

/** The same for blobs, with nothing between them. */
export const joinedBytes = (store: Store, expression: string): string =>
  either(store, `CAST(group_concat(${expression}, '') AS BLOB)`, `string_agg(${expression}, '')`)

export const listOf = (store: Store, expression: string, separator: string): Prisma.Sql =>
  Prisma.raw(joined(store, expression, separator))

/** A query for the texts of a JSON array that is given as one parameter, in the column `value`. It may be of any length. */
export const textsIn = (store: Database, parameter: `$${number}`): string =>
  `SELECT "value" FROM ${either(store, `json_each(${parameter})`, `json_array_elements_text(${parameter}::json)`)}`

/**
 * Marks a query that may take long, anywhere in its SQL. Outside a transaction, SQLite runs it on another thread, as a
 * server would, so the web thread stays free and several such queries share the cores.
 */
export const LONG_READ = '/* long read */'
