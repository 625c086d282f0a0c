import { existsSync } from 'node:fs'
import { keepCopy } from './backup/automatic'
import { bundledMigrations, LEDGER, pendingIn, versionOf, type Migration, type Survey } from './migrations'
import { connect, valuesOf, whenFree, writing, type SqliteConnection } from './sqlite'

export { type Migration }

/** Another process may be copying or migrating a large file. */
const PATIENCE_MS = 10 * 60_000

export function surveyFile(connection: SqliteConnection): Survey {
  const tables = valuesOf(connection, "SELECT name FROM sqlite_master WHERE type = 'table'").map(String)
  const applied = tables.includes(LEDGER)
    ? valuesOf(connection, `SELECT name FROM ${LEDGER} ORDER BY name`)
    : []
  return { tables, applied: applied.map(String) }
}

/** Without making the file. */
export function surveyPath(file: string): Survey {
  if (!existsSync(file)) return { tables: [], applied: [] }
  const connection = connect(file)
  try {
    return surveyFile(connection)
  } finally {
    connection.close()
  }
}

function apply(connection: SqliteConnection, pending: readonly Migration[]): void {
  connection.exec(`CREATE TABLE IF NOT EXISTS ${LEDGER} (name TEXT PRIMARY KEY, appliedAt TEXT NOT NULL)`)
  for (const { name, sql } of pending) {
    connection.exec(sql)
    connection.prepare(`INSERT INTO ${LEDGER} VALUES (?, ?)`).run([name, new Date().toISOString()])
  }
  const [orphans] = valuesOf(connection, 'PRAGMA foreign_key_check')
  if (orphans) throw new Error(`a migration would leave rows of ${String(orphans)} without their parents`)
}

/** Applies all the migrations that are lacking, or none. `before` runs under the write lock, if any are. */
export async function migrateConnection(
  connection: SqliteConnection,
  migrations: readonly Migration[],
  before?: (survey: Survey) => void,
): Promise<void> {
  // Inside a transaction this pragma does nothing, and rebuilding a table would then empty its children.
  connection.exec('PRAGMA foreign_keys=OFF')
  const work = (): void => {
    // Asked under the write lock, since another process may have migrated meanwhile.
    const survey = surveyFile(connection)
    const pending = pendingIn(survey, migrations)
    if (pending.length === 0) return
    before?.(survey)
    apply(connection, pending)
  }
  await writing(connection, work, PATIENCE_MS)
}

/** Brings a SQLite file up to date, after a backup. Any number of processes may call it at once. */
export async function migrate(file: string, migrations = bundledMigrations()): Promise<void> {
  const connection = connect(file)
  try {
    if (pendingIn(surveyFile(connection), migrations).length === 0) return
    // Most rows are compressed texts of several kB. Only a new file takes the size up.
    await whenFree(connection, 'PRAGMA page_size=16384; PRAGMA journal_mode=WAL')
    await migrateConnection(connection, migrations, ({ applied }) => {
      const last = applied.at(-1)
      if (last !== undefined) keepCopy(file, versionOf(last))
    })
  } finally {
    connection.close()
  }
}
