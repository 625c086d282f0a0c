/**
 * Finds the ends of JSON values, which `JSON.parse` then reads. Streaming parsers do both, but they stop at the first
 * broken record, and are slower: on real logs, @streamparser/json 0.0.26 read 37 MB/s, stream-json 1.9 read 15, and this 100.
 */
import { LIMITS } from './limits'

const QUOTE = 0x22
const COMMA = 0x2c
const OPEN_ARRAY = 0x5b
const CLOSE_ARRAY = 0x5d
const OPEN_OBJECT = 0x7b
const CLOSE_OBJECT = 0x7d
const SPACE = 0x20
const COLON = 0x3a
const BACKSLASH = 0x5c

export const isOpener = (char: string | undefined): boolean => char === '{' || char === '['

/**
 * `whole`: the brackets balance. `open`: the text ran out. `torn`: a line ends inside a string, or a new
 * value starts where none can, as after a writer crashed. `deep`: it is nested past the limit.
 */
export interface Extent {
  readonly state: 'whole' | 'open' | 'torn' | 'deep'
  readonly end: number
}

/** Whether an odd number of backslashes stands right before `at`, counting none at or before `quote`. */
function isEscaped(text: string, at: number, quote: number): boolean {
  let first = at
  while (first - 1 > quote && text.charCodeAt(first - 1) === BACKSLASH) first--
  return (at - first) % 2 === 1
}

/** The position of the quote that closes a string, or of the line break or end of text that comes first. */
export function endOfString(text: string, quote: number): number {
  let end = text.indexOf('"', quote + 1)
  while (end >= 0 && isEscaped(text, end, quote)) end = text.indexOf('"', end + 1)
  if (end < 0) end = text.length
  const lineBreak = text.slice(quote + 1, end).indexOf('\n')
  return lineBreak < 0 ? end : quote + 1 + lineBreak
}

/** Finds where a value ends, by brackets and quotes alone, in text that may come in pieces. `JSON.parse` judges the rest. */
export class ValueScan {
  #depth = 0
  #previous = COLON
  #hasBegun = false
  /** Set if the last piece ended inside a string: `escape` if right after its backslash. */
  #within: 'string' | 'escape' | undefined

  /** As `endOfString`, but remembers if the text ends inside the string. */
  #endOfString(text: string, quote: number): number {
    const end = endOfString(text, quote)
    if (end === text.length) this.#within = isEscaped(text, end, quote) ? 'escape' : 'string'
    return end
  }

  /** Call it again with the next piece for as long as the extent is `open`. */
  next(text: string, start: number): Extent {
    let [at, depth, previous] = [start, this.#depth, this.#previous]
    const first = this.#hasBegun ? -1 : start
    this.#hasBegun ||= start < text.length
    if (this.#within && at < text.length) {
      const before = this.#within === 'escape' && text[at] !== '\n' ? at : at - 1
      this.#within = undefined
      at = this.#endOfString(text, before)
      if (text[at] === '\n') return { state: 'torn', end: at }
      at++
    }
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at)
      if (depth === 0 && at > first && (code <= SPACE || code === COMMA || code === CLOSE_ARRAY)) {
        return { state: 'whole', end: at }
      }
      if (code <= SPACE) continue
      if (code === QUOTE) {
        at = this.#endOfString(text, at)
        if (text[at] === '\n') return { state: 'torn', end: at }
      } else if (code === OPEN_OBJECT || code === OPEN_ARRAY) {
        if (previous !== COLON && previous !== COMMA && previous !== OPEN_ARRAY)
          return { state: 'torn', end: at }
        if (++depth > LIMITS.jsonDepth) return { state: 'deep', end: at }
      } else if ((code === CLOSE_OBJECT || code === CLOSE_ARRAY) && --depth <= 0) {
        return { state: 'whole', end: at + 1 }
      }
      previous = code
    }
    this.#depth = depth
    this.#previous = previous
    return { state: 'open', end: text.length }
  }
}

export const scanValue = (text: string, start: number): Extent => new ValueScan().next(text, start)

const SPACES = /[\s\0- ]*/y

/** The first position from `start` that is not white space or a control character. */
export function skipSpace(text: string, start: number): number {
  SPACES.lastIndex = start
  return SPACES.test(text) ? SPACES.lastIndex : start
}

export function countLines(text: string, start: number, end: number): number {
  const range = text.slice(start, end)
  let lines = 0
  for (let at = range.indexOf('\n'); at >= 0; at = range.indexOf('\n', at + 1)) lines++
  return lines
}
