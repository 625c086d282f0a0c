import { numbering, partText, type Log, type Numbered, type Part } from '@/server/engine/log'

/** Words that follow each other. With `prefix`, the last may go on. */
export interface Phrase {
  readonly words: readonly string[]
  readonly prefix: boolean
}

export const WORD_CHARACTER = String.raw`\p{L}\p{N}\p{M}\p{Co}`
/** Scripts that put no space between words. Each of their characters is indexed as a word. */
export const UNSPACED = /[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]/g

const WORD = new RegExp(`[${WORD_CHARACTER}]+`, 'gu')
// eslint-disable-next-line no-control-regex -- a terminal's colour codes begin with ESC
const COLOUR_CODE = /\u001b\[[\d;]*[a-zA-Z]/g
const JSON_ESCAPE = /\\(?:u[\da-fA-F]{4}|[nrt"\\/])/g

/** A shorter beginning stands for too many words to merge quickly. */
const SHORTEST_PREFIX = 3
/** Each word costs a walk through the index, and so many already single out a message. */
const MOST_WORDS = 32

const LETTERS: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t' }

function unescaped(escape: string): string {
  const letter = escape.charAt(1)
  return letter === 'u' ? String.fromCharCode(parseInt(escape.slice(2), 16)) : (LETTERS[letter] ?? letter)
}

/** In the source text of arguments, `\n` would join the word after it. */
const readable = (part: Part): string =>
  part.type === 'tool_call' ? partText(part).replace(JSON_ESCAPE, unescaped) : partText(part)

function rawText(entry: Numbered): string {
  if ('parts' in entry) return entry.parts.map(readable).join('\n')
  if (entry.kind === 'preamble') return entry.system ?? ''
  return entry.kind === 'call' ? (entry.error ?? '') : ''
}

/** What a search over all runs sees of a message, a summary, a system prompt or a failed call. */
export const searchableText = (entry: Numbered): string => rawText(entry).replace(COLOUR_CODE, '').trim()

/** One for each of a log's numbers. */
export function* searchableTexts(log: Log): Generator<string> {
  for (const entry of numbering(log)) yield searchableText(entry)
}

/** The text with its words set apart, as an index takes it. */
export const spaced = (text: string): string => text.replace(UNSPACED, ' $& ')

export const wordsOf = (text: string): string[] => spaced(text).match(WORD) ?? []

/**
 * The phrases that a message must hold: each stretch between spaces or in double quotes. Punctuation only
 * parts words, so no text is a syntax error. A text without a word gives none.
 */
export function phrasesOf(query: string): Phrase[] {
  const phrases: Phrase[] = []
  let room = MOST_WORDS
  for (const [stretch] of query.matchAll(/"[^"]*"\*?|[^\s"]+/g)) {
    const words = wordsOf(stretch).slice(0, room)
    const last = words.at(-1)
    if (last === undefined) continue
    room -= words.length
    phrases.push({ words, prefix: stretch.endsWith('*') && last.length >= SHORTEST_PREFIX })
  }
  return phrases
}
