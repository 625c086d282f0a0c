import { createWriteStream, existsSync, statSync } from 'node:fs'
import { mkdtemp, realpath, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join, posix } from 'node:path'
import { pipeline } from 'node:stream/promises'
import { pathToFileURL } from 'node:url'
import { isUserError, messageOf, UserError } from '@/server/common/control'
import type { SnapshotQuery, SourceFile } from '../importer'
import { collect, startsWith } from '../input/bytes'

export const isSqlite = (head: Uint8Array): boolean => startsWith(head, 'SQLite format 3\0')

/** While its writer runs, a database's newest pages are in this file. */
const walOf = (file: SourceFile): Promise<SourceFile | undefined> =>
  file.neighbours.file(`${posix.basename(file.path)}-wal`)

const ATTEMPTS = 3
const LOCK_WAIT_MS = 2000

function versionOf(path: string): string {
  const { mtimeMs, size } = statSync(path)
  return `${mtimeMs} ${size}`
}

async function inTransaction<T>(address: string, read: (query: SnapshotQuery) => Promise<T> | T): Promise<T> {
  const { default: Database } = await import('libsql')
  const database = new Database(address, { timeout: LOCK_WAIT_MS })
  try {
    database.exec('PRAGMA trusted_schema = OFF; PRAGMA query_only = ON; BEGIN')
    return await read((sql, ...parameters) => database.prepare(sql).raw().all(parameters) as Buffer[][])
  } finally {
    // The driver closes a connection only once its statements are collected, so the lock is let go of here.
    if (database.inTransaction) database.exec('ROLLBACK')
    database.close()
  }
}

/**
 * Even a reader makes `-wal` and `-shm` files where there are none. So a database that no program has open is read as
 * immutable, and read again if it changed meanwhile. See sqlite.org/wal.html#read_only_databases.
 */
async function inPlace<T>(path: string, read: (query: SnapshotQuery) => Promise<T> | T): Promise<T> {
  const { href } = pathToFileURL(path)
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    if (['-shm', '-journal'].some((suffix) => existsSync(path + suffix)))
      return inTransaction(`${href}?mode=ro`, read)
    const before = versionOf(path)
    const reading = inTransaction(`${href}?immutable=1`, read)
    await reading.catch(() => undefined)
    if (versionOf(path) === before) return reading
  }
  throw new UserError('The database kept changing while it was read. Try again.')
}

async function inCopy<T>(file: SourceFile, read: (query: SnapshotQuery) => Promise<T> | T): Promise<T> {
  const folder = await mkdtemp(join(tmpdir(), 'pleat-'))
  try {
    const [path, wal] = [join(folder, 'copy.db'), await walOf(file)]
    await pipeline(file.bytes(), createWriteStream(path))
    if (wal) await pipeline(wal.bytes(), createWriteStream(`${path}-wal`))
    return await inTransaction(path, read)
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 })
  }
}

/**
 * Reads a database as it is at one moment, while its owner may go on writing. Nothing is written to it. One that was
 * uploaded, packed, or copied with its `-wal` file alone is read from a temporary copy. `read` may be called again.
 */
export async function withSnapshot<T>(
  file: SourceFile,
  read: (query: SnapshotQuery) => Promise<T> | T,
): Promise<T> {
  try {
    const path = file.diskPath && isSqlite(await collect(file.raw(0, 16))) && (await realpath(file.diskPath))
    const isWhole = path && (existsSync(`${path}-shm`) || !existsSync(`${path}-wal`))
    return await (isWhole ? inPlace(path, read) : inCopy(file, read))
  } catch (error) {
    throw isUserError(error) ? error : new UserError(`The database cannot be read: ${messageOf(error)}.`)
  }
}
