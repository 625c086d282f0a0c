import { mkdtempSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { messageOf, UserError } from '@/server/common/control'
import { removeIfCutOff } from '../leftovers'
import { migrateConnection, surveyFile } from '../migrate'
import { bundledMigrations, LEDGER, pendingIn } from '../migrations'
import { connect, copyInto, valuesOf, type SqliteConnection } from '../sqlite'

export interface BackupSource {
  /** In a transaction, at the current version of the schema. */
  readonly connection: SqliteConnection
  close(): void
}

/** True if it is of an earlier version. */
function check(connection: SqliteConnection, file: string): boolean {
  const survey = surveyFile(connection)
  if (!survey.tables.includes(LEDGER)) throw new UserError('it is not a backup of Pleat')
  const pending = pendingIn(survey, bundledMigrations())
  // SQLite reads the missing end of a page as zeros, which its own check may pass.
  const [pageSize] = valuesOf(connection, 'PRAGMA page_size')
  if (statSync(file).size % Number(pageSize) !== 0) throw new UserError('it is damaged or cut short')
  const [verdict] = valuesOf(connection, 'PRAGMA quick_check(1)')
  if (verdict !== 'ok') throw new UserError(`it is damaged (${String(verdict).split('\n').at(-1)})`)
  return pending.length > 0
}

/** Opens a backup, or a SQLite store, and leaves it is: an older one is migrated in a copy. */
export async function openSource(file: string): Promise<BackupSource> {
  let connection: SqliteConnection | undefined
  let folder: string | undefined
  let ended: (() => void) | undefined
  const close = (): void => {
    connection?.close()
    if (folder) rmSync(folder, { recursive: true, force: true })
    ended?.()
  }
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) throw new UserError('there is no such file')
    connection = connect(file)
    if (check(connection, file)) {
      folder = mkdtempSync(path.join(tmpdir(), 'pleat-restore-'))
      ended = removeIfCutOff(folder)
      const copy = path.join(folder, 'pleat.db')
      copyInto(connection, copy)
      connection.close()
      connection = connect(copy)
      await migrateConnection(connection, bundledMigrations())
    }
    connection.exec('BEGIN')
    return { connection, close }
  } catch (error) {
    close()
    const cause = messageOf(error)
      .replace('file is not a database', 'it is not a backup of Pleat')
      .replace('database disk image is malformed', 'it is damaged or cut short')
    throw new UserError(`Cannot restore ${file}: ${cause}.`, { cause: error })
  }
}
