import type { ChatCompletionCreateParamsStreaming } from 'openai/resources/chat/completions'
import {
  toChatRequest,
  type ChatRequest,
  type Part,
  type Rendered,
  type ToolCallPart,
  type Usage,
} from '@/server/engine/log'
import { count, parsed, record, records, str, type JsonRecord } from '@/server/formats/chat/json'
import { readUsage } from '@/server/formats/chat/usage'
import type { ChatOptions, ModelOutput } from './backend'
import { clientFor, type ServerConnection } from './connection'
import { endpointError, explainFailure } from './failure'

/** The body of a request. A server's own fields go beside the common ones. */
export interface Completion extends ChatRequest {
  readonly model: string
  readonly [field: string]: unknown
}

type Listener = Pick<ChatOptions, 'signal' | 'onParts'>

export function completionOf(model: string, context: Rendered, options: ChatOptions): Completion {
  const { maxTokens, toolChoice, schema, temperature, seed } = options
  const choice =
    typeof toolChoice === 'object' ? { type: 'function', function: { name: toolChoice.name } } : toolChoice
  return {
    model,
    ...toChatRequest(context),
    max_tokens: maxTokens,
    temperature,
    seed,
    tool_choice: context.tools.length > 0 ? choice : undefined,
    response_format: schema && { type: 'json_schema', json_schema: { name: 'reply', schema } },
  }
}

/** For a server that gives a call no id. OpenAI takes at most 40 characters. */
export const newCallId = (): string => `call_${crypto.randomUUID().replaceAll('-', '')}`

/** An answer, put together from the chunks of a stream. */
class Draft {
  finishReason: string | undefined
  usage: Usage | undefined
  fingerprint: string | undefined
  #reasoning = ''
  #text = ''
  readonly #toolCalls: ToolCallPart[] = []
  readonly #byIndex = new Map<number, ToolCallPart>()

  add(chunk: JsonRecord): void {
    const choice = record(records(chunk.choices)[0])
    const delta = record(choice.delta)
    this.#reasoning += str(delta.reasoning_content) ?? str(delta.reasoning) ?? ''
    this.#text += str(delta.content) ?? str(delta.refusal) ?? ''
    for (const piece of records(delta.tool_calls)) this.#addToolCall(piece)
    this.finishReason = str(choice.finish_reason) || this.finishReason
    this.usage = readUsage(chunk.usage, chunk) ?? this.usage
    this.fingerprint ??= str(chunk.system_fingerprint)
  }

  get parts(): Part[] {
    return [
      ...(this.#reasoning ? [{ type: 'reasoning', text: this.#reasoning } as const] : []),
      ...(this.#text ? [{ type: 'text', text: this.#text } as const] : []),
      ...this.#toolCalls.map((call) => ({ ...call })),
    ]
  }

  #addToolCall(piece: JsonRecord): void {
    const { name, arguments: more } = record(piece.function)
    const [id, index] = [str(piece.id), count(piece.index)]
    // Gemini's compatible API sends whole calls, with no index or all with the same.
    const open = index === undefined ? (name ? undefined : this.#toolCalls.at(-1)) : this.#byIndex.get(index)
    const isNew =
      !open || Boolean(name && open.name && id && id !== open.id && parsed(open.arguments) !== open.arguments)
    const call: ToolCallPart = isNew
      ? { type: 'tool_call', id: id || newCallId(), name: '', arguments: '' }
      : open
    if (isNew) this.#toolCalls.push(call)
    if (index !== undefined) this.#byIndex.set(index, call)
    call.name ||= str(name) ?? ''
    call.arguments += str(more) ?? ''
    const signature = str(record(record(piece.extra_content).google).thought_signature)
    if (signature) call.signature = signature
  }
}

/** A stream's events. Whatever goes wrong is thrown as a `UserError` that names the endpoint and the cause. */
export async function* eventsOf(
  connection: ServerConnection,
  open: () => Promise<AsyncIterable<unknown>>,
  signal: AbortSignal | undefined,
): AsyncGenerator<JsonRecord> {
  let started = false
  try {
    for await (const event of await open()) {
      started = true
      yield record(event)
    }
  } catch (error) {
    if (!signal?.aborted) throw explainFailure(connection, error)
  }
  signal?.throwIfAborted()
  if (!started) throw endpointError(connection, 'did not answer with a stream of events. Check the base URL.')
}

export interface Streamed extends ModelOutput {
  /** The server's `system_fingerprint`. */
  readonly fingerprint?: string | undefined
}

/** llama-server ends a connection after a stream without saying so, and loses a request that follows at once on it. */
const NO_REUSE = { connection: 'close' }

/** Sends one request, once. It gives a whole answer, or throws a `UserError` that names the endpoint and the cause. */
export async function streamChat(
  connection: ServerConnection,
  request: Completion,
  { signal, onParts }: Listener = {},
): Promise<Streamed> {
  const body = {
    ...request,
    stream: true,
    stream_options: { include_usage: true },
  } as ChatCompletionCreateParamsStreaming
  const open = (): Promise<AsyncIterable<unknown>> =>
    clientFor(connection).chat.completions.create(body, { signal, headers: NO_REUSE })
  const draft = new Draft()
  for await (const chunk of eventsOf(connection, open, signal)) {
    draft.add(chunk)
    await onParts?.(draft.parts)
  }
  const { parts, finishReason, usage, fingerprint } = draft
  if (finishReason === undefined)
    throw endpointError(connection, 'broke off its answer: the stream ended early.')
  return { parts, finishReason, usage, fingerprint }
}
