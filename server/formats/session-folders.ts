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
  const bytes = files.reduce((sum, { size }) => sum + size, 0)
  const lastWritten = files.reduce((latest, { stamp }) => Math.max(latest, stamp?.modifiedAt ?? 0), 0)
  return files.length === 0 ? [] : [{ ...folder, format, fileCount: files.length, bytes, lastWritten }]
}

/** PLEAT_AGENTS_HOME names another home folder, such as one mounted in a container. This one's variables are then not about it. */
function ownAccount(): UserAccount {
  const { env, platform } = process
  return env.PLEAT_AGENTS_HOME
    ? { home: env.PLEAT_AGENTS_HOME, env: {}, platform }
    : { home: homedir(), env, platform }
}

/** Where each known agent would keep its sessions. The disk is not touched. */
export const usualFolders = (account = ownAccount()): (SessionFolder & { readonly format: string })[] =>
  IMPORTERS.flatMap(
    (importer) =>
      importer
        .folders?.(account)
        .map((folder) => ({ ...folder, path: resolve(folder.path), format: importer.format })) ?? [],
  )

/** The usual folders that hold a session file. Folders are listed, and no file is opened. */
export async function findSessionFolders(account = ownAccount()): Promise<FoundFolder[]> {
  return (await Promise.all(usualFolders(account).map((folder) => survey(folder, folder.format)))).flat()
}
