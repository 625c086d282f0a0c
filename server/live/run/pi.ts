// How Pi 1.11 chooses its servers: docs/rpc.md and docs/custom-provider.md in its package.
import { writeFileSync } from 'node:fs'
import path from 'node:path'
import { parsed, record, records, str } from '@/server/formats/chat/json'
import { ask, providersRoute } from './providers'
import { flagsIn, type AgentInvocation, type AgentRoute } from './route'

const APIS: readonly unknown[] = ['anthropic-messages', 'openai-completions', 'openai-responses']
const QUESTIONS = ['get_state', 'get_available_models']
  .map((type) => `${JSON.stringify({ type })}\n`)
  .join('')

/** Loads an extension that gives each provider its proxy. Pi has no variable or option for a base URL. */
export function piRoute(invocation: AgentInvocation, program: string): AgentRoute {
  const { args } = invocation
  // These decide which providers it has.
  const settings = flagsIn(args, '--agent-dir', '--extension', '--provider', '--model', '--api-key')
    .concat(flagsIn(args, '-e').filter(({ start }) => args[start] === '-e'))
    .flatMap(({ start, end }) => args.slice(start, end))
  const answers = ask(program, ['--mode', 'rpc', '--no-session', ...settings], invocation, QUESTIONS)
    .split('\n')
    .map((line) => record(record(parsed(line)).data))
  const models = answers
    .flatMap((answer) => records(answer.models))
    .map(({ provider, api, baseUrl }) => ({
      provider: str(provider) ?? '',
      baseUrl: APIS.includes(api) ? str(baseUrl) : undefined,
    }))
  const usual = answers.map(({ model }) => str(record(model).provider)).find(Boolean)
  return providersRoute(invocation, models, usual, (baseUrls, scratch) => {
    const extension = path.join(scratch, 'pleat.js')
    const register = `for (const [name, baseUrl] of ${JSON.stringify(baseUrls)}) pi.registerProvider(name, { baseUrl })`
    writeFileSync(extension, `export default (pi) => { ${register} }\n`)
    // After the user's own extensions, so that it also holds for the providers that they add.
    const end = Math.max(0, ...flagsIn(args, '--extension', '-e').map((flag) => flag.end))
    return { args: args.toSpliced(end, 0, '--extension', extension), env: {} }
  })
}
