// How OpenCode 1.19 chooses its servers: https://opencode.ai/docs/config and /providers.
import { isRecord, parsed, record, str } from '@/server/formats/chat/json'
import { ask, providersRoute } from './providers'
import { unroutable, type AgentInvocation, type AgentRoute } from './route'

/** The packages whose API the proxy speaks, with the variable and the address that each falls back on. */
const PACKAGES = new Map<unknown, readonly [variable: string, usual: string] | []>([
  ['@ai-sdk/anthropic', ['ANTHROPIC_BASE_URL', 'https://api.anthropic.com/v1']],
  ['@ai-sdk/openai', ['OPENAI_BASE_URL', 'https://api.openai.com/v1']],
  ['@ai-sdk/openai-compatible', []],
  ['@openrouter/ai-sdk-provider', []],
])

/** Adds each provider's proxy to OPENCODE_CONFIG_CONTENT, which outranks the user's and the project's files. */
export function opencodeRoute(invocation: AgentInvocation, program: string): AgentRoute {
  const { env, args } = invocation
  const given = parsed(env.OPENCODE_CONFIG_CONTENT || '{}')
  if (!isRecord(given)) throw unroutable('OPENCODE_CONFIG_CONTENT is not plain JSON')
  const config = record(parsed(ask(program, ['debug', 'config'], invocation)))
  // Each model is its name on a line, and then an indented object.
  const listed = ask(program, ['models', '--verbose'], invocation).match(/^\{$.*?^\}/gms) ?? []
  const models = listed.map((text) => {
    const { providerID, api } = record(parsed(text))
    const { npm, url } = record(api)
    const provider = str(providerID) ?? ''
    const [variable = '', usual] = PACKAGES.get(npm) ?? []
    const own = str(record(record(record(config.provider)[provider]).options).baseURL)
    return { provider, baseUrl: PACKAGES.has(npm) ? own || str(url) || env[variable] || usual : undefined }
  })
  return providersRoute(invocation, models, str(config.model)?.split('/')[0], (baseUrls) => {
    const provider = { ...record(given.provider) }
    for (const [name, baseURL] of baseUrls) {
      const entry = record(provider[name])
      provider[name] = { ...entry, options: { ...record(entry.options), baseURL } }
    }
    return { args, env: { OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...given, provider }) } }
  })
}
