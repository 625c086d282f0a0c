/** Coding agents from their makers' packages, pinned. Each gives its program's path, or undefined as tools.ts does. */
import { mkdirSync } from 'node:fs'
import path from 'node:path'
import { cached, optional, run } from '../cache'
import { pythonWith } from '../tools'

const CLAUDE_CODE = '@anthropic-ai/claude-code@2.1.358'
const CODEX = '@openai/codex@0.177.4'
const OPENCODE = 'opencode-ai@1.19.5'
const PI = '@earendil-works/pi-coding-agent@1.11.0'
/** Pi needs a later Node than Pleat does. */
const NODE_FOR_PI = 'node@22'
const MINI_SWE_AGENT = 'mini-swe-agent==2.4.6'
const MINI_MODULES = 'import minisweagent.run.mini, litellm, openai.resources'

/** No agent runs without bubblewrap, which keeps it off the network. */
const canConfine = (): Promise<string | undefined> =>
  optional('bubblewrap', 'Run `apt-get install bubblewrap`.', () =>
    run('bwrap', ['--unshare-net', '--ro-bind', '/', '/', 'echo', 'confined']),
  )

const fromNpm = async (spec: string, program: string, ...more: string[]): Promise<string | undefined> =>
  (await canConfine()) &&
  optional(spec, 'It needs access to npm.', async () => {
    const dir = await cached(spec.replaceAll(/[@/]/g, '-').replace(/^-/, ''), (dir) =>
      run('npm', ['install', '--prefix', dir, '--no-audit', '--no-fund', spec, ...more]),
    )
    return path.join(dir, 'node_modules', '.bin', program)
  })

export const installClaudeCode = (): Promise<string | undefined> => fromNpm(CLAUDE_CODE, 'claude')

export const installCodex = (): Promise<string | undefined> => fromNpm(CODEX, 'codex')

export const installOpenCode = (): Promise<string | undefined> => fromNpm(OPENCODE, 'opencode')

/** The `node` to run it with is in the same folder. */
export const installPi = (): Promise<string | undefined> => fromNpm(PI, 'pi', NODE_FOR_PI)

export async function installMiniSweAgent(): Promise<string | undefined> {
  const python = (await canConfine()) && (await pythonWith([MINI_SWE_AGENT]))
  if (!python) return undefined
  // A confined agent cannot save compiled modules, and compiling them takes longer than its run.
  const environment = path.resolve(python, '../..')
  await cached(`${path.basename(environment)}-compiled`, async (home) => {
    mkdirSync(home)
    const writable = [environment, home].flatMap((folder) => ['--bind', folder, folder])
    const alone = [
      '--unshare-net',
      '--ro-bind',
      '/',
      '/',
      '--dev',
      '/dev',
      '--clearenv',
      '--setenv',
      'HOME',
      home,
    ]
    await run('bwrap', [...alone, ...writable, python, '-c', MINI_MODULES])
  })
  return path.join(environment, 'bin', 'mini')
}
