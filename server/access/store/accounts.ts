import { UserError } from '@/server/common/control'
import { textsIn } from '@/server/store/dialect'
import { NotFound } from '@/server/store/failure'
import { IS_ACCOUNT } from '@/server/store/people'
import { listProjects } from '@/server/store/projects'
import type { Rights } from '@/server/store/rights'
import { columnText, newId, type Actor, type Store, type Transaction } from '@/server/store/store'
import { together } from '@/server/store/together'
import type { MemberRole } from '../shared/roles'
import { withdrawInvitationsTo } from './invitations'

/** How the auth library tells a password from a subject at the OIDC provider. */
const PASSWORD = 'credential'
export const OIDC = 'oidc'

export interface Account extends Actor {
  readonly email: string
  readonly owner: boolean
  readonly disabled: boolean
  readonly hasPassword: boolean
  readonly hasOidc: boolean
  /** By project. An owner needs none. */
  readonly roles: Record<string, MemberRole>
}

const NOBODY: Rights = { proof: 'none', roles: new Map(), owner: false }

/** By name. */
export async function listAccounts(
  { db }: { db: Transaction },
  only?: { id: string } | { email: string },
): Promise<Account[]> {
  const users = await db.user.findMany({
    where: { ...IS_ACCOUNT, ...only },
    include: { memberships: true, accounts: { select: { providerId: true } } },
  })
  return users
    .map(({ id, name, email, owner, disabled, accounts, memberships }) => ({
      id,
      name,
      email: email ?? '',
      owner,
      disabled,
      hasPassword: accounts.some(({ providerId }) => providerId === PASSWORD),
      hasOidc: accounts.some(({ providerId }) => providerId === OIDC),
      roles: Object.fromEntries(memberships.map(({ projectId, role }) => [projectId, role as MemberRole])),
    }))
    .sort((a, b) => a.name.localeCompare(b.name))
}

/** By its id or its email address. */
export async function getAccount(store: { db: Transaction }, key: string): Promise<Account> {
  const text = columnText(key)
  const [account] = await listAccounts(
    store,
    key.includes('@') ? { email: text.toLowerCase() } : { id: text },
  )
  if (!account) throw new NotFound(`There is no account ${key}.`)
  return account
}

/** The store for someone who has not signed in. It has no project, so even a query that checks no role finds nothing. */
export const asStranger = (store: Store): Store => ({
  ...store,
  projectId: '',
  actor: { id: '', name: '' },
  rights: NOBODY,
})

interface Standing {
  readonly id: string
  readonly name: string
  readonly owner: boolean
  readonly projectId: string | null
  readonly role: MemberRole | null
}

const STANDING = 'u."id", u."name", u."owner", m."projectId", m."role"'
const OF_ACCOUNTS = `"User" u LEFT JOIN "Membership" m ON m."userId" = u."id"
  WHERE NOT u."disabled" AND u."email" IS NOT NULL`

/** Every request asks this. */
const standingOfSession = together(async (database, ids: readonly string[]): Promise<Standing[][]> => {
  const rows = await database.db.$queryRawUnsafe<(Standing & { session: string })[]>(
    `SELECT s."id" AS "session", ${STANDING} FROM "Session" s CROSS JOIN ${OF_ACCOUNTS}
    AND u."id" = s."userId" AND s."id" IN (${textsIn(database, '$1')}) AND s."expiresAt" > $2 ORDER BY m."createdAt"`,
    JSON.stringify(ids),
    new Date(),
  )
  return ids.map((id) => rows.filter(({ session }) => session === id))
})

async function asUser(store: Store, rows: readonly Standing[]): Promise<Store> {
  if (!rows[0]) return asStranger(store)
  const { id, name, owner } = rows[0]
  const roles = new Map<string, MemberRole>(
    owner
      ? (await listProjects(store)).map((project) => [project.id, 'admin'])
      : rows.flatMap(({ projectId, role }) =>
          projectId !== null && role !== null ? [[projectId, role]] : [],
        ),
  )
  const [projectId = ''] = roles.keys()
  return { ...store, projectId, actor: { id, name }, rights: { proof: 'session', roles, owner } }
}

/** The store of an account that has signed in, in the first of its projects. A disabled one is a stranger. */
export async function asAccount(store: Store, id: string): Promise<Store> {
  const sql = `SELECT ${STANDING} FROM ${OF_ACCOUNTS} AND u."id" = $1 ORDER BY m."createdAt"`
  return asUser(store, await store.db.$queryRawUnsafe<Standing[]>(sql, id))
}

/** The same for the account of a session. One that has ended is a stranger's. */
export const asSession = async (store: Store, id: string): Promise<Store> =>
  asUser(store, await standingOfSession(store, id))

/** Ends all of the account's sessions. */
export async function writePassword(db: Transaction, userId: string, password: string): Promise<void> {
  const key = { providerId: PASSWORD, accountId: userId }
  const now = new Date()
  await db.account.upsert({
    where: { providerId_accountId: key },
    create: { id: newId(), userId, ...key, password, createdAt: now, updatedAt: now },
    update: { password, updatedAt: now },
  })
  await db.session.deleteMany({ where: { userId } })
}

/**
 * The links that an account made, and those made out to it, stop working when it is disabled or ceases to be an owner.
 * Disabling also ends its sessions and tokens.
 */
export function changeAccount(
  store: Store,
  id: string,
  change: { owner?: boolean | undefined; disabled?: boolean | undefined },
): Promise<void> {
  return store.db.$transaction(async (db) => {
    const { name, email, owner } = await getAccount({ db }, id)
    await db.user.update({ where: { id }, data: { owner: change.owner, disabled: change.disabled } })
    if (owner && (await db.user.count({ where: { owner: true, disabled: false } })) === 0)
      throw new UserError(`${name} is the only owner. Make another account an owner first.`)
    if (change.disabled || (owner && change.owner === false)) {
      await db.invitation.deleteMany({ where: { actorId: id } })
      await withdrawInvitationsTo(db, { name, email })
    }
    if (!change.disabled) return
    await db.invitation.deleteMany({ where: { kind: 'reset', email } })
    await db.session.deleteMany({ where: { userId: id } })
    await db.apiToken.deleteMany({ where: { actorId: id } })
  })
}
