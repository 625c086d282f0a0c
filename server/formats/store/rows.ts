import { parsed, record, type JsonRecord } from '../chat/json'
import type { SessionStore, SnapshotQuery } from '../importer'

/*
 * Every value is asked for as a blob, and decoded here. The driver ends the whole process on text that is not UTF-8,
 * which a damaged database can hold.
 */

const texts = (
  query: SnapshotQuery,
  columns: readonly string[],
  from: string,
  ...parameters: string[]
): string[][] =>
  query(
    `SELECT ${columns.map((column) => `CAST(coalesce(${column}, '') AS BLOB)`).join(', ')} FROM ${from}`,
    ...parameters,
  ).map((row) => row.map(String))

/** Only plain tables, since a query of a view in an untrusted database might never end. */
export const tablesOf = (query: SnapshotQuery): string[] =>
  texts(query, ['name'], "pragma_table_list WHERE schema = 'main' AND type = 'table'").flat()

export const columnsOf = (query: SnapshotQuery, table: string): string[] =>
  texts(query, ['name'], 'pragma_table_info(?)', table).flat()

export const schemaOf = (query: SnapshotQuery): string[] =>
  tablesOf(query).flatMap((table) => [
    table,
    ...columnsOf(query, table).map((column) => `${table}.${column}`),
  ])

export const stampsOf = (
  query: SnapshotQuery,
  id: string,
  stamp: string,
  from: string,
): ReturnType<SessionStore['list']> =>
  texts(query, [id, stamp], from).map(([id = '', stamp = '']) => ({ id, stamp }))

/**
 * Rows of a table, with those of the named columns that this version of it has.
 * `rest` is the SQL that follows the table's name.
 */
export function rowsOf(
  query: SnapshotQuery,
  table: string,
  columns: readonly string[],
  rest: string,
  ...parameters: string[]
): JsonRecord[] {
  const present = columnsOf(query, table).filter((column) => columns.includes(column) && /^\w+$/.test(column))
  const fields = present.map(
    (name) => `'${name}', iif(typeof("${name}") = 'blob', CAST("${name}" AS TEXT), "${name}")`,
  )
  return texts(query, [`json_object(${fields.join(', ')})`], `${table} ${rest}`, ...parameters).map(([row]) =>
    record(parsed(row)),
  )
}
