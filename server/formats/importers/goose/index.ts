import { join } from 'node:path'
import { textOf, toolCallsOf, type CallDraft, type Part } from '@/server/engine/log'
import { readContent, readResultContent, readToolCall } from '../../chat/content'
import {
  count,
  defined,
  label,
  num,
  record,
  records,
  sourceText,
  str,
  unread,
  type JsonRecord,
} from '../../chat/json'
import { usageFrom } from '../../chat/usage'
import type { Importer, SourceRecord } from '../../importer'
import { anyRecord, documentImporter } from '../../transcripts/importers'
import type { Transcript } from '../../transcripts/transcript'
import { gooseStore } from './store'

const HIDDEN_TOOLS =
  'Goose later put summaries in place of some tool calls, and does not say when. Pleat shows both.'
/** What Goose says in the model's name after a summary, in context_mgmt/mod.rs. */
const CONTINUATION = /^(Your context was compacted|The previous message contains a summary)/

interface GooseMessage {
  readonly raw: JsonRecord
  readonly parts: Part[]
  readonly usage?: unknown
  readonly agentVisible?: unknown
  readonly userVisible?: unknown
}

function readPart(part: JsonRecord): Part[] {
  const { value, error } = record(part.toolCall ?? part.toolResult)
  if (part.type === 'toolRequest' || part.type === 'frontendToolRequest')
    return [readToolCall({ arguments: error, ...record(value), id: part.id })]
  if (part.type === 'toolResponse') {
    // A block can be for the user's eyes only.
    const blocks = records(record(value).content ?? value).filter(({ annotations }) =>
      sourceText(record(annotations).audience ?? 'assistant').includes('assistant'),
    )
    const isError = error != null || record(value).isError === true || undefined
    return [
      defined({
        type: 'tool_result',
        callId: label(part.id),
        content: readResultContent(error ?? blocks),
        isError,
      }),
    ]
  }
  return /^(text|image|thinking|redactedThinking|reasoning)$/.test(str(part.type) ?? '')
    ? readContent(part)
    : []
}

/** Streamed reasoning has a part for each token. */
function partsOf({ content }: JsonRecord): Part[] {
  const parts: Part[] = []
  for (const part of records(content).flatMap(readPart)) {
    const last = parts.at(-1)
    if (part.type !== 'reasoning' || last?.type !== 'reasoning' || last.signature) parts.push(part)
    else parts[parts.length - 1] = { ...part, text: last.text + part.text }
  }
  return parts
}

/** From a message's metadata, or a row of `usage_ledger`. The input includes the cache. */
const callOf = (usage: JsonRecord): CallDraft => ({
  usage: usageFrom({
    prompt: usage.inputTokens ?? usage.input_tokens,
    output: usage.outputTokens ?? usage.output_tokens,
    read: usage.cacheReadTokens ?? usage.cache_read_tokens,
    written: usage.cacheWriteTokens ?? usage.cache_write_tokens,
  }),
  cost: num(usage.cost),
  model: label(usage.model),
})

const thoughtIn = (parts: readonly Part[] = []): string | undefined =>
  parts.find((part) => part.type === 'reasoning')?.text

function writeSession(session: JsonRecord, to: Transcript): void {
  const config = record(session.model_config)
  const messages = records(session.conversation).map(
    (raw) => ({ raw, parts: partsOf(raw), ...record(raw.metadata) }) as GooseMessage,
  )
  const isSummary = (index: number): boolean =>
    messages[index]?.userVisible === false && CONTINUATION.test(textOf(messages[index + 1]?.parts ?? []))
  const lastSummary = messages.findLastIndex((_, index) => isSummary(index))
  const summarisers = records(session.compactions)
  Object.assign(to.header, {
    // Its ids, such as 20260805_1, are the same on every machine.
    sourceId: label(session.id) && `${label(session.id)}@${label(messages[0]?.raw.created)}`,
    name: str(session.name) || str(session.description),
    budget: count(config.context_limit) || undefined,
    extra: unread({ cwd: session.working_dir }, []),
  })
  to.model = label(config.model_name)
  let last: Transcript['open']
  messages.forEach(({ raw, parts, usage, agentVisible, userVisible }, index) => {
    const id = label(raw.id)
    to.at(raw.created)
    if (isSummary(index - 1)) return
    if (isSummary(index)) {
      if (summarisers[0]) to.sideCall('Summariser', callOf(record(summarisers.shift())))
      const next = { role: 'assistant', parts: messages[index + 1]?.parts ?? [] } as const
      return to.compact({ summary: [{ id, role: 'user', tag: 'summary', parts }, next] })
    }
    // A compaction hides all before it from the agent. Other hidden text is a command or a notice.
    if (agentVisible === false && index > lastSummary && !usage) {
      if (parts.every(({ type }) => type === 'text')) return
      to.caveats.set(HIDDEN_TOOLS, 'gap')
    }
    if (raw.role !== 'assistant' || (userVisible === false && !usage))
      return to.say(raw.role === 'assistant' ? 'assistant' : 'user', parts, { id })
    // A reply with several tool calls is stored as a message for each, which repeats the reasoning and not the usage.
    const thought = thoughtIn(parts)
    const repeats = thought !== undefined && thought === thoughtIn(last?.message.parts)
    const isMore =
      toolCallsOf(parts).length > 0 &&
      toolCallsOf(last?.message.parts ?? []).length > 0 &&
      (repeats || last?.call.usage)
    const start = usage && last?.call.usage ? undefined : (to.open ?? (isMore ? last : undefined))
    if (!start && parts.length === 0) return
    last = start
      ? to.extend(
          parts.filter(({ type }) => !repeats || type !== 'reasoning'),
          start,
        )
      : to.reply(parts, {}, id)
    Object.assign(last.call, defined(callOf(record(usage))))
  })
  for (const child of records(session.children)) writeSession(child, to.lane(label(child.id) ?? ''))
}

/** Before its database, Goose wrote a line for the session and then one for each message. */
async function* asExports(source: AsyncIterable<SourceRecord>): AsyncIterable<SourceRecord> {
  let older: { value: { conversation: unknown[] }; line: number } | undefined
  for await (const { value, line } of source) {
    if ('conversation' in record(value)) yield { value, line }
    else if ('role' in record(value))
      (older ??= { value: { conversation: [] }, line }).value.conversation.push(value)
    else older ??= { value: { ...record(value), conversation: [] }, line }
  }
  if (older) yield older
}

/** Goose's database, its JSON exports, and its earlier JSONL files. */
export const goose: Importer = {
  ...documentImporter({
    format: 'goose',
    agent: 'Goose',
    lacks: 'its system prompt or its tool definitions',
    map: writeSession,
    gather: asExports,
  }),
  detect: anyRecord(
    (value) =>
      ('working_dir' in value && 'message_count' in value) ||
      records(value.conversation).some((message) => 'created' in message && Array.isArray(message.content)),
  ),
  store: gooseStore,
  copiesCalls: true,
  folders({ env, home, platform }) {
    const data =
      platform === 'win32'
        ? join(env.APPDATA || join(home, 'AppData', 'Roaming'), 'Block', 'goose', 'data')
        : join(env.XDG_DATA_HOME || join(home, '.local', 'share'), 'goose')
    const path = join(env.GOOSE_PATH_ROOT ? join(env.GOOSE_PATH_ROOT, 'data') : data, 'sessions')
    return [{ agent: 'Goose', path, files: ['sessions.db{,-wal}'] }]
  },
}
