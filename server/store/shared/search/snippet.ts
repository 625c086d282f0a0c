import { endOfMatch, spellingsOf } from '@/server/common/literal'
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

/** These are made once, since a class of all letters takes milliseconds to compile. */
const APART = `[^${WORD_CHARACTER}]`
const EDGE = `${APART}|${UNSPACED.source}`
const START = new RegExp(`(?<=^|${EDGE})|(?=${UNSPACED.source})`, 'uy')
const END = new RegExp(`(?=$|${EDGE})|(?<=${UNSPACED.source})`, 'uy')
const GAP = new RegExp(`${APART}*`, 'uy')

/** Gives the start and the end of the first place in a text that has some phrase. */
type PhraseFinder = (text: string) => readonly [number, number] | undefined

/** Words hold no character that a pattern would read as syntax. */
function finderOf({ words, prefix }: Phrase): PhraseFinder {
  const sources = words.map((word) => spellingsOf(word).join('|'))
  const [opening, sticky] = [
    new RegExp(`(?=${sources[0] ?? ''})`, 'giu'),
    sources.map((word) => new RegExp(word, 'iuy')),
  ]
  return (text) => {
    for (const { index: start } of text.matchAll(opening)) {
      let at = endOfMatch(START, text, start)
      sticky.forEach(
        (word, index) => (at = endOfMatch(word, text, index > 0 ? endOfMatch(GAP, text, at) : at)),
      )
      if ((prefix ? at : endOfMatch(END, text, at)) >= 0) return [start, at]
    }
    return undefined
  }
}

const flat = (text: string): string => text.replace(/\s+/g, ' ').toWellFormed()

function snippetOf(text: string, finders: readonly PhraseFinder[]): Snippet {
  for (const find of finders) {
    const [from, to] = find(text) ?? []
    if (from === undefined) continue
    const match = text.slice(from, to).slice(0, LONGEST_MATCH).toWellFormed()
    const [start, end] = [Math.max(0, from - BEFORE), from + match.length]
    const before = (start > 0 ? '…' : '') + flat(text.slice(start, from))
    return { before, match, after: flat(text.slice(end, end + AFTER)) }
  }
  return { before: '', match: '', after: flat(text.slice(0, AFTER)) }
}

/** Finds the place in a text that best shows why it matched: the whole query in a row, or else its longest phrase. */
export function snippetsFor(query: string): (text: string) => Snippet {
  const phrases = phrasesOf(query)
  const length = ({ words }: Phrase): number => words.join().length
  const whole = { words: phrases.flatMap(({ words }) => words), prefix: phrases.at(-1)?.prefix ?? false }
  const finders = [whole, ...phrases.toSorted((a, b) => length(b) - length(a))].map(finderOf)
  return (text) => snippetOf(text, finders)
}
