import { setImmediate as breathe } from 'node:timers/promises'
import { LRUCache } from 'lru-cache'
import { must } from '@/server/common/control'
import { insertRows } from '../bulk'
import { either, joined, listOf, textsIn } from '../dialect'
import { projectEdition } from '../projects'
import type { Phrase } from '../shared/search/words'
import type { Store, Transaction } from '../store'
import { transactionOn } from '../transactions'
import { fts5Words } from './fts5'
import { searchTextsOf, type SearchTexts } from './hashed-texts'
import { postgresWords } from './postgres'
import type { Matches, SearchIndex } from './search'

// Each distinct text has an id in SearchText, and its words in SearchWords under that id. A run's SearchEntry
// lists the ids of its texts by number. A search marks the ids that match, then reads through the lists once.
// A join on a table of (text, run) pairs would cost a look-up for each match, and a common word has millions.

export interface Matched {
  readonly ids: string | null
  readonly last: number | bigint | null
}

/** The table SearchWords, which each database keeps in its own way. */
export interface WordIndex {
  /** Does the slow part for some texts, and gives what stores the words of those that then get an id. */
  prepare(
    texts: ReadonlyMap<string, string>,
  ): (tx: Transaction, ids: ReadonlyMap<string, number>) => Promise<void>
  /** The ids of the texts that hold all the phrases, between commas, and an id that none of them is above. */
  match(store: Store, phrases: readonly Phrase[]): Promise<Matched | undefined>
}

const wordsIn = (store: Store): WordIndex => either(store, fts5Words, postgresWords)

/** One batch is one transaction, which other writers wait for. FTS5 merges less, the larger they are. */
const CHARACTERS_PER_BATCH = 3_000_000
const TEXTS_PER_BATCH = 2000
const ENTRIES_PER_READ = 2000
const [SPACE, COMMA, ZERO] = [32, 44, 48]

/** Reads a list of `hash id`. */
const idsIn = (list: string | null | undefined): [string, number][] =>
  (list?.split(',') ?? []).map((pair) => {
    const [hash = '', id] = pair.split(' ')
    return [hash, Number(id)]
  })

async function idsOf(store: Store, db: Transaction, hashes: readonly string[]): Promise<[string, number][]> {
  const [found] = await db.$queryRawUnsafe<{ pairs: string | null }[]>(
    `SELECT ${joined(store, `"hash" || ' ' || "id"`, ',')} AS "pairs" FROM "SearchText"
    WHERE "hash" IN (${textsIn(store, '$1')})`,
    JSON.stringify(hashes),
  )
  return idsIn(found?.pairs)
}

/** Gives only those that it added, so a text that another writer brought first is not indexed again. */
async function addTexts(
  store: Store,
  tx: Transaction,
  hashes: readonly string[],
): Promise<Map<string, number>> {
  // Writers that go in one order cannot wait for each other. SQLite's parser needs the WHERE.
  const rows = await tx.$queryRawUnsafe<{ pair: string }[]>(
    `INSERT INTO "SearchText" ("hash") ${textsIn(store, '$1')} WHERE true
    ON CONFLICT DO NOTHING RETURNING "hash" || ' ' || "id" AS "pair"`,
    JSON.stringify(hashes.toSorted()),
  )
  return new Map(rows.flatMap(({ pair }) => idsIn(pair)))
}

/** Takes texts by hash, and gives their ids by hash. */
async function indexBatch(
  store: Store,
  texts: ReadonlyMap<string, string>,
): Promise<Iterable<[string, number]>> {
  const hashes = [...texts.keys()]
  const addWords = wordsIn(store).prepare(texts)
  // Any subject would do. There are few, since a restore holds their locks until its end.
  const added = await transactionOn(store, `texts ${hashes[0]?.[0]}`, async (tx) => {
    const ids = await addTexts(store, tx, hashes)
    if (ids.size > 0) await addWords(tx, ids)
    return ids
  })
  return added.size === texts.size ? added : idsOf(store, store.db, hashes)
}

async function prepareAll(store: Store, runs: readonly SearchTexts[]): Promise<string[]> {
  const all = new Map(runs.flatMap(({ texts }) => [...texts]))
  const ids = new Map(await idsOf(store, store.db, [...all.keys()]))
  const batch = new Map<string, string>()
  let size = 0
  const flush = async (): Promise<void> => {
    for (const [hash, id] of await indexBatch(store, batch)) ids.set(hash, id)
    batch.clear()
    size = 0
    await breathe()
  }
  for (const [hash, text] of all) {
    if (ids.has(hash)) continue
    batch.set(hash, text)
    size += text.length
    if (batch.size === TEXTS_PER_BATCH || size >= CHARACTERS_PER_BATCH) await flush()
  }
  if (batch.size > 0) await flush()
  return runs.map(({ hashes }) => hashes.map((hash) => ids.get(hash) ?? '').join())
}

const prepare = async (store: Store, texts: Iterable<string>): Promise<string> =>
  must((await prepareAll(store, [searchTextsOf(texts)]))[0])

async function link({ projectId }: Store, tx: Transaction, logId: string, textIds: string): Promise<void> {
  await tx.$executeRaw`DELETE FROM "SearchEntry" WHERE "logId" = ${logId}`
  await insertRows(tx, 'SearchEntry', [{ logId, projectId, textIds }])
}

/** Lists are read as bytes, which is quicker than by characters or as JSON. */
const bytesOf = (list: string): Buffer => Buffer.from(`${list},`, 'latin1')

/** An empty id reads as 0, which is no text's. */
function matchesIn(bytes: Uint8Array, start: number, end: number, marks: Uint8Array): Matches {
  let first = 0
  let count = 0
  for (let at = start, id = 0, number = 0; at <= end; at++) {
    const digit = (bytes[at] ?? 0) - ZERO
    if (digit >= 0) id = id * 10 + digit
    else {
      if (marks[id] === 1 && count++ === 0) first = number
      number++
      id = 0
    }
  }
  return { first, count }
}

/** A 1 at the id of each text that matches. */
async function matchingTexts(store: Store, phrases: readonly Phrase[]): Promise<Uint8Array | undefined> {
  const found = await wordsIn(store).match(store, phrases)
  if (!found?.ids) return undefined
  const marks = new Uint8Array(Number(found.last) + 1)
  const bytes = bytesOf(found.ids)
  for (let at = 0, id = 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? COMMA
    if (byte === COMMA) marks[id] = 1
    id = byte === COMMA ? 0 : id * 10 + byte - ZERO
  }
  return marks
}

/** Each run's id and then its list, with a space after both. They come many to a row, since the driver is slow for each row. */
async function* entriesOf(store: Store): AsyncGenerator<Buffer> {
  for (let after = ''; ; await breathe()) {
    const [read] = await store.db.$queryRaw<{ entries: string | null; last: string }[]>`
      SELECT ${listOf(store, `"logId" || ' ' || "textIds"`, ' ')} AS "entries", max("logId") AS "last" FROM (
        SELECT "logId", "textIds" FROM "SearchEntry" WHERE "projectId" = ${store.projectId} AND "logId" > ${after}
        ORDER BY "logId" LIMIT ${ENTRIES_PER_READ}) AS page`
    if (!read?.entries) return
    yield Buffer.from(`${read.entries} `, 'latin1')
    after = read.last
  }
}

async function scan(store: Store, phrases: readonly Phrase[]): Promise<Map<string, Matches>> {
  const found = new Map<string, Matches>()
  const marks = phrases.length > 0 && (await matchingTexts(store, phrases))
  if (!marks) return found
  for await (const entries of entriesOf(store)) {
    for (let start = 0; start < entries.length;) {
      const middle = entries.indexOf(SPACE, start)
      const end = entries.indexOf(SPACE, middle + 1)
      const matches = matchesIn(entries, middle + 1, end, marks)
      if (matches.count > 0) found.set(entries.toString('latin1', start, middle), matches)
      start = end + 1
    }
  }
  return found
}

/** One page asks for a search several times: for its rows, its totals and its groups, and again for each sort. */
const recent = new LRUCache<string, Promise<ReadonlyMap<string, Matches>>>({
  max: 8,
  ttl: 60_000,
  ttlAutopurge: true,
})

async function find(store: Store, phrases: readonly Phrase[]): Promise<ReadonlyMap<string, Matches>> {
  // Whatever changes a project's runs gives it a new edition, in the same transaction.
  const key = JSON.stringify([store.location, store.projectId, await projectEdition(store), phrases])
  const found = recent.get(key) ?? scan(store, phrases)
  recent.set(key, found, { noUpdateTTL: true })
  found.catch(() => recent.delete(key))
  return found
}

export const textSearch: SearchIndex = { prepare, prepareAll, link, find }
