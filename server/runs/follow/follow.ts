import { posix } from 'node:path'
import { sum } from 'd3-array'
import { LRUCache } from 'lru-cache'
import { isUserError } from '@/server/common/control'
import type { SourceFile } from '@/server/formats/importer'
import type { Admits } from '@/server/formats/input/disk'
import { planFor } from '@/server/formats/plan'
import { openPaths } from '@/server/formats/read'
import { withForwardSlashes } from '@/server/formats/input/source-file'
import type { Store } from '@/server/store/store'
import { refreshIfLagging } from '../refresh/refresh'
import type { Stored } from '../store-run'
import { FollowedLog, runsAt } from './followed-log'
import type { GrowingRun } from './growing-run'
import { FOLLOWED_BYTES, heldFor } from './held'

/*
 * A log that grows is kept open in memory, and each change stores only what it adds. All that is held can be made
 * again from the files and the store, so whatever is unusual lets go of it and is left to an ordinary import.
 */

/** An attempt costs a reading. A log that fails the first few is tried again only once in so many changes. */
const FIRST_TRIES = 6
const LATER_TRIES = 16

/** From so many events on, a step leaves the passes over the whole log to `catchUp`. */
const LONG_EVENTS = 1024
/** Those passes take a time that grows with the log, and so does the wait for them. They then get 2 or 3% of a core. */
const WAIT_MS_PER_EVENT = 1
/** The process that holds the logs ends when it has had no job for a minute. */
const LONGEST_WAIT_MS = 45_000

const followedIn = heldFor<FollowedLog>()
/** How many changes in a row each log was left to an import at. */
const refusals = new LRUCache<string, number>({ max: 1000 })

/** A run whose figures are behind its events, and how long they may wait for `catchUp`. */
export interface LaggingRun {
  readonly runId: string
  readonly waitMs: number
}

export interface Following<Left> {
  readonly stored: (Stored & { readonly path: string })[]
  /** What still has to be imported. */
  readonly left: Left[]
}

const keyOf = ({ projectId }: Store, path: string): string => `${projectId} ${path}`

/** A file that cannot be read is left to the import, which reports it. */
function unlessUnreadable(error: unknown): undefined {
  if (!isUserError(error)) throw error
}

function hold(store: Store, log: FollowedLog): void {
  followedIn(store).set(keyOf(store, log.files.path), log, { size: log.size })
}

/** Each step writes the tail again, so a long one does not wait. */
const waitOf = ({ length, tailLength = 0 }: GrowingRun): number =>
  tailLength >= LONG_EVENTS ? 0 : Math.min(LONGEST_WAIT_MS, length * WAIT_MS_PER_EVENT)

const followedLogs = (store: Store): FollowedLog[] =>
  [...followedIn(store)].flatMap(([key, log]) => (key === keyOf(store, log.files.path) ? log : []))

async function opened(paths: readonly string[], admits: Admits | undefined): Promise<SourceFile[]> {
  const files = []
  for await (const file of openPaths(paths, admits)) files.push(file)
  return files
}

/** The files of a followed log that a change is to: some that it has, or all that it now has if one of them is new. */
async function filesOf(
  { files }: FollowedLog,
  own: string[],
  strangers: string[],
  admits: Admits | undefined,
): Promise<SourceFile[] | undefined> {
  const { importer, path } = files
  const near = strangers.filter((other) => other.startsWith(`${posix.dirname(path)}/`))
  const [file] = near.length > 0 && importer.companions ? await opened([path], admits) : []
  const companions = (file && (await importer.companions?.(file))) ?? []
  if (!file || !companions.some((companion) => near.includes(companion.path))) return opened(own, admits)
  return (await files.list(file, companions)) ? [file, ...companions] : undefined
}

/** Stores what the changed files at some absolute paths have gained, where their logs are being followed. */
export async function followChanges(
  store: Store,
  changed: readonly string[],
  admits?: Admits,
  longEvents = LONG_EVENTS,
): Promise<Following<string> & { readonly behind: LaggingRun[] }> {
  const held = followedIn(store)
  const logs = followedLogs(store)
  const left = new Set(changed.map(withForwardSlashes))
  const stored = []
  const behind = []
  for (const log of logs) {
    const { files, run } = log
    const own = [...left].filter((path) => files.has(path))
    const strangers = [...left].filter((path) => !logs.some((other) => other.files.has(path)))
    let isHeld = false
    try {
      const touched = await filesOf(log, own, strangers, admits).catch(unlessUnreadable)
      const grown = touched && files.changedAmong(touched)
      const result = grown?.length
        ? await log.step(store, grown, run.length >= longEvents).catch(unlessUnreadable)
        : undefined
      isHeld = result !== undefined || grown?.length === 0
      if (isHeld) for (const { path } of touched ?? []) left.delete(path)
      if (!result) continue
      stored.push({ ...result, path: files.path })
      if (run.tailLength !== undefined) behind.push({ runId: run.runId, waitMs: waitOf(run) })
      // The cache takes an entry's size again only if its value is new.
      held.delete(keyOf(store, files.path))
      hold(store, log)
    } finally {
      if (!isHeld) held.delete(keyOf(store, files.path))
    }
  }
  return { stored, behind, left: [...left] }
}

/** Leaves a run as an import of its files would: from what is held of it, or else from the files that were kept. */
export async function catchUp(store: Store, runId: string): Promise<void> {
  const log = followedLogs(store).find(({ run }) => run.runId === runId && run.tailLength !== undefined)
  let stored: Stored | undefined
  try {
    stored = await log?.step(store, [], false).catch(unlessUnreadable)
  } finally {
    if (log && !stored) followedIn(store).delete(keyOf(store, log.files.path))
  }
  if (!stored) await refreshIfLagging(store, runId)
}

/** Stores those of some logs that can be followed from here on, and holds them open. */
export async function beginFollowing(
  store: Store,
  files: readonly SourceFile[],
): Promise<Following<SourceFile>> {
  const left = new Set(files)
  const stored = []
  for (const entry of await planFor(files)) {
    const { file } = entry
    const key = keyOf(store, file.path)
    if (entry.kind !== 'log' || !left.has(file)) continue
    const all = [file, ...entry.companions]
    if (sum(all, ({ size }) => size) > FOLLOWED_BYTES) continue
    const runs = await runsAt(store, entry)
    if (runs.length === 0) continue
    const refused = refusals.get(key) ?? 0
    refusals.set(key, refused + 1)
    if (refused >= FIRST_TRIES && refused % LATER_TRIES > 0) continue
    const [log, result] = (await FollowedLog.begin(store, entry, runs).catch(unlessUnreadable)) ?? []
    if (!log || !result) continue
    refusals.delete(key)
    hold(store, log)
    stored.push({ ...result, path: file.path })
    for (const other of left) if (log.files.has(other.path)) left.delete(other)
  }
  return { stored, left: [...left] }
}
