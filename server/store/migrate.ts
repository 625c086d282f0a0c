import { readdirSync, readFileSync } from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import type { Client, Transaction } from '@libsql/client'
import { UserError } from '@/server/engine/control'
import { packageRoot } from './paths'
import { connect, isBusy } from './sqlite'

export interface Migration {
  readonly name: string
  readonly sql: string
}

/** Every `.sql` file under prisma/migrations, in order of path. */
export function bundledMigrations(): Migration[] {
  const folder = path.join(packageRoot(), 'prisma', 'migrations')
  return readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith('.sql') && !name.includes('/postgres/'))
    .map((name) => name.replaceAll(path.sep, '/'))
    .sort()
    .map((name) => ({ name, sql: readFileSync(path.join(folder, name), 'utf8') }))
}

/** Only reads, so a database that is refused stays as it was. */
async function pendingIn(db: Client | Transaction, migrations: readonly Migration[]): Promise<Migration[]> {
  const tables = (await db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")).rows
  if (tables.length === 0) return [...migrations]
  if (!tables.some((table) => table.name === '_migration'))
    throw new UserError('it belongs to another program')

  const applied = (await db.execute('SELECT name FROM _migration')).rows.map((row) => String(row.name))
  const unknown = applied.find((name) => !migrations.some((migration) => migration.name === name))
  if (unknown !== undefined) {
    throw new UserError(`a newer version of Pleat wrote it (migration ${unknown}), so update Pleat`)
  }
  return migrations.filter((migration) => !applied.includes(migration.name))
}

/** SQLite does not wait for the lock that this change needs, so two first starts can collide here. */
async function useWriteAheadLog(client: Client): Promise<void> {
  for (let tries = 1; ; tries++) {
    try {
      return await client.executeMultiple('PRAGMA journal_mode=WAL')
    } catch (error) {
      if (!isBusy(error) || tries === 100) throw error
      await sleep(50)
    }
  }
}

async function applyPending(transaction: Transaction, migrations: readonly Migration[]): Promise<void> {
  // Asked again under the write lock, since another process may have migrated meanwhile.
  const pending = await pendingIn(transaction, migrations)
  await transaction.execute(
    'CREATE TABLE IF NOT EXISTS _migration (name TEXT PRIMARY KEY, appliedAt TEXT NOT NULL)',
  )
  for (const { name, sql } of pending) {
    await transaction.executeMultiple(sql)
    await transaction.execute({
      sql: 'INSERT INTO _migration VALUES (?, ?)',
      args: [name, new Date().toISOString()],
    })
  }
  const [orphan] = (await transaction.execute('PRAGMA foreign_key_check')).rows
  if (orphan) throw new Error(`a migration would leave rows of ${String(orphan.table)} without their parents`)
}

/** Applies all the migrations that the file lacks, or none. Any number of processes may call it at once. */
export async function migrate(file: string, migrations = bundledMigrations()): Promise<void> {
  const client = connect(file)
  try {
    if ((await pendingIn(client, migrations)).length === 0) return
    await useWriteAheadLog(client)
    // Inside a transaction this pragma does nothing, and rebuilding a table would then empty its children.
    await client.execute('PRAGMA foreign_keys=OFF')
    const transaction = await client.transaction('write')
    try {
      await applyPending(transaction, migrations)
      await transaction.commit()
    } finally {
      transaction.close()
    }
  } finally {
    client.close()
  }
}
