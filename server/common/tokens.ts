import { countTokens } from 'gpt-tokenizer/encoding/o200k_base'

export type CountTokens = (text: string) => number

/** Text that spells a special token is ordinary text in a log. */
const PLAIN = { disallowedSpecial: new Set<string>() }

/** BPE is superlinear in the length of an unbroken word, so long texts are counted in pieces. */
const PIECE = 8192

/*
 * o200k splits a text by a pattern, and encodes each match by itself. Logs repeat the same few words without end, so a
 * text is cut wherever a match is sure to end, and the library is asked only about a stretch that is not remembered.
 */

const [SIGN, LOWER, UPPER, DIGIT, APOSTROPHE, SLASH, BREAK, SPACE, WIDE] = [0, 1, 2, 3, 4, 5, 6, 7, 8]
/** The letter after an apostrophe, since a contraction such as 'lL is one match whatever its case. */
const CONTRACTED = 9

const PATTERNS = [/[^\w\s'/]|_/, /[a-z]/, /[A-Z]/, /\d/, /'/, /\//, /[\r\n]/, /\s/]
const KINDS = Uint8Array.from({ length: 128 }, (_, code) =>
  PATTERNS.findIndex((pattern) => pattern.test(String.fromCharCode(code))),
)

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

const SLOT_BITS = 18
const MOST_REMEMBERED = 0xff

/** Two words for each slot: 56 bits of a stretch's digest, then its count in the last 8. A newer stretch takes the slot. */
const remembered = new Int32Array(2 << SLOT_BITS)

function countStretch(text: string, start: number, end: number, high: number, low: number): number {
  const slot = (Math.imul(high ^ (low >>> 11), 0x9e3779b1) >>> (32 - SLOT_BITS)) << 1
  const count = (remembered[slot + 1] ?? 0) ^ (low & ~MOST_REMEMBERED)
  if (remembered[slot] === high && count > 0 && count <= MOST_REMEMBERED) return count
  const counted = countTokens(text.slice(start, end), PLAIN)
  if (counted <= MOST_REMEMBERED) {
    remembered[slot] = high
    remembered[slot + 1] = (low & ~MOST_REMEMBERED) | counted
  }
  return counted
}

const [HIGH_SEED, LOW_SEED] = [0x2545f491, 0x27d4eb2f]

function countRange(text: string, from: number, to: number): number {
  // The bundler makes variables of the module's constants, which this loop would read anew for each character.
  const [kinds, endsBefore] = [KINDS, ENDS_BEFORE]
  let total = 0
  let start = from
  let ends = 0
  let before = WIDE
  let high = HIGH_SEED
  let low = LOW_SEED
  for (let at = from; at < to; at++) {
    const code = text.charCodeAt(at)
    const kind = code < 128 ? (kinds[code] ?? SIGN) : WIDE
    if ((ends >> kind) & 1) {
      total += countStretch(text, start, at, high, low)
      start = at
      high = HIGH_SEED
      low = LOW_SEED
    }
    ends = endsBefore[before === APOSTROPHE && kind === LOWER ? CONTRACTED : kind] ?? 0
    before = kind
    high = Math.imul(high ^ code, 0x9e3779b1)
    high = (high << 13) | (high >>> 19)
    low = Math.imul(low + code, 0x85ebca77)
    low = (low << 17) | (low >>> 15)
  }
  return start < to ? total + countStretch(text, start, to, high, low) : total
}

/** Counts with o200k, the stand-in for a model whose own tokenizer is not at hand. */
export const estimateTokens: CountTokens = (text) => {
  let total = 0
  let start = 0
  while (text.length - start > PIECE) {
    const piece = text.slice(start, start + PIECE)
    const space = piece.lastIndexOf(' ')
    const length = space > PIECE / 2 ? space : PIECE
    total += countRange(text, start, start + length)
    start += length
  }
  return total + countRange(text, start, text.length)
}
