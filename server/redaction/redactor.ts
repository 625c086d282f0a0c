import { merged, replaced } from './decodings'
import { emailsIn } from './find'
import type { Found, SecretKind } from './found'
import { credentialsUnder, KnownCredentials } from './known'
import { inArguments, mapStrings } from './strings'

/** One replacement. It never holds what was removed. */
export interface Redaction {
  /** A path into the value, such as `messages.3.content`. */
  readonly field: string
  readonly kind: SecretKind
  /** What gave it away: the name before it, such as `DB_PASSWORD`, or its issuer. */
  readonly source: string
  readonly characters: number
  readonly replacement: string
}

export interface RedactorOptions {
  /** Credentials from other texts than those that pass, such as the rest of a run. It learns more as they do. */
  readonly known?: KnownCredentials | undefined
  readonly credentials?: boolean | undefined
  readonly emails?: boolean | undefined
}

const PIECE = 8
const LABEL = /\[(?:private key|key|password|email) \d+\]/g

function piecesOf(labels: ReadonlyMap<string, string>): Map<string, string> {
  const pieces = new Map<string, string>()
  for (const [value, label] of labels) {
    for (let start = 0; start + PIECE <= value.length; start++) {
      const piece = value.slice(start, start + PIECE)
      if (!pieces.has(piece)) pieces.set(piece, label)
    }
  }
  return pieces
}

/**
 * The door by which text leaves: all that Pleat writes for others, or sends to their servers, passes one of these.
 * A value gets one label throughout, so that a model can still copy it. Labels are numbered as they appear, so
 * a prompt that only grew keeps its beginning, and the server's cache holds.
 */
export class Redactor {
  readonly changes: Redaction[] = []
  readonly #labels = new Map<string, string>()
  /** Labels that the text held already, which must not be given to another value. */
  readonly #taken = new Set<string>()
  /** The label of the first value that holds each piece. Made when first needed. */
  #pieces: Map<string, string> | undefined
  readonly #known: KnownCredentials | undefined
  readonly #emails: boolean

  constructor({ known = new KnownCredentials(), credentials = true, emails = false }: RedactorOptions = {}) {
    this.#known = credentials ? known : undefined
    this.#emails = emails
  }

  #labelOf({ kind, value }: Found): string {
    let label = this.#labels.get(value)
    for (let number = this.#labels.size + 1; label === undefined; number++)
      if (!this.#taken.has(`[${kind} ${number}]`)) label = `[${kind} ${number}]`
    if (!this.#labels.has(value)) this.#pieces = undefined
    this.#labels.set(value, label)
    this.#taken.add(label)
    return label
  }

  #text(text: string, field: string, name: string): string {
    for (const label of text.match(LABEL) ?? []) this.#taken.add(label)
    const found = merged([
      ...(this.#known ? [...credentialsUnder(name, text), ...this.#known.foundIn(text)] : []),
      ...(this.#emails ? emailsIn(text) : []),
    ])
    return replaced(text, found, (each) => {
      const { kind, source, value } = each
      const replacement = this.#labelOf(each)
      this.changes.push({ field, kind, source, characters: value.length, replacement })
      return replacement
    })
  }

  /** A text or a JSON value with labels in place of credentials. What holds none is not copied. */
  clean<T>(value: T): T {
    this.#known?.learn(value)
    return mapStrings(value, (text, field, name) =>
      name === 'arguments'
        ? inArguments(text, (inner, key) => this.#text(inner, field, key))
        : this.#text(text, field, name),
    )
  }

  /** For text that quotes what has passed, and may have cut a value: even a piece of one gives way to its label. */
  withoutPieces(text: string): string {
    const labels = (this.#pieces ??= piecesOf(this.#labels))
    const pieces = []
    for (let start = 0; start + PIECE <= text.length; start++) {
      const label = labels.get(text.slice(start, start + PIECE))
      if (label !== undefined) pieces.push({ start, end: start + PIECE, label })
    }
    return replaced(text, merged(pieces), ({ label }) => label)
  }

  /** Puts the values back in place of this redactor's labels. */
  restore(text: string): string {
    return text.replace(LABEL, (label) => [...this.#labels].find(([, own]) => own === label)?.[0] ?? label)
  }
}
