import { toolCallsOf, type ChatMessage, type Rendered } from '@/server/engine/log'
import type { ChatOptions } from '../backend'
import { cacheKey } from '../cache-key'
import { withHostedCalls } from '../call-ids'
import { completionOf, streamChat, type Completion } from '../chat'
import { conceding, withNotes, type Concession } from '../concessions'
import { refuseCutPrompt } from '../cut-prompt'
import type { Driver, KeyedEndpoint } from '../driver'
import { hostOf, isReasoningModel, LEAST_REPLY_TOKENS, makerOf, needsResponses } from '../providers'
import { schemaFor, unwrapped } from '../reply-schema'
import { responses } from './responses'

/** What Gemini's guide to thought signatures gives for a call that Gemini did not write. */
const UNSIGNED = 'skip_thought_signature_validator'

/** Gemini 3 refuses a step whose first tool call has no signature. */
function withSignatures(messages: ChatMessage[], context: Rendered, keep: boolean): ChatMessage[] {
  const calls = context.messages.flatMap(({ parts }) => toolCallsOf(parts))
  const signatures = new Map(calls.map(({ id, signature }) => [id, keep ? signature : undefined]))
  return messages.map((message) => ({
    ...message,
    tool_calls: message.tool_calls?.map((call, index) => {
      const thought_signature = signatures.get(call.id) ?? (index === 0 ? UNSIGNED : undefined)
      return { ...call, extra_content: thought_signature && { google: { thought_signature } } }
    }),
  }))
}

/** Claude caches nothing without a breakpoint. One on a block works at every provider that OpenRouter routes to. */
function withBreakpoint(messages: ChatMessage[]): ChatMessage[] {
  const at = messages.findLastIndex(({ content }) => content?.length)
  return messages.map((message, index) => {
    if (index !== at || !message.content) return message
    const { content } = message
    const blocks = typeof content === 'string' ? [{ type: 'text', text: content } as const] : content
    const marked = blocks.slice(-1).map((block) => ({ ...block, cache_control: { type: 'ephemeral' } }))
    return { ...message, content: [...blocks.slice(0, -1), ...marked] }
  })
}

function requestOf(
  target: KeyedEndpoint,
  recorded: Rendered,
  options: ChatOptions,
  made: ReadonlySet<Concession>,
): Completion {
  const maker = makerOf(target)
  const context = maker ? withHostedCalls(recorded) : recorded
  const { max_tokens, ...request } = completionOf(target.model, context, {
    ...options,
    temperature: made.has('noTemperature') ? undefined : options.temperature,
    seed: made.has('noSeed') ? undefined : options.seed,
  })
  const isOpenAi = maker === 'openai' || made.has('maxCompletionTokens')
  const limit = isOpenAi ? Math.max(options.maxTokens, LEAST_REPLY_TOKENS) : max_tokens
  const limited = {
    ...request,
    [made.has('maxCompletionTokens') ? 'max_completion_tokens' : 'max_tokens']: limit,
  }
  if (!maker) return limited

  let messages: ChatMessage[] = request.messages.map(({ reasoning_content, ...message }) => message)
  if (maker === 'anthropic' && !made.has('noCacheControl')) messages = withBreakpoint(messages)
  // OpenRouter keeps signatures in a format of its own.
  if (maker === 'google' && hostOf(target.baseUrl)?.name !== 'openrouter')
    messages = withSignatures(messages, context, !made.has('noSignatures'))
  const schema = options.schema && schemaFor(maker, options.schema)
  return {
    ...limited,
    messages,
    response_format: schema && { type: 'json_schema', json_schema: { name: 'reply', strict: true, schema } },
    // It only steers requests to a cache, and keeps nothing apart.
    prompt_cache_key: maker === 'openai' && !made.has('noCacheKey') ? cacheKey(options.scope) : undefined,
  }
}

/** Any host that follows OpenAI's chat API. Some refuse other fields, so a maker's own go only to its models. */
export const openai: Driver = {
  label: 'OpenAI-compatible',
  seed: true,
  scopes: 'none',
  chat(target, context, options) {
    const maker = makerOf(target)
    const needed = {
      responsesApi: needsResponses(target),
      maxCompletionTokens: maker === 'openai',
      noTemperature: isReasoningModel(target.model),
      noSeed: maker === 'google' || maker === 'anthropic',
      noCacheControl: false,
      noCacheKey: false,
      noSignatures: false,
    }
    return conceding(target, { needed, scope: options.scope }, async (made) => {
      if (made.has('responsesApi'))
        return withNotes(await responses.chat(target, context, options), new Set(['noSeed']), options)
      const answer = await streamChat(target, requestOf(target, context, options, made), options)
      await refuseCutPrompt(target, context, answer)
      return withNotes(maker ? unwrapped(answer, options.schema) : answer, made, options)
    })
  },
}
