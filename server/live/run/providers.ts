import { group } from 'd3-array'
// Agents that have many providers, each with a base URL of its own, and that can be asked what those are.
import spawn from 'cross-spawn'
import {
  baseUrlOf,
  flagsIn,
  unknownUpstream,
  unroutable,
  type AgentInvocation,
  type AgentRoute,
} from './route'
import { parseUpstream } from '../record/proxy'

const ANSWER_MS = 60_000
const ANSWER_BYTES = 64 * 1024 * 1024

/** A model that the agent has a key or a login for. */
export interface OfferedModel {
  readonly provider: string
  /** Undefined if it is not known, or the proxy does not speak the model's API. */
  readonly baseUrl: string | undefined
}

/**
 * What the program prints when it is asked about its settings. They have too many layers to be worked out again here,
 * and a wrong guess would send a key to another server.
 */
export function ask(
  program: string,
  args: readonly string[],
  { env, cwd }: AgentInvocation,
  input = '',
): string {
  const options = { env: env as NodeJS.ProcessEnv, cwd, input, timeout: ANSWER_MS, maxBuffer: ANSWER_BYTES }
  const { error, status, stdout } = spawn.sync(program, args, { ...options, encoding: 'utf8' })
  if (error || status !== 0)
    throw unroutable(`"${program} ${args.slice(0, 2).join(' ')}" failed, so its providers are not known`)
  return stdout
}

/** A provider is left alone unless all its models are at one plain address. */
function upstreamsOf(models: readonly OfferedModel[]): [string, URL][] {
  return [...group(models, ({ provider }) => provider)].flatMap(([provider, own]): [string, URL][] => {
    const [address, other] = new Set(own.map(({ baseUrl }) => baseUrl))
    const isPlain =
      address !== undefined && own.every(({ baseUrl }) => baseUrl) && !other && /^https?:[^{]*$/.test(address)
    return isPlain ? [[provider, parseUpstream(address)]] : []
  })
}

/**
 * Gives each provider a proxy. `--upstream` is for the provider that the command starts with, which is `usual` unless
 * its arguments name one. `point` gets the base URL to use for each provider.
 */
export function providersRoute(
  { args, upstream }: AgentInvocation,
  models: readonly OfferedModel[],
  usual: string | undefined,
  point: (baseUrls: [provider: string, url: string][], scratch: string) => ReturnType<AgentRoute['redirect']>,
): AgentRoute {
  const model = flagsIn(args, '--model', '-m').at(-1)?.value
  const chosen =
    flagsIn(args, '--provider').at(-1)?.value ?? (model === undefined ? usual : /^([^/]+)\//.exec(model)?.[1])
  if (upstream && chosen === undefined)
    throw unroutable('--upstream needs a model given as --model PROVIDER/MODEL')
  const upstreams: [string, URL][] = upstream && chosen ? [[chosen, upstream]] : upstreamsOf(models)
  if (upstreams.length === 0)
    throw unknownUpstream('none of its providers has one base URL and an API of OpenAI or Anthropic')
  return {
    upstreams: upstreams.map(([, url]) => url),
    redirect: (originOf, scratch) =>
      point(
        upstreams.map(([provider, url]) => [provider, baseUrlOf(originOf(url), url)]),
        scratch,
      ),
  }
}
