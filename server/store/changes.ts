import type { Edit } from '@/server/engine/run'
import { columnText, ownerOf, type Store } from './store'

export interface Change {
  readonly id: string
  readonly author: string
  readonly action: 'add' | 'remove' | 'restore'
  readonly title: string
  readonly edit: Edit
  readonly createdAt: string
}

/** Writing an id again changes nothing, so a job that records a change can run twice. */
export async function recordChange(
  store: Store,
  logId: string,
  { id, action, title, edit }: Omit<Change, 'author' | 'createdAt'>,
): Promise<void> {
  const create = {
    id,
    logId,
    ...ownerOf(store),
    author: store.actor.name,
    action,
    title: columnText(title),
    edit: JSON.stringify(edit),
  }
  await store.db.change.upsert({ where: { id }, create, update: {} })
}

/** Newest first. */
export async function readChanges({ db, projectId }: Store, logId: string): Promise<Change[]> {
  const rows = await db.change.findMany({ where: { logId, projectId }, orderBy: { createdAt: 'desc' } })
  return rows.map(({ id, author, action, title, edit, createdAt }) => ({
    id,
    author,
    action: action as Change['action'],
    title,
    edit: JSON.parse(edit) as Edit,
    createdAt: createdAt.toISOString(),
  }))
}
