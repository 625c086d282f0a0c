import { insertValues, ONE_BY_ONE, ROWS_MARK } from '../bulk'
import { spaced } from '../shared/search/words'
import { columnText } from '../store'
import { matchWithFts5 } from './fts5-match'
import type { WordIndex } from './word-index'

/** What FTS5 is given of a text. It needs the same again to delete the text's words. */
const indexedForm = (text: string): string => spaced(columnText(text))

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

  match: matchWithFts5,
}
