import { greatest, group } from 'd3-array'
import { visitFactsOfClean, withoutNoise } from './extract'

/*
 * Most of a text has none of the facts that are wanted, and taking it apart is slow. A key's words stand whole wherever
 * it does, so one pass hashes each word in place, and only the stretches that have a key's longest word are read.
 */

/** By character code: 1 for what `\w` matches. */
const IN_WORD = Uint8Array.from({ length: 128 }, (_, code) => Number(/\w/.test(String.fromCharCode(code))))

const SIEVE_BITS = 18

/** It stays a small integer, which a map takes without boxing. */
const hashed = (hash: number, code: number): number => (Math.imul(hash, 33) + code) & 0x3fffffff

/** A URL's scheme may be the end of a longer word. Undefined for a key that has no other word. */
function signOf(key: string): number | undefined {
  const word = greatest(key.replace(/^https?:/, '').match(/\w+/g) ?? [], ({ length }) => length)
  return word?.split('').reduce((hash, letter) => hashed(hash, letter.charCodeAt(0)), 0)
}

/** Finds some facts in many texts. */
export class KeyFinder {
  readonly #bySign: ReadonlyMap<number | undefined, readonly string[]>
  /** A bit for the end of each sign. */
  readonly #sieve = new Uint8Array(2 ** (SIEVE_BITS - 3))

  constructor(private readonly wanted: ReadonlySet<string>) {
    this.#bySign = group(wanted, signOf)
    for (const sign of this.#bySign.keys()) {
      const bit = (sign ?? 0) % 2 ** SIEVE_BITS
      this.#sieve[bit >> 3] = (this.#sieve[bit >> 3] ?? 0) | (1 << (bit & 7))
    }
  }

  /** The wanted keys among those that `visitFacts` gives. */
  keysIn(given: string): Set<string> {
    const text = withoutNoise(given)
    const found = new Set<string>()
    const read = (stretch: string): void =>
      visitFactsOfClean(stretch, (key) => this.wanted.has(key) && found.add(key))
    if (this.#bySign.has(undefined)) read(text)
    else this.#eachStretch(text, found, read)
    return found
  }

  #eachStretch(text: string, found: ReadonlySet<string>, read: (stretch: string) => void): void {
    const [inWord, sieve, { length }] = [IN_WORD, this.#sieve, text]
    const mask = sieve.length - 1
    let isWanted = false
    for (let at = 0, start = 0, hash = 0; at <= length; at++) {
      const code = at < length ? String.prototype.charCodeAt.call(text, at) : 0
      if (code < 128 && inWord[code] === 1) {
        hash = hashed(hash, code)
        continue
      }
      if (((sieve[(hash >> 3) & mask] ?? 0) >> (hash & 7)) & 1)
        isWanted ||= this.#bySign.get(hash)?.some((key) => !found.has(key)) ?? false
      hash = 0
      if (code > 32) continue
      if (isWanted) read(text.slice(start, at))
      isWanted = false
      start = at + 1
    }
  }
}
