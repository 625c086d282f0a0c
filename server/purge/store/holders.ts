import { gunzipSync } from 'node:zlib'
import type { Secret } from '@/server/redaction/shared/secret'
import { batches } from '@/server/store/bulk'
import { childOf, rowsOf, TEXTS, type Scan, type ScannedRow } from '@/server/store/scan'
import type { Store } from '@/server/store/store'
import { decodeText } from '@/server/store/text-codec'
import { hashesIn } from '@/server/store/texts'

const OF_A_LOG = childOf('Log', 'logId')

/** In each, the first column of the key is a log's id. */
export const LOG_TABLES: readonly Scan[] = [
  { table: 'Log', key: ['id'], columns: ['name', 'edits'] },
  { table: 'LogPart', key: ['logId', 'name'], columns: ['bytes'], within: OF_A_LOG },
  { table: 'LogPage', key: ['logId', 'position'], columns: ['bytes'], within: OF_A_LOG },
  { table: 'Grade', key: ['logId', 'slot'], columns: ['body'] },
]

/** The text of a column that holds text, gzip or nothing. */
export const textIn = (value: unknown): string =>
  value instanceof Uint8Array ? gunzipSync(value).toString() : String(value ?? '')

/** The runs, deleted ones too, that hold a secret in their logs, branches or grades. */
export async function runsHolding(
  { db, projectId }: Store,
  secret: Secret,
): Promise<{ id: string; name: string }[]> {
  const hashes = new Set<string>()
  for await (const { hash, bytes } of rowsOf<{ hash: string; bytes: Uint8Array }>(db, projectId, TEXTS))
    if (secret.isIn(decodeText(bytes).toString())) hashes.add(hash)

  const holds = (json: string): boolean =>
    secret.isIn(json) || hashesIn(json).some((hash) => hashes.has(hash))
  const logIds = new Set<string>()
  for (const scan of LOG_TABLES) {
    for await (const row of rowsOf(db, projectId, scan)) {
      const id = String(row[scan.key[0] ?? ''])
      if (!logIds.has(id) && scan.columns.some((column) => holds(textIn(row[column])))) logIds.add(id)
    }
  }

  const runs = new Map<string, string>()
  for (const ids of batches([...logIds])) {
    const logs = await db.log.findMany({ where: { id: { in: ids } }, select: { runId: true } })
    const where = { id: { in: logs.map(({ runId }) => runId) } }
    for (const { id, name } of await db.log.findMany({ where, select: { id: true, name: true } }))
      runs.set(id, name)
  }
  return Array.from(runs, ([id, name]) => ({ id, name: secret.removeFrom(name) }))
}

/** A build keeps its text after its run has moved, or has lost the edit that held the secret. */
export async function buildsHolding({ db, projectId }: Store, secret: Secret): Promise<string[]> {
  const key = ['buildId', 'name', 'position']
  const chunks: Scan = {
    table: 'DatasetChunk',
    key,
    columns: ['bytes'],
    within: childOf('DatasetBuild', 'buildId'),
  }
  const ids = new Set<string>()
  let tail = ''
  for await (const { buildId, position, bytes } of rowsOf<ScannedRow & { buildId: string }>(
    db,
    projectId,
    chunks,
  )) {
    if (ids.has(buildId)) continue
    const text = (Number(position) > 0 ? tail : '') + textIn(bytes)
    if (secret.isIn(text)) ids.add(buildId)
    tail = text.slice(-secret.reach)
  }
  return [...ids]
}

/** The ids of some runs of the project, with those of their branches. */
export async function logsOfRuns({ db, projectId }: Store, runIds: readonly string[]): Promise<string[]> {
  const ids = []
  for (const batch of batches(runIds)) {
    const logs = await db.log.findMany({
      where: { runId: { in: batch } },
      select: { id: true, projectId: true },
    })
    ids.push(...logs.filter((log) => log.projectId === projectId).map(({ id }) => id))
  }
  return ids
}
