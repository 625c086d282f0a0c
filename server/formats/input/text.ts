import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js'
import { asBuffer, byHead, type Chunks } from './bytes'

export type TextChunks = AsyncIterable<string>

const PIECE_BYTES = 16 * 1024
const LINE_BREAK = 0x0a

/** One letter outside ASCII makes V8 decode all that comes with it slowly, so a chunk is decoded a few lines at a time. */
function* piecesOf(chunk: Uint8Array): Generator<Uint8Array> {
  const bytes = asBuffer(chunk)
  for (let start = 0; start < bytes.length;)
    yield bytes.subarray(start, (start = bytes.indexOf(LINE_BREAK, start + PIECE_BYTES) + 1 || bytes.length))
}

/** Decodes as the WHATWG Encoding Standard does: UTF-8, unless a byte-order mark says UTF-16. */
export const decodeChunks = (chunks: Chunks): TextChunks =>
  byHead(chunks, 3, async function* (head, whole) {
    const decoder = new TextDecoder(getBOMEncoding(head) ?? 'utf-8')
    for await (const chunk of whole)
      for (const piece of piecesOf(chunk)) yield decoder.decode(piece, { stream: true })
    yield decoder.decode()
  })

/** What a decoder puts in place of bytes that it cannot read. */
export const REPLACEMENT_CHARACTER = '\ufffd'
export const UNREADABLE_CHARACTERS = `Some characters are shown as ${REPLACEMENT_CHARACTER}. If the file is in another encoding, such as Windows-1252, save it as UTF-8 and import it again.`

/** A short piece of a file, safe to quote in a message or on a terminal. */
export function excerpt(text: string, length = 40): string {
  const plain = text
    .slice(0, length * 4)
    .replace(/[\s\p{C}]+/gu, ' ')
    .trim()
  return plain.length > length ? `${plain.slice(0, length)}…` : plain
}
