import { LRUCache } from 'lru-cache'
import { z } from 'zod'
import { armsOfTrial } from '@/server/bank/store/trials'
import { must } from '@/server/common/control'
import { analyse } from '@/server/engine/analysis'
import { taskOf } from '@/server/engine/log'
import { figuresOf } from '@/server/engine/simulation'
import { recordedStrategy } from '@/server/engine/strategies'
import { runRowOf, type RunRow } from '@/server/runs/read'
import { selectedLogs, selectionSchema } from '@/server/runs/selection'
import { loadSkeleton, readPart } from '@/server/store/log-contents'
import { getLog, type LogRow } from '@/server/store/logs'
import type { Store } from '@/server/store/store'
import { parseTags } from '@/server/store/table/changes'
import { readLogs } from '@/server/store/table/page'
import type { LoadedRun } from './run'
import {
  compareGroups,
  GROUPINGS,
  type CompareOptions,
  type GroupComparison,
  type GroupedRun,
  type Grouping,
} from './shared/groups'
import { compareHoldouts, holdoutGroupsOf } from './shared/holdout'

export const groupingSchema = selectionSchema.extend({
  by: z.enum(GROUPINGS).default('strategy'),
  trial: z
    .string()
    .optional()
    .describe("A bank's trial. Its rollouts are the runs, and its arms the groups."),
  baseline: z.string().optional(),
  k: z.int().min(1).optional(),
})

const UNKNOWN_MODEL = 'unknown model'
const UNTAGGED = 'untagged'

const strategies = new LRUCache<string, string>({ max: 100_000 })

/** The strategy that Pleat ran a run under. Its ops do not show one that never had to act. */
async function declaredStrategy(store: Store, { id, parentId }: LogRow): Promise<string | undefined> {
  return parentId === null ? (await readPart(store, id, 'head')).header.strategy?.split(':')[0] : undefined
}

async function strategyOf(store: Store, log: LogRow): Promise<string> {
  const { id, revision, updatedAt } = log
  const key = `${id} ${revision} ${updatedAt.getTime()}`
  const name =
    strategies.get(key) ??
    (await declaredStrategy(store, log)) ??
    recordedStrategy(await loadSkeleton(store, id))
  strategies.set(key, name)
  return name
}

async function groupsOf(store: Store, log: LogRow, by: Grouping): Promise<string[]> {
  if (by === 'strategy') return [await strategyOf(store, log)]
  if (by === 'model') return [log.model ?? UNKNOWN_MODEL]
  // A branch is no session, and was never drawn for an arm.
  if (by === 'holdout') return log.parentId === null ? holdoutGroupsOf(parseTags(log)) : []
  const tags = parseTags(log.parentId === null ? log : await getLog(store, log.runId))
  return tags.length > 0 ? tags : [UNTAGGED]
}

async function samplesOf(
  logs: readonly LogRow[],
  groups: (log: LogRow) => Promise<string[]>,
): Promise<GroupedRun[]> {
  const samples: GroupedRun[] = []
  for (const log of logs) {
    const { id, task, outcome, modelCalls: steps, promptTokens: tokens, peakTokens, cost } = runRowOf(log)
    for (const group of await groups(log))
      samples.push({ id, group, task, outcome, steps, tokens, peakTokens, cost })
  }
  return samples
}

/** A run with no task id is still the same task in both arms. */
async function compareArms(
  store: Store,
  trial: string,
  { baseline, k }: CompareOptions,
): Promise<GroupComparison> {
  const arms = await armsOfTrial(store, trial)
  const logs = (await readLogs(store, [...arms.keys()])).map((log) => ({
    ...log,
    task: log.task ?? log.runId,
  }))
  const samples = await samplesOf(logs, async ({ id }) => [must(arms.get(id))])
  return compareGroups(samples, {
    k,
    baseline: baseline ?? samples.find(({ group }) => group === 'no memory')?.group,
  })
}

export async function compareStored(
  store: Store,
  order: z.output<typeof groupingSchema>,
): Promise<GroupComparison> {
  if (order.trial !== undefined) return compareArms(store, order.trial, order)
  const logs = await selectedLogs(store, order)
  const samples = await samplesOf(logs, (log) => groupsOf(store, log, order.by))
  return order.by === 'holdout' ? compareHoldouts(samples) : compareGroups(samples, order)
}

export interface SameTaskRun extends RunRow {
  /** The one that Pleat ran it under, or else what its ops show. */
  readonly strategy: string
}

const MOST_PEERS = 200

/** The other runs of a run's or a branch's task, newest first. */
export async function runsOfSameTask(store: Store, id: string): Promise<SameTaskRun[]> {
  const { task, runId } = await getLog(store, id)
  const logs = task === null ? [] : await selectedLogs(store, { filter: { task: [task] } })
  const others = logs
    .filter((log) => log.id !== runId && log.task === task)
    .sort((a, b) => b.createdAt.getTime() - a.createdAt.getTime())
  const peers = []
  for (const log of others.slice(0, MOST_PEERS))
    peers.push({ ...runRowOf(log), strategy: await strategyOf(store, log) })
  return peers
}

/** For a run that is not stored, and so has no tags. */
export function sampleOf(
  { id, trajectory, skeleton, prices }: LoadedRun,
  by: Exclude<Grouping, 'tag' | 'holdout'>,
): GroupedRun {
  const { outcome = null, model = UNKNOWN_MODEL } = trajectory.header
  const { calls: steps, promptTokens: tokens, peakTokens, cost } = figuresOf(analyse(skeleton, { prices }))
  return {
    id,
    group: by === 'model' ? model : recordedStrategy(skeleton),
    task: taskOf(trajectory.header) ?? null,
    outcome,
    steps,
    tokens,
    peakTokens,
    cost,
  }
}
