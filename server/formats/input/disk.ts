import { closeSync, createReadStream, existsSync, openSync, readSync, statSync, type Stats } from 'node:fs'
import { readdir, realpath, stat } from 'node:fs/promises'
import { dirname, isAbsolute, join, normalize, relative, resolve, sep } from 'node:path'
import { setImmediate as breathe } from 'node:timers/promises'
import { isUserError, messageOf, UserError } from '@/server/common/control'
import type { Neighbours, SourceFile } from '../importer'
import { CHUNK_BYTES, type Chunks } from './bytes'
import { codeOf } from './compression'
import { byPath, isClutter, sourceFile, withForwardSlashes, type StoredFile } from './source-file'
import { spool } from './spool'

const CAUSES = new Map<unknown, string>([
  ['ENOENT', 'There is no such file or folder.'],
  ['ENOTDIR', 'There is no such file or folder.'],
  ['EACCES', 'Permission to read it is denied.'],
  ['EPERM', 'Permission to read it is denied.'],
])

const named = (error: unknown): UserError =>
  isUserError(error)
    ? error
    : new UserError(CAUSES.get(codeOf(error)) ?? `It cannot be read: ${messageOf(error)}.`)

const shown = (path: string): string => path.replaceAll(sep, '/')

/** Most readers want only a file's first lines, so the chunks start small. */
const FIRST_CHUNK_BYTES = 16 * 1024

/** The calls are synchronous: a stream's round trips cost ten times as much as the reading of a small file. */
async function* rangeOf(path: string, start: number, end: number): Chunks {
  const descriptor = openSync(path, 'r')
  try {
    for (let at = start, wanted = FIRST_CHUNK_BYTES; at < end; wanted = Math.min(2 * wanted, CHUNK_BYTES)) {
      const chunk = Buffer.allocUnsafeSlow(Math.min(wanted, end - at))
      const length = readSync(descriptor, chunk, 0, chunk.length, at)
      if (length === 0) return
      at += length
      yield chunk.subarray(0, length)
      if (wanted === CHUNK_BYTES) await breathe()
    }
  } finally {
    closeSync(descriptor)
  }
}

/** Fills a buffer from the start of a file, in one read. False if it cannot be read, or is shorter. */
export function readInto(bytes: Uint8Array, path: string): boolean {
  let descriptor: number | undefined
  try {
    descriptor = openSync(path, 'r')
    return readSync(descriptor, bytes) === bytes.length
  } catch {
    return false
  } finally {
    if (descriptor !== undefined) closeSync(descriptor)
  }
}

/** Reads stop at the size that it had, so a log that is still growing gives the same bytes each time. */
function onDisk(path: string, { size, mtimeMs, ctimeMs, ino }: Stats): StoredFile {
  return {
    path: shown(path),
    diskPath: resolve(path),
    size,
    stamp: { modifiedAt: mtimeMs, version: `${size} ${mtimeMs} ${ctimeMs} ${ino}` },
    async *read(start = 0, end = size) {
      if (start >= Math.min(end, size)) return
      try {
        yield* rangeOf(path, start, Math.min(end, size))
      } catch (error) {
        throw named(error)
      }
    },
  }
}

/** Nothing for a link that leads nowhere, or a file that has gone since its folder was listed. */
function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path)
  } catch {
    return undefined
  }
}

/** Stands for a path that cannot be opened, so that it fails in its turn and the others are still read. */
function unreadable(path: string, error: unknown): StoredFile {
  const read = (): Chunks => ({
    [Symbol.asyncIterator]: () => ({ next: () => Promise.reject(named(error)) }),
  })
  return { path: shown(path), size: 0, read }
}

/** Whether a file may be read, or a folder be listed. */
export type Admits = (path: string, isFolder: boolean) => boolean

/** Links to files are followed, as a Hugging Face cache needs. Links to folders are not: they can loop. */
async function filesIn(folder: string, deep: boolean, admits: Admits): Promise<StoredFile[]> {
  const files: StoredFile[] = []
  const folders = [folder]
  for (const current of folders) {
    const entries = await readdir(current, { withFileTypes: true }).catch((error: unknown) => {
      files.push(unreadable(current, error))
      return []
    })
    for (const entry of entries.filter(({ name }) => !isClutter(name))) {
      const path = join(current, entry.name)
      if (!admits(path, entry.isDirectory())) continue
      const stats = entry.isDirectory() ? undefined : statsOf(path)
      if (stats?.isFile()) files.push(onDisk(path, stats))
      else if (deep && entry.isDirectory()) folders.push(path)
    }
  }
  return files.sort(byPath)
}

/** The folder that the user named, or that of the file that they named. */
class Root {
  constructor(
    private readonly folder: string,
    private readonly admits: Admits = () => true,
  ) {}

  file(stored: StoredFile, foundIn: string | undefined): SourceFile {
    return sourceFile(stored, { neighbours: this.#neighbours(dirname(stored.path)), foundIn })
  }

  async files(folder: string, deep: boolean): Promise<SourceFile[]> {
    return (await filesIn(folder, deep, this.admits)).map((stored) => this.file(stored, shown(this.folder)))
  }

  #neighbours(folder: string): Neighbours {
    return {
      file: async (relativePath) => {
        const path = join(folder, withForwardSlashes(relativePath))
        const stats = this.admits(path, false) && (await this.#holds(path)) ? await stat(path) : undefined
        return stats?.isFile() ? this.file(onDisk(path, stats), shown(this.folder)) : undefined
      },
      under: async (relativeFolder) => {
        const path = join(folder, withForwardSlashes(relativeFolder))
        return (await this.#holds(path)) && (await stat(path)).isDirectory() ? this.files(path, true) : []
      },
      beside: () => this.files(folder, false),
      lacksNames: (prefix) =>
        readdir(folder).then(
          (names) => !names.some((name) => name.startsWith(prefix)),
          () => false,
        ),
    }
  }

  /** Whether a path is inside the folder. The path comes from a log, so links are resolved first. */
  async #holds(path: string): Promise<boolean> {
    if (!existsSync(path)) return false
    try {
      const way = relative(await realpath(this.folder), await realpath(path))
      return way.split(sep)[0] !== '..' && !isAbsolute(way)
    } catch {
      return false
    }
  }
}

async function openPath(path: string, admits?: Admits): Promise<SourceFile[]> {
  const beside = new Root(dirname(path), admits)
  try {
    const stats = await stat(path)
    if (admits?.(path, stats.isDirectory()) === false) return []
    if (stats.isFile()) return [beside.file(onDisk(path, stats), undefined)]
    if (stats.isFIFO()) return [beside.file({ path, ...(await spool(createReadStream(path))) }, undefined)]
    if (!stats.isDirectory()) throw new UserError('It is not a file, a folder or a pipe.')
    const files = await new Root(path, admits).files(path, true)
    if (files.length === 0) throw new UserError('The folder is empty.')
    return files
  } catch (error) {
    return [beside.file(unreadable(path, error), undefined)]
  }
}

/** The files under a folder that `admits` lets through. Their neighbours are held to the same rule. */
export const openFolder = (folder: string, admits: Admits): Promise<SourceFile[]> =>
  new Root(folder, admits).files(folder, true)

/** The files at or under some paths, each once. A path that cannot be opened gives a file that fails when read. */
export async function* openPaths(paths: readonly string[], admits?: Admits): AsyncGenerator<SourceFile> {
  const seen = new Set<string>()
  for (const path of paths) {
    for (const file of await openPath(normalize(path), admits)) {
      const key = resolve(file.path)
      if (!seen.has(key)) yield file
      seen.add(key)
    }
  }
}
