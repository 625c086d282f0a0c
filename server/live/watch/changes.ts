import { stat } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import { LRUCache } from 'lru-cache'
import { isUserError } from '@/server/common/control'
import { detect } from '@/server/formats/detect'
import type { SessionFolder, SourceFile } from '@/server/formats/importer'
import type { Admits } from '@/server/formats/input/disk'
import { verdictReader } from '@/server/formats/outcomes/outcome-file'
import { planFor, type Planned } from '@/server/formats/plan'
import { openPaths } from '@/server/formats/read'
import { admitsSessions } from '@/server/formats/session-folders'
import { isDatabase, StoreChanges } from '@/server/formats/store/changes'
import { beginFollowing, followChanges, type Following, type LaggingRun } from '@/server/runs/follow/follow'
import { importFiles, type ImportReport } from '@/server/runs/import'
import type { Store } from '@/server/store/store'
import { stillChosen } from './choice'

/** A companion is at most this many folders below its log, as a Claude Code sub-agent's is. */
const COMPANION_DEPTH = 3
/** A new companion belongs to a log that was written lately, or to the first of a folder of pieces. */
const RECENT_FILES = 20

/**
 * The file to import when a file changes: its log if it is a companion, and else itself.
 * Finding that out means reading its neighbours, which is too slow to do for each line that a log gains.
 */
const owners = new LRUCache<string, string>({ max: 10_000 })

const storeChanges = new StoreChanges()

export interface Changes {
  /** The paths that the user named. All of these are absolute. */
  readonly roots: readonly string[]
  readonly paths: readonly string[]
  /** Pleat's own database. */
  readonly ignoredFile: string
  /** Given if the root is an agent's own folder, of which only the session files may be read. */
  readonly folder?: SessionFolder | undefined
}

export interface ChangesReport extends ImportReport {
  readonly behind: readonly LaggingRun[]
}

/** That a file changed is no reason to bring back a run that was deleted. */
const UNASKED = { restore: false }

const keyOf = (file: SourceFile): string => resolve(file.path)

async function neighboursOf(
  changed: readonly SourceFile[],
  all: readonly SourceFile[],
): Promise<SourceFile[]> {
  const folders = new Set<string>()
  for (const file of changed) {
    let folder = keyOf(file)
    for (let depth = 0; depth <= COMPANION_DEPTH; depth++) folders.add((folder = dirname(folder)))
  }
  const near = all.filter((file) => folders.has(dirname(keyOf(file))))
  const firsts = near.filter((file, index) => dirname(file.path) !== dirname(near[index - 1]?.path ?? '/'))
  const dated = await Promise.all(
    near.map(async (file) => ({ file, time: (await stat(file.path).catch(() => undefined))?.mtimeMs ?? 0 })),
  )
  const recent = dated.sort((a, b) => b.time - a.time).slice(0, RECENT_FILES)
  // A database has no companion but its own log, and to plan for one is to take out all its sessions.
  const candidates = [...firsts, ...recent.map(({ file }) => file)]
  const isOwn = (file: SourceFile): boolean => changed.some(({ path }) => path === `${file.path}-wal`)
  const areDatabases = await Promise.all(candidates.map(isDatabase))
  return candidates.filter((file, index) => !areDatabases[index] || isOwn(file))
}

/** A file that is cut off may yet turn out to be a companion, so nothing is noted of it. */
function ownerIn(plan: readonly Planned[], file: SourceFile): string | undefined {
  const key = keyOf(file)
  const log = plan.find(
    (entry) => entry.kind === 'log' && [entry.file, ...entry.companions].some((part) => keyOf(part) === key),
  )
  if (log) return keyOf(log.file)
  const entry = plan.find((each) => keyOf(each.file) === key)
  return entry?.kind === 'other' ? key : undefined
}

async function holdsOutcomes(file: SourceFile): Promise<boolean> {
  try {
    const read = await verdictReader(file)
    return (
      read !== undefined &&
      (await detect(file)).kind === 'other' &&
      (await read(() => undefined)) !== undefined
    )
  } catch (error) {
    // The import that follows reports a file that cannot be read.
    if (isUserError(error)) return false
    throw error
  }
}

function withFollowed(report: ImportReport, { stored }: Following<unknown>): ImportReport {
  for (const { id, name, path, status, updated } of stored) {
    if (status === 'duplicate') report.duplicates.push({ id, name, path, ...(updated && { updated }) })
    else report[status].push({ id, name, path })
  }
  return report
}

const nothingImported = (): ImportReport => ({
  imported: [],
  extended: [],
  duplicates: [],
  failed: [],
  skipped: [],
  warnings: [],
})

/** Imports the logs that some changed files are, or belong to. */
export async function importChanges(store: Store, changes: Changes): Promise<ChangesReport> {
  const { folder } = changes
  if (folder && (await stillChosen(store, [folder])).length === 0) return { ...nothingImported(), behind: [] }
  const admits = folder && admitsSessions(folder)
  const admitted = changes.paths.filter((path) => admits?.(path, false) ?? true)
  const followed = await followChanges(store, admitted, admits)
  const fromStores: ImportReport[] = []
  const paths = await storeChanges.sift(followed.left, async (sessions) => {
    fromStores.push(await importFiles(store, sessions, UNASKED))
  })
  const report =
    paths.length > 0 ? await importOthers(store, { ...changes, paths }, admits) : nothingImported()
  for (const each of fromStores)
    for (const key of Object.keys(report) as (keyof ImportReport)[])
      (report[key] as unknown[]).push(...each[key])
  return { ...withFollowed(report, followed), behind: followed.behind }
}

async function importOthers(
  store: Store,
  { roots, paths, ignoredFile }: Changes,
  admits: Admits | undefined,
): Promise<ImportReport> {
  const all: SourceFile[] = []
  for await (const file of openPaths(roots, admits)) if (!keyOf(file).startsWith(ignoredFile)) all.push(file)
  const wanted = new Set(paths.map((path) => resolve(path)))
  const changed = all.filter((file) => wanted.has(keyOf(file)) && file.size > 0)
  // An outcome file can speak of any run.
  for (const file of changed) if (await holdsOutcomes(file)) return importFiles(store, all, UNASKED)

  const present = new Set(all.map(keyOf))
  const unknown = changed.filter((file) => !present.has(owners.get(keyOf(file)) ?? ''))
  const near = new Set([...unknown, ...(await neighboursOf(unknown, all))])
  const plan = await planFor(all.filter((file) => near.has(file)))
  for (const file of unknown) {
    const owner = ownerIn(plan, file)
    if (owner !== undefined) owners.set(keyOf(file), owner)
  }
  const logs = new Set(changed.map((file) => owners.get(keyOf(file)) ?? keyOf(file)))
  // A part that only its content ties to a log is not among the companions that the log finds by itself.
  const isChanged = new Set(changed)
  const begun = await beginFollowing(
    store,
    all.filter((file) => logs.has(keyOf(file)) || isChanged.has(file)),
  )
  const report = withFollowed(await importFiles(store, begun.left, UNASKED), begun)
  // A folder in which only other files changed has not failed.
  return {
    ...report,
    failed: report.failed.filter(({ path }) => logs.has(resolve(path)) || !roots.includes(resolve(path))),
  }
}
