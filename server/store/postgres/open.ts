import { PrismaClient } from '../generated/postgres/client'
import type { Database, TransactionOptions } from '../store'
import { PostgresAdapter } from './adapter'
import { PostgresLocks } from './locks'
import { migrateServer } from './migrate'

export async function openPostgres(url: string, transactionOptions: TransactionOptions): Promise<Database> {
  await migrateServer(url)
  // Both clients come from one schema, so they have the same models.
  const db = new PrismaClient({ adapter: new PostgresAdapter(url), transactionOptions }) as unknown
  return { db: db as Database['db'], location: url, locks: new PostgresLocks(url) }
}
