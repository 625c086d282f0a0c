import { spellingsOf } from '@/server/common/literal'
import { phrasesOf, UNSPACED, WORD_CHARACTER, type Phrase } from './words'

export interface Snippet {
  readonly before: string
  /** As the message spells it. */
  readonly match: string
  readonly after: string
}

const BEFORE = 40
const AFTER = 160
const LONGEST_MATCH = 200

/** Words hold no character that a pattern would read as syntax. */
function patternOf({ words, prefix }: Phrase): RegExp {
  const apart = `[^${WORD_CHARACTER}]`
  const edge = `${apart}|${UNSPACED.source}`
  const start = `(?:(?<=^|${edge})|(?=${UNSPACED.source}))`
  const end = prefix ? '' : `(?:(?=$|${edge})|(?<=${UNSPACED.source}))`
  return new RegExp(
    start + words.map((word) => `(?:${spellingsOf(word).join('|')})`).join(`${apart}*`) + end,
    'iu',
  )
}

const flat = (text: string): string => text.replace(/\s+/g, ' ').toWellFormed()

function snippetOf(text: string, patterns: readonly RegExp[]): Snippet {
  for (const pattern of patterns) {
    const found = pattern.exec(text)
    if (!found) continue
    const match = found[0].slice(0, LONGEST_MATCH).toWellFormed()
    const [start, end] = [Math.max(0, found.index - BEFORE), found.index + match.length]
    const before = (start > 0 ? '…' : '') + flat(text.slice(start, found.index))
    return { before, match, after: flat(text.slice(end, end + AFTER)) }
  }
  return { before: '', match: '', after: flat(text.slice(0, AFTER)) }
}

/** Finds the place in a text that best shows why it matched: the whole query in a row, or else its longest phrase. */
export function snippetsFor(query: string): (text: string) => Snippet {
  const phrases = phrasesOf(query)
  const length = ({ words }: Phrase): number => words.join().length
  const whole = { words: phrases.flatMap(({ words }) => words), prefix: phrases.at(-1)?.prefix ?? false }
  const patterns = [whole, ...phrases.toSorted((a, b) => length(b) - length(a))].map(patternOf)
  return (text) => snippetOf(text, patterns)
}
