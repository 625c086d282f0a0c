import { hash as digest } from 'node:crypto'
import { setImmediate as breathe } from 'node:timers/promises'
import { z } from 'zod'
import { must } from '@/server/common/control'
import { batches, insertRows, type BulkRow } from './bulk'
import { columnCodec } from './codec'
import { joined, textsIn } from './dialect'
import type { Store } from './store'
import { decodeText, encodeTexts } from './text-codec'
import { transactionOn } from './transactions'

const TEXT = columnCodec('Text.bytes', z.string(), decodeText)

/** A shorter text takes less time and room in its page than in a row of its own. */
const SHORTEST_SHARED = 1024
/** Other writers wait for each transaction. */
const BYTES_PER_TRANSACTION = 2 * 1024 * 1024
const ROWS_PER_TRANSACTION = 3000

/** A reference is NUL, a SHA-256 in hex, then a size. A text that starts with NUL is never left in place. */
const MARK = '\0'
const HASH_LENGTH = 64

export interface TextReference {
  readonly hash: string
  /** In characters; for an image, in bytes. */
  readonly size: number
}

export type Holder = Record<string, unknown>

export const isImageData = (holder: Holder, key: string): boolean => key === 'data' && holder.type === 'image'

export function referenceIn(value: unknown): TextReference | undefined {
  if (typeof value !== 'string' || !value.startsWith(MARK)) return undefined
  return { hash: value.slice(1, 1 + HASH_LENGTH), size: Number(value.slice(1 + HASH_LENGTH)) }
}

/** The hashes that JSON from a `TextWriter` refers to. */
export const hashesIn = (json: string): string[] => json.match(/(?<="\\u0000)[\da-f]{64}/g) ?? []

/** A text as it is stored. */
export interface PackedText {
  readonly hash: string
  readonly bytes: Uint8Array
}

/** Stores those of some texts that the project lacks. They are seen only once a log refers to them. */
async function writeLacking(
  store: Store,
  hashes: readonly string[],
  packed: (hash: string) => PackedText,
): Promise<void> {
  const { db, projectId } = store
  if (hashes.length === 0) return
  const [stored] = await db.$queryRawUnsafe<{ hashes: string | null }[]>(
    `SELECT ${joined(store, '"hash"', ',')} AS "hashes" FROM "Text"
    WHERE "projectId" = $1 AND "hash" IN (${textsIn(store, '$2')})`,
    projectId,
    JSON.stringify(hashes),
  )
  const known = new Set(stored?.hashes?.split(','))
  const rows: BulkRow[] = []
  let size = 0
  const write = async (): Promise<void> => {
    const written = rows.splice(0)
    size = 0
    // Any subject would do. There are few, since a restore holds their locks until its end.
    await transactionOn(store, `long texts ${hashes[0]?.[0]}`, (tx) => insertRows(tx, 'Text', written))
    await breathe()
  }
  // Writers that go in one order cannot wait for each other.
  for (const hash of hashes.filter((each) => !known.has(each)).sort()) {
    const text = packed(hash)
    rows.push({ projectId, ...text })
    if ((size += text.bytes.length) >= BYTES_PER_TRANSACTION || rows.length === ROWS_PER_TRANSACTION)
      await write()
  }
  if (rows.length > 0) await write()
}

export function writeTexts(store: Store, texts: readonly PackedText[]): Promise<void> {
  const byHash = new Map(texts.map((text) => [text.hash, text]))
  return writeLacking(store, [...byHash.keys()], (hash) => must(byHash.get(hash)))
}

/** Gathers the long texts and the images of values that are being written as JSON. */
export class TextWriter {
  /** By hash, as JSON, which can hold a lone surrogate where UTF-8 cannot. */
  readonly #texts = new Map<string, Buffer>()

  /** JSON with a reference in place of each. It is of use only once they are stored. */
  stringify(value: unknown): string {
    const refer = (text: string, size: number): string => {
      const json = Buffer.from(JSON.stringify(text))
      const hash = digest('sha256', json)
      this.#texts.set(hash, json)
      return `${MARK}${hash}${size}`
    }
    return JSON.stringify(value, function (this: Holder, key, field: unknown) {
      if (typeof field !== 'string') return field
      if (isImageData(this, key)) return refer(field, Buffer.byteLength(field, 'base64'))
      return field.length >= SHORTEST_SHARED || field.startsWith(MARK) ? refer(field, field.length) : field
    })
  }

  /** All that it has gathered, for `writeTexts`. */
  packed(): PackedText[] {
    const encoded = encodeTexts(this.#texts.values())
    return Array.from(this.#texts.keys(), (hash, index) => ({ hash, bytes: must(encoded[index]) }))
  }

  /** Stores them, and compresses only those that the project lacks. */
  async flush(store: Store): Promise<void> {
    await writeLacking(store, [...this.#texts.keys()], (hash) => ({
      hash,
      bytes: must(encodeTexts([must(this.#texts.get(hash))])[0]),
    }))
    this.#texts.clear()
  }
}

/** The texts by hash. One that the project does not have is absent. */
export async function readTexts(
  { db, projectId }: Store,
  hashes: readonly string[],
): Promise<Map<string, string>> {
  const texts = new Map<string, string>()
  for (const batch of batches(hashes)) {
    // The driver is synchronous, so a long read would otherwise keep other requests waiting.
    if (texts.size > 0) await breathe()
    const rows = await db.text.findMany({ where: { projectId, hash: { in: batch } } })
    for (const { hash, bytes } of rows) texts.set(hash, TEXT.read(bytes, hash))
  }
  return texts
}

type Leave = (holder: Holder, key: string) => boolean

function placesIn(value: object, leave?: Leave): { holder: Holder; key: string; hash: string }[] {
  const places: { holder: Holder; key: string; hash: string }[] = []
  const visit = (holder: Holder): void => {
    for (const key of Object.keys(holder)) {
      const field = holder[key]
      const reference = referenceIn(field)
      if (reference && !leave?.(holder, key)) places.push({ holder, key, hash: reference.hash })
      else if (typeof field === 'object' && field !== null) visit(field as Holder)
    }
  }
  visit(value as Holder)
  return places
}

/**
 * Puts the texts back in place of the references in parsed JSON, and returns how many characters it read.
 * `leave` names the references that stay, by the object that holds them and their key in it.
 */
export async function restoreTexts(store: Store, value: object, leave?: Leave): Promise<number> {
  const places = placesIn(value, leave)
  const texts = await readTexts(store, [...new Set(places.map(({ hash }) => hash))])
  for (const { holder, key, hash } of places) {
    if (!texts.has(hash)) throw new Error(`The database has lost the text ${hash}.`)
    holder[key] = texts.get(hash)
  }
  return [...texts.values()].reduce((sum, text) => sum + text.length, 0)
}

/** The same, from texts that are not stored yet. */
export function restorePacked(value: object, packed: readonly PackedText[]): void {
  const texts = new Map(packed.map(({ hash, bytes }) => [hash, TEXT.read(bytes, hash)]))
  for (const { holder, key, hash } of placesIn(value)) holder[key] = must(texts.get(hash))
}
