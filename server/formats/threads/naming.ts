const MAX_LENGTH = 80

/** The start of a prompt on one line, as the name of a run or lane. Undefined if the prompt is blank. */
export function nameFrom(prompt: string | undefined): string | undefined {
  const start = (prompt ?? '').trimStart().slice(0, MAX_LENGTH * 10)
  const line = start.replace(/\s+/g, ' ').trim()
  const characters = line.length > MAX_LENGTH ? [...line] : []
  if (characters.length <= MAX_LENGTH) return line || undefined
  return `${characters
    .slice(0, MAX_LENGTH - 1)
    .join('')
    .trimEnd()}…`
}

/** A file's name without its folder and extensions. */
export const stemOf = (path: string): string =>
  path.slice(path.lastIndexOf('/') + 1).replace(/(\.(jsonl?|ndjson|gz|zst))+$/i, '')

/** In an order that does not depend on the folders that they came in. */
export const byName = <File extends { readonly path: string }>(files: readonly File[]): File[] =>
  files.toSorted((a, b) => {
    const [first, second] = [stemOf(a.path), stemOf(b.path)]
    return first < second ? -1 : Number(first > second)
  })
