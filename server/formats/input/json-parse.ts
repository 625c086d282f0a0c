import { LRUCache } from 'lru-cache'
import { messageOf } from '@/server/common/control'
import { endOfString } from './json-scan'
import { LIMITS, MB } from './limits'
import { excerpt } from './text'

const SHARED_FROM_LENGTH = 16 * 1024
const SHARED_TOTAL_LENGTH = 32 * MB

/** Python's `json` writes numbers that JSON lacks, and people leave a comma before a closing bracket. */
const LOOSE_TOKENS = /-?\bInfinity\b|\bNaN\b|,(?=\s*[}\]])/g

/** Makes those tokens valid JSON wherever they stand outside a string. jsonrepair would also guess at broken values. */
function tighten(text: string): string {
  const pieces: string[] = []
  let copied = 0
  for (let at = 0; at < text.length;) {
    const found = text.indexOf('"', at)
    const quote = found < 0 ? text.length : found
    const between = text.slice(at, quote)
    const tight = between.replace(LOOSE_TOKENS, (token) => (token === ',' ? ' ' : 'null'))
    if (tight !== between) {
      pieces.push(text.slice(copied, at), tight)
      copied = quote
    }
    at = endOfString(text, quote) + 1
  }
  return pieces.join('') + text.slice(copied)
}

type Parsed = { readonly value: unknown } | { readonly fault: string; readonly linesIn: number }

function parseStrictly(text: string): Parsed {
  try {
    return { value: JSON.parse(text) }
  } catch (error) {
    const [reason = '', position = '0'] = messageOf(error).split(/(?: in JSON)? at position (\d+)/)
    const before = text.slice(0, Number(position))
    const near = before ? ` near "${excerpt(text.slice(Math.max(0, before.length - 20)))}"` : ''
    const fault = excerpt(reason.replace(/ is not valid JSON$/, ''), 100) + near
    return { fault, linesIn: before.split('\n').length - 1 }
  }
}

/** Parses the records of one file. A long string that they repeat, such as an image, is held twice at most. */
export class RecordParser {
  #strings: LRUCache<string, string> | undefined
  readonly #lengths = new Set<number>()

  parse(text: string): Parsed {
    let parsed = parseStrictly(text)
    if ('fault' in parsed) {
      const tight = tighten(text)
      if (tight !== text) parsed = parseStrictly(tight)
    }
    if ('fault' in parsed || text.length <= 2 * LIMITS.jsonDepth || this.#walk(parsed.value, 1)) return parsed
    return { fault: `it is nested more than ${LIMITS.jsonDepth} levels deep`, linesIn: 0 }
  }

  /** Shares the long strings in a value. False if it is nested too deep. */
  #walk(value: unknown, depth: number): boolean {
    if (typeof value !== 'object' || value === null) return true
    if (depth > LIMITS.jsonDepth) return false
    const children = value as Record<string | number, unknown>
    if (Array.isArray(value)) return value.every((child, index) => this.#step(children, index, child, depth))
    for (const key in children) if (!this.#step(children, key, children[key], depth)) return false
    return true
  }

  #step(
    parent: Record<string | number, unknown>,
    key: string | number,
    child: unknown,
    depth: number,
  ): boolean {
    if (typeof child === 'string' && child.length >= SHARED_FROM_LENGTH) parent[key] = this.#shared(child)
    return typeof child !== 'object' || this.#walk(child, depth + 1)
  }

  #shared(text: string): string {
    // Most long strings come once, and many are not kept by their importer. Holding them would keep them all alive.
    if (!this.#lengths.has(text.length)) {
      this.#lengths.add(text.length)
      return text
    }
    this.#strings ??= new LRUCache({ maxSize: SHARED_TOTAL_LENGTH, sizeCalculation: (held) => held.length })
    const known = this.#strings.get(text)
    if (known === undefined) this.#strings.set(text, text)
    return known ?? text
  }
}
