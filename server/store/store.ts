import { randomBytes } from 'node:crypto'
import type { Prisma, PrismaClient } from './generated/client'
import type { Locks } from './locks'
import type { Rights } from './rights'

export interface Actor {
  readonly id: string
  readonly name: string
}

/** An open database. */
export interface Database {
  readonly db: PrismaClient
  /** A SQLite file's path, or a PostgreSQL URL, which may hold a password: show `describeLocation` of it. */
  readonly location: string
  readonly locks: Locks
}

export type ClientOptions = Pick<Prisma.PrismaClientOptions, 'errorFormat' | 'transactionOptions'>

/**
 * The database as one person sees it in one project: the first argument of every store function.
 * Only server/store reads `db`. Inside `db.$transaction` use its argument, since `db` waits for the end of it.
 */
export interface Store extends Database {
  readonly projectId: string
  readonly actor: Actor
  /** Set for every request once accounts are on. See `demand`. */
  readonly rights?: Rights
}

export type Transaction = Prisma.TransactionClient

/** 64 random bits in hex: short in a URL, and never mistaken for an option on a command line. */
export const newId = (): string => randomBytes(8).toString('hex')

/** The columns that say whose a new row is. */
export const ownerOf = (store: Store): { projectId: string; actorId: string } => ({
  projectId: store.projectId,
  actorId: store.actor.id,
})

/** Text that a String column can hold: the driver would cut it at a NUL. Keep the exact text as JSON. */
export const columnText = (text: string): string => text.replaceAll('\0', '\uFFFD').toWellFormed()
