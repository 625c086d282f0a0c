const CHUNK_LENGTH = 256
/** A longer list is not searched for long lists. */
const MOST_OPENED = 8

interface WrittenChunk {
  readonly values: readonly unknown[]
  readonly json: Buffer
}

function startsAt(all: readonly unknown[], start: number, { values }: WrittenChunk): boolean {
  for (let index = 0; index < values.length; index++) if (all[start + index] !== values[index]) return false
  return values.length === Math.min(CHUNK_LENGTH, all.length - start)
}

/**
 * Gives what `JSON.stringify` gives, for plain data whose long lists change little from one version to the next. An entry
 * of such a list is known by its identity, so it must never be changed in place.
 */
export class GrowingJson {
  /** By the path to each long list. */
  readonly #lists = new Map<string, WrittenChunk[]>()

  bytesOf(value: object): Buffer {
    const pieces: Buffer[] = []
    let open = ''
    const write = (each: unknown, path: string): void => {
      if (typeof each !== 'object' || each === null) return void (open += JSON.stringify(each) ?? 'null')
      const isList = Array.isArray(each)
      open += isList ? '[' : '{'
      if (isList && each.length > CHUNK_LENGTH) {
        pieces.push(Buffer.from(open))
        for (const { json } of this.#chunksOf(each, path)) pieces.push(json)
        open = ''
      } else if (isList && each.length > MOST_OPENED) open += JSON.stringify(each).slice(1, -1)
      else
        Object.entries(each)
          .filter(([, field]) => isList || field !== undefined)
          .forEach(([key, field], index) => {
            open += (index > 0 ? ',' : '') + (isList ? '' : `${JSON.stringify(key)}:`)
            write(field, `${path}.${key}`)
          })
      open += isList ? ']' : '}'
    }
    write(value, '')
    return Buffer.concat([...pieces, Buffer.from(open)])
  }

  #chunksOf(list: readonly unknown[], path: string): WrittenChunk[] {
    const before = this.#lists.get(path)
    const chunks = Array.from({ length: Math.ceil(list.length / CHUNK_LENGTH) }, (_, index) => {
      const [known, start] = [before?.[index], index * CHUNK_LENGTH]
      if (known && startsAt(list, start, known)) return known
      const values = list.slice(start, start + CHUNK_LENGTH)
      return { values, json: Buffer.from((index > 0 ? ',' : '') + JSON.stringify(values).slice(1, -1)) }
    })
    this.#lists.set(path, chunks)
    return chunks
  }
}
