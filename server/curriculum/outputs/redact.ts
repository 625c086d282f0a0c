import type { Example } from '@/server/engine/curriculum/example'
import { parsed } from '@/server/formats/chat/json'
import { SECRET_PATTERNS, type SecretPattern } from './secrets'

/** One replacement. It never holds what was removed. */
export interface Redaction {
  /** A path into the example, such as `messages.3.content`. */
  readonly field: string
  readonly kind: SecretPattern['kind']
  readonly characters: number
  readonly replacement: string
}

type Rewrite = (text: string, field: string, name: string) => string

/** Copies only what changes. */
function mapStrings(value: unknown, rewrite: Rewrite, field = '', name = ''): unknown {
  if (typeof value === 'string') return rewrite(value, field, name)
  if (typeof value !== 'object' || value === null) return value
  let copy: object | undefined
  for (const [key, before] of Object.entries(value)) {
    const after = mapStrings(before, rewrite, field ? `${field}.${key}` : key, key)
    if (!Object.is(after, before))
      Reflect.set((copy ??= Array.isArray(value) ? [...value] : { ...value }), key, after)
  }
  return copy ?? value
}

const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`
const FIELDS = new RegExp(String.raw`(?:(${STRING})(\s*:\s*))?(${STRING})`, 'g')

/** Rewrites the strings in a call's arguments one by one, so that they stay JSON and keep their layout. */
function inArguments(source: string, rewrite: (text: string, name: string) => string): string {
  if (parsed(source) === source) return rewrite(source, '')
  const literal = (json: string, name: string): string => {
    const text = JSON.parse(json) as string
    const after = rewrite(text, name)
    return after === text ? json : JSON.stringify(after)
  }
  return source.replace(FIELDS, (_, key: string | undefined, colon: string, value: string) =>
    key === undefined ? literal(value, '') : literal(key, '') + colon + literal(value, key.slice(1, -1)),
  )
}

/** A tool that cuts its output can leave half a character, for which Arrow refuses the whole file. */
export const wellFormed = (example: Example): Example =>
  mapStrings(example, (text, _, name) =>
    name === 'arguments' && /\\ud[89a-f]/i.test(text)
      ? inArguments(text.toWellFormed(), (inner) => inner.toWellFormed())
      : text.toWellFormed(),
  ) as Example

/** Within one example a value always gets the same number, so a model can still learn to copy it. */
class Redactor {
  readonly changes: Redaction[] = []
  readonly #labels = new Map<string, string>()

  text(text: string, field: string): string {
    return SECRET_PATTERNS.reduce(
      (rest, { kind, pattern }) =>
        rest.replace(pattern, (found: string, first: unknown) => {
          const lead = typeof first === 'string' ? first : ''
          const secret = found.slice(lead.length)
          const replacement = this.#labels.get(secret) ?? `[${kind} ${this.#labels.size + 1}]`
          this.#labels.set(secret, replacement)
          this.changes.push({ field, kind, characters: secret.length, replacement })
          return lead + replacement
        }),
      text,
    )
  }

  /** A field's name can be all that marks its value as a secret. */
  named(text: string, field: string, name: string): string {
    if (!/^[\w-]+$/.test(name)) return this.text(text, field)
    const lead = `${name.slice(-12)}: "`
    return this.text(`${lead}${text}"`, field).slice(lead.length, -1)
  }
}

export const redactText = (text: string): string => new Redactor().text(text, '')

/** Covers the messages, the tools and the source. An image's bytes are left alone. */
export function redact(example: Example): { example: Example; changes: readonly Redaction[] } {
  const redactor = new Redactor()
  // The source comes last, so that the numbers in the messages do not depend on it.
  const { source, ...taught } = example
  const clean = mapStrings({ ...taught, source }, (text, field, name) => {
    if (field === 'id' || (name === 'url' && text.startsWith('data:'))) return text
    if (name !== 'arguments') return redactor.text(text, field)
    return inArguments(text, (inner, key) => redactor.named(inner, field, key))
  }) as Example
  return { example: clean, changes: redactor.changes }
}
