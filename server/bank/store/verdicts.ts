import { getLog } from '@/server/store/logs'
import { columnText, ownerOf, type Store } from '@/server/store/store'
import type { KnownOutcome } from '../shared/lesson'

/** In place of a model's name. */
export const PERSON = ''

export interface NewVerdict {
  readonly judge: string
  readonly outcome: KnownOutcome
  readonly reason: string
  readonly comparable: boolean
}

export interface StoredVerdict {
  readonly logId: string
  readonly name: string
  readonly judge: string
  readonly verdict: KnownOutcome
  readonly reason: string
  /** The run's own outcome, unless a judge gave it that. */
  readonly recorded: KnownOutcome | null
}

/** It takes the place of the same judge's earlier one. */
export async function writeVerdict(store: Store, logId: string, verdict: NewVerdict): Promise<void> {
  await getLog(store, logId)
  const key = { logId, judge: columnText(verdict.judge) }
  const data = {
    ...verdict,
    ...key,
    ...ownerOf(store),
    reason: columnText(verdict.reason),
    createdAt: new Date(),
  }
  await store.db.verdict.upsert({ where: { logId_judge: key }, create: data, update: data })
}

export async function removeVerdict({ db, projectId }: Store, logId: string, judge: string): Promise<void> {
  await db.verdict.deleteMany({ where: { logId, judge, projectId } })
}

/** Those on one log, or all the project's, newest first. */
export async function readVerdicts({ db, projectId }: Store, logId?: string): Promise<StoredVerdict[]> {
  const rows = await db.verdict.findMany({
    // With the verdict's own `projectId`, SQLite would read all of the project's to find those of one log.
    where: logId === undefined ? { projectId, log: { deletedAt: null } } : { logId, log: { projectId } },
    include: { log: { select: { name: true, outcome: true } } },
    orderBy: [{ createdAt: 'desc' }, { logId: 'asc' }],
  })
  return rows.map(({ logId, judge, outcome, reason, comparable, log }) => ({
    logId,
    judge,
    reason,
    name: log.name,
    verdict: outcome as KnownOutcome,
    recorded: comparable ? (log.outcome as KnownOutcome | null) : null,
  }))
}
