import { range } from 'd3-array'
import { batches } from '../bulk'
import { LONG_READ } from '../dialect'
import type { Phrase } from '../shared/search/words'
import { MOST_SIDE_READS } from '../sqlite-side-reads'
import type { Store } from '../store'
import { TextMarks } from './marks'
import type { Matched } from './word-index'

// FTS5 takes as long as there are texts with the words, yet one match is enough to find a run. So where runs have many
// matches, only every third block of ids is searched at first. The texts that one transaction adds get their ids in
// the order of their hashes, so that is a fair sample of each run. Other blocks are searched when a run needs them.

/** The 2,000 texts of a full transaction then always include one sampled block's worth. */
const TEXTS_PER_BLOCK = 640
const SAMPLED_EVERY = 3
/** With so many, the sample misses about one run in fifty. */
const MANY_MATCHES_PER_RUN = 12
/** So many take about as long as the way to another thread and back. */
const FEW_BLOCKS = 8
/** Among so many, a common phrase takes over 10 ms. */
const MANY_BLOCKS = 64

const blockOf = (id: number): number => Math.floor(id / TEXTS_PER_BLOCK)

/** The first and last id of each stretch of neighbours among some rising blocks. FTS5 seeks once for each. */
function stretchesOf(blocks: readonly number[]): [number, number][] {
  const stretches: [number, number][] = []
  for (const block of blocks) {
    const [first, last] = [block * TEXTS_PER_BLOCK, (block + 1) * TEXTS_PER_BLOCK - 1]
    const before = stretches.at(-1)
    if (before?.[1] === first - 1) before[1] = last
    else stretches.push([first, last])
  }
  return stretches
}

/** Lists of the ids that match in some rising blocks. Each core takes a share of the blocks. */
async function matchIn({ db }: Store, query: string, blocks: readonly number[]): Promise<string[]> {
  const isLong = blocks.length > FEW_BLOCKS
  const share = Math.ceil(blocks.length / (isLong ? MOST_SIDE_READS : 1))
  const found = [...batches(blocks, share)].map((some) =>
    db.$queryRawUnsafe<{ ids: string | null }[]>(
      `WITH stretch AS MATERIALIZED (SELECT "value" ->> 0 AS "first", "value" ->> 1 AS "last" FROM json_each($1))
      SELECT ${isLong ? LONG_READ : ''} group_concat(words."rowid") AS "ids" FROM stretch CROSS JOIN "SearchWords" AS words
      WHERE "SearchWords" MATCH $2 AND words."rowid" BETWEEN "first" AND "last"`,
      JSON.stringify(stretchesOf(some)),
      query,
    ),
  )
  return (await Promise.all(found)).flatMap(([row]) => row?.ids ?? [])
}

async function matchesPerRun(store: Store, query: string, blocks: number): Promise<number> {
  const probed = range(FEW_BLOCKS).map((index) => Math.floor((blocks * index) / FEW_BLOCKS))
  const [lists, runs] = await Promise.all([matchIn(store, query, probed), store.db.searchEntry.count()])
  return (lists.flatMap((list) => list.split(',')).length * blocks) / FEW_BLOCKS / runs
}

export async function matchWithFts5(store: Store, phrases: readonly Phrase[]): Promise<Matched> {
  // Every word is quoted, so none is read as an operator.
  const query = phrases.map(({ words, prefix }) => `"${words.join(' ')}"${prefix ? '*' : ''}`).join(' ')
  const last = (await store.db.searchText.findFirst({ orderBy: { id: 'desc' } }))?.id ?? 0
  const blocks = range(blockOf(last) + 1)
  const marks = new TextMarks(last)
  const unsearched = new Set(blocks)
  async function search(some: readonly number[]): Promise<void> {
    for (const list of await matchIn(store, query, some)) marks.add(list)
    for (const block of some) unsearched.delete(block)
  }
  // At each seek, FTS5 would gather all the words of a prefix again.
  const isSampled =
    blocks.length >= MANY_BLOCKS &&
    !phrases.some(({ prefix }) => prefix) &&
    (await matchesPerRun(store, query, blocks.length)) >= MANY_MATCHES_PER_RUN
  await search(isSampled ? blocks.filter((block) => block % SAMPLED_EVERY === 0) : blocks)
  if (!isSampled) return { marks }
  return {
    marks,
    complete(texts) {
      const needed = new Set(Array.from(texts, blockOf))
      return search([...unsearched].filter((block) => needed.has(block)))
    },
  }
}
