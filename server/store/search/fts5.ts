import { createHash } from 'node:crypto'
import { setImmediate as breathe } from 'node:timers/promises'
import { spaced, type Phrase } from '@/server/engine/search/words'
import { insertRows, placeholders, ROWS_PER_STATEMENT } from '../bulk'
import { columnText, type Store, type Transaction } from '../store'
import type { Matches, SearchIndex } from './search'

// Each distinct text has an id in SearchText, and its words in SearchWords under that id. A run's SearchEntry
// lists the ids of its texts by number. A search marks the ids that match, then reads through the lists once.
// A join on a table of (text, run) pairs would cost a look-up for each match, and a common word has millions.

/** One batch is one transaction, which other writers wait for. */
const CHARACTERS_PER_BATCH = 1_000_000
const ENTRIES_PER_READ = 2000
const [COMMA, ZERO] = [44, 48]

async function idsOf(db: Transaction, hashes: readonly string[]): Promise<Map<string, number>> {
  const rows = await db.$queryRawUnsafe<{ hash: string; id: number | bigint }[]>(
    `SELECT "hash", "id" FROM "SearchText" WHERE "hash" IN (${placeholders(hashes.length)})`,
    ...hashes,
  )
  return new Map(rows.map(({ hash, id }) => [hash, Number(id)]))
}

async function addTexts(tx: Transaction, texts: readonly (readonly [string, string])[]): Promise<void> {
  // It returns only the rows that it added, so a text that another writer brought first is not indexed again.
  const added = await tx.$queryRawUnsafe<{ hash: string; id: number | bigint }[]>(
    `INSERT INTO "SearchText" ("hash") VALUES ${texts.map(() => '(?)').join()} ON CONFLICT DO NOTHING RETURNING "hash", "id"`,
    ...texts.map(([hash]) => hash),
  )
  if (added.length === 0) return
  const byHash = new Map(texts)
  await tx.$executeRawUnsafe(
    `INSERT INTO "SearchWords" ("rowid", "text") VALUES ${added.map(() => '(?, ?)').join()}`,
    ...added.flatMap(({ hash, id }) => [Number(id), spaced(columnText(byHash.get(hash) ?? ''))]),
  )
}

/** Takes texts by hash, and gives their ids by hash. */
async function indexBatch({ db }: Store, texts: ReadonlyMap<string, string>): Promise<Map<string, number>> {
  const hashes = [...texts.keys()]
  const known = await idsOf(db, hashes)
  const unseen = [...texts].filter(([hash]) => !known.has(hash))
  if (unseen.length === 0) return known
  await db.$transaction((tx) => addTexts(tx, unseen))
  return idsOf(db, hashes)
}

async function prepare(store: Store, texts: Iterable<string>): Promise<string> {
  const hashes: string[] = []
  const ids = new Map<string, number>()
  const batch = new Map<string, string>()
  let size = 0
  const flush = async (): Promise<void> => {
    for (const [hash, id] of await indexBatch(store, batch)) ids.set(hash, id)
    batch.clear()
    size = 0
    await breathe()
  }
  for (const text of texts) {
    const hash = text && createHash('sha256').update(text).digest().toString('base64url', 0, 16)
    hashes.push(hash)
    if (!text || ids.has(hash)) continue
    batch.set(hash, text)
    size += text.length
    if (batch.size === ROWS_PER_STATEMENT || size >= CHARACTERS_PER_BATCH) await flush()
  }
  if (batch.size > 0) await flush()
  return hashes.map((hash) => ids.get(hash) ?? '').join()
}

async function link({ projectId }: Store, tx: Transaction, logId: string, textIds: string): Promise<void> {
  await tx.$executeRaw`DELETE FROM "SearchEntry" WHERE "logId" = ${logId}`
  await insertRows(tx, 'SearchEntry', [{ logId, projectId, textIds }])
}

/** Reads the ids between commas without making a string of each. An empty one is 0, which is no text's id. */
function matchesIn(textIds: string, marks: Uint8Array): Matches {
  let [first, count] = [0, 0]
  for (let at = 0, number = 0; at <= textIds.length; at++, number++) {
    let id = 0
    for (let code; at < textIds.length && (code = textIds.charCodeAt(at)) !== COMMA; at++)
      id = id * 10 + code - ZERO
    if (marks[id] === 1 && count++ === 0) first = number
  }
  return { first, count }
}

/** A 1 at the id of each text that matches. Every word is quoted, so none is read as an operator. */
async function matchingTexts({ db }: Store, phrases: readonly Phrase[]): Promise<Uint8Array | undefined> {
  const query = phrases.map(({ words, prefix }) => `"${words.join(' ')}"${prefix ? '*' : ''}`).join(' ')
  const [found] = await db.$queryRaw<{ ids: string; last: number | bigint }[]>`
    SELECT json_group_array("rowid") AS "ids", (SELECT max("id") FROM "SearchText") AS "last"
    FROM "SearchWords" WHERE "SearchWords" MATCH ${query}`
  const ids = JSON.parse(found?.ids ?? '[]') as number[]
  if (ids.length === 0) return undefined
  const marks = new Uint8Array(Number(found?.last) + 1)
  for (const id of ids) marks[id] = 1
  return marks
}

/** Each run's id and its list. They come many to a row, since the driver is slow for each row. */
async function* entriesOf({ db, projectId }: Store): AsyncGenerator<string[][]> {
  for (let after = ''; ; await breathe()) {
    const [read] = await db.$queryRaw<{ entries: string | null; last: string }[]>`
      SELECT group_concat("logId" || ' ' || "textIds", ';') AS "entries", max("logId") AS "last" FROM (
        SELECT "logId", "textIds" FROM "SearchEntry" WHERE "projectId" = ${projectId} AND "logId" > ${after}
        ORDER BY "logId" LIMIT ${ENTRIES_PER_READ})`
    if (!read?.entries) return
    yield read.entries.split(';').map((entry) => entry.split(' '))
    after = read.last
  }
}

async function find(store: Store, phrases: readonly Phrase[]): Promise<Map<string, Matches>> {
  const found = new Map<string, Matches>()
  const marks = phrases.length > 0 && (await matchingTexts(store, phrases))
  if (!marks) return found
  for await (const entries of entriesOf(store)) {
    for (const [runId = '', textIds = ''] of entries) {
      const matches = matchesIn(textIds, marks)
      if (matches.count > 0) found.set(runId, matches)
    }
  }
  return found
}

export const fts5Search: SearchIndex = { prepare, link, find }
