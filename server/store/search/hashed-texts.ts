import { hash as digest } from 'node:crypto'

/** A run's texts as the index takes them. */
export interface SearchTexts {
  /** One for each number. An empty text has an empty hash. */
  readonly hashes: readonly string[]
  /** Each distinct text, by its hash. */
  readonly texts: ReadonlyMap<string, string>
}

export function searchTextsOf(all: Iterable<string>): SearchTexts {
  const texts = new Map<string, string>()
  const hashes = Array.from(all, (text) => {
    const hash = text && digest('sha256', text, 'buffer').toString('base64url', 0, 16)
    if (text) texts.set(hash, text)
    return hash
  })
  return { hashes, texts }
}
