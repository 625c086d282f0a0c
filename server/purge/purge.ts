import { purgeRunsFromBanks } from '@/server/bank/store/erase'
import { purgeFromBanks } from '@/server/bank/store/redact'
import { withdrawBuilds, type WithdrawnBuild } from '@/server/datasets/store/builds'
import { noteErased } from '@/server/runs/erased'
import { automaticBackups } from '@/server/store/backup/automatic'
import { dialectOf } from '@/server/store/dialect'
import { dropSources } from '@/server/store/drop-sources'
import type { JobProgress } from '@/server/store/jobs'
import { settleCalls } from '@/server/runs/paid-once'
import { sharedKeysOf } from '@/server/store/call-keys'
import { canRemember, rememberSecret } from '@/server/store/purged/remembered'
import type { Store } from '@/server/store/store'
import { rewriteRun } from './rewrite'
import { scrubColumns } from './store/columns'
import { compactFiles } from './store/compact'
import { logsOfRuns } from './store/holders'
import { dropJobsAbout, eraseRuns } from './store/runs'
import { sourcesOfRuns, sourcesWithCopies } from './store/sources'
import { sweepUnused } from './store/sweep'
import { secretFrom, traceSecret } from './trace'
import { sourcesWithUnreadCopies } from './unread-copies'

// A run is changed or erased last, after everything that is found by way of it. So a purge that was cut off can be run
// again.

/** The JSON of `pleat purge`. Scripts rely on these names. */
export interface Purged {
  /** The runs that held the secret, or that were erased. */
  readonly runs: readonly string[]
  /** How many source files are no longer kept. */
  readonly sources: number
  readonly builds: readonly WithdrawnBuild[]
}

type Tell = (progress: JobProgress) => void

/**
 * Puts `[purged]` in place of a secret throughout the project, and in what it is given later.
 * Grades, comments and edits stay on their events.
 */
export async function purgeSecret(store: Store, text: string, tell?: Tell): Promise<Purged> {
  const secret = await secretFrom(store, text)
  await rememberSecret(store.db, store.projectId, text)
  tell?.({ done: 0, message: 'Looking for the secret' })
  const { runs, sourceIds, buildIds } = await traceSecret(store, secret)
  const ids = runs.map(({ id }) => id)
  const logIds = await logsOfRuns(store, ids)
  const withdraw = (): Promise<WithdrawnBuild[]> =>
    withdrawBuilds(store, logIds, 'It held a secret that was purged.', buildIds)
  const builds = await withdraw()
  await dropSources(store, sourceIds)

  const rehashed = new Map<string, string>()
  for (const [done, id] of ids.entries()) {
    tell?.({ done, total: ids.length, message: 'Rewriting runs' })
    await rewriteRun(store, id, secret, rehashed)
  }
  // A build may have begun meanwhile.
  builds.push(...(await withdraw()))
  await scrubColumns(store, secret, rehashed)
  await purgeFromBanks(store, (kept) => secret.removeFrom(kept))
  await sweepUnused(store, { kind: 'secret', runs: ids.length })
  return { runs: ids, sources: sourceIds.length, builds }
}

/** Erases runs of the project with their branches, grades and comments, and with all that was made of them. */
export async function purgeRuns(store: Store, runIds: readonly string[]): Promise<Purged> {
  const logIds = await logsOfRuns(store, runIds)
  const wanted = new Set(runIds)
  const runs = logIds.filter((id) => wanted.has(id))
  const withdraw = (): Promise<WithdrawnBuild[]> =>
    withdrawBuilds(store, logIds, 'It held a run that was purged.')
  await noteErased(store, runs)
  await dropJobsAbout(store, logIds)
  const builds = await withdraw()
  const known = new Set([...(await sourcesOfRuns(store, runs)), ...(await sourcesWithCopies(store, runs))])
  await dropSources(store, [...known])
  const unread = await sourcesWithUnreadCopies(store, runs)
  await dropSources(store, unread)
  await purgeRunsFromBanks(store, logIds)
  const sharedCalls = await sharedKeysOf(store, runs)
  await eraseRuns(store, runs)
  await settleCalls(store, sharedCalls)
  builds.push(...(await withdraw()))
  await sweepUnused(store, { kind: 'runs', runs: runs.length })
  return { runs, sources: known.size + unread.length, builds }
}

/** Clears the database's files of what was deleted, and says where copies may be left. */
export async function finishPurge(store: Store): Promise<string[]> {
  const isClear = await compactFiles(store)
  return [
    ...(isClear
      ? []
      : ['Another program was reading the database, so its -wal file holds old pages. Purge again.']),
    ...(canRemember()
      ? []
      : [
          'Without PLEAT_SECRET no digest of a secret is kept, so a log can bring it back. Set it, and purge again.',
        ]),
    ...automaticBackups(store).map((file) => `The backup ${file} is unchanged. Delete it if you can.`),
    ...(dialectOf(store) === 'postgresql'
      ? ["PostgreSQL's log and freed pages hold old rows until they are overwritten."]
      : []),
  ]
}
