import { label, parsed, record, records, type JsonRecord } from '../../chat/json'
import type { SessionStore, SnapshotQuery } from '../../importer'
import { columnsOf, rowsOf, stampsOf, tablesOf } from '../../store/rows'
import { families, withChildren } from '../../store/sessions'

/** As `goose session export` writes it, less the session's extensions and recipe, whose settings can hold keys. */
function sessionOf(query: SnapshotQuery, id: string): JsonRecord {
  const columns = ['id', 'name', 'description', 'working_dir', 'model_config_json']
  const [{ model_config_json: config, ...session } = {}] = rowsOf(
    query,
    'sessions',
    columns,
    'WHERE id = ?',
    id,
  )
  const { model_name, context_limit } = record(parsed(config))
  const fields = ['message_id', 'role', 'created_timestamp', 'content_json', 'metadata_json']
  const conversation = rowsOf(query, 'messages', fields, 'WHERE session_id = ? ORDER BY id', id).map(
    (row) => ({
      id: row.message_id,
      role: row.role,
      created: row.created_timestamp,
      content: parsed(row.content_json),
      metadata: parsed(row.metadata_json),
    }),
  )
  const compactions = tablesOf(query).includes('usage_ledger')
    ? rowsOf(
        query,
        'usage_ledger',
        columnsOf(query, 'usage_ledger').filter((name) => /^(model|cost|\w+_tokens)$/.test(name)),
        'WHERE session_id = ? AND is_compaction ORDER BY id',
        id,
      )
    : []
  return { ...session, model_config: { model_name, context_limit }, conversation, compactions }
}

const parentColumn = (query: SnapshotQuery): string | undefined =>
  columnsOf(query, 'sessions').find((name) => name === 'parent_session_id')

export const gooseStore: SessionStore = {
  tables: ['sessions.working_dir', 'messages.content_json'],
  list: (query) =>
    stampsOf(
      query,
      'root',
      "group_concat((SELECT count(*) || ' ' || max(id) || ' ' || total(length(metadata_json)) FROM messages WHERE session_id = family.id))",
      families('sessions', parentColumn(query)),
    ),
  extract(query, root) {
    const childrenOf = (id: string): string[] =>
      rowsOf(query, 'sessions', ['id'], `WHERE ${parentColumn(query) ?? 'NULL'} = ? ORDER BY id`, id).flatMap(
        (row) => label(row.id) ?? [],
      )
    const session = withChildren(root, (id) => sessionOf(query, id), childrenOf)
    return records(session.conversation).length > 0 ? [session] : []
  },
}
