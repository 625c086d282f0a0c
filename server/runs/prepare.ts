import { LRUCache } from 'lru-cache'
import { UserError } from '@/server/common/control'
import { hashText } from '@/server/common/hash'
import { estimateTokens, type CountTokens } from '@/server/common/tokens'
import { analyse, type Prices } from '@/server/engine/analysis'
import { applyEdits, withBranchVerdict, type Branch } from '@/server/engine/edits'
import { findingsOf, InspectedLog, reviewCompactions, type Finding } from '@/server/engine/findings'
import { labelsOf, measure, type Log, type LogMemo, type Skeleton } from '@/server/engine/log'
import type { PreparedLog } from '@/server/store/commit'
import { loadLog, loadSkeleton, packContents } from '@/server/store/log-contents'
import { countPurges } from '@/server/store/purged/history'
import { searchIndex } from '@/server/store/search/search'
import { searchableTexts } from '@/server/store/shared/search/words'
import type { Store } from '@/server/store/store'
import { rollUp } from '@/server/usage/shared/roll-up'
import { pricesOf } from './prices'
import { logWithoutPurged } from './purged/incoming'
import { summarise } from './summary'

export { untilCommitted } from './retry'

const SHORTEST_REMEMBERED = 128

const counts = new LRUCache<string, number>({ max: 100_000 })

/** A branch, and a run that has grown, are mostly texts that were counted a moment ago. */
export const countTokens: CountTokens = (text) => {
  if (text.length < SHORTEST_REMEMBERED) return estimateTokens(text)
  const key = hashText(text)
  const count = counts.get(key) ?? estimateTokens(text)
  counts.set(key, count)
  return count
}

interface Built {
  readonly id: string
  readonly branch?: Branch | undefined
  readonly trajectory: Log
  readonly skeleton: Skeleton
  readonly warnings?: readonly string[] | undefined
}

interface DerivedFigures extends Pick<PreparedLog, 'summary' | 'compactions' | 'usage'> {
  readonly labels: readonly string[]
  readonly findings: readonly Finding[]
}

/** All that is stored of a log's analysis. The version in refresh/versions.json stands for this and for `measure`. */
export function deriveFrom(log: Log, skeleton: Skeleton, prices: Prices, memo?: LogMemo): DerivedFigures {
  const analysis = analyse(skeleton, { prices })
  const subject = new InspectedLog(log, skeleton, analysis, memo)
  const findings = findingsOf(subject)
  const summary = { ...summarise(log, analysis), findings: findings.length }
  const [compactions, usage] = [reviewCompactions(subject, findings), rollUp(subject, analysis, findings)]
  return { summary, labels: labelsOf(log, memo), findings, compactions, usage }
}

/** Analyses a log and stores its texts, ahead of `commitRun`. */
export async function prepareLog(store: Store, built: Built): Promise<PreparedLog> {
  const purges = await countPurges(store.db)
  const {
    id,
    branch,
    trajectory,
    skeleton,
    warnings = [],
  } = await logWithoutPurged(store, built, countTokens)
  const { summary, labels, findings, compactions, usage } = deriveFrom(
    trajectory,
    skeleton,
    await pricesOf(store, skeleton),
  )
  const contents = await packContents(store, trajectory, {
    skeleton,
    labels,
    findings,
    warnings,
  })
  const indexed = branch ? undefined : await searchIndex.prepare(store, searchableTexts(trajectory))
  return { id, branch, summary, compactions: branch ? [] : compactions, usage, indexed, purges, ...contents }
}

export interface RunChange {
  readonly runId: string
  /** The recorded run, if it is new or has changed. */
  readonly recorded?: { readonly trajectory: Log; readonly warnings: readonly string[] } | undefined
  /** All the run's branches as they are to be, parents first. */
  readonly branches: readonly Branch[]
  /** The branches that are new, or whose edits have changed. One that does not fit is a `UserError`. */
  readonly edited: ReadonlySet<string>
}

export interface PreparedRun {
  readonly logs: PreparedLog[]
  /** The other branches whose edits no longer fit. They, and those that grow from them, are not rebuilt. */
  readonly misfits: { readonly branch: Branch; readonly reason: string }[]
}

/** Builds each log that a change touches, with all the branches that derive from it. It tokenizes. */
export async function prepareChange(
  store: Store,
  { runId, recorded, branches, edited }: RunChange,
): Promise<PreparedRun> {
  const prepared: PreparedRun = { logs: [], misfits: [] }
  const rebuilt = new Map<string, Log>()
  let recordedSkeleton: Skeleton | undefined
  if (recorded) {
    recordedSkeleton = measure(recorded.trajectory, countTokens)
    rebuilt.set(runId, recorded.trajectory)
    prepared.logs.push(await prepareLog(store, { id: runId, ...recorded, skeleton: recordedSkeleton }))
  }
  for (const branch of branches) {
    const { id, parent = runId } = branch
    if (!edited.has(id) && !rebuilt.has(parent)) continue
    const applied = applyEdits(rebuilt.get(parent) ?? (await loadLog(store, parent)), branch.edits)
    if (!applied.ok) {
      if (edited.has(id))
        throw new UserError(`The branch "${branch.name}" cannot be built. ${applied.reason}`)
      prepared.misfits.push({ branch, reason: applied.reason })
      continue
    }
    recordedSkeleton ??= await loadSkeleton(store, runId)
    const log = { ...applied.value, header: withBranchVerdict(applied.value.header, branch) }
    const skeleton = measure(log, countTokens, recordedSkeleton)
    rebuilt.set(id, log)
    prepared.logs.push(await prepareLog(store, { id, branch, trajectory: log, skeleton }))
  }
  return prepared
}
