import { z } from 'zod'
import { base64Forms, matchesAcrossLines } from './base64'

const PURGED = '[purged]'
const SHORTEST_SECRET = 8
const LONGEST_SECRET = 8000
/** JSON inside JSON doubles the backslashes at each level. This allows four levels. */
const MOST_BACKSLASHES = 16

export const secretSchema = z
  .string()
  .trim()
  .min(SHORTEST_SECRET, `A secret to purge has at least ${SHORTEST_SECRET} characters.`)
  .max(LONGEST_SECRET, `A secret to purge has at most ${LONGEST_SECRET} characters.`)
  .refine((secret) => secret.isWellFormed(), 'The secret is not valid Unicode.')
  .refine((secret) => !PURGED.includes(secret), `${PURGED} is what a purge leaves behind.`)

const LETTER_ESCAPES: Readonly<Record<string, string>> = { '\n': 'n', '\r': 'r', '\t': 't' }
const SLASHES = `\\\\{1,${MOST_BACKSLASHES}}`

const eitherCase = (hex: string): string => hex.replace(/[a-f]/gi, (digit) => `[${digit}${otherCase(digit)}]`)
const otherCase = (letter: string): string => (letter < 'a' ? letter.toLowerCase() : letter.toUpperCase())

/** A character as it is, escaped in JSON or a shell, or percent-encoded. */
function spellings(character: string): string {
  if (/\w/.test(character)) return character
  const units = character.split('').map((unit) => unit.charCodeAt(0).toString(16).padStart(4, '0'))
  const bytes = [...new TextEncoder().encode(character)].map((byte) => byte.toString(16).padStart(2, '0'))
  const letter = LETTER_ESCAPES[character]
  const forms = [
    units.map((unit) => `${SLASHES}u${eitherCase(unit)}`).join(''),
    ...(letter ? [SLASHES + letter] : []),
    `(?:${SLASHES})?${units.map((unit) => `\\u${unit}`).join('')}`,
    bytes.map((byte) => `%${eitherCase(byte)}`).join(''),
  ]
  // A key pasted from one system is found in a log from another.
  return `${character === '\n' ? `(?:\\r|${SLASHES}r)?` : ''}(?:${forms.join('|')})`
}

const patternOf = (text: string): string => [...text].map(spellings).join('')

/** No spelling of a secret of this length is longer. */
export const reachOf = (length: number): number => length * (2 * MOST_BACKSLASHES + 6)

/** A text that must not be kept, in the spellings that logs give it and in Base64. It is not found in part. */
export class Secret {
  readonly #text: string
  readonly #pattern: RegExp
  readonly #encoded: RegExp
  /** No spelling is longer, so a search in pieces needs this much overlap. */
  readonly reach: number

  constructor(text: string) {
    const plain = text.replaceAll('\r\n', '\n')
    this.#pattern = new RegExp(patternOf(plain), 'g')
    this.#encoded = new RegExp(base64Forms(plain).map(patternOf).join('|'), 'g')
    this.#text = text
    this.reach = reachOf(text.length)
  }

  isIn(text: string): boolean {
    return text.search(this.#pattern) >= 0 || matchesAcrossLines(text, this.#encoded).length > 0
  }

  removeFrom(text: string): string {
    const clean = text.replace(this.#pattern, PURGED)
    return matchesAcrossLines(clean, this.#encoded).reduceRight(
      (rest, { start, end }) => rest.slice(0, start) + PURGED + rest.slice(end),
      clean,
    )
  }

  /** A run can be named by the opening of its first message, which may end inside the secret. */
  #removeFromName(name: string): string {
    const clean = this.removeFrom(name)
    const start = clean.endsWith('…') ? clean.lastIndexOf(this.#text.slice(0, SHORTEST_SECRET)) : -1
    return start >= 0 && this.#text.startsWith(clean.slice(start, -1))
      ? `${clean.slice(0, start)}${PURGED}…`
      : clean
  }

  /**
   * A copy of a JSON value without the secret, in its texts or its keys. `rehashed` gives the new hash of each
   * event that changes, so that anchors follow their events.
   */
  scrub<T>(value: T, rehashed?: ReadonlyMap<string, string>): T {
    const copy = (field: unknown, key?: string): unknown => {
      if (typeof field === 'string' && key === 'name') return this.#removeFromName(field)
      if (typeof field === 'string') return (key === 'hash' && rehashed?.get(field)) || this.removeFrom(field)
      if (Array.isArray(field)) return field.map((entry) => copy(entry))
      if (typeof field !== 'object' || field === null) return field
      return Object.fromEntries(
        Object.entries(field).map(([name, entry]) => [this.removeFrom(name), copy(entry, name)]),
      )
    }
    return copy(value) as T
  }
}
