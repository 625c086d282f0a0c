import { isUtf8 } from 'node:buffer'
import { quoted, type CommandOptions, type CommandResult, type Sandbox } from '@/server/sandbox/sandbox'
import { InvalidCall } from '../tools/tool'

/** What an agent's tools remember outside the sandbox. It is JSON, so a copy goes with a snapshot. */
export interface ToolMemory {
  /** For each file, its texts before the editor's changes. */
  readonly history: Record<string, string[]>
  /** SWE-agent's open file, and the first line of its window, from 0. */
  window?: { file: string; first: number }
  /** Terminus's terminal, as the agent last saw it. */
  screen?: string
  /** Terminus has said once that it is done. */
  isConfirming?: boolean
  /** What Codex's scripts have kept with `store`. */
  stored?: Record<string, unknown> | undefined
}

export interface ShellOptions extends CommandOptions {
  /** What the agent's shell keeps for its next command. The default is nothing. */
  readonly keeps?: 'folder' | 'everything' | undefined
}

const SAVED = '/var/tmp/.shell'
const RESUME = `[ -f ${SAVED} ] && . ${SAVED} 2>/dev/null;`
/** In base64, it stays under the limit on a command's output. */
const PIECE_BYTES = 600_000
const LARGEST_PIECES = 28

/** A sandbox as an agent's tools use it. A relative path starts where its shell stands. */
export class Workspace {
  constructor(
    readonly sandbox: Pick<Sandbox, 'run'>,
    readonly memory: ToolMemory = { history: {} },
  ) {}

  shell(command: string, { keeps, ...options }: ShellOptions = {}): Promise<CommandResult> {
    if (!keeps) return this.sandbox.run(command, options)
    const rest = keeps === 'everything' ? 'export -p; declare -f;' : ''
    const save = `{ printf 'cd %q\\n' "$PWD"; ${rest} } >${SAVED}`
    // On one line, so that the line numbers in bash's messages are the agent's own.
    return this.sandbox.run(`${RESUME} trap ${quoted(save)} EXIT; ${command}`, options)
  }

  /** Runs a command of Pleat's own. Its failure is the tool's error. */
  async printed(command: string, input?: string): Promise<string> {
    const { output, exitCode } = await this.sandbox.run(`${RESUME} ${command}`, { input })
    if (exitCode !== 0) throw new InvalidCall(output.trim())
    return output
  }

  async folder(): Promise<string> {
    return (await this.printed('pwd')).trimEnd()
  }

  async kindOf(file: string): Promise<'file' | 'folder' | 'missing'> {
    const name = quoted(file)
    const kind = await this.printed(
      `if [ -d ${name} ]; then echo folder; elif [ -e ${name} ]; then echo file; fi`,
    )
    return kind.startsWith('folder') ? 'folder' : kind.startsWith('file') ? 'file' : 'missing'
  }

  async read(file: string): Promise<string> {
    const name = quoted(file)
    const pieces: Buffer[] = []
    while ((pieces.at(-1)?.length ?? PIECE_BYTES) === PIECE_BYTES) {
      if (pieces.length === LARGEST_PIECES) throw new InvalidCall(`${file} is too large.`)
      const exists = `[ -f ${name} -a -r ${name} ] || { echo ${quoted(`The file ${file} does not exist.`)}; exit 1; }`
      const piece = `tail -c +${pieces.length * PIECE_BYTES + 1} <${name} | head -c ${PIECE_BYTES} | base64`
      pieces.push(Buffer.from(await this.printed(`${exists}; ${piece}`), 'base64'))
    }
    const bytes = Buffer.concat(pieces)
    if (!isUtf8(bytes)) throw new InvalidCall(`${file} is not UTF-8 text.`)
    return bytes.toString()
  }

  async write(file: string, content: string): Promise<void> {
    await this.printed(`mkdir -p -- "$(dirname -- ${quoted(file)})" && cat >${quoted(file)}`, content)
  }
}
