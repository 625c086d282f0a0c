import { resolve } from 'node:path'
import type { SessionFolder, SourceFile } from '@/server/formats/importer'
import { openPaths } from '@/server/formats/read'
import { openSessions } from '@/server/formats/session-folders'
import { importFiles, type ImportOptions, type ImportReport } from '@/server/runs/import'
import type { Store } from '@/server/store/store'
import { stillChosen } from './choice'

export interface WatchedPlaces {
  /** Absolute paths that the user named. */
  readonly roots: readonly string[]
  /** Agents' own folders, of which only the session files may be read. */
  readonly folders: readonly SessionFolder[]
  /** Pleat's own database. */
  readonly ignoredFile: string
}

/** Imports what some places hold as their watch begins. A run that was deleted stays so. */
export async function importPlaces(
  store: Store,
  { roots, folders, ignoredFile }: WatchedPlaces,
  options: Pick<ImportOptions, 'signal' | 'onProgress'>,
): Promise<ImportReport> {
  const sessions = await Promise.all((await stillChosen(store, folders)).map(openSessions))
  const files: SourceFile[] = sessions.flat()
  for await (const file of openPaths(roots)) if (!resolve(file.path).startsWith(ignoredFile)) files.push(file)
  const report = await importFiles(store, files, { ...options, restore: false })
  // Nobody reads more of an agent's folder, and its report would be stored again at every start.
  return roots.length > 0 ? report : { ...report, duplicates: [], skipped: [], warnings: [] }
}
