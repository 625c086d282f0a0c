import { createHash } from 'node:crypto'
import { gunzipSync } from 'node:zlib'
import { Prisma } from '../generated/client'
import { getLog } from '../logs'
import { sourcesOf } from '../sources'
import type { Store } from '../store'
import { hashesIn, readTexts } from '../texts'

/** They say when and by whom a run was stored, and not what. */
const INCIDENTAL = [
  'id',
  'runId',
  'logId',
  'projectId',
  'actorId',
  'revision',
  'edition',
  'createdAt',
  'updatedAt',
]
/** Their rows hold ids that a store gives out, so they are read through those. */
const INDIRECT = ['LogSource', 'SearchEntry']
/** It says where else a run was met, and not what it is. */
const SIGHTINGS = 'LogCopy'

const readable = (row: object) =>
  Object.fromEntries(
    Object.entries(row)
      .filter(([column]) => !INCIDENTAL.includes(column))
      .sort(([a], [b]) => a.localeCompare(b))
      .map(([column, value]) => [
        column,
        value instanceof Uint8Array && column !== 'tallies' ? gunzipSync(value).toString() : String(value),
      ]),
  )

const inOrder = <T>(rows: T[]) => rows.sort((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1))

/** All that a store holds of a run, from every table that names one, in a form that is the same in any store. */
export async function storedRun(store: Store, logId: string) {
  const { db } = store
  const tables: Record<string, Record<string, string>[]> = { Log: [readable(await getLog(store, logId))] }
  for (const table of Object.keys(Prisma.ModelName).filter((name) => !INDIRECT.includes(name))) {
    if (table === SIGHTINGS || !('logId' in Reflect.get(Prisma, `${table}ScalarFieldEnum`))) continue
    const rows = await db.$queryRawUnsafe<object[]>(`SELECT * FROM "${table}" WHERE "logId" = $1`, logId)
    tables[table] = inOrder(rows.map(readable))
  }
  const referred = [...new Set(tables.LogPage!.flatMap(({ bytes }) => hashesIn(bytes!)))]
  const lostTexts = referred.length - (await readTexts(store, referred)).size

  const hashes = new Map((await db.searchText.findMany()).map(({ id, hash }) => [String(id), hash]))
  const { textIds } = await db.searchEntry.findUniqueOrThrow({ where: { logId } })
  const sources = []
  for (const { path, size, read } of await sourcesOf(store, logId)) {
    const hash = createHash('sha256')
    for await (const piece of read()) hash.update(piece)
    sources.push({ path, size, sha256: hash.digest('hex') })
  }
  const searched = textIds.split(',').map((id) => id && hashes.get(id))
  return { ...tables, lostTexts, searched, sources: inOrder(sources) }
}
