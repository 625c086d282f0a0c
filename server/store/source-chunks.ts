import { createHash } from 'node:crypto'
import { promisify } from 'node:util'
import { brotliCompress, brotliCompressSync, brotliDecompressSync, constants, gunzipSync } from 'node:zlib'
import { must } from '@/server/common/control'
import { asBuffer } from '@/server/formats/input/bytes'
import { insertRows } from './bulk'
import type { Store, Transaction } from './store'

export type SourceChunks = AsyncIterable<Uint8Array>

const SHORTEST_CHUNK = 16 * 1024
const LONGEST_CHUNK = 512 * 1024
/** About this much is written, read or deleted in one statement, which other writers wait for. */
export const STRIDE = 1024 * 1024
/** Brotli's fast levels look 256 kB back, so they find by themselves what a shorter line repeats of the one before. */
const LONG_LINE = 192 * 1024
const LINE_BREAK = 0x0a
const NO_BYTES = new Uint8Array()

/** A source is written on every import and seldom read. On real sessions this is 2.7 times as fast as gzip's fastest level, and a third smaller. */
const BROTLI = { [constants.BROTLI_PARAM_QUALITY]: 1, [constants.BROTLI_PARAM_LGWIN]: 22 }

/** In Node's thread pool, since an upload is written by the web thread. */
const brotli = promisify(brotliCompress)

/** The way to the thread pool and back costs more than a chunk that is shorter. */
const POOLED_FROM = 64 * 1024

async function compress(chunk: Buffer): Promise<Uint8Array> {
  const options = { params: BROTLI, chunkSize: 1024 + (chunk.length >> 1) }
  // Copied, since zlib's result is a view of a larger buffer.
  return new Uint8Array(
    chunk.length < POOLED_FROM ? brotliCompressSync(chunk, options) : await brotli(chunk, options),
  )
}

/** Earlier versions wrote gzip. Brotli with this window begins with the bits 1011, and so never with gzip's 0x1f. */
const expand = (bytes: Uint8Array): Buffer =>
  bytes[0] === 0x1f ? gunzipSync(bytes) : brotliDecompressSync(bytes)

/** A random word for each value of a byte. Any table would do, since a chunk's row says where it starts. */
const GEAR = new Int32Array(
  Uint8Array.from(createHash('shake128', { outputLength: 1024 }).update('').digest()).buffer,
)

/** Where the chunk that begins at `start` ends: at a place that the 32 bytes before it choose, 1 in 65,536. */
function endOfChunk(bytes: Buffer, start: number): number {
  const limit = Math.min(start + LONGEST_CHUNK, bytes.length)
  let hash = 0
  for (let index = start + SHORTEST_CHUNK; index < limit; index++) {
    hash = ((hash << 1) + (GEAR[bytes[index] ?? 0] ?? 0)) | 0
    if (hash >>> 16 === 0) return index + 1
  }
  return limit
}

function hasLongLine(bytes: Buffer): boolean {
  for (let start = 0; bytes.length - start > LONG_LINE;) {
    const end = bytes.lastIndexOf(LINE_BREAK, start + LONG_LINE)
    if (end < start) return true
    start = end + 1
  }
  return false
}

/**
 * Yields about a stride at a time. One with a long line is cut by content, so a long passage that comes again, such
 * as an image on every line of a log, is cut in the same places.
 */
async function* cut(content: SourceChunks): AsyncGenerator<Buffer[]> {
  let pending: Buffer[] = []
  let size = 0
  const take = (heldBack: number): Buffer[] => {
    const bytes = pending.length === 1 ? must(pending[0]) : Buffer.concat(pending)
    const isWhole = !hasLongLine(bytes)
    const chunks = []
    let start = 0
    while (bytes.length - start > heldBack)
      chunks.push(bytes.subarray(start, (start = isWhole ? bytes.length : endOfChunk(bytes, start))))
    pending = start < bytes.length ? [bytes.subarray(start)] : []
    size = bytes.length - start
    return chunks
  }
  for await (const piece of content) {
    pending.push(asBuffer(piece))
    if ((size += piece.length) >= STRIDE) yield take(LONGEST_CHUNK)
  }
  yield take(0)
}

export interface PackedChunk {
  readonly position: number
  readonly sameAs: number | null
  readonly bytes: Uint8Array
}

/** Gives `write` about a stride of chunks at a time. A chunk that repeats an earlier one only points to it. */
export async function packChunks(
  content: SourceChunks,
  write: (chunks: PackedChunk[]) => unknown,
): Promise<{ size: number; sha256: string }> {
  const whole = createHash('sha256')
  const positions = new Map<string, number>()
  let size = 0
  for await (const chunks of cut(content)) {
    const packed = []
    for (const chunk of chunks) {
      const digest = chunk.length <= LONGEST_CHUNK && createHash('sha256').update(chunk).digest('base64')
      const sameAs = (digest ? positions.get(digest) : undefined) ?? null
      if (digest && sameAs === null) positions.set(digest, size)
      packed.push({ position: size, sameAs, bytes: sameAs === null ? await compress(chunk) : NO_BYTES })
      whole.update(chunk)
      size += chunk.length
    }
    await write(packed)
  }
  return { size, sha256: whole.digest('hex') }
}

export const writeChunks = (
  { db }: { readonly db: Transaction },
  sourceId: string,
  content: SourceChunks,
): ReturnType<typeof packChunks> =>
  packChunks(content, (chunks) =>
    insertRows(
      db,
      'SourceChunk',
      chunks.map((chunk) => ({ sourceId, ...chunk })),
    ),
  )

/** A range of a source's own chunks. */
export async function* readChunks({ db }: Store, sourceId: string, start: number, end: number): SourceChunks {
  const chunkAt = (offset: number): Promise<{ position: number; sameAs: number | null; bytes: Uint8Array }> =>
    db.sourceChunk.findFirstOrThrow({
      where: { sourceId, position: { lte: offset } },
      orderBy: { position: 'desc' },
    })

  for (let offset = start; offset < end;) {
    const { position, sameAs, bytes } = await chunkAt(offset)
    const chunk = expand(sameAs === null ? bytes : (await chunkAt(sameAs)).bytes)
    const piece = chunk.subarray(offset - position, end - position)
    offset += must(piece.length || undefined, `Byte ${offset} of source ${sourceId}`)
    yield piece
  }
}

export async function deleteChunks({ db }: Store, sourceId: string): Promise<void> {
  const last = await db.sourceChunk.findFirst({
    where: { sourceId },
    orderBy: { position: 'desc' },
    select: { position: true },
  })
  for (let position = last?.position ?? 0; position > -STRIDE; position -= STRIDE) {
    await db.sourceChunk.deleteMany({ where: { sourceId, position: { gte: position } } })
  }
}
