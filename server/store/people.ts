import type { Store, Transaction } from './store'

/** The user that commands run as. The first admin takes it over. */
export const LOCAL_USER = 'local'

export const namedId = (name: string): string => `named:${name}`

/** Without accounts: the store of the person with this name, who becomes a user on first sight. */
export async function asPerson(store: Store, name: string): Promise<Store> {
  if (name === store.actor.name) return store
  const actor = { id: namedId(name), name }
  const where = { id: actor.id }
  if (!(await store.db.user.findUnique({ where })))
    await store.db.user.upsert({ where, create: actor, update: {} })
  return { ...store, actor }
}

export const IS_ACCOUNT = { email: { not: null } }

/** In plain SQL, since a server without accounts asks at every request. */
export const hasAccounts = async ({ db }: { db: Transaction }): Promise<boolean> =>
  (await db.$queryRaw<unknown[]>`SELECT "id" FROM "User" WHERE "email" IS NOT NULL LIMIT 1`).length > 0
