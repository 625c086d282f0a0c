import type { FoundFolder } from '@/server/formats/session-folders'
import type { SessionFolder } from '@/server/formats/importer'
import { hasAccounts } from '@/server/store/people'
import type { Store } from '@/server/store/store'
import { chosenFolders } from '../store/watched-folders'

export interface ListedFolder extends Pick<FoundFolder, 'agent' | 'path' | 'fileCount' | 'bytes'> {
  /** With `~` for the home folder. */
  readonly shownPath: string
  readonly lastWritten: number | null
  /** The id of the project that its sessions go to, if it is watched. */
  readonly watchedIn: string | null
  /** What could not be imported or watched since the server started. */
  readonly problems: readonly { readonly path: string; readonly error: string }[]
}

/** The agents' session folders on the server's machine, and which of them are watched. */
export interface FolderChoice {
  /** The latest written first. */
  list(): Promise<ListedFolder[]>
  /** Resolves once the import is queued. A folder that is watched already is left as it is. */
  watch(store: Store, paths: readonly string[]): Promise<void>
  /** The runs that were imported stay. */
  stop(path: string): Promise<void>
}

// The command line and the web app's routes are separate bundles, which share only the global object.
const shared = globalThis as { pleatFolders?: FolderChoice }

export function provideFolderChoice(choice: FolderChoice): void {
  shared.pleatFolders = choice
}

/** Undefined on a server with accounts. */
export const servedFolderChoice = (): FolderChoice | undefined => shared.pleatFolders

/** A job can run, or be retried, after its folders were stopped or accounts were turned on. */
export async function stillChosen(store: Store, folders: readonly SessionFolder[]): Promise<SessionFolder[]> {
  if (folders.length === 0 || (await hasAccounts(store))) return []
  const chosen = await chosenFolders(store)
  return folders.filter(({ path }) => chosen.get(path) === store.projectId)
}
