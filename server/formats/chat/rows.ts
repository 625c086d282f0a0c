import { UserError } from '@/server/common/control'
import { LogBuilder, text, type CallDraft, type Log } from '@/server/engine/log'
import { serverNotes } from '../hosted/marks'
import { Caveats } from './caveats'
import { ChatWriter, type MessageDraft } from './chat-writer'
import { RowColumns } from './columns'
import { readSystem } from './content'
import { asRow, findConversation, isMessage } from './conversation'
import { withDirectivesApplied } from './directives'
import { defined, isRecord, label, num, record, timestamp, unread, type JsonRecord } from './json'
import { readMessage, readMessages, type ItemDraft } from './message'
import { readAnswer, type ResponseMessage } from './response'
import { withAgentRoles } from './roles'
import { warnOfSkipped, type RowContext } from './runs'
import { readTools } from './tools'
import { readUsage } from './usage'

export interface RowDialect {
  readonly format: string
  /** Rewrites a row's entries as messages that `readMessage` knows. */
  readonly messages?: (entries: readonly unknown[]) => readonly unknown[]
}

const SYSTEM_KEYS = ['system', 'system_prompt', 'instructions']
const RESPONSE_KEYS = ['response', 'response_body']
const SETTINGS = [
  ...[
    'temperature',
    'top_p',
    'top_k',
    'seed',
    'stop',
    'stop_sequences',
    'tool_choice',
    'parallel_tool_calls',
  ],
  ...[
    'max_tokens',
    'max_completion_tokens',
    'max_output_tokens',
    'reasoning_effort',
    'thinking',
    'response_format',
    'service_tier',
    'speed',
    'context_management',
    'prompt_cache_retention',
    'prompt_cache_options',
  ],
]

/** Nebius's SWE-agent data set says `text` for `content`, and keeps the system prompt in a field of its own. */
function withContent(entry: unknown): unknown {
  if (!isRecord(entry) || entry.content != null || entry.role == null) return entry
  const { text: body, system_prompt: system, ...rest } = entry
  return { ...rest, content: body || system }
}

/** Many logs note time, usage and cost on the message itself, and SWE-agent's data sets its kind. */
function annotated(item: ItemDraft, isFirstTurn: boolean): [MessageDraft, CallDraft | null] {
  const notes = item.extra ?? {}
  const time = timestamp(notes.timestamp ?? notes.created_at)
  const call =
    item.role === 'assistant'
      ? {
          usage: readUsage(notes.usage, notes),
          cost: num(notes.cost),
          model: label(notes.model),
          extra: serverNotes(notes),
        }
      : {}
  const read = [...Object.keys(defined(call)), ...(time === undefined ? [] : ['timestamp', 'created_at'])]
  const isResult = notes.message_type === 'observation' && item.role === 'user' && !isFirstTurn
  const tag = notes.is_demo === true ? 'demo' : isResult ? 'observation' : undefined
  const extra = unread(notes, [...read, 'is_demo', ...(notes.message_type ? ['thought', 'action'] : [])])
  return [Object.assign({}, item, { tag, time, extra }), tag === 'demo' ? null : call]
}

/** The row's last call, with the fields that describe it: beside the request, or in the same object. */
function answerIn(
  row: JsonRecord,
  conversationKeys: readonly string[],
): [ResponseMessage | undefined, string[]] {
  const key = RESPONSE_KEYS.find((name) => row[name] != null)
  if (key !== undefined) {
    const body = row[key]
    const answer = readAnswer(body)
    if (answer)
      return [
        {
          ...answer,
          call: { time: timestamp(row.timestamp), ...answer.call, cost: answer.call.cost ?? num(row.cost) },
        },
        [key],
      ]
    const isPlain = typeof body === 'string' && body !== ''
    return isPlain
      ? [{ call: {}, reply: { role: 'assistant', parts: [text(body)] } }, [key]]
      : [undefined, []]
  }
  const answer = conversationKeys.includes('output') ? undefined : readAnswer(row)
  return answer?.reply ? [answer, ['choices', 'output', 'usage']] : [undefined, []]
}

function writeAnswer(chat: ChatWriter, { call, reply }: ResponseMessage, defaults: CallDraft): void {
  if (reply) chat.add(reply, { ...defaults, ...call })
  else chat.addCall({ ...defaults, ...call })
}

/** One run from a data-set row, a request body with or without its response, or a list of messages. */
export function readRow(value: unknown, place: RowContext, dialect: RowDialect): Log {
  const row = withDirectivesApplied(asRow(value))
  const column = Array.isArray(value) ? undefined : place.columns.messages
  const conversation = findConversation(row, column)
  if (!conversation) {
    throw new UserError(
      `it has no list of messages${column === undefined ? '' : ` in the column "${column}"`}.`,
    )
  }
  const written = dialect.messages?.(conversation.entries) ?? conversation.entries
  const entries = withAgentRoles(written.map(withContent), place.warn)
  warnOfSkipped(place, entries, (entry) => isMessage(entry) || readMessage(entry).length > 0)
  const items = readMessages(entries)
  const systemKey =
    items[0]?.role === 'system' && row.instructions == null ? undefined : SYSTEM_KEYS.find((key) => row[key])
  const system = systemKey === undefined ? undefined : readSystem(row[systemKey])
  const [answer, answerKeys] = answerIn(row, conversation.keys)

  const columns = new RowColumns(row, place.columns, [
    ...conversation.keys,
    ...answerKeys,
    ...SETTINGS,
    'kwargs',
    systemKey ?? '',
  ])
  const log = new LogBuilder()
  const chat = new ChatWriter(log.main, new Caveats(), { tools: columns.get('tools', readTools) })
  const header = columns.header(place)
  const model = header.model ?? answer?.call.model
  const options = { ...record(row.kwargs), ...row }
  const given = SETTINGS.filter((key) => key in options)
  const settings = unread(Object.fromEntries(given.map((key) => [key, options[key]])), [])

  if (system !== undefined) chat.add({ role: 'system', parts: [text(system)] })
  const firstReply = items.findIndex((item) => item.role === 'assistant' && item.extra?.is_demo !== true)
  items.forEach((item, index) => {
    const [message, call] = annotated(item, firstReply < 0 || index < firstReply)
    chat.add(message, call && { model, settings, ...defined(call) })
  })
  if (answer) writeAnswer(chat, answer, { model, settings })
  chat.endStep()

  if (answer && firstReply >= 0) {
    chat.caveats.add(
      'Only the last request was logged. Earlier calls are rebuilt from its messages, and have no usage.',
    )
  }
  if (row.previous_response_id) {
    chat.caveats.addGap('The request continues an earlier response, whose messages are not in the log.')
  }
  // With a response, the row's cost is that one call's.
  const cost = answer && firstReply >= 0 ? undefined : header.cost
  return log.finish(defined({ ...header, model, cost, format: dialect.format, ...chat.caveats.header }))
}
