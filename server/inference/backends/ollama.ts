import { createInterface } from 'node:readline'
import { Readable } from 'node:stream'
import { APIError } from 'openai'
import {
  textOf,
  toChatMessage,
  toChatRequest,
  toolCallsOf,
  toolResultOf,
  type Part,
  type Rendered,
  type RenderedMessage,
} from '@/server/engine/log'
import { count, defined, record, records, str } from '@/server/formats/chat/json'
import type { ChatOptions, ModelOutput } from '../backend'
import { argumentsObject } from '../call-arguments'
import { eventsOf, newCallId } from '../chat'
import { clientFor, rootOf } from '../connection'
import { OLLAMA_FINGERPRINT, RAISE_OLLAMA_WINDOW, refuseCutPrompt } from '../cut-prompt'
import type { Driver, KeyedEndpoint } from '../driver'
import { endpointError, EndpointFailure, explainFailure } from '../failure'

function messageOf(message: RenderedMessage, toolNames: ReadonlyMap<string, string>): object {
  const { role, parts } = message
  const result = toolResultOf(parts)
  const content: readonly Part[] = result?.content ?? parts
  const said = toChatMessage({ role, parts: content.filter(({ type }) => type !== 'image') })
  return {
    role,
    content: said.content ?? '',
    thinking: said.reasoning_content,
    images: content.flatMap((part) => (part.type === 'image' ? (part.data ?? []) : [])),
    tool_calls: toolCallsOf(parts).map((call) => ({
      id: call.id,
      function: { name: call.name, arguments: argumentsObject(call.arguments) },
    })),
    tool_call_id: result?.callId,
    tool_name: toolNames.get(result?.callId ?? ''),
  }
}

function bodyOf({ model }: KeyedEndpoint, context: Rendered, options: ChatOptions): object {
  const { system, messages } = context
  const calls = messages.flatMap(({ parts }) => toolCallsOf(parts))
  const toolNames = new Map(calls.map(({ id, name }) => [id, name]))
  return {
    model,
    messages: [
      ...(system ? [{ role: 'system', content: system }] : []),
      ...messages.map((message) => messageOf(message, toolNames)),
    ],
    tools: options.toolChoice === 'none' ? undefined : toChatRequest(context).tools,
    format: options.schema,
    options: { num_predict: options.maxTokens, temperature: options.temperature, seed: options.seed },
    truncate: false,
    shift: false,
  }
}

async function stream(target: KeyedEndpoint, context: Rendered, options: ChatOptions): Promise<ModelOutput> {
  const { signal } = options
  async function* lines(): AsyncGenerator<unknown> {
    const { body } = await clientFor({ ...target, baseUrl: rootOf(target) })
      .post('/api/chat', { body: bodyOf(target, context, options), signal })
      .asResponse()
    for await (const line of createInterface({ input: Readable.from(body ?? []) }))
      if (line) yield JSON.parse(line)
  }
  let [thinking, text] = ['', '']
  const calls: Part[] = []
  for await (const chunk of eventsOf(target, async () => lines(), signal)) {
    if (chunk.error)
      throw explainFailure(target, new APIError(undefined, undefined, str(chunk.error), undefined))
    const message = record(chunk.message)
    thinking += str(message.thinking) ?? ''
    text += str(message.content) ?? ''
    for (const call of records(message.tool_calls)) {
      const { name, arguments: given = {} } = record(call.function)
      const id = str(call.id) || newCallId()
      calls.push({ type: 'tool_call', id, name: str(name) ?? '', arguments: JSON.stringify(given) })
    }
    const written: Part[] = [
      { type: 'reasoning', text: thinking },
      { type: 'text', text },
    ]
    const parts = [...written.filter((part) => textOf([part])), ...calls]
    await options.onParts?.(parts)
    if (!chunk.done) continue
    const usage = defined({
      promptTokens: count(chunk.prompt_eval_count),
      cachedTokens: count(chunk.prompt_eval_cached_count),
      completionTokens: count(chunk.eval_count),
    })
    const reason = str(chunk.done_reason) ?? 'stop'
    return { parts, finishReason: reason === 'stop' && calls.length > 0 ? 'tool_calls' : reason, usage }
  }
  throw endpointError(target, 'broke off its answer: the stream ended early.')
}

/** Ollama's own API, since only there can it be told to refuse a long prompt and not to cut it. */
export const ollama: Driver = {
  label: 'Ollama',
  profile: 'llama.cpp',
  owner: 'library',
  seed: true,
  scopes: 'none',
  async chat(target, context, options) {
    const answer = await stream(target, context, options).catch((error: unknown) => {
      if (!(error instanceof EndpointFailure && error.overflow)) throw error
      const cause = `has too small a context window for this request. ${RAISE_OLLAMA_WINDOW}`
      throw endpointError(target, cause, { overflow: true })
    })
    // Old versions do not know `truncate`.
    await refuseCutPrompt(target, context, { ...answer, fingerprint: OLLAMA_FINGERPRINT })
    return answer
  },
}
