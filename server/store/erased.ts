import { insertRows } from './bulk'
import type { Store } from './store'

export const addErased = ({ db, projectId }: Store, keys: readonly string[]): Promise<void> =>
  insertRows(
    db,
    'ErasedRun',
    keys.map((key) => ({ projectId, key })),
  )

export const hasErased = async ({ db, projectId }: Store, keys: readonly string[]): Promise<boolean> =>
  (await db.erasedRun.count({ where: { projectId, key: { in: [...keys] } } })) > 0

export const hasAnyErased = async ({ db, projectId }: Store): Promise<boolean> =>
  (await db.erasedRun.findFirst({ where: { projectId } })) !== null
