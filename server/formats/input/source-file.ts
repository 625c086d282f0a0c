import { posix } from 'node:path'
import type { FileStamp, Neighbours, SourceFile, SourceRecord } from '../importer'
import { byHead, collect, untilCutOff, within, type Bytes } from './bytes'
import { decompress } from './compression'
import { jsonRecords } from './json-records'
import { Expansion, LIMITS } from './limits'
import { isParquet, parquetRecords } from './parquet'
import { seekable } from './spool'

/** Named bytes that can be read again and again: an upload, a stored source, a member of an archive. */
export interface StoredFile extends Bytes {
  readonly path: string
  readonly sequential?: boolean
  readonly stamp?: FileStamp | undefined
  readonly diskPath?: string
}

export interface FileLocation {
  readonly neighbours: Neighbours
  readonly foundIn?: string | undefined
  readonly expansion?: Expansion | undefined
}

/** The first bytes after decompression, or as many of them as a stream that is cut off has. */
export const headOf = (file: SourceFile, length: number): Promise<Buffer> =>
  collect(untilCutOff(within(file.bytes(), 0, length)))

async function* tableRecords(file: SourceFile): AsyncGenerator<SourceRecord> {
  yield* parquetRecords(await seekable(file))
}

export function sourceFile(stored: StoredFile, place: FileLocation): SourceFile {
  const expansion = place.expansion ?? Expansion.of(stored.size)
  // A file is read several times, and each unpacked byte counts against the limit once.
  let charged = 0
  const mayBeTooLong = (): boolean => charged > 0 || stored.size > LIMITS.recordBytes
  const file: SourceFile = {
    path: stored.path,
    size: stored.size,
    sequential: stored.sequential ?? false,
    stamp: stored.stamp,
    diskPath: stored.diskPath,
    foundIn: place.foundIn,
    neighbours: place.neighbours,
    expansion,
    raw: (start, end) => stored.read(start, end),
    bytes() {
      let unpacked = 0
      return decompress(stored.read(), (bytes) => {
        unpacked += bytes
        if (unpacked <= charged) return
        expansion.spend(unpacked - charged)
        charged = unpacked
      })
    },
    records: (warn = () => undefined) =>
      byHead(file.bytes(), 4, (head, whole) =>
        isParquet(head)
          ? tableRecords(file)
          : jsonRecords(whole, warn, mayBeTooLong() ? () => file.bytes() : undefined),
      ),
  }
  return file
}

export const withForwardSlashes = (path: string): string => path.replaceAll('\\', '/')

/** A name from an archive or an upload, as a path that cannot lead out of its folder. */
export const confined = (name: string): string =>
  posix.normalize(`/${withForwardSlashes(name).replace(/^[a-z]:/i, '')}`).slice(1)

/** Folders and files that tools leave among a user's own. */
export const isClutter = (name: string): boolean =>
  /^(\.git|node_modules|__MACOSX|__pycache__|\.venv|\.DS_Store|\._.*)$/.test(name)

export const byPath = (a: { readonly path: string }, b: { readonly path: string }): number =>
  a.path < b.path ? -1 : Number(a.path > b.path)
