import { UserError } from '@/server/common/control'

export type Chunks = AsyncIterable<Uint8Array>

/** Bytes that can be read any number of times, from `start` up to but not including `end`. */
export interface Bytes {
  readonly size: number
  read(start?: number, end?: number): Chunks
}

export const CHUNK_BYTES = 256 * 1024

/** A stream that ends early. What came before is sound, so a reader may keep it. */
export class CutOffError extends UserError {}

export const asBuffer = (bytes: Uint8Array): Buffer =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length)

export const startsWith = (bytes: Uint8Array, magic: string, offset = 0): boolean =>
  asBuffer(bytes).toString('latin1', offset, offset + magic.length) === magic

export function bytesInMemory(content: Uint8Array, chunkBytes = CHUNK_BYTES): Bytes {
  return {
    size: content.length,
    async *read(start = 0, end = content.length) {
      const range = content.subarray(start, end)
      for (let at = 0; at < range.length; at += chunkBytes) yield range.subarray(at, at + chunkBytes)
    },
  }
}

export function slice(whole: Bytes, offset: number, size: number): Bytes {
  return { size, read: (start = 0, end = size) => whole.read(offset + start, offset + Math.min(end, size)) }
}

/** A range of a stream that cannot seek. */
export async function* within(chunks: Chunks, start = 0, end = Infinity): Chunks {
  let offset = 0
  for await (const chunk of chunks) {
    if (offset + chunk.length > start) yield chunk.subarray(Math.max(0, start - offset), end - offset)
    offset += chunk.length
    if (offset >= end) return
  }
}

export async function collect(chunks: Chunks): Promise<Buffer> {
  const all: Uint8Array[] = []
  for await (const chunk of chunks) all.push(chunk)
  return Buffer.concat(all)
}

/** Ends quietly where a stream is cut off, after telling `onCutOff`. */
export async function* untilCutOff(chunks: Chunks, onCutOff?: (error: CutOffError) => void): Chunks {
  try {
    yield* chunks
  } catch (error) {
    if (!(error instanceof CutOffError)) throw error
    onCutOff?.(error)
  }
}

/** A stream, of which the first few chunks can be looked at before it is read. */
class PeekedChunks implements AsyncIterableIterator<Uint8Array> {
  readonly #first: Uint8Array[] = []
  #failure: CutOffError | undefined

  constructor(readonly source: AsyncIterator<Uint8Array>) {}

  async head(length: number): Promise<Buffer> {
    try {
      for (let held = 0; held < length;) {
        const next = await this.source.next()
        if (next.done) break
        this.#first.push(next.value)
        held += next.value.length
      }
    } catch (error) {
      if (!(error instanceof CutOffError)) throw error
      this.#failure = error
    }
    return Buffer.concat(this.#first.map((chunk) => chunk.subarray(0, length)))
  }

  next(): Promise<IteratorResult<Uint8Array>> {
    const value = this.#first.shift()
    if (value) return Promise.resolve({ done: false, value })
    return this.#failure ? Promise.reject(this.#failure) : this.source.next()
  }

  [Symbol.asyncIterator](): this {
    return this
  }
}

/** Reads the first `length` bytes, so that `transform` can choose by them what to do with the whole stream. */
export async function* byHead<Piece>(
  chunks: Chunks,
  length: number,
  transform: (head: Buffer, whole: Chunks) => AsyncIterable<Piece>,
): AsyncIterable<Piece> {
  const peeked = new PeekedChunks(chunks[Symbol.asyncIterator]())
  try {
    yield* transform(await peeked.head(length), peeked)
  } finally {
    await peeked.source.return?.()
  }
}
