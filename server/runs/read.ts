import { z } from 'zod'
import { UserError } from '@/server/common/control'
import type { FigureSource } from '@/server/common/figures'
import type { Branch, Edit } from '@/server/engine/edits'
import type { Header, OutcomeSource } from '@/server/engine/log'
import { EXPORTERS } from '@/server/formats/exporters/registry'
import { columnCodec } from '@/server/store/codec'
import { readPart, type LogHead } from '@/server/store/log-contents'
import { getLog, listRuns, readBranches, renameLog, withSourceOf, type LogRow } from '@/server/store/logs'
import { readRunVersions } from '@/server/store/run-versions'
import { sourcePathsOf } from '@/server/store/sources'
import type { Store } from '@/server/store/store'
import { parseTags } from '@/server/store/table/changes'
import { KEPT_NOTES } from './refresh/versions'

const SPARKLINE = columnCodec('Log.sparkline', z.array(z.number()))

type Hidden = 'projectId' | 'actorId' | 'runId' | 'parentId' | 'revision' | 'edition' | 'author' | 'deletedAt'
type Times = 'createdAt' | 'updatedAt' | 'startedAt' | 'endedAt'

/** A line of `pleat list`. Times are ISO 8601. */
export interface RunRow extends Omit<LogRow, Hidden | Times | 'sparkline' | 'tags'> {
  readonly outcome: NonNullable<Header['outcome']> | null
  readonly outcomeSource: OutcomeSource | null
  readonly promptSource: FigureSource
  readonly cachedSource: FigureSource
  readonly costSource: FigureSource
  readonly sparkline: number[]
  readonly tags: string[]
  readonly createdAt: string
  readonly updatedAt: string
  readonly startedAt: string | null
  readonly endedAt: string | null
}

export function runRowOf(log: LogRow): RunRow {
  const { projectId, actorId, runId, parentId, revision, edition, author, deletedAt, ...columns } = log
  return {
    ...columns,
    outcome: log.outcome as RunRow['outcome'],
    outcomeSource: log.outcomeSource as OutcomeSource | null,
    promptSource: log.promptSource as FigureSource,
    cachedSource: log.cachedSource as FigureSource,
    costSource: log.costSource as FigureSource,
    sparkline: SPARKLINE.read(log.sparkline, log.id),
    tags: parseTags(log),
    createdAt: log.createdAt.toISOString(),
    updatedAt: log.updatedAt.toISOString(),
    startedAt: log.startedAt?.toISOString() ?? null,
    endedAt: log.endedAt?.toISOString() ?? null,
  }
}

export const runRows = async (store: Store, limit?: number): Promise<RunRow[]> =>
  (await listRuns(store, limit)).map(runRowOf)

/** A run or a branch, without its events. The header's name is the run's, and `name` is this log's own. */
export interface RunView extends LogHead {
  readonly id: string
  readonly runId: string
  readonly revision: number
  readonly name: string
  /** All the run's branches. `parent` is absent for a branch of the recorded run. */
  readonly branches: Omit<Branch, 'edits'>[]
  /** This branch's own. */
  readonly edits: Edit[]
  /** The paths of the files that the run was read from. */
  readonly sources: string[]
  /** What it can be exported to. */
  readonly exports: { readonly format: string; readonly title: string }[]
}

export async function viewRun(store: Store, id: string): Promise<RunView> {
  const log = await getLog(store, id)
  const { runId, revision, name } = log
  const head = await readPart(store, id, 'head')
  const { warnings } = id === runId ? head : await readPart(store, runId, 'head')
  const branches = await readBranches(store, runId)
  const keptFor = (await readRunVersions(store, runId))?.keptFor
  return {
    id,
    runId,
    revision,
    name,
    ...head,
    header: withSourceOf(log, head.header),
    warnings: keptFor ? [KEPT_NOTES[keptFor], ...warnings] : warnings,
    branches: branches.map(({ edits, ...branch }) => branch),
    edits: branches.find((branch) => branch.id === id)?.edits ?? [],
    sources: await sourcePathsOf(store, runId),
    exports: Object.entries(EXPORTERS).map(([format, { name, title }]) => ({ format, title: title ?? name })),
  }
}

export interface Version {
  /** Changes with this log's events. */
  readonly revision: number
  /** Changes with those of the run or any of its branches, and with their names. */
  readonly edition: number
  readonly isDeleted: boolean
}

export async function versionOf(store: Store, id: string): Promise<Version> {
  const log = await getLog(store, id)
  const { edition, deletedAt } = log.runId === id ? log : await getLog(store, log.runId)
  return { revision: log.revision, edition, isDeleted: deletedAt !== null }
}

export async function renameBranch(store: Store, id: string, name: string): Promise<void> {
  const log = await getLog(store, id)
  if (log.parentId === null) throw new UserError('Only a branch can be renamed.')
  await renameLog(store, log, name)
}
