// The package's export. It is the proxy's engine without the proxy: it calls no server and stores nothing.
import { must, UserError } from '@/server/common/control'
import { estimateTokens } from '@/server/common/tokens'
import { forLiveUse, LiveSession, type LiveHelpers } from '@/server/engine/live'
import { text, textOf, type Tool } from '@/server/engine/log'
import { record } from '@/server/formats/chat/json'
import type { Summariser } from '@/server/inference/summariser'
import { closeTools, LiveTools } from '@/server/live/proxy/memory-tools'
import { ANTHROPIC } from '@/server/live/wire/anthropic'
import { CHAT } from '@/server/live/wire/chat'
import { RESPONSES } from '@/server/live/wire/responses'
import { readWireRequest } from '@/server/live/wire/wire-request'
import { summaryOf } from '@/server/replay/summaries'
import { configuredFrom } from '@/server/runs/load-strategy'
import type { Endpoint } from '@/server/store/endpoints'
import type { ManagedContext, ManagedContextOptions } from './pleat'

const DIALECTS = new Map([
  ['chat', CHAT],
  ['responses', RESPONSES],
  ['anthropic', ANTHROPIC],
])

function summariserOf(summarise: ManagedContextOptions['summarise']): Summariser {
  const chat: Summariser['backend']['chat'] = async ({ system = '', messages }, { maxTokens }) => {
    if (!summarise)
      throw new UserError('This strategy writes summaries. Give createContext a summarise function.')
    const time = Date.now()
    const reply = await summarise({ system, text: textOf(messages.flatMap(({ parts }) => parts)), maxTokens })
    const timing = { time, endTime: Date.now(), queuedMs: 0, retries: [], firstTokenMs: undefined }
    return {
      outcome: 'answered',
      parts: [text(reply)],
      finishReason: 'stop',
      usage: undefined,
      notes: [],
      ...timing,
    }
  }
  return { backend: { endpoint: { model: 'The summarise function' } as Endpoint, chat } }
}

/** As a server would get it: the engine remembers entries by identity, and a harness may change its own in place. */
const asSent = (request: object): unknown => JSON.parse(JSON.stringify(request))

export async function createContext(options: ManagedContextOptions): Promise<ManagedContext> {
  const { api, budget, onProblem = (message) => process.emitWarning(message, 'Pleat') } = options
  if (!DIALECTS.has(api)) throw new UserError(`The api must be one of ${[...DIALECTS.keys()].join(', ')}.`)
  if (budget !== undefined && !(budget >= 1)) throw new UserError('The budget must be a number of tokens.')
  const strategy = forLiveUse(await configuredFrom(options.strategy))
  const session = new LiveSession({ strategy, budget, count: estimateTokens, onClosed: closeTools })
  const summariser = summariserOf(options.summarise)
  const helpers: LiveHelpers = {
    summarise: (request, log) => summaryOf(log, summariser, request),
    tools: (log, tokens) => new LiveTools(log, tokens, strategy.params, () => summariser),
  }
  let addedTools: readonly Tool[] = []
  return {
    async next<Request extends object>(request: Request) {
      const asked = readWireRequest(record(asSent(request)), Date.now())
      const prompt = await session.next(asked, helpers)
      prompt.notes.forEach((note) => onProblem(note))
      addedTools = prompt.addedTools
      return asSent(must(DIALECTS.get(api)).write(asked, prompt)) as Request
    },
    counted: (promptTokens) => session.counted(promptTokens),
    answers: (toolName) => addedTools.some(({ name }) => name === toolName),
    close: () => session.close(),
  }
}
