import { mergeVerdicts, verdictFrom, verdictsOf, withVerdicts } from '@/server/engine/edits'
import type { Header, Log } from '@/server/engine/log'
import { makesCopies } from '@/server/formats/copies'
import type { Run } from '@/server/formats/shared/run'
import { commitRun } from '@/server/store/commit'
import { inPlace } from '@/server/store/locks'
import { loadLog, readPart } from '@/server/store/log-contents'
import { getLog, type LogRow } from '@/server/store/logs'
import { newId, type Store } from '@/server/store/store'
import type { Identity } from './identity'
import { mergeWork, type MergedWork } from './merge-work'
import { callKeysOf, settleCallsOf, withPaidCalls } from './paid-once'
import { prepareChange, untilCommitted, type RunChange } from './prepare'
import { withoutPurged } from './purged/incoming'
import { madeNow } from './refresh/versions'
import { lockNameOf, RunFile, type FileMatch } from './run-file'

export interface StoreOptions {
  /** Pass the same one for every run of a file. */
  readonly file?: RunFile
  /** The run's own, if `file` has placed it already. */
  readonly identity?: Identity | undefined
  /** What was skipped or repaired in reading the run. They are shown on its page. */
  readonly warnings?: readonly string[]
  /** False if nobody asked for this very import, as when a watched file grows: a deleted run then stays deleted. */
  readonly restore?: boolean
}

export interface Stored {
  /** `extended`: the run gained events, branches or grades. */
  readonly status: 'imported' | 'extended' | 'duplicate'
  /** The id and the name of the run's `head` branch, if it has one, and else its own. */
  readonly id: string
  readonly name: string
  readonly runId: string
  /** True for a duplicate that brought news other than steps, such as an outcome or a title. */
  readonly updated: boolean
  /** About branches whose edits do not fit the run as it now is, and about work that was left out. */
  readonly warnings: string[]
}

/** What can be learned of a run after its last event, from its closing record. */
export const ENDING = ['exitReason', 'cost'] as const

/** What one copy of a log may say and another leave out. */
export const LABELS = ['task', 'benchmark', 'attempt', 'agent', 'model', 'referenceAnswer'] as const

export const definedIn = (header: Header, fields: readonly (keyof Header)[]): Partial<Header> =>
  Object.fromEntries(fields.flatMap((field) => (header[field] === undefined ? [] : [[field, header[field]]])))

/** The recorded run as it is to be stored, or nothing if the stored one stays. */
export async function nextVersion(
  store: Store,
  { runId, relation }: FileMatch,
  trajectory: Log,
  warnings: readonly string[],
): Promise<RunChange['recorded']> {
  if (relation === 'shorter') return undefined
  const stored = await readPart(store, runId, 'head')
  const verdicts = mergeVerdicts(stored.header, trajectory.header)
  if (relation !== 'same') {
    const omitted = LABELS.filter((field) => trajectory.header[field] === undefined)
    const header = { ...trajectory.header, ...definedIn(stored.header, omitted) }
    const next = withVerdicts(header, verdicts ?? verdictsOf(stored.header))
    // An outcome whose source is not known stays so, for a later import to tell.
    const isUnsourced = !verdicts && next.outcome !== undefined && stored.header.outcomeSource === undefined
    const { outcomeSource, ...unsourced } = next
    return { trajectory: { ...trajectory, header: isUnsourced ? unsourced : next }, warnings }
  }
  const lacking = LABELS.filter((field) => stored.header[field] === undefined)
  const changed = ENDING.filter((field) => stored.header[field] !== trajectory.header[field])
  const news = definedIn(trajectory.header, [...lacking, ...changed])
  if (!verdicts && Object.keys(news).length === 0) return undefined
  const log = await loadLog(store, runId)
  const header = { ...(verdicts ? withVerdicts(log.header, verdicts) : log.header), ...news }
  return { trajectory: { ...log, header }, warnings: stored.warnings }
}

/** Whether the run is known by the incoming log from here on: that log must say all that is stored of it. */
function takesIdentity(
  { detail }: Identity,
  match: FileMatch | undefined,
  next: Header | undefined,
): boolean {
  if (match?.relation !== 'same') return match?.relation !== 'shorter'
  const own = next && verdictFrom(next, 'log')
  return (
    next !== undefined &&
    (own?.outcome ?? own?.reward?.toString()) === detail.verdict &&
    (['task', 'benchmark', 'attempt', 'model'] as const).every((field) => next[field] === detail[field])
  )
}

function statusOf(
  row: LogRow | undefined,
  match: FileMatch | undefined,
  work: MergedWork,
  restore: boolean,
): Stored['status'] {
  if (row?.deletedAt && !restore) return 'duplicate'
  if (!row || row.deletedAt || work.head?.isNew) return 'imported'
  const hasGrown =
    match?.relation === 'longer' || work.edited.size > 0 || work.grades.length + work.comments.length > 0
  return hasGrown ? 'extended' : 'duplicate'
}

async function tryToStore(
  store: Store,
  run: Run,
  identity: Identity,
  { file, warnings, restore }: Required<Omit<StoreOptions, 'identity'>>,
): Promise<Stored | undefined> {
  const { trajectory } = run
  const found = await file.match(store, identity)
  const row = found && (await getLog(store, found.runId))
  // Asked again, since a verdict from before the edition was read may be about an older version of the run.
  const match =
    found?.relation === 'longer' || found?.relation === 'revised' ? await file.match(store, identity) : found
  if (match?.runId !== found?.runId) return undefined

  const runId = row?.id ?? newId()
  const next = match ? await nextVersion(store, match, trajectory, warnings) : { trajectory, warnings }
  const recorded = next && {
    ...next,
    trajectory: await withPaidCalls(store, runId, next.trajectory, file.options.parts),
  }
  const work = await mergeWork(store, runId, run, !row)
  const status = statusOf(row, match, work, restore)
  const { logs, misfits } = await prepareChange(store, { runId, recorded, ...work })
  const isNews = status !== 'duplicate' || recorded !== undefined
  if (!isNews || match?.relation === 'shorter') await file.holdsCopyOf(store, runId)
  if (isNews) {
    const isKnownBy = takesIdentity(identity, match, recorded?.trajectory.header)
    const committed = await commitRun(store, {
      runId,
      edition: row?.edition,
      logs,
      identity: isKnownBy ? await file.columnsOf(identity) : undefined,
      ties: isKnownBy ? file.options.ties : undefined,
      callKeys: recorded && callKeysOf(recorded.trajectory),
      versions: recorded && match?.relation !== 'same' ? madeNow(file.options.settings) : undefined,
      sourceIds: match?.relation === 'shorter' ? undefined : await file.sourceIds(store, row?.id),
      grades: work.grades,
      comments: work.comments,
      rubrics: work.rubrics,
      restore,
      sameEvents: match?.relation === 'same' && work.edited.size === 0,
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
    updated: status === 'duplicate' && recorded !== undefined && !row?.deletedAt,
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
export async function storeRun(
  store: Store,
  given: Run,
  { file = new RunFile(), warnings: noted = [], restore = true, identity: placed }: StoreOptions = {},
): Promise<Stored> {
  const { run, warnings } = await withoutPurged(store, { run: given, warnings: noted })
  const identity = placed && run === given ? placed : file.identify(run.trajectory, warnings)
  const stored = await inPlace(store.locks, { name: lockNameOf(store, identity) }, () =>
    untilCommitted(() => tryToStore(store, run, identity, { file, warnings, restore })),
  )
  // Where the run takes the place of others, that is left until they are gone.
  if (makesCopies(run.trajectory) && !file.options.parts?.length) await settleCallsOf(store, [stored.runId])
  return stored
}
