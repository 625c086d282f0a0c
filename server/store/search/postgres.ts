import { createHash } from 'node:crypto'
import { Prisma } from '../generated/client'
import { wordsOf, type Phrase } from '../shared/search/words'
import { TextMarks } from './marks'
import type { WordIndex } from './word-index'

// Pleat splits the words itself, since PostgreSQL's parser keeps paths and numbers whole and drops tags.

/** A tsvector forgets positions past 16,383, and those of a word past its 255th. It holds 1 MB. */
const WORDS_PER_PIECE = 16_000
const REPEATS_PER_PIECE = 255
const CHARACTERS_PER_PIECE = 200_000
/** The longest phrase, so that each lies whole in some piece. */
const OVERLAP = 32
/** A lexeme holds 2 KB. */
const LONGEST_WORD = 200

const folded = (word: string): string => word.toLowerCase().replaceAll('ς', 'σ')
const beginning = (word: string): string => word.slice(0, LONGEST_WORD).toWellFormed()

function lexemeOf(word: string): string {
  const lower = folded(word)
  return lower.length <= LONGEST_WORD
    ? lower
    : beginning(lower) + createHash('sha256').update(lower).digest('hex')
}

/** As literals. A word holds no quote or backslash. */
function* vectorsOf(text: string): Generator<string> {
  const words = wordsOf(text).map(lexemeOf)
  for (let start = 0; start < words.length;) {
    const positions = new Map<string, number[]>()
    let end = start
    for (
      let size = 0;
      end < words.length && end - start < WORDS_PER_PIECE && size < CHARACTERS_PER_PIECE;
      end++
    ) {
      const word = words[end] ?? ''
      const seen = positions.get(word) ?? []
      if (seen.length === REPEATS_PER_PIECE) break
      if (seen.push(end - start + 1) === 1) positions.set(word, seen)
      size += word.length
    }
    yield Array.from(positions, ([word, seen]) => `'${word}':${seen.join()}`).join(' ')
    start = end < words.length ? end - OVERLAP : end
  }
}

const queryOf = ({ words, prefix }: Phrase): string =>
  words
    .map((word, index) =>
      prefix && index === words.length - 1 ? `'${beginning(folded(word))}':*` : `'${lexemeOf(word)}'`,
    )
    .join(' <-> ')

export const postgresWords: WordIndex = {
  prepare(texts) {
    const vectors = new Map([...texts].map(([hash, text]) => [hash, [...vectorsOf(text)]]))
    return async (tx, ids) => {
      const pieces = [...ids].flatMap(([hash, id]) =>
        (vectors.get(hash) ?? []).map((words) => ({ id, words })),
      )
      await tx.$executeRaw`INSERT INTO "SearchWords" ("textId", "words")
        SELECT id, words::tsvector FROM json_to_recordset(${JSON.stringify(pieces)}::json) AS piece (id int, words text)`
    }
  },

  async match({ db }, phrases) {
    // A text's phrases may lie in different pieces.
    const holders = phrases.map(
      (phrase) => Prisma.sql`SELECT "textId" FROM "SearchWords" WHERE "words" @@ ${queryOf(phrase)}::tsquery`,
    )
    const [found] = await db.$queryRaw<{ ids: string | null; last: number | null }[]>`
      SELECT string_agg("textId"::text, ',') AS "ids", max("textId") AS "last"
      FROM (${Prisma.join(holders, ' INTERSECT ')}) AS found`
    const marks = new TextMarks(Number(found?.last ?? 0))
    marks.add(found?.ids)
    return { marks }
  },
}
