import { PACKED_TOKENS } from './generated/o200k'

/*
 * Counts o200k's tokens in one word. It gives what gpt-tokenizer gives, which a test checks, and differs in holding the
 * vocabulary in two typed arrays: a thread is ready in 20 ms, and the collector has no 200,000 strings to visit.
 */

const SLOT_BITS = 19
const LAST_SLOT = 2 ** SLOT_BITS - 1

interface Vocabulary {
  /** Each token's length and then its bytes, in order of rank. So a token's place serves as its rank. */
  readonly tokens: Uint8Array
  /** A hash table of the places after the lengths. 0 is free. */
  readonly slots: Int32Array
}

function slotOf(bytes: Uint8Array, start: number, end: number): number {
  let hash = 0
  for (let at = start; at < end; at++)
    hash = Math.imul(hash + (bytes[at] ?? 0) + 1, 0x9e3779b1) ^ (hash >>> 15)
  return hash >>> (32 - SLOT_BITS)
}

function readVocabulary(): Vocabulary {
  const packed = atob(PACKED_TOKENS)
  const tokens = new Uint8Array(packed.length)
  for (let at = 0; at < packed.length; at++) tokens[at] = packed.charCodeAt(at)
  const slots = new Int32Array(LAST_SLOT + 1)
  for (let place = 1; place < tokens.length;) {
    const end = place + (tokens[place - 1] ?? 0)
    let slot = slotOf(tokens, place, end)
    while (slots[slot] !== 0) slot = (slot + 1) & LAST_SLOT
    slots[slot] = place
    place = end + 1
  }
  return { tokens, slots }
}

let vocabulary: Vocabulary | undefined

const NO_TOKEN = 2 ** 30

function rankOf({ tokens, slots }: Vocabulary, bytes: Uint8Array, start: number, end: number): number {
  for (let slot = slotOf(bytes, start, end); ; slot = (slot + 1) & LAST_SLOT) {
    const place = slots[slot] ?? 0
    if (place === 0) return NO_TOKEN
    if (tokens[place - 1] !== end - start) continue
    let at = start
    while (at < end && bytes[at] === tokens[place + at - start]) at++
    if (at === end) return place
  }
}

/** In UTF-16 units, each of which is at most three bytes. */
export const LONGEST_WORD = 8192

const BYTES = new Uint8Array(3 * LONGEST_WORD)
/** By the first byte of each part of the word: where the next part begins, and the one before. */
const NEXT = new Int32Array(BYTES.length + 1)
const PREVIOUS = new Int32Array(BYTES.length + 1)
/** A tournament. A leaf has the rank of a part joined to the next, and a node the lowest below it. */
const RANKS = new Int32Array(4 * BYTES.length)

function enter(ranks: Int32Array, leaf: number, rank: number): void {
  ranks[leaf] = rank
  for (let node = leaf >> 1; node > 0; node >>= 1)
    ranks[node] = Math.min(ranks[2 * node] ?? 0, ranks[2 * node + 1] ?? 0)
}

/** Joins the pair of the lowest rank, the first of equals, until no pair is a token. */
function countParts(known: Vocabulary, bytes: Uint8Array, length: number): number {
  const next = NEXT
  const previous = PREVIOUS
  const ranks = RANKS
  const leaves = 1 << (32 - Math.clz32(length - 1))
  for (let at = 0; at < leaves; at++)
    ranks[leaves + at] = at + 1 < length ? rankOf(known, bytes, at, at + 2) : NO_TOKEN
  for (let node = leaves - 1; node > 0; node--)
    ranks[node] = Math.min(ranks[2 * node] ?? 0, ranks[2 * node + 1] ?? 0)
  for (let at = 0; at <= length; at++) {
    next[at] = at + 1
    previous[at] = at - 1
  }
  let parts = length
  for (; ranks[1] !== NO_TOKEN; parts--) {
    let node = 1
    while (node < leaves) node = ranks[2 * node] === ranks[node] ? 2 * node : 2 * node + 1
    const start = node - leaves
    const joined = next[start] ?? 0
    const end = next[joined] ?? 0
    const before = previous[start] ?? -1
    next[start] = end
    previous[end] = start
    enter(ranks, leaves + joined, NO_TOKEN)
    enter(ranks, node, end < length ? rankOf(known, bytes, start, next[end] ?? 0) : NO_TOKEN)
    if (before >= 0) enter(ranks, leaves + before, rankOf(known, bytes, before, end))
  }
  return parts
}

const ENCODER = new TextEncoder()

/** The call to the encoder costs more than a short word in ASCII does. */
function encodeInto(bytes: Uint8Array, word: string): number {
  for (let at = 0; at < word.length; at++) {
    const code = word.charCodeAt(at)
    if (code > 127) return ENCODER.encodeInto(word, bytes).written
    bytes[at] = code
  }
  return word.length
}

/** `word` is one match of o200k's pattern, and no longer than `LONGEST_WORD`. */
export function tokensInWord(word: string): number {
  const known = (vocabulary ??= readVocabulary())
  const length = encodeInto(BYTES, word)
  return rankOf(known, BYTES, 0, length) === NO_TOKEN ? countParts(known, BYTES, length) : 1
}
