// Programs that read the base-URL variables of the OpenAI and Anthropic libraries, or of LiteLLM.
import path from 'node:path'
import { parseEnv } from 'node:util'
import type { Env } from '@/server/system/folders'
import {
  baseUrlOf,
  readSettings,
  unknownUpstream,
  unroutable,
  upstreamFrom,
  type AgentInvocation,
  type AgentRoute,
} from './route'

interface ApiVariables {
  readonly names: readonly string[]
  readonly keys: readonly string[]
  readonly usual: string
  readonly baseUrl: (origin: string, upstream: URL) => string
}

const APIS: readonly ApiVariables[] = [
  {
    names: ['OPENAI_BASE_URL', 'OPENAI_API_BASE'],
    keys: ['OPENAI_API_KEY'],
    usual: 'https://api.openai.com/v1',
    baseUrl: baseUrlOf,
  },
  {
    names: ['ANTHROPIC_BASE_URL', 'ANTHROPIC_API_BASE'],
    keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
    usual: 'https://api.anthropic.com',
    baseUrl: (origin) => origin,
  },
]

const readDotenv = (file: string): Env => (readSettings(file, parseEnv) ?? {}) as Env

/** Undefined for an API of which the program has neither an address nor a key. */
function upstreamOf({ names, keys, usual }: ApiVariables, { env, cwd }: AgentInvocation): URL | undefined {
  const [first, second] = names.flatMap((name) => (env[name] ? upstreamFrom(env[name], name) : []))
  if (first && second && first.href.replace(/\/$/, '') !== second.href.replace(/\/$/, ''))
    throw unknownUpstream(`${names.join(' and ')} differ`)
  if (first) return first
  const dotenv = readDotenv(path.join(cwd, '.env'))
  const unloaded = names.find((name) => dotenv[name])
  if (unloaded) throw unknownUpstream(`.env sets ${unloaded}, and the command may or may not load that file`)
  return keys.some((name) => env[name] || dotenv[name]) ? new URL(usual) : undefined
}

function upstreamsOf(invocation: AgentInvocation): (readonly [ApiVariables, URL])[] {
  const { upstream, env } = invocation
  if (!upstream)
    return APIS.flatMap((api) => {
      const own = upstreamOf(api, invocation)
      return own ? [[api, own] as const] : []
    })
  // Where the server is known to be one API's, the other API's calls and key must not go to it.
  const owners = APIS.filter(({ names, usual }) =>
    [usual, ...names.map((name) => env[name] ?? '')].some(
      (address) => URL.canParse(address) && new URL(address).origin === upstream.origin,
    ),
  )
  return (owners.length > 0 ? owners : APIS).map((api) => [api, upstream])
}

export function variablesRoute(invocation: AgentInvocation): AgentRoute {
  const upstreams = upstreamsOf(invocation)
  if (upstreams.length === 0) throw unknownUpstream('no base URL or key of OpenAI or Anthropic is set')
  return {
    upstreams: [...new Set(upstreams.map(([, upstream]) => upstream))],
    redirect: (originOf) => ({
      args: invocation.args,
      env: Object.fromEntries(
        upstreams.flatMap(([{ names, baseUrl }, upstream]) =>
          names.map((name) => [name, baseUrl(originOf(upstream), upstream)]),
        ),
      ),
    }),
  }
}

/** What Python's platformdirs gives mini-swe-agent. */
function miniFolder({ env, home }: AgentInvocation): string {
  if (process.platform === 'win32')
    return path.join(env.LOCALAPPDATA ?? home, 'mini-swe-agent', 'mini-swe-agent')
  const usual = process.platform === 'darwin' ? 'Library/Application Support' : '.config'
  return path.join(env.XDG_CONFIG_HOME || path.join(home, usual), 'mini-swe-agent')
}

/** mini-swe-agent fills in the variables that are not set from a file of its own. */
export function miniSweAgentRoute(invocation: AgentInvocation): AgentRoute {
  const { env } = invocation
  const stored = readDotenv(path.join(env.MSWEA_GLOBAL_CONFIG_DIR || miniFolder(invocation), '.env'))
  return variablesRoute({ ...invocation, env: { ...stored, ...env } })
}

/** For an agent that can be given a model server only by a variable of its own. */
export const ownVariableRoute =
  (name: string) =>
  ({ args, env, upstream }: AgentInvocation): AgentRoute => {
    const address = env[name]
    if (!address) throw unroutable(`${name} is not set, and the agent's own service cannot be recorded`)
    const server = upstream ?? upstreamFrom(address, name)
    return {
      upstreams: [server],
      redirect: (originOf) => ({ args, env: { [name]: baseUrlOf(originOf(server), server) } }),
    }
  }
