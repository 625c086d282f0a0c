import type { CallDraft } from '@/server/engine/log'
import { CallLinker } from '../chat/call-linker'
import { readSystem } from '../chat/content'
import { isMessage } from '../chat/conversation'
import { withDirectivesApplied } from '../chat/directives'
import {
  count,
  defined,
  isRecord,
  label,
  list,
  num,
  parsed,
  record,
  sourceText,
  str,
  timestamp,
  unread,
  type JsonRecord,
} from '../chat/json'
import { readMessages } from '../chat/message'
import { readAnswer, type ResponseMessage } from '../chat/response'
import { readTools } from '../chat/tools'
import { failedCall } from '../threads/failure'
import type { LoggedRequest } from './request'
import { assemble } from './stream'

const REQUEST_KEYS = ['request', 'request_body', 'requestBody', 'reqPayload', 'body']
const RESPONSE_KEYS = ['response', 'response_body', 'responseBody', 'respPayload']
const SESSION_KEYS = ['session_id', 'sessionId', 'litellm_session_id', 'conversation_id']
const START_KEYS = ['startTime', 'start_time', 'requestedAt', 'timestamp', 'time', 'created_at']
const END_KEYS = ['endTime', 'end_time', 'receivedAt']
const STATUS_KEYS = ['status_code', 'statusCode', 'status']
const ERROR_KEYS = ['error', 'error_str', 'errorMessage']
const COST_KEYS = ['response_cost', 'cost']
const PROMPT_KEYS = ['messages', 'input', 'system', 'instructions', 'tools', 'functions', 'model']
/** Where proxies put their settings, beside the messages. */
const PARAMETER_KEYS = ['model_parameters', 'kwargs']
/** These may hold a key. */
const SECRET_KEYS = ['headers', 'extra_headers', 'request_headers', 'api_key', 'url']
const ROW_KEYS = [
  'id',
  ...REQUEST_KEYS,
  ...RESPONSE_KEYS,
  ...SESSION_KEYS,
  ...START_KEYS,
  ...END_KEYS,
  ...STATUS_KEYS,
  ...ERROR_KEYS,
  ...COST_KEYS,
  ...PROMPT_KEYS,
  ...PARAMETER_KEYS,
  ...SECRET_KEYS,
]

const SERVER_SIDE =
  'A request adds to a conversation that the server keeps, so the log holds only its new items.'

/** On a terminal, Claude Code 2.1 asks for its session's title with this prompt, ahead of the session's first request. */
const NAMES_SESSION = 'You are naming a coding session'

const first = (source: JsonRecord, keys: readonly string[]): unknown =>
  keys.map((key) => source[key]).find((value) => value != null)

const hasPrompt = (body: JsonRecord): boolean =>
  list(body.messages ?? body.input).some(isMessage) ||
  (typeof body.previous_response_id === 'string' && 'model' in body) ||
  (typeof body.input === 'string' && 'model' in body && !('encoding_format' in body))

/** The request body of a record that wraps one. */
export function wrappedBody(row: JsonRecord): JsonRecord | undefined {
  const outer = record(parsed(first(row, REQUEST_KEYS)))
  // These take a prompt too, and are not model calls.
  if (/\/(count_tokens|input_tokens|embeddings|moderations)\b/.test(str(outer.url ?? row.url) ?? ''))
    return undefined
  return [record(parsed(outer.body)), outer].find(hasPrompt)
}

/** The prompt in a request body of OpenAI chat, Responses or Anthropic. */
export function readPrompt(
  sent: JsonRecord,
  linker = new CallLinker(),
): Pick<LoggedRequest, 'system' | 'tools' | 'items'> {
  const body = withDirectivesApplied(sent)
  const entries = body.messages ?? body.input
  return {
    system: readSystem(body.system ?? body.instructions),
    tools: readTools(body.tools ?? body.functions),
    items: readMessages(
      typeof entries === 'string' ? [{ role: 'user', content: entries }] : list(entries),
      linker,
    ),
  }
}

/** Claude Code names its session inside `metadata.user_id`, and Codex uses its own as the cache key. */
function sessionOf(row: JsonRecord, body: JsonRecord): string | undefined {
  const metadata = record(body.metadata)
  const user = /session(?:_id":\s*"|_)([0-9a-f-]{36})/.exec(str(metadata.user_id) ?? '')?.[1]
  const cacheKey = /^[0-9a-f-]{36}$/.exec(str(body.prompt_cache_key) ?? '')?.[0]
  return label(first(row, SESSION_KEYS)) ?? label(first(metadata, SESSION_KEYS)) ?? user ?? cacheKey
}

/** An answer that broke off entered no context, and is kept as discarded. */
function answerOf(row: JsonRecord): ResponseMessage {
  const raw = parsed(first(row, RESPONSE_KEYS))
  const outer = record(raw)
  const payload = parsed(outer.body ?? outer.body_raw ?? raw)
  const stream = isRecord(payload) ? undefined : assemble(payload)
  const body = stream?.body ?? record(payload)
  const { call = {}, reply } = readAnswer(body) ?? {}

  const status = count(first(outer, STATUS_KEYS)) ?? count(first(row, STATUS_KEYS)) ?? 200
  const said = call.error ?? body.error ?? (stream?.isWhole ? undefined : first(row, ERROR_KEYS))
  const message = str(record(said).message) ?? sourceText(said)
  const error =
    (status >= 400 && `HTTP ${status}: ${message || sourceText(payload).slice(0, 2000)}`) ||
    message ||
    (stream?.isWhole === false && 'The stream ended before the answer did.')
  if (!error) return { call, reply }
  return {
    call: defined({
      ...call,
      ...failedCall(error),
      discarded: reply?.parts.length ? reply.parts : undefined,
    }),
  }
}

function callOf(row: JsonRecord, body: JsonRecord, settings: JsonRecord, answered: CallDraft): CallDraft {
  const [request, response] = [record(row.request), record(row.response)]
  const extra = { ...unread(row, ROW_KEYS), ...answered.extra }
  return defined({
    ...answered,
    id: answered.id ?? label(row.id),
    model: answered.model ?? label(body.model),
    settings: unread(settings, [...PROMPT_KEYS, ...SECRET_KEYS]),
    time: timestamp(first(row, START_KEYS) ?? request.timestamp) ?? answered.time,
    endTime: timestamp(first(row, END_KEYS) ?? response.timestamp),
    cost: num(first(row, COST_KEYS)) ?? answered.cost,
    extra: unread(extra, []),
  })
}

/**
 * One record of a proxy's log: a request body with its response, which may be a stream. The body is wrapped, or,
 * as LiteLLM writes it, spread over the record. Undefined if the record is not a call to a chat model.
 */
export function readExchange(value: unknown): LoggedRequest | undefined {
  const row = record(value)
  const wrapped = wrappedBody(row)
  const settings = wrapped ? withDirectivesApplied(wrapped) : record(first(row, PARAMETER_KEYS))
  const body = wrapped ?? { ...settings, ...row }
  if (!wrapped && !(hasPrompt(body) && RESPONSE_KEYS.some((key) => key in row))) return undefined

  const linker = new CallLinker()
  const prompt = readPrompt(body, linker)
  const { call, reply } = answerOf(row)
  return {
    ...prompt,
    call: callOf(row, body, settings, call),
    reply: reply && linker.link(reply),
    session: sessionOf(row, body),
    ...(!prompt.tools?.length &&
      prompt.system?.includes(NAMES_SESSION) && { scope: { key: 'title', kind: 'auxiliary' } }),
    continues: label(body.previous_response_id),
    cutShort: body.conversation == null ? undefined : SERVER_SIDE,
  }
}
