import { batches, placeholders } from './bulk'
import { textsIn } from './dialect'
import type { Store } from './store'

/** The columns by which a run is looked up. server/runs/identity.ts gives them their meaning. */
export interface IdentityColumns {
  readonly fingerprint: string
  readonly sourceKey: string | null
  readonly digest: string
  readonly trail: string
  readonly detail: string
}

export interface CandidateRun extends IdentityColumns {
  readonly logId: string
}

export const identitiesOf = ({ db, projectId }: Store, logIds: readonly string[]): Promise<CandidateRun[]> =>
  db.logIdentity
    .findMany({ where: { logId: { in: [...logIds] } } })
    .then((rows) => rows.filter((row) => row.projectId === projectId))

/** For each way of looking. It keeps an import linear when thousands of runs begin alike. */
const MOST_CANDIDATES = 50

/**
 * The run with this fingerprint, if there is one. Otherwise those with the same source key, with one of the
 * digests, or with a trail that begins with this one.
 */
export async function findCandidates(
  { db, projectId }: Store,
  { fingerprint, sourceKey, trail }: IdentityColumns,
  digests: readonly string[],
): Promise<CandidateRun[]> {
  const exact = await db.logIdentity.findUnique({
    where: { projectId_fingerprint: { projectId, fingerprint } },
  })
  if (exact) return [exact]
  // A union, because with OR SQLite may choose one index and scan the whole project.
  const conditions = [
    '"sourceKey" = $2',
    '"trail" >= $3 AND "trail" < $4',
    `"digest" IN (${placeholders(digests.length, 5)})`,
  ]
  const selects = conditions.map(
    (condition, index) =>
      `SELECT * FROM (SELECT * FROM "LogIdentity" WHERE "projectId" = $1 AND ${condition} LIMIT ${MOST_CANDIDATES}) AS s${index}`,
  )
  return db.$queryRawUnsafe(selects.join(' UNION ALL '), projectId, sourceKey, trail, `${trail}g`, ...digests)
}

/** How many of the sources at one path are looked at. */
const LATEST_SOURCES = 4

/** The runs, oldest first, that were read from a file with one of these paths or digests. */
export async function runsReadFrom(
  { db, projectId }: Store,
  files: readonly { readonly path: string; readonly sha256: string }[],
): Promise<string[]> {
  const ids = new Set<string>()
  for (const batch of batches(files, 200)) {
    const conditions = [
      { sha256: { in: batch.map(({ sha256 }) => sha256) } },
      { path: { in: batch.map(({ path }) => JSON.stringify(path)) } },
    ]
    for (const condition of conditions) {
      const sources = await db.source.findMany({
        where: { projectId, uploadId: null, ...condition },
        select: { id: true },
        orderBy: { createdAt: 'desc' },
        take: LATEST_SOURCES * batch.length,
      })
      if (sources.length === 0) continue
      const links = await db.logSource.findMany({
        where: { sourceId: { in: sources.map(({ id }) => id) } },
        select: { logId: true },
        orderBy: { log: { createdAt: 'asc' } },
      })
      for (const { logId } of links) ids.add(logId)
    }
  }
  return [...ids]
}

/** The project's runs that have one of these ties, or one of these source keys. */
export async function runsTiedBy(
  store: Store,
  keys: readonly string[],
  sourceKeys: readonly string[] = [],
): Promise<string[]> {
  const found = await store.db.$queryRawUnsafe<{ logId: string }[]>(
    `SELECT t."logId" FROM "LogTie" t CROSS JOIN "LogIdentity" i
    WHERE t."key" IN (${textsIn(store, '$1')}) AND i."logId" = t."logId" AND i."projectId" = $2
    UNION ALL SELECT "logId" FROM (SELECT "logId" FROM "LogIdentity"
      WHERE "projectId" = $2 AND "sourceKey" IN (${textsIn(store, '$3')}) LIMIT ${MOST_CANDIDATES}) AS named`,
    JSON.stringify(keys),
    store.projectId,
    JSON.stringify(sourceKeys),
  )
  return [...new Set(found.map(({ logId }) => logId))]
}

/** No import finds the run again. */
export async function forgetIdentity({ db }: Store, logId: string): Promise<void> {
  await db.logTie.deleteMany({ where: { logId } })
  await db.logIdentity.deleteMany({ where: { logId } })
}
