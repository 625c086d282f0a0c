// Runs the commands of the walk-throughs in docs/ as they stand, but for their ports, which become free ones.
import { execFile } from 'node:child_process'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import { freePort, serve } from './serve'

const ROOT = path.join(import.meta.dirname, '../..')
const PORTS = /\b(3000|808\d)\b/g
/** A server gets none of the user's variables but those that say how to reach Hugging Face. */
const FOR_DOWNLOADS = /^(HF_ENDPOINT|HF_HUB_\w+|SSL_CERT_\w+|HTTPS?_PROXY|NO_PROXY)$/i

export const WALK_THROUGHS = ['cut-the-bill', 'choose-a-strategy', 'teach-and-train'] as const

export interface PageCommand {
  readonly line: string
  /** From a comment above its block: `slow` is for the benchmark, and `yours` needs the reader's own agent or model. */
  readonly mark: string | undefined
}

export function commandsOf(page: (typeof WALK_THROUGHS)[number]): PageCommand[] {
  const text = readFileSync(path.join(ROOT, 'docs', `${page}.md`), 'utf8')
  return [...text.matchAll(/(?:<!-- (\w+) -->\s+)?```sh\n(.*?)```/gs)].flatMap(([, mark, block = '']) =>
    block
      .replaceAll(/\\\n\s*/g, '')
      .trim()
      .split('\n')
      .map((line) => ({ line, mark })),
  )
}

/** A reader's terminals, in a folder of their own. `programs` gives the shell words that stand for each name. */
export class ReaderTerminal {
  cwd: string
  readonly #env: NodeJS.ProcessEnv
  readonly #ports = new Map<string, number>()
  readonly #stops: (() => Promise<void>)[] = []

  constructor(folder: string, programs: Readonly<Record<string, string>>) {
    const bin = path.join(folder, 'bin')
    mkdirSync(bin, { recursive: true })
    const pleat = `'${process.execPath}' '${path.join(ROOT, 'dist/cli.js')}'`
    for (const [name, words] of Object.entries({ pleat, ...programs }))
      writeFileSync(path.join(bin, name), `#!/bin/sh\nexec ${words} "$@"\n`, { mode: 0o755 })
    this.cwd = folder
    this.#env = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => FOR_DOWNLOADS.test(name))),
      NODE_ENV: 'production',
      PATH: `${bin}${path.delimiter}${process.env.PATH}`,
      PLEAT_DATA_DIR: path.join(folder, 'data'),
      HF_HOME: path.join(folder, 'hub'),
      HF_HUB_DISABLE_TELEMETRY: '1',
    }
  }

  /** The address that stands for a port of the pages. */
  async origin(port: string): Promise<string> {
    if (!this.#ports.has(port)) this.#ports.set(port, await freePort())
    return `http://127.0.0.1:${this.#ports.get(port)}`
  }

  /** Gives all that the command printed, and throws if it fails. A server is left running. */
  async type(written: string): Promise<string> {
    for (const port of ['3000', ...(written.match(PORTS) ?? [])]) await this.origin(port)
    const line = written.replaceAll(PORTS, (port) => `${this.#ports.get(port)}`)
    const env = { ...this.#env, PORT: `${this.#ports.get('3000')}` }
    const [, folder] = /^cd (\S+)$/.exec(line) ?? []
    if (folder) this.cwd = path.resolve(this.cwd, folder)
    else if (/^(pleat serve|python serve_model)/.test(line)) {
      const [port] = written.match(PORTS) ?? []
      const health = port ? `${await this.origin(port)}/health` : `${await this.origin('3000')}/api/health`
      const args = ['-c', `cd '${this.cwd}' && ${line}`]
      this.#stops.push(await serve({ program: 'sh', args, env, health }))
    } else {
      const options = {
        cwd: this.cwd,
        env: { ...process.env, ...env, DATABASE_URL: '' },
        maxBuffer: Infinity,
      }
      const { stdout, stderr } = await promisify(execFile)('sh', ['-c', line], options)
      return stdout + stderr
    }
    return ''
  }

  async close(): Promise<void> {
    await Promise.all(this.#stops.map((stop) => stop()))
  }
}
