import type { Branch } from '@/server/engine/edits'
import type { CompactionReview } from '@/server/engine/findings'
import type { Comment, Grade } from '@/server/grading/shared/grade-schema'
import type { Rubric } from '@/server/grading/shared/rubrics'
import type { UsageRollUp } from '@/server/usage/shared/roll-up'
import { insertRows } from './bulk'
import { writeCallKeys, type CallKeyRow } from './call-keys'
import { writeComment } from './comments'
import { insertCompactions } from './compactions'
import { mergeGrade } from './grades'
import type { IdentityColumns } from './identities'
import { pageRowsOf, partRowsOf, type PackedContents } from './log-packing'
import type { LogRow } from './logs'
import { touchProject } from './projects'
import { countPurges } from './purged/history'
import { insertRubric } from './rubrics'
import { writeRunVersions, type RunVersions } from './run-versions'
import { searchIndex } from './search/search'
import { linkSources } from './sources'
import { columnText, ownerOf, type Store, type Transaction } from './store'
import { transactionOn } from './transactions'

type Bookkeeping = 'id' | 'projectId' | 'actorId' | 'runId' | 'parentId' | 'revision' | 'edition' | 'author'

/** The columns that are computed from a log. */
export type Summary = Omit<LogRow, Bookkeeping | 'createdAt' | 'updatedAt' | 'deletedAt' | 'tags'>

export interface PreparedLog extends PackedContents {
  readonly id: string
  /** Absent for the recorded run. */
  readonly branch: Branch | undefined
  /** If given, the pages before this one stay as they are stored, and `pages` are the rest. */
  readonly firstPage?: number
  readonly summary: Summary
  readonly compactions: readonly CompactionReview[]
  /** Stored for the recorded run alone. */
  readonly usage: UsageRollUp
  /** From `searchIndex.prepare`. Absent for a branch, which is not searched. */
  readonly indexed: string | undefined
  /** From `countPurges`, before its texts were stored. */
  readonly purges?: number
}

/** Changes to a run and its branches that are made together or not at all. */
export interface RunWrite {
  readonly runId: string
  /** The run's edition when the writer read it. Absent for a new run. */
  readonly edition: number | undefined
  /** The recorded run comes first, if it is among them. */
  readonly logs: readonly PreparedLog[]
  /** For a write that has no `logs`: see `PreparedLog`. */
  readonly purges?: number | undefined
  readonly identity?: IdentityColumns | undefined
  /** Which code made the events and the figures. */
  readonly versions?: RunVersions | undefined
  /** What ties the run to files that may arrive later. */
  readonly ties?: readonly string[] | undefined
  /** The recorded run's calls, where other runs may hold copies of them. */
  readonly callKeys?: readonly CallKeyRow[] | undefined
  readonly sourceIds?: readonly string[] | undefined
  readonly grades?: readonly Grade[] | undefined
  readonly comments?: readonly Comment[] | undefined
  readonly rubrics?: readonly Rubric[] | undefined
  /** More writes for the same transaction. If it throws, nothing is written. */
  readonly also?: ((tx: Transaction) => Promise<void>) | undefined
  /** True if only headers change. The revisions then stay, and replays and exact counts still hold. */
  readonly sameEvents?: boolean | undefined
  /** Brings back a run that was deleted. */
  readonly restore?: boolean | undefined
}

function branchColumns(branch: Branch | undefined, runId: string): object {
  if (!branch) return {}
  return {
    parentId: branch.parent ?? runId,
    name: columnText(branch.name),
    author: columnText(branch.author),
    createdAt: new Date(branch.createdAt),
    edits: JSON.stringify(branch.edits),
    verdict: branch.verdict ? JSON.stringify(branch.verdict) : null,
  }
}

async function writeLog(store: Store, tx: Transaction, write: RunWrite, log: PreparedLog): Promise<void> {
  const { runId } = write
  const { id: logId, firstPage = 0 } = log
  const columns = { ...log.summary, ...branchColumns(log.branch, runId), updatedAt: new Date() }
  const data = { ...columns, revision: { increment: write.sameEvents ? 0 : 1 } }
  if (
    write.edition !== undefined &&
    (await tx.log.updateMany({ where: { id: logId, runId }, data })).count > 0
  ) {
    await tx.logPart.deleteMany({ where: { logId } })
    await tx.logPage.deleteMany({ where: { logId, position: { gte: firstPage } } })
    await tx.compaction.deleteMany({ where: { logId } })
    await tx.runUsage.deleteMany({ where: { logId } })
  } else {
    await tx.log.create({ data: { id: logId, runId, ...ownerOf(store), ...columns }, select: { id: true } })
  }
  await insertRows(tx, 'LogPart', partRowsOf(logId, log.parts))
  await insertRows(tx, 'LogPage', pageRowsOf(logId, log.pages, firstPage))
  await insertCompactions(store, tx, logId, log.compactions)
  if (!log.branch) await insertRows(tx, 'RunUsage', [{ logId, ...log.usage }])
  if (log.indexed !== undefined) await searchIndex.link(store, tx, logId, log.indexed)
}

async function apply(store: Store, tx: Transaction, write: RunWrite): Promise<boolean> {
  const { runId, edition, identity } = write
  const isNew = edition === undefined
  const purges = write.purges ?? write.logs[0]?.purges
  if (purges !== undefined && purges !== (await countPurges(tx))) return false
  if (!isNew) {
    const data = { edition: { increment: 1 }, ...(write.restore && { deletedAt: null }) }
    if ((await tx.log.updateMany({ where: { id: runId, edition }, data })).count === 0) return false
  }
  for (const log of write.logs) await writeLog(store, tx, write, log)
  if (identity) {
    if (!isNew) await tx.logIdentity.deleteMany({ where: { logId: runId } })
    const data = { logId: runId, projectId: store.projectId, ...identity }
    await tx.logIdentity.create({ data, select: { logId: true } })
  }
  if (write.versions) await writeRunVersions(tx, runId, write.versions)
  if (write.ties?.length) {
    if (!isNew) await tx.logTie.deleteMany({ where: { logId: runId } })
    await insertRows(
      tx,
      'LogTie',
      [...new Set(write.ties)].map((key) => ({ logId: runId, key })),
    )
  }
  if (write.callKeys) await writeCallKeys(tx, runId, write.callKeys)
  if (write.sourceIds) await linkSources(tx, runId, write.sourceIds, isNew)
  for (const rubric of write.rubrics ?? []) await insertRubric(store, tx, rubric)
  for (const comment of write.comments ?? []) await writeComment(store, runId, comment, tx)
  for (const grade of write.grades ?? []) await mergeGrade(store, runId, grade, tx)
  await write.also?.(tx)
  await touchProject(store, tx)
  return true
}

const isKeyTaken = (error: unknown): boolean =>
  error instanceof Error && 'code' in error && error.code === 'P2002'

/** False, with nothing written, if another writer changed the run or stored the same one first. */
export async function commitRun(store: Store, write: RunWrite): Promise<boolean> {
  try {
    return await transactionOn(store, write.runId, (tx) => apply(store, tx, write))
  } catch (error) {
    if (isKeyTaken(error)) return false
    throw error
  }
}
