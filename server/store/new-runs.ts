import { batches, insertRows, type BulkRow } from './bulk'
import type { CallKeyRow } from './call-keys'
import type { PreparedLog } from './commit'
import { compactionRowsOf } from './compactions'
import { textsIn } from './dialect'
import type { IdentityColumns } from './identities'
import { pageRowsOf, partRowsOf } from './log-packing'
import { touchProject } from './projects'
import { countPurges } from './purged/history'
import type { RunVersions } from './run-versions'
import type { PackedSource } from './sources'
import { ownerOf, type Store, type Transaction } from './store'
import { transactionOn } from './transactions'

/** A recorded run of which the store has no version, and that comes with no branch, grade or comment. */
export interface NewRunWrite extends Omit<PreparedLog, 'branch' | 'indexed' | 'purges'> {
  readonly indexed: string
  readonly identity: IdentityColumns
  readonly versions: RunVersions
  readonly ties: readonly string[]
  readonly callKeys: readonly CallKeyRow[]
  readonly sourceIds: readonly string[]
}

export interface NewRunsWrite {
  readonly runs: readonly NewRunWrite[]
  /** Those of their sources that are not stored yet, by id. */
  readonly sources: ReadonlyMap<string, PackedSource>
  /** From `countPurges`, before their texts were stored. */
  readonly purges: number
}

/** The rows that `commitRun` would write for the run, by table. A test holds the two together. */
function rowsOf(store: Store, run: NewRunWrite): Record<string, readonly BulkRow[]> {
  const { id: logId, versions } = run
  return {
    LogPart: partRowsOf(logId, run.parts),
    LogPage: pageRowsOf(logId, run.pages),
    Compaction: compactionRowsOf(store, logId, run.compactions),
    RunUsage: [{ logId, ...run.usage }],
    SearchEntry: [{ logId, projectId: store.projectId, textIds: run.indexed }],
    RunVersion: [{ logId, ...versions, columns: versions.columns && JSON.stringify(versions.columns) }],
    LogTie: [...new Set(run.ties)].map((key) => ({ logId, key })),
    CallKey: run.callKeys.map((row) => ({ logId, ...row })),
    LogSource: run.sourceIds.map((sourceId) => ({ logId, sourceId })),
  }
}

let lastInstant = 0

/** Gives rows that are written together times that rise, since lists are in the order of creation. */
function risingTimes(count: number): (index: number) => Date {
  const first = Math.max(lastInstant, Date.now() - count) + 1
  lastInstant = first + count - 1
  return (index) => new Date(first + index)
}

async function apply(
  store: Store,
  tx: Transaction,
  { runs, sources, purges }: NewRunsWrite,
): Promise<boolean> {
  if (purges !== (await countPurges(tx))) return false
  const { projectId } = store
  const owner = ownerOf(store)
  const timeOf = risingTimes(Math.max(runs.length, sources.size))
  const logs = runs.map(({ id, summary }, index) => {
    const createdAt = timeOf(index)
    return { id, runId: id, ...owner, ...summary, createdAt, updatedAt: createdAt }
  })
  await insertRows(tx, 'Log', logs, { isNew: true })
  // A run that another writer has just stored fails the transaction.
  const identities = runs.map(({ id, identity }) => ({ logId: id, projectId, ...identity }))
  await insertRows(tx, 'LogIdentity', identities, { isNew: true })
  const files = Array.from(sources, ([id, { path, size, sha256 }], index) => {
    return { id, ...owner, path: JSON.stringify(path), size, sha256, createdAt: timeOf(index) }
  })
  await insertRows(tx, 'Source', files, { isNew: true })
  const chunks = [...sources].flatMap(([sourceId, source]) =>
    source.chunks.map((chunk) => ({ sourceId, ...chunk })),
  )
  await insertRows(tx, 'SourceChunk', chunks)
  const all = runs.map((run) => rowsOf(store, run))
  for (const table of Object.keys(all[0] ?? {}))
    await insertRows(
      tx,
      table,
      all.flatMap((rows) => rows[table] ?? []),
    )
  await touchProject(store, tx)
  return true
}

/** Makes all of the runs visible in one transaction. False, with nothing written, if a purge came first. */
export const commitNewRuns = (store: Store, write: NewRunsWrite): Promise<boolean> =>
  transactionOn(store, `new runs ${store.projectId}`, (tx) => apply(store, tx, write))

/** What `findCandidates` and `runsReadFrom` look for, for many runs at once. */
export type TraceColumn = 'fingerprint' | 'sourceKey' | 'digest' | 'trail' | 'path' | 'sha256'

const TRACES: Readonly<Record<TraceColumn, string>> = {
  fingerprint: '"LogIdentity" WHERE "projectId" = $2 AND "fingerprint" = wanted."value"',
  sourceKey: '"LogIdentity" WHERE "projectId" = $2 AND "sourceKey" = wanted."value"',
  digest: '"LogIdentity" WHERE "projectId" = $2 AND "digest" = wanted."value"',
  trail: `"LogIdentity" WHERE "projectId" = $2 AND "trail" >= wanted."value" AND "trail" < wanted."value" || 'g'`,
  path: '"Source" WHERE "projectId" = $2 AND "path" = wanted."value" AND "uploadId" IS NULL',
  sha256: '"Source" WHERE "projectId" = $2 AND "sha256" = wanted."value"',
}

/** Those of the values that some run or source of the project has. A trail is had by each one that begins with it. */
export async function tracesAmong(
  store: Store,
  column: TraceColumn,
  values: readonly string[],
): Promise<Set<string>> {
  const found = new Set<string>()
  for (const batch of batches([...new Set(values)], 20_000)) {
    const rows = await store.db.$queryRawUnsafe<{ value: string }[]>(
      `SELECT "value" FROM (${textsIn(store, '$1')}) AS wanted WHERE EXISTS (SELECT 1 FROM ${TRACES[column]})`,
      JSON.stringify(batch),
      store.projectId,
    )
    for (const { value } of rows) found.add(value)
  }
  return found
}
