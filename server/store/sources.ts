import { createHash } from 'node:crypto'
import { z } from 'zod'
import { UserError } from '@/server/common/control'
import { insertRows } from './bulk'
import { columnCodec } from './codec'
import type { Source } from './generated/client'
import {
  deleteChunks,
  packChunks,
  readChunks,
  writeChunks,
  type PackedChunk,
  type SourceChunks,
} from './source-chunks'
import { newId, ownerOf, type Store, type Transaction } from './store'

const PATH = columnCodec('Source.path', z.string())

const ABANDONED_MS = 24 * 60 * 60 * 1000

/** Named bytes that can be read more than once. */
export interface Original {
  readonly path: string
  raw(start?: number, end?: number): SourceChunks
}

export interface StoredSource {
  readonly path: string
  readonly size: number
  read(start?: number, end?: number): SourceChunks
}

interface Segment {
  readonly id: string
  readonly size: number
}

/** Writes a source that has no `sha256` yet, and so is not whole. */
async function writeSource(
  store: Store,
  fields: { path: string; baseId?: string | undefined; uploadId?: string },
  content: SourceChunks,
): Promise<Segment & { sha256: string }> {
  const id = newId()
  await store.db.source.create({ data: { id, ...ownerOf(store), ...fields, size: 0 }, select: { id: true } })
  return { id, ...(await writeChunks(store, id, content)) }
}

/** A file as it is kept, held in memory until it is written with its runs. */
export interface PackedSource {
  readonly path: string
  readonly size: number
  readonly sha256: string
  readonly chunks: readonly PackedChunk[]
}

export async function packSource(file: Original): Promise<PackedSource> {
  const chunks: PackedChunk[] = []
  return { path: file.path, chunks, ...(await packChunks(file.raw(), (more) => chunks.push(...more))) }
}

/** The size and digest of a file, and the digests of its beginnings of the given sizes. */
async function survey(
  file: Original,
  sizes: readonly number[],
): Promise<{ size: number; sha256: string; beginnings: Set<string> }> {
  const hash = createHash('sha256')
  const beginnings = new Set<string>()
  let size = 0
  for await (const piece of file.raw()) {
    for (const end of sizes.filter((end) => end > size && end <= size + piece.length)) {
      beginnings.add(
        hash
          .copy()
          .update(piece.subarray(0, end - size))
          .digest('hex'),
      )
    }
    hash.update(piece)
    size += piece.length
  }
  return { size, sha256: hash.digest('hex'), beginnings }
}

/**
 * Keeps a file byte for byte, and returns the id of its source. If it begins with an earlier source, of the
 * same path or of the run that it extends, only the rest is written.
 */
export async function keepSource(store: Store, file: Original, runId?: string): Promise<string> {
  const { db, projectId } = store
  const path = JSON.stringify(file.path)
  const earlier = [
    ...(await db.source.findMany({ where: { projectId, path }, orderBy: { size: 'desc' }, take: 4 })),
    ...(runId ? await db.logSource.findMany({ where: { logId: runId }, select: { source: true } }) : []).map(
      ({ source }) => source,
    ),
  ]
  const { size, sha256, beginnings } = await survey(
    file,
    earlier.map((source) => source.size),
  )
  const [base] = [
    ...earlier.filter((source) => source.sha256 !== null && beginnings.has(source.sha256)),
    ...(await db.source.findMany({ where: { projectId, sha256 }, take: 1 })),
  ].sort((a, b) => b.size - a.size)
  if (base?.sha256 === sha256 && base.path === path) return base.id

  const start = base?.size ?? 0
  const rest = await writeSource(store, { path, baseId: base?.id }, file.raw(base?.size, base && size))
  if (start + rest.size !== size || (!base && rest.sha256 !== sha256)) {
    throw new UserError('The file changed while it was being read. Import it again.')
  }
  await db.source.updateMany({ where: { id: rest.id }, data: { size, sha256 } })
  return rest.id
}

/** `segments` run from the first base to the source itself, each with the size of the file up to its end. */
function storedSource(store: Store, source: Source, segments: readonly Segment[]): StoredSource {
  const size = segments.at(-1)?.size ?? 0
  return {
    path: pathOf(source),
    size,
    async *read(start = 0, end = size) {
      let offset = 0
      for (const segment of segments) {
        const [from, to] = [Math.max(start, offset), Math.min(end, segment.size)]
        if (from < to) yield* readChunks(store, segment.id, from - offset, to - offset)
        offset = segment.size
      }
    },
  }
}

export async function openSource(store: Store, source: Source): Promise<StoredSource> {
  const segments = [source]
  for (let id = source.baseId; id !== null; id = segments.at(-1)?.baseId ?? null) {
    segments.push(await store.db.source.findUniqueOrThrow({ where: { id } }))
  }
  return storedSource(store, source, segments.reverse())
}

/** The files that a run was read from, oldest first, without their bytes. */
export async function sourceRowsOf({ db }: Store, runId: string): Promise<Source[]> {
  const links = await db.logSource.findMany({ where: { logId: runId }, select: { source: true } })
  return links.map(({ source }) => source).sort((a, b) => a.createdAt.getTime() - b.createdAt.getTime())
}

export const isOnlyRunOf = async ({ db }: Store, sourceId: string): Promise<boolean> =>
  (await db.logSource.findMany({ where: { sourceId }, take: 2 })).length === 1

export const pathOf = ({ id, path }: Pick<Source, 'id' | 'path'>): string => PATH.read(path, id)

/** The files that a run was read from. */
export async function sourcesOf(store: Store, runId: string): Promise<StoredSource[]> {
  const where = { logId: runId, log: { projectId: store.projectId } }
  const links = await store.db.logSource.findMany({ where, select: { source: true } })
  return Promise.all(links.map(({ source }) => openSource(store, source)))
}

export async function sourcePathsOf({ db }: Store, runId: string): Promise<string[]> {
  const links = await db.logSource.findMany({
    where: { logId: runId },
    select: { source: { select: { id: true, path: true } } },
  })
  return links.map(({ source }) => pathOf(source)).sort()
}

/** Ties sources to a run in place of earlier versions of their files, and deletes those that nothing needs. */
export async function linkSources(
  tx: Transaction,
  runId: string,
  ids: readonly string[],
  isNew: boolean,
): Promise<void> {
  if (!isNew) {
    const paths = (await tx.source.findMany({ where: { id: { in: [...ids] } } })).map(({ path }) => path)
    const links = await tx.logSource.findMany({ where: { logId: runId }, select: { source: true } })
    for (const { source } of links) {
      if (ids.includes(source.id) || !paths.includes(source.path)) continue
      await tx.logSource.deleteMany({ where: { logId: runId, sourceId: source.id } })
      await deleteIfUnused(tx, source.id)
    }
  }
  await insertRows(
    tx,
    'LogSource',
    ids.map((sourceId) => ({ logId: runId, sourceId })),
  )
}

/** Notes that a file holds a copy of a run that was not read from it. Only a purge asks. */
export const noteCopy = ({ db, projectId }: Store, runId: string, sha256: string): Promise<unknown> =>
  insertRows(db, 'LogCopy', [{ logId: runId, metIn: projectId, sha256 }])

async function deleteIfUnused(db: Transaction, id: string): Promise<void> {
  if (await db.logSource.findFirst({ where: { sourceId: id } })) return
  if (await db.source.findFirst({ where: { baseId: id } })) return
  await db.source.deleteMany({ where: { id } })
}

/** Adds a file to an upload, holding no more than a few chunks of it in memory. */
export async function receiveUpload(
  store: Store,
  uploadId: string,
  path: string,
  content: SourceChunks,
): Promise<void> {
  const { id, size } = await writeSource(store, { path: JSON.stringify(path), uploadId }, content)
  await store.db.source.updateMany({ where: { id }, data: { size } })
}

/** In order of path. */
export async function uploadedFiles(store: Store, uploadId: string): Promise<StoredSource[]> {
  const files = await store.db.source.findMany({ where: { uploadId }, orderBy: { path: 'asc' } })
  return files
    .filter(({ projectId }) => projectId === store.projectId)
    .map((file) => storedSource(store, file, [file]))
}

async function deleteUnfinished(
  store: Store,
  where: { uploadId: string } | { createdAt: { lt: Date } },
): Promise<void> {
  for (const { id } of await store.db.source.findMany({
    where: { ...where, sha256: null },
    select: { id: true },
  })) {
    await deleteChunks(store, id)
    await store.db.source.deleteMany({ where: { id } })
  }
}

export const discardUpload = (store: Store, uploadId: string): Promise<void> =>
  deleteUnfinished(store, { uploadId })

/** Deletes the uploads and half-written sources that a crash left behind more than a day ago. */
export const sweepSources = (store: Store): Promise<void> =>
  deleteUnfinished(store, { createdAt: { lt: new Date(Date.now() - ABANDONED_MS) } })
