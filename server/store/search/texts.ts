import { setImmediate as breathe } from 'node:timers/promises'
import { must } from '@/server/common/control'
import { insertRows } from '../bulk'
import { joined, textsIn } from '../dialect'
import type { Store, Transaction } from '../store'
import { transactionOn } from '../transactions'
import { findRuns } from './find'
import { searchTextsOf, type SearchTexts } from './hashed-texts'
import type { SearchIndex } from './search'
import { wordsIn } from './word-index'

// Each distinct text has an id in SearchText, and its words in SearchWords under that id. A run's SearchEntry
// lists the ids of its texts by number.

/** One batch is one transaction, which other writers wait for. FTS5 merges less, the larger they are. */
const CHARACTERS_PER_BATCH = 3_000_000
const TEXTS_PER_BATCH = 2000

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

export const textSearch: SearchIndex = { prepare, prepareAll, link, find: findRuns }
