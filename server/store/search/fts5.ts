import { availableParallelism } from 'node:os'
import { insertValues, ONE_BY_ONE, ROWS_MARK } from '../bulk'
import { spaced } from '../shared/search/words'
import type { SideReads } from '../side-reads'
import { columnText } from '../store'
import type { WordIndex } from './word-index'

/** What FTS5 is given of a text. It needs the same again to delete the text's words. */
const indexedForm = (text: string): string => spaced(columnText(text))

/** Among so many, a common phrase takes over 10 ms. */
const MANY_TEXTS = 40_000
const MOST_RANGES = 8

/** Lists of the ids of the texts that match. Each core looks through a range of them, up to `last`. */
export async function matchOnAllCores(reads: SideReads, query: string, last: number): Promise<string[]> {
  const ranges = Math.min(MOST_RANGES, availableParallelism())
  const edge = (index: number): number => Math.ceil((last * index) / ranges)
  const lists = Array.from({ length: ranges }, (_, index) =>
    reads.text(`SELECT group_concat("rowid") FROM "SearchWords" WHERE "SearchWords" MATCH '${query.replaceAll("'", "''")}'
      AND "rowid" > ${edge(index)} AND "rowid" <= ${edge(index + 1)}`),
  )
  return (await Promise.all(lists)).filter((list) => list !== null)
}

export const fts5Words: WordIndex = {
  prepare(texts) {
    const forms = new Map([...texts].map(([hash, text]) => [hash, indexedForm(text)]))
    return async (tx, ids) => {
      // FTS5 writes a segment whenever an id is lower than the one before.
      const rising = [...ids].sort(([, a], [, b]) => a - b)
      await insertValues(
        tx,
        `INSERT INTO "SearchWords" ("rowid", "text") VALUES ${ROWS_MARK} ${ONE_BY_ONE}`,
        rising.map(([hash, id]) => [id, forms.get(hash) ?? '']),
      )
    }
  },

  async match({ db, sideReads }, phrases) {
    // Every word is quoted, so none is read as an operator.
    const query = phrases.map(({ words, prefix }) => `"${words.join(' ')}"${prefix ? '*' : ''}`).join(' ')
    const last = (await db.searchText.findFirst({ orderBy: { id: 'desc' } }))?.id ?? 0
    if (sideReads && last > MANY_TEXTS) return { lists: await matchOnAllCores(sideReads, query, last), last }
    const [found] = await db.$queryRaw<{ ids: string | null }[]>`
      SELECT group_concat("rowid") AS "ids" FROM "SearchWords" WHERE "SearchWords" MATCH ${query} AND "rowid" <= ${last}`
    return { lists: found?.ids ? [found.ids] : [], last }
  },
}
