import { readdirSync, readFileSync, rmSync } from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import Database from 'libsql'
import type { PleatServer } from './pleat-server'

/** The search index's words lead to no run once its entries are gone. */
const KEPT = /^(sqlite_|_migration$|SearchWords|SearchText$)/
const FIRST_ROWS: Record<string, string> = { Project: 'default', User: 'local' }

function inDatabase<T>(pleat: PleatServer, work: (db: Database.Database) => T) {
  const db = new Database(path.join(pleat.dataDir, 'pleat.db'), { timeout: 15_000 })
  try {
    return work(db)
  } finally {
    db.close()
  }
}

const firstColumn = (db: Database.Database, sql: string) => (db.prepare(sql).raw().all() as string[][]).flat()

/**
 * Makes a running server as good as new, which costs far less than starting one. False for a server that was
 * restarted, has accounts or is still at work.
 */
export function emptied(pleat: PleatServer) {
  if (!pleat.isInFirstRun || pleat.databaseUrl) return false
  const wiped = inDatabase(pleat, (db) => {
    const marks = `SELECT id FROM Job WHERE status IN ('queued', 'running') UNION SELECT id FROM User WHERE email IS NOT NULL`
    if (firstColumn(db, marks).length > 0) return false
    const deletes = firstColumn(db, "SELECT name FROM sqlite_master WHERE type = 'table'")
      .filter((table) => !KEPT.test(table))
      .map(
        (table) =>
          `DELETE FROM "${table}"${table in FIRST_ROWS ? ` WHERE id <> '${FIRST_ROWS[table]}'` : ''};`,
      )
    db.exec(`PRAGMA foreign_keys = OFF; BEGIN IMMEDIATE; ${deletes.join(' ')}
      UPDATE Project SET name = 'Default', edition = edition + 1; COMMIT`)
    return true
  })
  if (!wiped) return false
  for (const folder of [pleat.folder, pleat.dataDir]) {
    for (const file of readdirSync(folder).map((name) => path.join(folder, name))) {
      const stays = file === pleat.dataDir || file.startsWith(path.join(pleat.dataDir, 'pleat.db'))
      if (!stays) rmSync(file, { recursive: true, force: true })
    }
  }
  return true
}

/** What `pleat.import` does, but in the running server, which has its tokenizer loaded. It leaves no job behind. */
export async function importInServer(pleat: PleatServer, file: string): Promise<string[]> {
  if (!pleat.isInFirstRun || pleat.databaseUrl) return pleat.import(file)
  const body = new FormData()
  body.append('file', new Blob([readFileSync(file)]), path.basename(file))
  const response = await fetch(`${pleat.url}/api/uploads`, { method: 'POST', body })
  if (response.status === 401) return pleat.import(file)
  if (!response.ok) throw new Error(await response.text())
  const { jobId } = await response.json()
  for (; ; await sleep(50)) {
    const { status, result, error } = await (await fetch(`${pleat.url}/api/v1/jobs/${jobId}`)).json()
    if (status === 'queued' || status === 'running') continue
    if (status !== 'done' || result.failed.length > 0) throw new Error(error ?? result.failed[0].error)
    inDatabase(pleat, (db) => db.prepare('DELETE FROM Job WHERE id = ?').run([jobId]))
    return [...result.imported, ...result.duplicates].map(({ id }) => id)
  }
}
