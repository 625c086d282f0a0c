import { UserError } from '@/server/common/control'
import { NotFound } from './failure'
import type { Prisma } from './generated/client'
import { may, notAMember } from './rights'
import { columnText, newId, type Store, type Transaction } from './store'
import { sharedRead } from './together'

export interface Project {
  readonly id: string
  readonly name: string
}

const select = { id: true, name: true }

/** Oldest first. */
export const listProjects = ({ db }: Pick<Store, 'db'> | { db: Transaction }): Promise<Project[]> =>
  db.project.findMany({ select, orderBy: { createdAt: 'asc' } })

const isNamed = (project: Project, name: string): boolean => project.name.toLowerCase() === name.toLowerCase()

/** Those in which the store's actor has a role. */
export const visibleProjects = async (store: Store): Promise<Project[]> =>
  (await listProjects(store)).filter(({ id }) => may({ ...store, projectId: id }, 'viewer'))

/** By its id, or by its name in any case. */
export async function findProject(store: Store, key: string): Promise<Project | undefined> {
  const projects = await visibleProjects(store)
  return projects.find(({ id }) => id === key) ?? projects.find((project) => isNamed(project, key))
}

/** The same person's store in another project. With accounts, the refusal does not say whether it exists. */
export async function inProject(store: Store, key: string): Promise<Store> {
  if (store.rights?.roles.has(key)) return { ...store, projectId: key }
  const project = await findProject(store, key)
  if (project) return { ...store, projectId: project.id }
  throw store.rights && !store.rights.owner
    ? notAMember(store)
    : new NotFound(`There is no project "${key}".`)
}

/** The tables whose rows a request may name by `id` alone. Each has the columns `id` and `projectId`. */
export const HOLDING_TABLES: readonly Prisma.ModelName[] = [
  'Log',
  'Job',
  'Queue',
  'Endpoint',
  'Proposal',
  'Bank',
  'BankItem',
  'BankTrial',
  'Dataset',
  'DatasetBuild',
]

const HOLDER_SQL = HOLDING_TABLES.map((table) => `SELECT "projectId" FROM "${table}" WHERE "id" = $1`).join(
  ' UNION ALL ',
)

/** The id of the project that holds the thing with this id, whoever asks. */
export async function holderOf(store: Store, key: string): Promise<string | undefined> {
  const [row] = await sharedRead(store, ['holder', key], () =>
    store.db.$queryRawUnsafe<{ projectId: string }[]>(HOLDER_SQL, columnText(key)),
  )
  return row?.projectId
}

/**
 * The store of the project that holds the thing with this id, or the one given if there is no such thing.
 * It refuses an actor who has no role in that project.
 */
export async function storeHolding(store: Store, key: string): Promise<Store> {
  const projectId = await holderOf(store, key)
  if (projectId === undefined) return store
  const holding = { ...store, projectId }
  if (!may(holding, 'viewer')) throw notAMember(store)
  return holding
}

/** Creates a project, or renames the one with that id. No two have the same name. */
export function saveProject(store: Store, name: string, id = newId()): Promise<Project> {
  return store.db.$transaction(async (db) => {
    const twin = (await listProjects({ db })).find((other) => other.id !== id && isNamed(other, name))
    if (twin) throw new UserError(`There is a project named "${twin.name}" already.`)
    return db.project.upsert({ where: { id }, create: { id, name }, update: { name }, select })
  })
}

/** Tells open tables that the project's runs have changed. */
export async function touchProject({ projectId }: Store, db: Transaction): Promise<void> {
  await db.$executeRaw`UPDATE "Project" SET "edition" = "edition" + 1 WHERE "id" = ${projectId}`
}

export async function projectEdition({ db, projectId }: Store): Promise<number> {
  return (await db.project.findUniqueOrThrow({ where: { id: projectId }, select: { edition: true } })).edition
}
