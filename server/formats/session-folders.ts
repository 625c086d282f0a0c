import { stat } from 'node:fs/promises'
import { homedir } from 'node:os'
import { relative, resolve, sep } from 'node:path'
import { Minimatch } from 'minimatch'
import type { SessionFolder, SourceFile, UserAccount } from './importer'
import { openFolder, type Admits } from './input/disk'
import { IMPORTERS } from './registry'

export interface FoundFolder extends SessionFolder {
  readonly format: string
  /** Of the session files, by the folder's listing alone. */
  readonly fileCount: number
  readonly bytes: number
  /** When the newest was last written, in milliseconds since 1970. */
  readonly lastWritten: number
}

/** The rule for what may be opened in a folder. A watcher can use it to ignore the rest. */
export function admitsSessions({ path: folder, files }: SessionFolder): Admits {
  const globs = files.map((glob) => new Minimatch(glob, { dot: true }))
  return (path, isFolder) => {
    const way = relative(folder, path).replaceAll(sep, '/')
    return way === '' || globs.some((glob) => glob.match(way, isFolder))
  }
}

/** A folder's session files, for an import. No other file can be reached through them, even as a companion. */
export const openSessions = (folder: SessionFolder): Promise<SourceFile[]> =>
  openFolder(folder.path, admitsSessions(folder))

async function survey(folder: SessionFolder, format: string): Promise<FoundFolder[]> {
  const files = (await openSessions(folder)).filter(({ size }) => size > 0)
  const stats = await Promise.all(files.map(({ path }) => stat(path).catch(() => undefined)))
  const bytes = files.reduce((sum, { size }) => sum + size, 0)
  const lastWritten = stats.reduce((latest, each) => Math.max(latest, each?.mtimeMs ?? 0), 0)
  return files.length === 0 ? [] : [{ ...folder, format, fileCount: files.length, bytes, lastWritten }]
}

/** The usual folders of all known agents that hold a session file. Folders are listed, and no file is opened. */
export async function findSessionFolders(
  account: UserAccount = { home: homedir(), env: process.env, platform: process.platform },
): Promise<FoundFolder[]> {
  const surveys = IMPORTERS.flatMap(
    (importer) =>
      importer
        .folders?.(account)
        .map((folder) => survey({ ...folder, path: resolve(folder.path) }, importer.format)) ?? [],
  )
  return (await Promise.all(surveys)).flat()
}
