/** A real PostgreSQL on a loopback port, in a folder of its own, for tests and benchmarks. */
import { execFileSync, spawn, type ChildProcess } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { chownSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import pg from 'pg'
import { withFileLimit } from './file-limit'
import { freePort, postgresPrograms } from './tools'

/** PostgreSQL refuses to run as root, so there it runs as nobody. */
const USER = process.getuid?.() === 0 ? { uid: 65534, gid: 65534 } : undefined

/** What a database that is thrown away can do without. It still survives a crash of its processes. */
const UNSYNCED = ['fsync=off', 'full_page_writes=off']

export const withDatabase = (url: string, name: string): string => url.replace(/[^/]*$/, name)

export async function queryAt(url: string, sql: string): Promise<Record<string, unknown>[]> {
  const client = new pg.Client(url).on('error', () => undefined)
  await client.connect()
  try {
    return (await client.query(sql)).rows
  } finally {
    await client.end()
  }
}

export class Postgres {
  #process: ChildProcess | undefined
  readonly #crash = (): void => void this.#process?.kill('SIGQUIT')

  private constructor(
    private readonly programs: string,
    private readonly folder: string,
    private readonly settings: readonly string[],
    /** That of its database `postgres`. */
    readonly url: string,
  ) {}

  /** Undefined where the programs are not available. `durable` keeps PostgreSQL's own settings, for timings. */
  static async start({ durable = false } = {}): Promise<Postgres | undefined> {
    const programs = await postgresPrograms()
    if (!programs) return undefined
    const folder = mkdtempSync(path.join(tmpdir(), 'pleat-postgres-'))
    const [port, password] = [await freePort(), randomBytes(12).toString('hex')]
    if (USER) chownSync(folder, USER.uid, USER.gid)
    writeFileSync(path.join(folder, 'password'), password, { mode: 0o644 })
    const options = [
      '-D',
      'data',
      '-U',
      'pleat',
      '-A',
      'password',
      '--pwfile=password',
      '-E',
      'UTF8',
      '--no-locale',
      '--no-sync',
    ]
    execFileSync(path.join(programs, 'initdb'), durable ? options : [...options, '--wal-segsize=1'], {
      cwd: folder,
      stdio: 'pipe',
      ...USER,
    })

    const place = [
      `port=${port}`,
      'listen_addresses=127.0.0.1',
      'unix_socket_directories=',
      'max_connections=200',
    ]
    const url = `postgresql://pleat:${password}@127.0.0.1:${port}/postgres`
    const server = new Postgres(programs, folder, [...place, ...(durable ? [] : UNSYNCED)], url)
    await server.resume()
    return server
  }

  /** Makes an empty database, and gives its URL. */
  async create(name: string): Promise<string> {
    await queryAt(this.url, `CREATE DATABASE ${name}`)
    return withDatabase(this.url, name)
  }

  /** With a limit, no file of the server's can grow past it, as on a full disk. */
  async resume(fileKilobytes?: number): Promise<void> {
    const args = ['-D', 'data', ...this.settings.flatMap((setting) => ['-c', setting])]
    const options = { cwd: this.folder, ...USER }
    const child = spawn(...withFileLimit(fileKilobytes, path.join(this.programs, 'postgres'), args), {
      ...options,
      stdio: ['ignore', 'ignore', 'pipe'],
    })
    this.#process = child
    process.once('exit', this.#crash)
    let log = ''
    child.stderr.on('data', (chunk) => (log = (log + chunk).slice(-2000)))
    for (
      const deadline = Date.now() + 60_000;
      child.exitCode === null && Date.now() < deadline;
      await sleep(50)
    ) {
      if (await queryAt(this.url, 'SELECT 1').catch(() => undefined)) return
    }
    await this.crash()
    throw new Error(`PostgreSQL did not start:\n${log}`)
  }

  /** Stops it with no checkpoint, so that its next start has to recover. */
  async crash(): Promise<void> {
    const child = this.#process
    this.#process = undefined
    process.off('exit', this.#crash)
    if (child?.kill('SIGQUIT')) await once(child, 'exit')
  }

  async remove(): Promise<void> {
    await this.crash()
    rmSync(this.folder, { recursive: true, force: true })
  }
}
