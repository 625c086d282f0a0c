import { resolve } from 'node:path'
import { sum } from 'd3-array'
import type { SessionFolder, SourceFile } from '@/server/formats/importer'
import { MB } from '@/server/formats/input/limits'
import { planFor } from '@/server/formats/plan'
import { openPaths } from '@/server/formats/read'
import { openSessions } from '@/server/formats/session-folders'
import { tiesOf } from '@/server/formats/ties'
import { importFiles, type ImportOptions, type ImportReport } from '@/server/runs/import'
import type { Store } from '@/server/store/store'
import { stillChosen } from './choice'

/** A large import takes seconds to tell its files apart and to start its threads. A few sessions go ahead of that. */
const LARGE_IMPORT_BYTES = 16 * MB
const EARLY_FILES = 4
const EARLY_BYTES = MB

/** The newest short sessions, in formats whose parts are joined even if they are imported apart. */
async function earlySessions(files: readonly SourceFile[]): Promise<SourceFile[]> {
  if (sum(files, ({ size }) => size) < LARGE_IMPORT_BYTES) return []
  const newest = files
    .filter(({ path, size }) => path.endsWith('.jsonl') && size <= EARLY_BYTES)
    .sort((a, b) => (b.stamp?.modifiedAt ?? 0) - (a.stamp?.modifiedAt ?? 0))
  const early = []
  let bytes = 0
  for (const log of await planFor(newest.slice(0, EARLY_FILES))) {
    if (log.kind !== 'log') continue
    const ties = await tiesOf(log.importer, log.file)
    const size = sum([log.file, ...log.companions], (file) => file.size)
    if (!ties || ties.parent !== undefined || bytes + size > EARLY_BYTES) continue
    early.push(log.file)
    bytes += size
  }
  return early
}

export interface WatchedPlaces {
  /** Absolute paths that the user named. */
  readonly roots: readonly string[]
  /** Agents' own folders, of which only the session files may be read. */
  readonly folders: readonly SessionFolder[]
  /** Pleat's own database. */
  readonly ignoredFile: string
  /** Whether a run that was deleted comes back, as it does when a person imports it. */
  readonly restore?: boolean | undefined
}

/** Imports what some places hold as their watch begins. */
export async function importPlaces(
  store: Store,
  { roots, folders, ignoredFile, restore = false }: WatchedPlaces,
  options: Pick<ImportOptions, 'signal' | 'onProgress'>,
): Promise<ImportReport> {
  const sessions = await Promise.all((await stillChosen(store, folders)).map(openSessions))
  const files: SourceFile[] = sessions.flat()
  for await (const file of openPaths(roots)) if (!resolve(file.path).startsWith(ignoredFile)) files.push(file)
  const early = await importFiles(store, await earlySessions(files), {
    signal: options.signal,
    restore,
  })
  const rest = await importFiles(store, files, { ...options, restore })
  const changed = new Set([...early.imported, ...early.extended].map(({ id }) => id))
  const isOther = ({ id }: { id: string }): boolean => !changed.has(id)
  const report = {
    ...rest,
    imported: [...early.imported, ...rest.imported],
    extended: [...early.extended, ...rest.extended.filter(isOther)],
    duplicates: rest.duplicates.filter(isOther),
    warnings: [
      ...early.warnings.filter(({ path }) => !rest.warnings.some((other) => other.path === path)),
      ...rest.warnings,
    ],
  }
  // Nobody reads more of an agent's folder, and its report would be stored again at every start.
  return roots.length > 0 ? report : { ...report, duplicates: [], skipped: [], warnings: [] }
}
