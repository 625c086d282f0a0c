import { homedir } from 'node:os'
import { sep } from 'node:path'
import { messageOf, UserError } from '@/server/common/control'
import { counted } from '@/server/common/figures'
import type { SessionFolder } from '@/server/formats/importer'
import { findSessionFolders, usualFolders } from '@/server/formats/session-folders'
import { chooseFolder, chosenFolders, forgetFolders } from '@/server/live/store/watched-folders'
import type { FolderChoice, ListedFolder } from '@/server/live/watch/choice'
import { cancelJob } from '@/server/store/jobs'
import type { Store } from '@/server/store/store'
import { print, printProblem } from './output'
import { follow, queueFirstImport } from './watch'

const MOST_PROBLEMS = 20

interface FolderWatch {
  readonly folder: SessionFolder
  readonly store: Store
  /** The latest error of each path. */
  readonly problems: Map<string, string>
  /** The job that imports what it held at first, until that has ended. */
  jobId?: string | undefined
  stop?: Promise<(() => Promise<void>) | undefined>
}

const shortened = (path: string): string =>
  path.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path

/** Watches the agents' folders that the user has chosen, for as long as the process lives. */
export class WatchedFolders implements FolderChoice {
  readonly #watches = new Map<string, FolderWatch>()
  #lastChange: Promise<unknown> = Promise.resolve()

  constructor(private readonly store: Store) {}

  async list(): Promise<ListedFolder[]> {
    const found = (await findSessionFolders()).sort((a, b) => b.lastWritten - a.lastWritten)
    const emptied = [...this.#watches.values()]
      .filter(({ folder }) => !found.some(({ path }) => path === folder.path))
      .map(({ folder }) => ({ ...folder, fileCount: 0, bytes: 0, lastWritten: null }))
    return [...found, ...emptied].map(({ agent, path, fileCount, bytes, lastWritten }) => {
      const watch = this.#watches.get(path)
      const problems = [...(watch?.problems ?? [])]
        .slice(-MOST_PROBLEMS)
        .map(([file, error]) => ({ path: shortened(file), error }))
      const watchedIn = watch?.store.projectId ?? null
      return { agent, path, shownPath: shortened(path), fileCount, bytes, lastWritten, watchedIn, problems }
    })
  }

  watch(store: Store, paths: readonly string[]): Promise<void> {
    return this.#inTurn(async () => {
      const usual = usualFolders()
      const unknown = paths.find((path) => !usual.some((folder) => folder.path === path))
      if (unknown !== undefined) throw new UserError(`${unknown} is not an agent's session folder.`)
      for (const path of paths) await chooseFolder(store, path)
      await this.#startChosen()
    })
  }

  /** Goes on with the folders that were chosen before, and with `addsFound` takes all others that hold sessions too. */
  async resume(addsFound: boolean): Promise<void> {
    const found = addsFound ? await findSessionFolders() : []
    await this.watch(
      this.store,
      found.map(({ path }) => path),
    )
    for (const { folder } of this.#watches.values())
      await print(`Watching ${folder.agent}'s sessions in ${folder.path}`)
    if (addsFound && this.#watches.size === 0)
      await print("No agent's sessions were found in their usual folders.")
  }

  stop(path: string): Promise<void> {
    return this.#inTurn(async () => {
      await forgetFolders(this.store, [path])
      const watch = this.#watches.get(path)
      this.#watches.delete(path)
      // Not waited for: its last changes may be queued behind a long import, and will find the folder forgotten.
      void watch?.stop?.then((stop) => stop?.())
      if (watch?.jobId === undefined) return
      await cancelJob(watch.store, watch.jobId)
      const others = [...this.#watches.values()].filter(({ jobId }) => jobId === watch.jobId)
      await this.#import(others)
    })
  }

  /** One change at a time, so that a second click finds the first one's work. */
  #inTurn(change: () => Promise<void>): Promise<void> {
    const done = this.#lastChange.then(change)
    this.#lastChange = done.catch(() => undefined)
    return done
  }

  /** A stored choice counts only for a folder in which an agent of this user keeps sessions. */
  async #startChosen(): Promise<void> {
    const chosen = await chosenFolders(this.store)
    for (const projectId of new Set(chosen.values())) {
      const store = { ...this.store, projectId }
      const since = Date.now()
      const fresh = usualFolders()
        .filter(({ path }) => chosen.get(path) === projectId && !this.#watches.has(path))
        .map((folder): FolderWatch => ({ folder, store, problems: new Map() }))
      await this.#import(fresh)
      for (const watch of fresh) {
        const { folder, problems } = watch
        const onFailure = ({ path, error }: ListedFolder['problems'][number]): void =>
          void problems.set(path, error)
        this.#watches.set(folder.path, watch)
        watch.stop = follow(store, [folder.path], { since, folder, onFailure }).catch(
          (error: unknown) => void onFailure({ path: folder.path, error: messageOf(error) }),
        )
      }
    }
  }

  /** One job for some folders of one project, so that the newest sessions come first whichever agent wrote them. */
  async #import(watches: readonly FolderWatch[]): Promise<void> {
    const [first] = watches
    if (!first) return
    const { jobId, ended } = await queueFirstImport(
      first.store,
      [],
      watches.map(({ folder }) => folder),
    )
    for (const watch of watches) watch.jobId = jobId
    void ended.then(async (report) => {
      for (const watch of watches) if (watch.jobId === jobId) watch.jobId = undefined
      for (const { path, error } of report?.failed ?? []) {
        printProblem('error', { path, message: error })
        watches
          .find(({ folder }) => path.startsWith(folder.path.replaceAll(sep, '/')))
          ?.problems.set(path, error)
      }
      if (report?.imported.length) await print(`Imported ${counted(report.imported.length, 'session')}.`)
    })
  }
}
