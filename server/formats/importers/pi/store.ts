import { parsed } from '../../chat/json'
import type { SessionStore } from '../../importer'
import { bytesInMemory, collect } from '../../input/bytes'
import { decompress } from '../../input/compression'
import { Expansion } from '../../input/limits'
import { columnsOf, stampsOf } from '../../store/rows'

/** OpenClaw's later versions keep the same entries as rows, the long ones in Zstandard, beside its logins. */
export const openclawStore: SessionStore = {
  tables: ['transcript_events', 'transcript_event_identities'],
  list: (query) =>
    stampsOf(
      query,
      'session_id',
      "count(*) || ' ' || max(created_at)",
      'transcript_events GROUP BY session_id',
    ),
  async extract(query, id) {
    const packed = columnsOf(query, 'transcript_events').includes('event_zstd') ? 'event_zstd' : 'NULL'
    const sql = `SELECT CAST(coalesce(event_json, ${packed}, '') AS BLOB) FROM transcript_events WHERE session_id = ? ORDER BY seq`
    const entries = []
    for (const [row = Buffer.alloc(0)] of query(sql, id)) {
      const room = Expansion.of(row.length)
      entries.push(
        parsed(String(await collect(decompress(bytesInMemory(row).read(), (size) => room.spend(size))))),
      )
    }
    return entries.length > 1 ? entries : []
  },
}
