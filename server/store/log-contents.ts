import { LRUCache } from 'lru-cache'
import { z } from 'zod'
import { findingsFrom, type Finding } from '@/server/engine/findings'
import {
  extraSchema,
  labelsFrom,
  skeletonFrom,
  type Event,
  type Extra,
  type Header,
  type Lane,
  type Log,
  type Numbered,
  type PackedSkeleton,
  type Skeleton,
  type TailedPart,
} from '@/server/engine/log'
import { batches } from './bulk'
import { columnCodec, type ColumnCodec } from './codec'
import { Prisma } from './generated/client'
import {
  packDerived,
  packEvents,
  PAGE_LENGTH,
  TAIL_PART,
  type DerivedParts,
  type PackedContents,
} from './log-packing'
import { findingSchema, headSchema, numberedSchema, packedSkeletonSchema, tailSchema } from './log-schemas'
import { getLog, missingLog, withSourceOf } from './logs'
import type { Store } from './store'
import { restorePacked, restoreTexts, TextWriter, type PackedText } from './texts'

/** What is needed before anything else of a log. */
export interface LogHead {
  readonly header: Omit<Header, 'extra'>
  readonly lanes: Lane[]
  /** What the import skipped or repaired, a sentence each. */
  readonly warnings: readonly string[]
}

interface Parts {
  readonly head: LogHead
  readonly metadata: Extra | null
  readonly skeleton: PackedSkeleton
  readonly labels: readonly string[]
  readonly findings: readonly Finding[]
}

export type PartName = keyof Parts

const PARTS: { readonly [Name in PartName]: ColumnCodec<Parts[Name]> } = {
  head: columnCodec('LogPart.bytes', headSchema),
  metadata: columnCodec('LogPart.bytes', extraSchema.nullable()),
  skeleton: columnCodec('LogPart.bytes', packedSkeletonSchema),
  labels: columnCodec('LogPart.bytes', z.array(z.string())),
  findings: columnCodec('LogPart.bytes', z.array(findingSchema)),
}

const TAIL = columnCodec('LogPart.bytes', tailSchema)
const PAGE = columnCodec('LogPage.bytes', z.array(numberedSchema))

interface StoredPage {
  readonly logId: string
  readonly position: number
  readonly bytes: Uint8Array
}

const readPage = ({ logId, position, bytes }: StoredPage): Numbered[] =>
  PAGE.read(bytes, `${logId} ${position}`)

/** Does the slow part of storing a log, ahead of the transaction that makes it visible. */
export async function packContents(
  store: Store,
  log: Log,
  derived: DerivedParts & Pick<LogHead, 'warnings'>,
): Promise<PackedContents> {
  const texts = new TextWriter()
  const { parts, pages } = await packEvents(log, derived.warnings, texts)
  await texts.flush(store)
  return { parts: { ...parts, ...packDerived(derived) }, pages }
}

/** The log that was packed with these texts, and is not stored. */
export function unpackLog({ parts, pages }: PackedContents, texts: readonly PackedText[]): Log {
  const { header, lanes } = PARTS.head.read(parts.head, 'new')
  const extra = PARTS.metadata.read(parts.metadata, 'new')
  const events = pages.flatMap((page) => PAGE.read(page, 'new')).filter((entry) => entry.kind !== 'item')
  restorePacked(events, texts)
  return { header: extra ? { ...header, extra } : header, lanes, events }
}

/** A part as it is stored: gzipped JSON. `tail` is the log's `LogTail`, if it has one and that bears on the part. */
export async function readPackedPart(
  store: Store,
  logId: string,
  name: PartName,
): Promise<{ part: Uint8Array; tail: Uint8Array | undefined }> {
  // In one query, so that they are of one revision.
  const names = name === 'head' || name === 'metadata' ? [name] : [name, TAIL_PART]
  const where = { logId, name: { in: names }, log: { projectId: store.projectId } }
  const rows = await store.db.logPart.findMany({ where, select: { name: true, bytes: true } })
  const [part, tail] = [name, TAIL_PART].map((wanted) => rows.find((row) => row.name === wanted)?.bytes)
  if (!part) throw missingLog(logId)
  return { part, tail }
}

async function readTailed<Name extends PartName>(
  store: Store,
  id: string,
  name: Name,
): Promise<TailedPart<Parts[Name]>> {
  const { part, tail } = await readPackedPart(store, id, name)
  return {
    part: PARTS[name].read(part, `${id} ${name}`),
    tail: tail && TAIL.read(tail, `${id} ${TAIL_PART}`),
  }
}

export const readPart = async <Name extends 'head' | 'metadata'>(
  store: Store,
  id: string,
  name: Name,
): Promise<Parts[Name]> => (await readTailed(store, id, name)).part

export const loadSkeleton = async (store: Store, id: string): Promise<Skeleton> =>
  skeletonFrom(await readTailed(store, id, 'skeleton'))

export const loadLabels = async (store: Store, id: string): Promise<readonly string[]> =>
  labelsFrom(await readTailed(store, id, 'labels'))

export const loadFindings = async (store: Store, id: string): Promise<readonly Finding[]> =>
  findingsFrom(await readTailed(store, id, 'findings'))

/**
 * What some numbers stand for, from their pages alone, and without the numbers that the log lacks.
 * Long texts and images are still references: see `restoreTexts`.
 */
export async function readEntries(
  store: Store,
  logId: string,
  numbers: readonly number[],
): Promise<Map<number, Numbered>> {
  const pageOf = (number: number): number => Math.floor(number / PAGE_LENGTH)
  const pages = new Map<number, Numbered[]>()
  for (const positions of batches([...new Set(numbers.map(pageOf))])) {
    const where = { logId, position: { in: positions }, log: { projectId: store.projectId } }
    for (const { position, bytes } of await store.db.logPage.findMany({ where }))
      pages.set(position, readPage({ logId, position, bytes }))
  }
  if (pages.size === 0) await getLog(store, logId)
  return new Map(
    numbers.flatMap((number) => {
      const entry = pages.get(pageOf(number))?.[number % PAGE_LENGTH]
      return entry ? [[number, entry] as const] : []
    }),
  )
}

/** One entry from each of many logs of the project, by log id, in a single query. See `readEntries`. */
export async function readEntryOfEach(
  { db }: Store,
  numbers: ReadonlyMap<string, number>,
): Promise<Map<string, Numbered>> {
  if (numbers.size === 0) return new Map()
  const wanted = [...numbers].map(
    ([logId, number]) => Prisma.sql`(${logId}, CAST(${Math.floor(number / PAGE_LENGTH)} AS INTEGER))`,
  )
  const pages = await db.$queryRaw<StoredPage[]>`
    SELECT "logId", "position", "bytes" FROM (VALUES ${Prisma.join(wanted)}) AS wanted
    JOIN "LogPage" ON "logId" = wanted.column1 AND "position" = wanted.column2`
  return new Map(
    pages.flatMap((page) => {
      const { logId } = page
      const entry = readPage(page)[(numbers.get(logId) ?? 0) % PAGE_LENGTH]
      return entry ? [[logId, entry] as const] : []
    }),
  )
}

/** Whether a log has over a thousand events, so that work on the whole of it is too slow for the web thread. */
export const isLargeLog = async ({ db }: Store, logId: string): Promise<boolean> =>
  (await db.logPage.count({ where: { logId, position: 1024 / PAGE_LENGTH } })) > 0

interface Loaded {
  readonly trajectory: Log
  readonly size: number
}

/** Sized in characters. A log too large for it is read anew each time, and one that is not used is let go. */
const loaded = new LRUCache<string, Loaded>({
  maxSize: 160e6,
  sizeCalculation: ({ size }) => size,
  ttl: 60_000,
  ttlAutopurge: true,
  updateAgeOnGet: true,
})

/** Each key typed into the find box asks for the log, and they all wait for one reading. */
const reading = new Map<string, Promise<Loaded | undefined>>()

async function readLog(store: Store, logId: string): Promise<Loaded> {
  const { header: stored, lanes } = await readPart(store, logId, 'head')
  const header = withSourceOf(await getLog(store, logId), stored)
  const extra = await readPart(store, logId, 'metadata')
  const events: Event[] = []
  let size = 1
  for (const page of await store.db.logPage.findMany({
    where: { logId },
    orderBy: { position: 'asc' },
  })) {
    events.push(...readPage(page).filter((entry) => entry.kind !== 'item'))
    size += page.bytes.length * 8
  }
  size += await restoreTexts(store, events)
  return { trajectory: { header: extra ? { ...header, extra } : header, lanes, events }, size }
}

/** A key for what is kept of a log. It changes with the log's contents. */
export async function logVersionOf({ db, projectId }: Store, id: string): Promise<string> {
  const log = await db.log.findFirst({
    where: { id, projectId },
    select: { revision: true, updatedAt: true },
  })
  if (!log) throw missingLog(id)
  return `${id} ${log.revision} ${log.updatedAt.getTime()}`
}

/** Nothing if the log changed meanwhile: reading it takes several queries, which could mix two revisions. */
async function readAndKeep(store: Store, id: string, version: string): Promise<Loaded | undefined> {
  const log = await readLog(store, id)
  if (version !== (await logVersionOf(store, id))) return undefined
  loaded.set(version, log)
  return log
}

/** The whole log of a run or a branch. The result is shared with other callers: do not change it. */
export async function loadLog(store: Store, id: string): Promise<Log> {
  for (;;) {
    const version = await logVersionOf(store, id)
    if (!loaded.has(version) && !reading.has(version))
      reading.set(
        version,
        readAndKeep(store, id, version).finally(() => reading.delete(version)),
      )
    const log = loaded.get(version) ?? (await reading.get(version))
    if (log) return log.trajectory
  }
}

/** A log and its skeleton, of one revision. It is not kept, so a pass over many logs holds one at a time. */
export async function readOnce(store: Store, id: string): Promise<{ trajectory: Log; skeleton: Skeleton }> {
  for (;;) {
    const version = await logVersionOf(store, id)
    const [{ trajectory }, skeleton] = [await readLog(store, id), await loadSkeleton(store, id)]
    if (version === (await logVersionOf(store, id))) return { trajectory, skeleton }
  }
}
