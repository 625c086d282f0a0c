import type { Run } from '@/server/engine/run'
import type { Header, Trajectory } from '@/server/engine/trajectory'
import { commitRun } from '@/server/store/commit'
import { inPlace } from '@/server/store/locks'
import { loadTrajectory, readPart } from '@/server/store/log-contents'
import { getLog, type LogRow } from '@/server/store/logs'
import { newId, type Store } from '@/server/store/store'
import type { Identity, Match } from './identity'
import { mergeWork, type MergedWork } from './merge-work'
import { prepareChange, untilCommitted, type Change } from './prepare'
import { RunFile } from './run-file'

export interface StoreOptions {
  /** Pass the same one for every run of a file. */
  readonly file?: RunFile
  /** What was skipped or repaired in reading the run. They are shown on its page. */
  readonly warnings?: readonly string[]
}

export interface Stored {
  /** `extended`: the run gained events, branches or grades. */
  readonly status: 'imported' | 'extended' | 'duplicate'
  /** The id and the name of the run's `head` branch, if it has one, and else its own. */
  readonly id: string
  readonly name: string
  readonly runId: string
  /** True for a duplicate that brought a new outcome. */
  readonly updated: boolean
  /** About branches whose edits do not fit the run as it now is, and about work that was left out. */
  readonly warnings: string[]
}

/** So much of a trail is the same in all versions of a run: its format, and its first two messages. */
const SHARED_START = 24

/** What can be learned of a run after its last event, from an outcome file or the log's closing record. */
const ENDING = ['outcome', 'reward', 'exitReason', 'cost'] as const

const defined = (header: Header, fields: readonly (keyof Header)[]): Partial<Header> =>
  Object.fromEntries(fields.flatMap((field) => (header[field] === undefined ? [] : [[field, header[field]]])))

/** The recorded run as it is to be stored, or nothing if the stored one stays. */
async function nextVersion(
  store: Store,
  match: Match,
  trajectory: Trajectory,
  warnings: readonly string[],
): Promise<Change['recorded']> {
  if (match.relation === 'shorter') return undefined
  const stored = await readPart(store, match.runId, 'head')
  if (match.relation === 'longer') {
    const judged = ['outcome', 'reward'] as const
    const header = {
      ...trajectory.header,
      ...defined(stored.header, judged),
      ...defined(trajectory.header, judged),
    }
    return { trajectory: { ...trajectory, header }, warnings }
  }
  const ending = defined(trajectory.header, ENDING)
  if (ENDING.every((field) => !(field in ending) || ending[field] === stored.header[field])) return undefined
  const log = await loadTrajectory(store, match.runId)
  return { trajectory: { ...log, header: { ...log.header, ...ending } }, warnings: stored.warnings }
}

function statusOf(row: LogRow | undefined, match: Match | undefined, work: MergedWork): Stored['status'] {
  if (!row || row.deletedAt || work.head?.isNew) return 'imported'
  const hasGrown =
    match?.relation === 'longer' || work.edited.size > 0 || work.grades.length + work.comments.length > 0
  return hasGrown ? 'extended' : 'duplicate'
}

async function tryToStore(
  store: Store,
  run: Run,
  identity: Identity,
  { file, warnings }: Required<StoreOptions>,
): Promise<Stored | undefined> {
  const { trajectory } = run
  const found = await file.match(store, identity)
  const row = found && (await getLog(store, found.runId))
  // Asked again, since a verdict from before the edition was read may be about an older version of the run.
  const match = found?.relation === 'longer' ? await file.match(store, identity) : found
  if (match?.runId !== found?.runId) return undefined

  const runId = row?.id ?? newId()
  const recorded = match ? await nextVersion(store, match, trajectory, warnings) : { trajectory, warnings }
  const work = await mergeWork(store, runId, run, !row)
  const status = statusOf(row, match, work)
  const { logs, misfits } = await prepareChange(store, { runId, recorded, ...work })
  if (status !== 'duplicate' || recorded) {
    const committed = await commitRun(store, {
      runId,
      edition: row?.edition,
      logs,
      identity: !match || match.relation === 'longer' ? identity.columns : undefined,
      sourceIds: await file.sourceIds(store, row?.id),
      grades: work.grades,
      comments: work.comments,
      rubrics: work.rubrics,
      restore: true,
    })
    if (!committed) return undefined
  }
  file.holds(runId)
  const name = recorded?.trajectory.header.name ?? row?.name ?? trajectory.header.name
  return {
    status,
    id: work.head?.branch.id ?? runId,
    name: work.head?.branch.name ?? name,
    runId,
    updated: status === 'duplicate' && recorded !== undefined,
    warnings: [
      ...misfits.map(({ branch, reason }) => `The branch "${branch.name}" stays as it was. ${reason}`),
      ...work.warnings,
    ],
  }
}

/**
 * Stores a valid run with its branches and grades, whole or not at all. A version of a stored run is joined
 * to that one, which keeps its id, branches and grades. It tokenizes, so it is not for the web thread.
 */
export function storeRun(
  store: Store,
  run: Run,
  { file = new RunFile(), warnings = [] }: StoreOptions = {},
): Promise<Stored> {
  const identity = file.identify(run.trajectory)
  // Two versions of a new run, stored at once, would each find no other.
  const name = `run ${store.projectId} ${identity.columns.trail.slice(0, SHARED_START)}`
  return inPlace(store.locks, { name }, () =>
    untilCommitted(() => tryToStore(store, run, identity, { file, warnings })),
  )
}
