import { PrismaClient } from '../generated/postgres/client'
import type { ClientOptions, Database } from '../store'
import { PostgresAdapter } from './adapter'
import { PostgresLocks } from './locks'
import { migrateServer } from './migrate'

export async function openPostgres(url: string, options: ClientOptions): Promise<Database> {
  await migrateServer(url)
  // Both clients come from one schema, so they have the same models.
  const db = new PrismaClient({ adapter: new PostgresAdapter(url), ...options }) as unknown
  return { db: db as Database['db'], location: url, locks: new PostgresLocks(url) }
}
