import { isUserError } from '@/server/common/control'
import { detect } from '../detect'
import type { SourceFile } from '../importer'
import { openPaths } from '../input/disk'
import { headOf } from '../input/source-file'
import { openStore, type SessionStamps } from './sessions'
import { isSqlite } from './snapshot'

/** A file that cannot be read is left to the import, which reports it. */
export const isDatabase = (file: SourceFile): Promise<boolean> => headOf(file, 16).then(isSqlite, () => false)

/** Finds what is new in the watched databases of agents, so that a turn costs one session and not the whole store. */
export class StoreChanges {
  readonly #stamps = new Map<string, SessionStamps>()

  /**
   * Gives `take` the sessions that changed in the stores among some changed paths, and returns the other paths.
   * A store's first change gives all its sessions. If `take` throws, they are given again the next time.
   */
  async sift(paths: readonly string[], take: (sessions: SourceFile[]) => Promise<void>): Promise<string[]> {
    // A reader changes the `-shm` file too, so to act on that would never end.
    const written = paths.filter((path) => !path.endsWith('-shm'))
    const baseOf = (path: string): string => path.replace(/-wal$/, '')
    const stores = new Set<string>()
    for (const path of new Set(written.map(baseOf))) {
      const known = new Map(this.#stamps.get(path))
      const sessions = await changedIn(path, known)
      if (!sessions) continue
      stores.add(path)
      if (sessions.length > 0) await take(sessions)
      this.#stamps.set(path, known)
    }
    return written.filter((path) => !stores.has(baseOf(path)))
  }
}

/** Undefined for a file that is no store, or that cannot be read. */
async function changedIn(path: string, known: SessionStamps): Promise<SourceFile[] | undefined> {
  try {
    for await (const file of openPaths([path])) {
      const found = (await isDatabase(file)) ? await detect(file) : undefined
      return found?.kind === 'store' ? await openStore(file, found.store, known) : undefined
    }
  } catch (error) {
    if (!isUserError(error)) throw error
  }
  return undefined
}
