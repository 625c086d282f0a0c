import { execFile, spawn, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { promisify } from 'node:util'
import { freePort } from '../scripts/testing/tools'

const CLI = path.join(import.meta.dirname, '../dist/cli.js')

/** The production build, on a data folder of its own. */
export class PleatServer {
  readonly folder = mkdtempSync(path.join(tmpdir(), 'pleat-e2e-'))
  dataDir = path.join(this.folder, 'data')
  /** Where it looks for agents' session folders. */
  readonly home = path.join(this.folder, 'home')
  /** Without it, the SQLite file in the data folder. */
  databaseUrl: string | undefined
  url = ''
  /** All that it has printed since it last started. */
  output = ''
  #port = 0
  #process: ChildProcess | undefined
  #starts = 0

  /** `program` is the command line of this checkout, unless an installed one is given. */
  constructor(private readonly program = CLI) {}

  /** It has been running since it was first started. */
  get isInFirstRun() {
    return this.#starts === 1 && this.#process?.exitCode === null && this.#process.signalCode === null
  }

  get pid() {
    return this.#process?.pid
  }

  async start(...args: string[]) {
    this.#starts++
    this.#port ||= await freePort()
    this.url = `http://127.0.0.1:${this.#port}`
    const child = spawn(process.execPath, [this.program, 'serve', '--port', `${this.#port}`, ...args], {
      env: this.#env,
    })
    this.#process = child
    this.output = ''
    await new Promise((resolve, reject) => {
      child.stderr.on('data', (chunk) => (this.output += chunk))
      child.stdout.on('data', (chunk) => (this.output += chunk).includes(this.url) && resolve(undefined))
      child.once('exit', () => reject(new Error(`Pleat did not start:\n${this.output}`)))
    })
  }

  /** With no chance to tidy up. */
  async stop() {
    const child = this.#process
    this.#process = undefined
    if (child?.kill('SIGKILL')) await once(child, 'exit')
  }

  async restart(...args: string[]) {
    await this.stop()
    await this.start(...args)
  }

  async remove() {
    await this.stop()
    rmSync(this.folder, { recursive: true, force: true })
  }

  /** Runs a command on the same data, and gives its standard output. */
  async cli(...args: string[]) {
    const { stdout } = await promisify(execFile)(process.execPath, [this.program, ...args], {
      env: this.#env,
      maxBuffer: 2 ** 30,
    })
    return stdout
  }

  /** The ids of the runs in some files. */
  async import(...paths: string[]): Promise<string[]> {
    const { imported, duplicates } = JSON.parse(await this.cli('import', ...paths, '--json'))
    return [...imported, ...duplicates].map(({ id }: { id: string }) => id)
  }

  get #env() {
    return {
      ...process.env,
      DATABASE_URL: this.databaseUrl,
      PLEAT_DATA_DIR: this.dataDir,
      PLEAT_AGENTS_HOME: this.home,
    }
  }
}
