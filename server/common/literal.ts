/** The source of a regular expression that matches just this text. */
export const literal = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')

/** The ways to encode a text that look alike: as given, and with its accents composed and decomposed. */
export const spellingsOf = (text: string): string[] => [
  ...new Set([text, text.normalize('NFC'), text.normalize('NFD')]),
]

/** What a formatted text does not show: Markdown's marks for emphasis and code, and a terminal's colour codes. */
const UNSEEN = '(?:[*`]|\\x1b\\[[\\d;]{0,24}m){0,4}'
const IN_WORD = /^[\p{L}\p{N}_]/u

/** A tool call's arguments are JSON, which escapes quotes and line ends. */
const QUOTE = '\\\\?"'
const SPACE = '(?:\\s|\\\\[nrt])'

/** Characters of a query past this many must match as typed, since V8 cannot compile thousands of choices. */
const MOST_LENIENT = 500

function sourceOf(character: string): string {
  if (/^\s$/.test(character)) return SPACE
  if (character === '"') return QUOTE
  const spellings = spellingsOf(character).map(literal)
  return spellings.length > 1 ? `(?:${spellings.join('|')})` : spellings.join()
}

/**
 * Matches a string as a reader sees it: in any case, with accents encoded either way, with any white space for a
 * space, and across the marks of formatting at the edges of words.
 */
export function soughtPattern(query: string): RegExp {
  const characters = query.match(/[^]\p{M}*/gu) ?? []
  const sources = characters.map((character, index) => {
    if (index >= MOST_LENIENT) return literal(character)
    const before = characters[index - 1]
    const isEdge = before !== undefined && IN_WORD.test(before) !== IN_WORD.test(character)
    const isSpaced = before !== undefined && /\s/.test(before) !== /\s/.test(character)
    // Beside a mark that the query has itself, the pattern could match in very many ways.
    const mayHide = (isEdge || isSpaced) && !/[*`]/.test(before + character)
    return (mayHide ? UNSEEN : '') + sourceOf(character)
  })
  return new RegExp(sources.join(''), 'gi')
}

/** Offsets in a text. */
interface TextMatch {
  readonly start: number
  readonly end: number
}

/** The first few matches of a string, as `soughtPattern` finds them. */
export function matchesIn(text: string, query: string, most: number): TextMatch[] {
  const matches: TextMatch[] = []
  for (const match of query ? text.matchAll(soughtPattern(query)) : []) {
    if (matches.push({ start: match.index, end: match.index + match[0].length }) >= most) break
  }
  return matches
}

/** Where a sticky pattern ends if it is tried at a place. It is -1 if it does not match there, or if the place is -1. */
export function endOfMatch(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at
  return at >= 0 && pattern.test(text) ? pattern.lastIndex : -1
}
