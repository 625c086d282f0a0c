import { createHmac } from 'node:crypto'
import { decodingsAndJoined } from './decodings'
import { Secret } from './shared/secret'

/** All that is kept of a text in order to know it again. Without the key, no field says anything about it. */
export interface Digest {
  readonly digest: string
  /** A rolling hash of its beginning, which finds the few places that are worth a digest. */
  readonly fingerprint: number
  /** Masked by the key. */
  readonly length: number
}

/** How much of its beginning is hashed. The longer one tells apart keys that have one prefix. */
const windowFor = (length: number): number => (length >= 16 ? 16 : Math.min(length, 8))

/** Makes digests of texts under one key, and finds those texts in others. */
export class Digester {
  readonly #key: string
  readonly #base: number
  /** Tells whether two digests have one key. */
  readonly keyId: string

  constructor(key: string) {
    this.#key = key
    this.#base = this.#mac('base', '').readInt32BE() | 1
    this.keyId = this.#mac('id', '').toString('hex', 0, 8)
  }

  #mac(purpose: string, text: string): Buffer {
    return createHmac('sha256', this.#key).update(`${purpose} ${text}`).digest()
  }

  #masked(length: number, digest: string): number {
    return length ^ this.#mac('length', digest).readUInt16BE()
  }

  /** Calls `visit` with the hash of every stretch of that length. */
  #roll(text: string, window: number, visit: (hash: number, start: number) => void): void {
    const base = this.#base
    let [hash, leaving] = [0, 1]
    for (let count = 0; count < window; count++) leaving = Math.imul(leaving, base)
    for (let at = 0; at < text.length; at++) {
      hash = (Math.imul(hash, base) + text.charCodeAt(at)) | 0
      if (at >= window) hash = (hash - Math.imul(text.charCodeAt(at - window), leaving)) | 0
      if (at >= window - 1) visit(hash, at - window + 1)
    }
  }

  digestOf(text: string): Digest {
    const window = windowFor(text.length)
    const digest = this.#mac('text', text).toString('hex')
    let fingerprint = 0
    this.#roll(text.slice(0, window), window, (hash) => (fingerprint = hash))
    return { digest, fingerprint, length: this.#masked(text.length, digest) }
  }

  /** A search for the texts behind some digests, at any level of escaping. It gives each spelling's own text. */
  searchFor(digests: readonly Digest[]): { longest: number; find: (text: string) => Set<string> } {
    const wanted = digests.map((each) => ({ ...each, length: this.#masked(each.length, each.digest) }))
    const windows = new Set(wanted.map(({ length }) => windowFor(length)))
    const mayMatch = new Uint8Array(1 << 16)
    for (const { fingerprint } of wanted) mayMatch[fingerprint >>> 16] = 1
    const find = (given: string): Set<string> => {
      const found = new Set<string>()
      for (const { text, original } of decodingsAndJoined(given)) {
        const check = (hash: number, start: number): void => {
          if (!mayMatch[hash >>> 16]) return
          for (const { digest, fingerprint, length } of wanted) {
            const candidate = fingerprint === hash && text.slice(start, start + length)
            if (!candidate || this.#mac('text', candidate).toString('hex') !== digest) continue
            const span = original({ start, end: start + length })
            const spelt = given.slice(span.start, span.end)
            found.add(spelt === candidate || new Secret(candidate).isIn(spelt) ? candidate : spelt)
          }
        }
        for (const window of windows) this.#roll(text, window, check)
      }
      return found
    }
    return { longest: Math.max(0, ...wanted.map(({ length }) => length)), find }
  }
}
