import { group } from 'd3-array'
import { count, label, parsed, record, type JsonRecord } from '../../chat/json'
import type { SessionStore, SnapshotQuery } from '../../importer'
import { rowsOf, stampsOf } from '../../store/rows'
import { families, withChildren } from '../../store/sessions'

/** A reply that has not ended after this long never will. */
const ABANDONED_MS = 60 * 60_000

const dataOf = ({ id, data }: JsonRecord): JsonRecord => ({ ...record(parsed(data)), id })

/** As `opencode export` writes it. A reply that is still being written is left for the next reading, since it will change. */
function sessionOf(query: SnapshotQuery, id: string): { info: JsonRecord; messages: JsonRecord[] } {
  const columns = ['id', 'title', 'version', 'directory', 'revert', 'time_created']
  const [{ revert, time_created: created, ...info } = {}] = rowsOf(
    query,
    'session',
    columns,
    'WHERE id = ?',
    id,
  )
  const parts = group(
    rowsOf(query, 'part', ['id', 'message_id', 'data'], 'WHERE session_id = ? ORDER BY id', id),
    (part) => part.message_id,
  )
  const rows = rowsOf(query, 'message', ['id', 'data'], 'WHERE session_id = ? ORDER BY time_created, id', id)
  const messages = rows.map((row) => ({ info: dataOf(row), parts: (parts.get(row.id) ?? []).map(dataOf) }))
  const last = messages.findLastIndex((message) => message.info.role === 'assistant')
  const { time, error } = record(messages[last]?.info)
  const isOpen =
    !record(time).completed && !error && Date.now() - (count(record(time).created) ?? 0) < ABANDONED_MS
  return {
    info: { ...info, revert: parsed(revert), time: { created } },
    messages: (isOpen ? messages.slice(0, last) : messages).filter(
      (message) => message.parts.length > 0 || message.info.error,
    ),
  }
}

const changesIn = (table: string): string =>
  `(SELECT count(*) || ' ' || total(time_updated) FROM ${table} WHERE session_id = family.id)`

/** `opencode.db`, which also has the tables `account` and `credential`. */
export const opencodeStore: SessionStore = {
  tables: ['session.parent_id', 'message.data', 'part.data'],
  list: (query) =>
    stampsOf(
      query,
      'root',
      `group_concat((SELECT time_updated FROM session WHERE id = family.id) || ${changesIn('message')} || ${changesIn('part')})`,
      families('session', 'parent_id'),
    ),
  extract(query, root) {
    const session = withChildren(
      root,
      (id) => sessionOf(query, id),
      (id) =>
        rowsOf(query, 'session', ['id'], 'WHERE parent_id = ? ORDER BY id', id).flatMap(
          (row) => label(row.id) ?? [],
        ),
    )
    return session.messages.length > 0 ? [session] : []
  },
}
