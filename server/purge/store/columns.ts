import { parsed } from '@/server/formats/chat/json'
import type { Secret } from '@/server/redaction/shared/secret'
import { nameList, placeholders } from '@/server/store/bulk'
import { pack } from '@/server/store/codec'
import { unstreamed } from '@/server/store/purged/records'
import { childOf, rowsOf, type Scan, type ScannedRow } from '@/server/store/scan'
import type { Store } from '@/server/store/store'
import { textIn } from './holders'

/** Where people's words, and copies of a log's, are kept outside the logs. Each is text, JSON or gzipped JSON. */
export const SCRUBBED: readonly Scan[] = [
  { table: 'Log', key: ['id'], columns: ['tags'] },
  { table: 'LogIdentity', key: ['logId'], columns: ['detail'] },
  { table: 'Grade', key: ['logId', 'slot'], columns: ['body'] },
  { table: 'Comment', key: ['logId', 'id'], columns: ['body'] },
  { table: 'Change', key: ['id'], columns: ['title', 'edit'] },
  { table: 'Proposal', key: ['id'], columns: ['body'] },
  { table: 'Replay', key: ['logId', 'mode'], columns: ['bytes'] },
  { table: 'Queue', key: ['id'], columns: ['name', 'filter'] },
  {
    table: 'QueueItem',
    key: ['queueId', 'position'],
    columns: ['hash'],
    within: childOf('Queue', 'queueId'),
  },
  {
    table: 'QueueTurn',
    key: ['queueId', 'position', 'author'],
    columns: ['note'],
    within: childOf('Queue', 'queueId'),
  },
  { table: 'SavedView', key: ['name'], columns: ['search'] },
  { table: 'TeacherPrompt', key: ['name', 'version'], columns: ['text'] },
  { table: 'Rubric', key: ['id', 'version'], columns: ['body'] },
  { table: 'Job', key: ['id'], columns: ['input', 'progress', 'partial', 'result', 'error', 'notice'] },
  {
    table: 'JobEntry',
    key: ['jobId', 'key'],
    columns: ['question', 'value'],
    within: childOf('Job', 'jobId'),
  },
  { table: 'LiveRecord', key: ['position'], columns: ['bytes'], within: childOf('LiveStream', 'streamId') },
  { table: 'Dataset', key: ['id'], columns: ['recipe'] },
  { table: 'DatasetBuild', key: ['id'], columns: ['recipe', 'summary'] },
]

type Rehashed = ReadonlyMap<string, string>

/** What a column is to hold, or nothing if it stays. */
function scrubbed(
  table: string,
  value: unknown,
  secret: Secret,
  rehashed: Rehashed,
): string | Uint8Array | undefined {
  let text = textIn(value)
  if (table === 'LiveRecord')
    text = JSON.stringify(unstreamed(parsed(text), (answer) => secret.isIn(JSON.stringify(answer))))
  const isAnchored = text.match(/\b[\da-f]{16}\b/g)?.some((hash) => rehashed.has(hash))
  if (!isAnchored && !secret.isIn(text)) return undefined
  const json = parsed(text)
  if (typeof json === 'string') return rehashed.get(text) ?? secret.removeFrom(text)
  const clean = secret.scrub(json, rehashed)
  return value instanceof Uint8Array ? pack(clean) : JSON.stringify(clean)
}

/** False if the column has changed since it was read, so that a grade saved meanwhile is not lost. */
async function replace(
  store: Store,
  scan: Scan,
  row: ScannedRow,
  column: string,
  next: unknown,
): Promise<boolean> {
  const { table, key, within } = scan
  // In the tables that have no `within`, the key may be unique only in a project.
  const match: ScannedRow = { ...(!within && { projectId: store.projectId }), ...row }
  const matched = [...(within ? [] : ['projectId']), ...key, column]
  const changed = await store.db.$executeRawUnsafe(
    `UPDATE "${table}" SET "${column}" = $1 WHERE (${nameList(matched)}) = (${placeholders(matched.length, 2)})`,
    next,
    ...matched.map((name) => match[name]),
  )
  return changed > 0
}

/** Takes a secret out of the columns above, and points anchors at the new hashes. Gives how many values changed. */
export async function scrubColumns(store: Store, secret: Secret, rehashed: Rehashed): Promise<number> {
  let changed = 0
  for (const scan of SCRUBBED) {
    // A row that changed while it was read is tried again. The tries are limited, since a running job writes its row
    // all the time.
    for (let tries = 0, missed = true; missed && tries < 5; tries++) {
      missed = false
      for await (const row of rowsOf(store.db, store.projectId, scan)) {
        for (const column of scan.columns) {
          const next = scrubbed(scan.table, row[column], secret, rehashed)
          if (next === undefined) continue
          if (await replace(store, scan, row, column, next)) changed++
          else missed = true
        }
      }
    }
  }
  return changed
}
