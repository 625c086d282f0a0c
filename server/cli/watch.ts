import { resolve } from 'node:path'
import { messageOf } from '@/server/common/control'
import type { SessionFolder } from '@/server/formats/importer'
import { openPaths, type Admits } from '@/server/formats/input/disk'
import { admitsSessions } from '@/server/formats/session-folders'
import { endOf, enqueue, runJob } from '@/server/jobs/queue'
import { watchPaths, type WatchOptions } from '@/server/live/watch/watcher'
import type { ImportReport } from '@/server/runs/import'
import type { Store } from '@/server/store/store'
import { oneLine, print, printProblem } from './output'

/** A log that was written this lately is likely to grow. */
const LATELY_MS = 10 * 60 * 1000
const MOST_OPENED = 4
/** Some file systems keep times to two seconds. */
const TIME_GRAIN_MS = 2000

const HERE = { here: true }

export interface FirstImport {
  readonly jobId: string
  /** The report is absent if the job was cancelled before it had one, or broke off. Never rejects. */
  readonly ended: Promise<ImportReport | undefined>
}

/** Has a job import what some paths and folders hold now. */
export async function queueFirstImport(
  store: Store,
  roots: readonly string[],
  folders: SessionFolder[],
  { restore = false } = {},
): Promise<FirstImport> {
  const jobId = await enqueue(
    store,
    'importWatched',
    { roots, folders, ignoredFile: resolve(store.location), restore },
    HERE,
  )
  const fail = (message: string): undefined =>
    void printProblem('error', { path: [...roots, ...folders.map(({ path }) => path)].join(', '), message })
  const ended = endOf(store, jobId).then(
    ({ result, error }) => (result as ImportReport | null) ?? (error === null ? undefined : fail(error)),
    (error: unknown) => fail(messageOf(error)),
  )
  return { jobId, ended }
}

/** The files that were written while the watcher was starting, and the latest logs, so that their next step is quick. */
async function latestFiles(
  roots: readonly string[],
  admits: Admits | undefined,
  since: number,
): Promise<string[]> {
  const files = []
  for await (const { path, stamp } of openPaths(roots, admits))
    if (stamp && stamp.modifiedAt > since - LATELY_MS) files.push({ path, time: stamp.modifiedAt })
  const logs = files.filter(({ path }) => path.endsWith('.jsonl')).sort((a, b) => b.time - a.time)
  const missed = files.filter(({ time }) => time > since - TIME_GRAIN_MS)
  return [...new Set([...missed, ...logs.slice(0, MOST_OPENED)].map(({ path }) => path))]
}

export interface FollowOptions {
  /** When the first import was queued. It need not wait for the watcher, which catches up from then. */
  readonly since: number
  /** Given if the one root is an agent's own folder. */
  readonly folder?: SessionFolder
  readonly onFailure?: WatchOptions['onFailure']
}

/** Has the job threads import what changes under some absolute paths. Resolves to the function that stops it. */
export async function follow(
  store: Store,
  roots: readonly string[],
  { since, folder, onFailure }: FollowOptions,
): Promise<() => Promise<void>> {
  const ignoredFile = resolve(store.location)
  const admits = folder && admitsSessions(folder)
  return watchPaths(roots, {
    importChanged: (paths) => runJob(store, 'importChanges', { roots, paths, ignoredFile, folder }, HERE),
    catchUp: (id) => runJob(store, 'catchUp', { id }, HERE),
    onImported: ({ id, name }) => void print(`imported  ${id}  ${oneLine(name)}`),
    onFailure(failure) {
      printProblem('error', { path: failure.path, message: failure.error })
      onFailure?.(failure)
    },
    missed: () => latestFiles(roots, admits, since),
    ignoredFile,
    admits,
  })
}
