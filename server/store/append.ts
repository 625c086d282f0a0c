import { Readable } from 'node:stream'
import { promisify } from 'node:util'
import { gzip } from 'node:zlib'
import type { Numbered } from '@/server/engine/log'
import { batches } from './bulk'
import { packJson } from './codec'
import { GrowingJson } from './growing-json'
import { PAGE_LENGTH } from './log-packing'
import { searchIndex } from './search/search'
import { searchableText } from './shared/search/words'
import { writeChunks } from './source-chunks'
import { newId, ownerOf, type Store, type Transaction } from './store'
import { TextWriter } from './texts'

const compress = promisify(gzip)

/** Packs each version of a part that is written again at every step: in Node's thread pool, and at the fastest level. */
export function growingPart(): (value: object) => Promise<Uint8Array> {
  const json = new GrowingJson()
  return (value) => compress(json.bytesOf(value), { level: 1, chunkSize: 1 << 18 })
}

export interface PageChanges {
  /** The pages before this one are stored as they are to be. */
  readonly firstPage: number
  readonly pages: Uint8Array[]
  /** As from `searchIndex.prepare`, for the whole log. */
  readonly indexed: string
}

/** An inserted item is a new object in each numbering, and its parts are not. */
const keyOf = (entry: Numbered): object => (entry.kind === 'item' ? entry.parts : entry)

/** What is stored of the pages and the search entry of a log whose versions share their events. */
export class StoredPages {
  #entries: readonly Numbered[] = []
  /** The search index's id for each entry's text. */
  #textIds: string[] = []

  /** Stores the texts of what has changed, ahead of `commitRun`. If that then fails, this is of no more use. */
  async prepare(store: Store, entries: readonly Numbered[]): Promise<PageChanges> {
    const before = this.#entries
    let same = 0
    while (same < entries.length && entries[same] === before[same]) same++
    const firstPage = Math.floor(same / PAGE_LENGTH)
    const texts = new TextWriter()
    const pages = [...batches(entries.slice(firstPage * PAGE_LENGTH), PAGE_LENGTH)].map((page) =>
      texts.stringify(page),
    )
    await texts.flush(store)

    const ids = new Map(before.slice(same).map((entry, at) => [keyOf(entry), this.#textIds[same + at]]))
    const changed = entries.slice(same)
    const unknown = changed.filter((entry) => !ids.has(keyOf(entry)))
    const added = (await searchIndex.prepare(store, unknown.map(searchableText))).split(',')
    unknown.forEach((entry, at) => ids.set(keyOf(entry), added[at]))
    this.#textIds = this.#textIds.slice(0, same).concat(changed.map((entry) => ids.get(keyOf(entry)) ?? ''))
    this.#entries = entries
    return { firstPage, pages: pages.map(packJson), indexed: this.#textIds.join() }
  }
}

/** A file that has gained some bytes since it was kept. Its size and digest are those of the whole. */
export interface GrownSource {
  readonly id: string
  readonly baseId: string
  readonly path: string
  readonly size: number
  readonly sha256: string
  readonly bytes: Uint8Array
}

export const grownSource = (fields: Omit<GrownSource, 'id'>): GrownSource => ({ id: newId(), ...fields })

/** Keeps what a file has gained, and ties it to the run in place of its earlier version. */
export async function appendSource(
  store: Store,
  tx: Transaction,
  logId: string,
  { bytes, path, ...source }: GrownSource,
): Promise<void> {
  const data = { ...source, ...ownerOf(store), path: JSON.stringify(path) }
  await tx.source.create({ data, select: { id: true } })
  await writeChunks({ db: tx }, source.id, Readable.from([bytes]))
  await tx.logSource.updateMany({ where: { logId, sourceId: source.baseId }, data: { sourceId: source.id } })
}
