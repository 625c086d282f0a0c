import { O200K_TOKEN_SPLIT_REGEX } from 'gpt-tokenizer/encodingParams/constants'
import { LONGEST_WORD, tokensInWord } from './byte-pairs'

export type CountTokens = (text: string) => number

/*
 * o200k splits a text by a pattern, and encodes each match by itself. Logs repeat the same few words without end, so a
 * text is cut wherever a match is sure to end, and only a stretch that is not remembered is encoded. Text that spells a
 * special token is ordinary text in a log.
 */

const [SIGN, LOWER, UPPER, DIGIT, APOSTROPHE, SLASH, BREAK, SPACE, WIDE] = [0, 1, 2, 3, 4, 5, 6, 7, 8]
/** The letter after an apostrophe, since a contraction such as 'lL is one match whatever its case. */
const CONTRACTED = 9

const PATTERNS = [/[^\w\s'/]|_/, /[a-z]/, /[A-Z]/, /\d/, /'/, /\//, /[\r\n]/, /\s/]
/** Dashes, quotes, arrows, boxes and ticks, of which tools' output is full. */
const WIDE_SIGNS = [
  [0x2010, 0x2027],
  [0x2190, 0x245f],
  [0x2500, 0x2775],
] as const

const KINDS = new Uint8Array(2 ** 16).fill(WIDE)
for (let code = 0; code < 128; code++)
  KINDS[code] = PATTERNS.findIndex((pattern) => pattern.test(String.fromCharCode(code)))
for (const [first, last] of WIDE_SIGNS) KINDS.fill(SIGN, first, last + 1)

/** What o200k's pattern comes to for a text with no character of the kind `WIDE`. It is many times as fast. */
const NARROW_WORD =
  /[^\r\nA-Za-z\d]?(?:[A-Z]*[a-z]+|[A-Z]+)(?:'(?:[sSdDmMtT]|[lL]{2}|[vVrR][eE]))?|\d{1,3}| ?[^\sA-Za-z\d]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+/g

const bits = (...kinds: number[]): number => kinds.reduce((all, kind) => all | (1 << kind), 0)
const AFTER_LETTER = bits(SIGN, DIGIT, SLASH, BREAK, SPACE)
const AFTER_SIGN = bits(DIGIT, SPACE)

/** For each kind of character, a bit for each kind that cannot follow it within a match. */
const ENDS_BEFORE = new Uint16Array(CONTRACTED + 1)
ENDS_BEFORE[LOWER] = AFTER_LETTER | bits(UPPER)
ENDS_BEFORE[UPPER] = ENDS_BEFORE[CONTRACTED] = AFTER_LETTER
ENDS_BEFORE[DIGIT] = bits(SIGN, LOWER, UPPER, APOSTROPHE, SLASH, BREAK, SPACE)
ENDS_BEFORE[SIGN] = ENDS_BEFORE[APOSTROPHE] = ENDS_BEFORE[SLASH] = AFTER_SIGN
ENDS_BEFORE[BREAK] = bits(SIGN, LOWER, UPPER, DIGIT, APOSTROPHE)

const KIND_BITS = 4

/** By the kinds of a character and the next: the kind that the second counts as, and above that whether a match ends. */
const STEPS = Uint8Array.from({ length: 1 << (2 * KIND_BITS) }, (_, pair) => {
  const [before, kind] = [pair >> KIND_BITS, pair % (1 << KIND_BITS)]
  const ends = ((ENDS_BEFORE[before] ?? 0) >> kind) & 1
  return (ends << KIND_BITS) | (before === APOSTROPHE && kind === LOWER ? CONTRACTED : kind)
})

/** Two words for each slot: 56 bits of a stretch's digest, then its count in the last 8. A newer stretch takes the slot. */
const REMEMBERED = new Int32Array(2 << 18)

function encodeStretch(stretch: string): number {
  let isNarrow = true
  for (let at = 0; at < stretch.length; at++) isNarrow &&= KINDS[stretch.charCodeAt(at)] !== WIDE
  let count = 0
  for (const word of stretch.match(isNarrow ? NARROW_WORD : O200K_TOKEN_SPLIT_REGEX) ?? [])
    count += tokensInWord(word)
  return count
}

/** Its numbers are written out, since the bundler makes variables of constants, which would be read for each character. */
function countRange(text: string, from: number, to: number): number {
  const kinds = KINDS
  const steps = STEPS
  const remembered = REMEMBERED
  let total = 0
  let kind = from < to ? (kinds[text.charCodeAt(from)] ?? 0) : 0
  for (let at = from; at < to;) {
    const start = at
    let code = text.charCodeAt(at)
    let high = 0x2545f491
    let low = 0x27d4eb2f
    for (let step = 0; step < 16;) {
      high = Math.imul(high ^ code, 0x9e3779b1)
      high = (high << 13) | (high >>> 19)
      low = Math.imul(low + code, 0x85ebca77)
      low = (low << 17) | (low >>> 15)
      if (++at === to) break
      code = text.charCodeAt(at)
      step = steps[(kind << 4) | (kinds[code] ?? 0)] ?? 0
      kind = step & 15
    }
    const slot = (Math.imul(high ^ (low >>> 11), 0x9e3779b1) >>> 14) << 1
    let count = (remembered[slot + 1] ?? 0) ^ (low & ~0xff)
    if (remembered[slot] !== high || count <= 0 || count > 0xff) {
      count = encodeStretch(text.slice(start, at))
      if (count <= 0xff) {
        remembered[slot] = high
        remembered[slot + 1] = (low & ~0xff) | count
      }
    }
    total += count
  }
  return total
}

/** Counts with o200k, the stand-in for a model whose own tokenizer is not at hand. A long text is counted in pieces. */
export const estimateTokens: CountTokens = (text) => {
  let total = 0
  let start = 0
  while (text.length - start > LONGEST_WORD) {
    const space = text.slice(start, start + LONGEST_WORD).lastIndexOf(' ')
    const length = space > LONGEST_WORD / 2 ? space : LONGEST_WORD
    total += countRange(text, start, start + length)
    start += length
  }
  return total + countRange(text, start, text.length)
}
