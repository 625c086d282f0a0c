import { userInfo } from 'node:os'
import { setFlagsFromString } from 'node:v8'
import { messageOf, UserError } from '@/server/common/control'
import { dialectOf } from './dialect'
import { PrismaClient } from './generated/client'
import { databaseLocation, describeLocation, isPostgres } from './location'
import { threadLocks } from './locks'
import { migrate, surveyPath } from './migrate'
import { bundledMigrations, pendingIn, versionOf } from './migrations'
import { LOCAL_USER } from './people'
import { createPrivately, makePrivate } from './private'
import { storeHolding } from './projects'
import { SqliteAdapter } from './sqlite-adapter'
import type { Actor, ClientOptions, Database, Store } from './store'

const DEFAULT_PROJECT = 'default'
/** With any other format, Prisma captures a stack for every query. */
const OPTIONS: ClientOptions = {
  errorFormat: 'minimal',
  transactionOptions: { maxWait: 60_000, timeout: 120_000 },
}

/**
 * Prisma compiles queries in WebAssembly, which V8 would optimise within the first few: 0.2 s of CPU time in each
 * thread that opens a store, and most never earn it back. Code that stays busy for some tens of ms is still optimised.
 */
const PATIENT_COMPILER = '--wasm-tiering-budget=100000000'

/** The account's name, so that work from two laptops has two authors when their files meet. */
function localName(): string {
  try {
    return userInfo().username
  } catch {
    return LOCAL_USER // A container's user may have no entry in the password file.
  }
}

async function localActor(db: PrismaClient): Promise<Actor> {
  const user = { where: { id: LOCAL_USER }, select: { id: true, name: true } }
  return (
    (await db.user.findUnique(user)) ??
    db.$transaction(async (tx) => {
      const project = { id: DEFAULT_PROJECT, name: 'Default' }
      await tx.project.upsert({ where: { id: project.id }, create: project, update: {} })
      return tx.user.upsert({ ...user, create: { id: LOCAL_USER, name: localName() }, update: {} })
    })
  )
}

async function openFile(file: string): Promise<Database> {
  createPrivately(file)
  await migrate(file)
  // Only once it is known to be Pleat's.
  makePrivate(file)
  const db = new PrismaClient({ adapter: new SqliteAdapter(file), ...OPTIONS })
  return { db, location: file, locks: threadLocks() }
}

/** A failure to reach several addresses has no message of its own. */
const causeOf = (error: unknown): string =>
  messageOf(error instanceof AggregateError ? error.errors[0] : error)

const cannotOpen = (location: string, error: unknown): UserError =>
  new UserError(`Cannot open the database ${describeLocation(location)}: ${causeOf(error)}.`, {
    cause: error,
  })

/** Opens the database, creating and migrating its tables as needed, as the local user in the default project. */
export async function openStore(location = databaseLocation()): Promise<Store> {
  setFlagsFromString(PATIENT_COMPILER)
  try {
    const database = isPostgres(location)
      ? await (await import('./postgres/open')).openPostgres(location, OPTIONS)
      : await openFile(location)
    return { ...database, projectId: DEFAULT_PROJECT, actor: await localActor(database.db) }
  } catch (error) {
    throw cannotOpen(location, error)
  }
}

export interface DatabaseState {
  /** False until Pleat has made its tables. */
  readonly exists: boolean
  /** The migrations that the next start would apply. */
  readonly pending: number
}

/** Only reads. It throws what `openStore` would for a database that is out of reach, newer, or another program's. */
export async function inspectDatabase(location = databaseLocation()): Promise<DatabaseState> {
  try {
    const survey = isPostgres(location)
      ? await (await import('./postgres/migrate')).surveyUrl(location)
      : surveyPath(location)
    const pending = pendingIn(survey, bundledMigrations(dialectOf({ location })))
    return {
      exists: survey.tables.length > 0,
      pending: new Set(pending.map(({ name }) => versionOf(name))).size,
    }
  } catch (error) {
    throw cannotOpen(location, error)
  }
}

export async function closeStore({ db, locks }: Store): Promise<void> {
  await Promise.all([locks.close(), db.$disconnect()])
}

/** Opens the store that the settings name for the length of one task: in the project of a log, if one is named. */
export async function withStore<T>(task: (store: Store) => Promise<T>, logId?: string): Promise<T> {
  const store = await openStore()
  try {
    return await task(logId === undefined ? store : await storeHolding(store, logId))
  } finally {
    await closeStore(store)
  }
}
