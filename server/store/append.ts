import { Readable } from 'node:stream'
import { promisify } from 'node:util'
import { gzip } from 'node:zlib'
import { commonStart, Numberer, type Log, type LogTail, type Numbered } from '@/server/engine/log'
import { batches, insertRows } from './bulk'
import { pack, packJson } from './codec'
import type { Summary } from './commit'
import { GrowingJson } from './growing-json'
import { PAGE_LENGTH, pageRowsOf, partRowsOf, TAIL_PART, type PackedContents } from './log-packing'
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

/** What is stored of the pages and the search entry of a log whose versions share their events. */
export class StoredPages {
  readonly #numberer = new Numberer()
  #entries: readonly Numbered[] = []
  /** The JSON of the entries on the pages that were written last. Inserted items move to other pages at every step. */
  #written = new Map<Numbered, string>()
  /** The search index's id for each entry's text. */
  readonly #textIds: string[] = []
  /** The same for each page, between commas. */
  readonly #joinedIds: string[] = []

  /** Stores the texts of what has changed, ahead of `commitRun`. If that then fails, this is of no more use. */
  async prepare(store: Store, log: Log): Promise<PageChanges> {
    const same = commonStart(this.#entries, log.events)
    const known = this.#textIds.splice(same)
    const ids = new Map(this.#entries.slice(same).map((entry, at) => [entry, known[at]]))
    const entries = (this.#entries = this.#numberer.number(log, same))
    const firstPage = Math.floor(same / PAGE_LENGTH)
    const pages = await this.#pagesOf(store, entries.slice(firstPage * PAGE_LENGTH))

    const changed = entries.slice(same)
    const unknown = changed.filter((entry) => !ids.has(entry))
    const added = (await searchIndex.prepare(store, unknown.map(searchableText))).split(',')
    unknown.forEach((entry, at) => ids.set(entry, added[at]))
    for (const entry of changed) this.#textIds.push(ids.get(entry) ?? '')
    this.#joinedIds.length = firstPage
    for (const page of batches(this.#textIds.slice(firstPage * PAGE_LENGTH), PAGE_LENGTH))
      this.#joinedIds.push(page.join())
    return { firstPage, pages, indexed: this.#joinedIds.join() }
  }

  async #pagesOf(store: Store, entries: readonly Numbered[]): Promise<Uint8Array[]> {
    const texts = new TextWriter()
    const written = new Map(
      entries.map((entry) => [entry, this.#written.get(entry) ?? texts.stringify(entry)]),
    )
    await texts.flush(store)
    this.#written = written
    return Array.from(batches([...written.values()], PAGE_LENGTH), (page) => packJson(`[${page.join()}]`))
  }
}

/** What a step changes of a run whose figures are left behind its events. */
export interface TailWrite extends PageChanges {
  readonly tail: LogTail
  /** The other parts that have changed. */
  readonly parts: Partial<PackedContents['parts']>
  readonly columns: Partial<Summary>
  readonly sameEvents: boolean
}

/** For `commitRun` to do as well. Any later write of the whole run takes the tail away. */
export async function writeTail(
  store: Store,
  tx: Transaction,
  logId: string,
  write: TailWrite,
): Promise<void> {
  const { tail, firstPage, columns, sameEvents } = write
  const data = { ...columns, updatedAt: new Date(), revision: { increment: sameEvents ? 0 : 1 } }
  await tx.log.updateMany({ where: { id: logId }, data })
  const parts = { ...write.parts, [TAIL_PART]: pack(tail) }
  await tx.logPart.deleteMany({ where: { logId, name: { in: Object.keys(parts) } } })
  await insertRows(tx, 'LogPart', partRowsOf(logId, parts))
  if (sameEvents) return
  await tx.logPage.deleteMany({ where: { logId, position: { gte: firstPage } } })
  await insertRows(tx, 'LogPage', pageRowsOf(logId, write.pages, firstPage))
  if (tail.from < tail.length) await tx.compaction.deleteMany({ where: { logId, call: { gte: tail.from } } })
  await searchIndex.link(store, tx, logId, write.indexed)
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
