import type { Stats } from 'node:fs'
import { basename, resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { watch } from 'chokidar'
import { messageOf } from '@/server/common/control'
import type { Admits } from '@/server/formats/input/disk'
import { isClutter } from '@/server/formats/input/source-file'
import type { ImportReport } from '@/server/runs/import'
import type { ChangesReport } from './changes'

/** Changes are gathered for this long from the first, so a log that never rests is still imported. */
const GATHER_MS = 250
/** chokidar drops a file's changes for 50 ms after it has reported one, so a file is read only once that has passed. */
const UNREPORTED_MS = 70
/** A file that cannot be read is taken to be half written, until it has not changed for this long. */
const SETTLE_MS = 5000

export interface WatchOptions {
  /** Is never called again before it has resolved. */
  readonly importChanged: (paths: string[]) => Promise<ChangesReport>
  /** For a run that a report names as behind, once its wait is over or the watch ends. */
  readonly catchUp: (runId: string) => Promise<unknown>
  readonly onImported: (run: ImportReport['imported'][number]) => void
  readonly onFailure: (failure: ImportReport['failed'][number]) => void
  /** Pleat's own database, whose every write would be a change. */
  readonly ignoredFile: string
  /** What it refuses is not watched. */
  readonly admits?: Admits | undefined
  /** Asked once every change is seen, for files that are to count as changed. */
  readonly missed?: () => Promise<string[]>
  readonly settleMs?: number
}

/** Follows new and growing files under some paths. Resolves, once it sees every change, to the function that stops it. */
export async function watchPaths(
  roots: readonly string[],
  options: WatchOptions,
): Promise<() => Promise<void>> {
  const changed = new Set<string>()
  const failures = new Map<string, NodeJS.Timeout>()
  /** By run. The wait counts from the first step that is left behind, so a log that never rests is still analysed. */
  const waits = new Map<string, NodeJS.Timeout>()
  let work: Promise<void> | undefined

  function holdBack(failure: ImportReport['failed'][number]): void {
    const key = resolve(failure.path)
    clearTimeout(failures.get(key))
    if (!changed.has(key))
      failures.set(key, setTimeout(options.onFailure, options.settleMs ?? SETTLE_MS, failure).unref())
  }

  async function catchUp(runId: string): Promise<void> {
    clearTimeout(waits.get(runId))
    waits.delete(runId)
    await options
      .catchUp(runId)
      .catch((error: unknown) => options.onFailure({ path: roots.join(', '), error: messageOf(error) }))
  }

  async function drain(): Promise<void> {
    while (changed.size > 0) {
      await sleep(GATHER_MS - UNREPORTED_MS)
      const paths = [...changed]
      changed.clear()
      await sleep(UNREPORTED_MS)
      try {
        const report = await options.importChanged(paths)
        for (const run of report.imported) options.onImported(run)
        report.failed.forEach(holdBack)
        for (const { runId, waitMs } of report.behind)
          if (waitMs === 0) await catchUp(runId)
          else if (!waits.has(runId)) waits.set(runId, setTimeout(() => void catchUp(runId), waitMs).unref())
      } catch (error) {
        for (const path of paths) holdBack({ path, error: messageOf(error) })
      }
    }
    work = undefined
  }

  function onChange(path: string): void {
    const key = resolve(path)
    clearTimeout(failures.get(key))
    failures.delete(key)
    changed.add(key)
    work ??= drain()
  }

  const { admits = () => true } = options
  // chokidar asks about a path before it knows what it is, and again afterwards.
  const isAdmitted = (path: string, stats: Stats | undefined): boolean =>
    stats ? admits(path, stats.isDirectory()) : admits(path, true) || admits(path, false)
  const ignored = (path: string, stats?: Stats): boolean =>
    !isAdmitted(path, stats) ||
    isClutter(basename(path)) ||
    resolve(path).startsWith(resolve(options.ignoredFile))
  // A database's changes go to the file beside it first.
  const journals = roots.filter((root) => /\.(db|sqlite3?)$/.test(root)).map((root) => `${root}-wal`)
  const watcher = watch([...roots, ...journals], { ignoreInitial: true, ignored })
  watcher.on('add', onChange).on('change', onChange)
  watcher.on('error', (error) =>
    options.onFailure({
      path: roots.join(', '),
      error: `Not all of it can be watched: ${messageOf(error)}.`,
    }),
  )
  await new Promise<void>((ready) => watcher.once('ready', ready))
  for (const path of (await options.missed?.()) ?? []) if (!ignored(path)) onChange(path)
  return async () => {
    await watcher.close()
    await work
    await Promise.all([...waits.keys()].map(catchUp))
    for (const timer of failures.values()) clearTimeout(timer)
  }
}
