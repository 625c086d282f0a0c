import type { EventDraft, Item, Part, Role } from '@/server/engine/log'
import { compactionPart } from '../hosted/marks'
import { CallLinker } from './call-linker'
import { opaque, readContent, readReasoning, readToolCall, readToolResult, reasoning } from './content'
import {
  defined,
  isRecord,
  keyword,
  label,
  parsed,
  record,
  records,
  sourceText,
  str,
  unread,
  type JsonRecord,
} from './json'

export type ItemDraft = EventDraft<Item>

const ROLES = new Map<string, Role>([
  ...['system', 'developer'].map((name) => [name, 'system'] as const),
  ...['user', 'human'].map((name) => [name, 'user'] as const),
  ...['assistant', 'ai', 'gpt', 'model', 'bot', 'chatgpt', 'agent'].map(
    (name) => [name, 'assistant'] as const,
  ),
  ...['tool', 'function', 'ipython', 'observation', 'tool_response', 'function_response'].map(
    (name) => [name, 'tool'] as const,
  ),
])

/** A role by any of its names, in any case. */
export const readRole = (raw: unknown): Role | undefined => ROLES.get(keyword(raw) ?? '')

const RESULT_KEYS = [
  'tool_call_id',
  'tool_call_ids',
  'tool_use_id',
  'call_id',
  'name',
  'tool_name',
  'is_error',
]
const REASONING_KEYS = ['reasoning_content', 'reasoning', 'thinking', 'reasoning_text']
const REASONING_BLOCK_KEYS = ['thinking_blocks', 'reasoning_details']
const MESSAGE_KEYS = ['type', 'id', 'role', 'content', 'refusal', 'tool_calls', 'function_call']
const ANY_REASONING_KEYS = [...REASONING_KEYS, ...REASONING_BLOCK_KEYS]
const READ_IN_RESULTS = [...MESSAGE_KEYS, ...RESULT_KEYS]
const READ_IN_OTHERS = [...MESSAGE_KEYS, ...ANY_REASONING_KEYS]

/** Gateways give the same reasoning both as signed blocks and as plain text, so only one form is read. */
function reasoningOf(message: JsonRecord): Part[] {
  if (ANY_REASONING_KEYS.every((key) => message[key] == null)) return []
  const blocks = REASONING_BLOCK_KEYS.map((key) => records(message[key]).flatMap(readReasoning))
  const signed = blocks.find((parts) => parts.length > 0) ?? []
  if (signed.some((part) => part.type === 'reasoning' && part.text !== '')) return signed
  const plain = REASONING_KEYS.map((key) => message[key]).find(Boolean)
  return [...(isRecord(plain) ? readReasoning(plain) : reasoning(str(plain))), ...signed]
}

function partsOf(message: JsonRecord): Part[] {
  const content = [...readContent(message.content), ...readContent(message.refusal)]
  const listed = parsed(message.tool_calls)
  const calls = records((Array.isArray(listed) ? listed : [listed]).map(parsed))
  const legacy = records([parsed(message.function_call)]).filter((call) => label(call.name) !== undefined)
  const has = (type: Part['type']): boolean => content.some((part) => part.type === type)
  // LiteLLM keeps Anthropic's blocks apart, and sends them back ahead of the rest.
  const compactions = records(record(message.provider_specific_fields).compaction_blocks)
  return [
    ...compactions.map(compactionPart),
    ...(has('reasoning') ? [] : reasoningOf(message)),
    ...content,
    ...(has('tool_call') ? [] : (calls.length > 0 ? calls : legacy).map(readToolCall)),
  ]
}

/** Each tool result becomes an item of its own. The first item takes the message's id and unread fields. */
export function splitResults({ id, extra, role, parts }: ItemDraft): ItemDraft[] {
  const items: ItemDraft[] = []
  for (const part of parts) {
    const last = items.at(-1)
    if (part.type === 'tool_result') items.push({ role: 'tool', parts: [part] })
    else if (last?.role === role) last.parts.push(part)
    else items.push({ role, parts: [part] })
  }
  const head = items[0] ?? { role, parts }
  items[0] = defined({ role: head.role, parts: head.parts, id, extra })
  return items
}

function readRoleMessage(message: JsonRecord, role: Role): ItemDraft[] {
  const id = label(message.id)
  const wrapsResults = records(message.content).some((block) => block.type === 'tool_result')
  if (role === 'tool' && !wrapsResults) {
    const extra = unread(message, READ_IN_RESULTS)
    return [defined({ id, role, parts: [readToolResult(message)], extra })]
  }
  const extra = unread(message, READ_IN_OTHERS)
  return splitResults({ id, role: role === 'tool' ? 'user' : role, parts: partsOf(message), extra })
}

/** Responses calls that the client answers, and whose arguments are an action or an operation. */
const ACTION_CALLS = ['local_shell_call', 'shell_call', 'computer_call', 'apply_patch_call']

/** An item of the Responses API that is not a message. */
function readResponseItem(item: JsonRecord, type: string): ItemDraft {
  const draft = (role: Role, parts: Part[]): ItemDraft => defined({ id: label(item.id), role, parts })
  if (type === 'reasoning') return draft('assistant', readReasoning(item))
  if (type === 'compaction') return draft('assistant', [compactionPart(item)])
  if (type === 'function_call' || type === 'custom_tool_call') return draft('assistant', [readToolCall(item)])
  if (ACTION_CALLS.includes(type)) {
    const input = item.action ?? item.actions ?? item.operation
    return draft('assistant', [readToolCall({ ...item, name: type.replace(/_call$/, ''), input })])
  }
  if (type.endsWith('_call_output')) return draft('tool', [readToolResult(item)])
  return draft(type.endsWith('_call') ? 'assistant' : 'user', [opaque(type.replaceAll('_', ' '), item)])
}

/**
 * The items in one OpenAI chat message, Responses item or Anthropic message; none if the value is not one.
 * Calls and results are not yet paired: see `CallLinker`. A role that Pleat does not know is read as a user's,
 * and kept in `extra`.
 */
export function readMessage(raw: unknown): ItemDraft[] {
  if (!isRecord(raw)) return []
  const role = readRole(raw.role)
  if (role !== undefined) return readRoleMessage(raw, role)
  if (label(raw.role) !== undefined) {
    const items = readRoleMessage(raw, 'user')
    return items.map((item) => ({ ...item, extra: { ...item.extra, role: sourceText(raw.role) } }))
  }
  const type = label(raw.type)
  if (type === undefined) return []
  return type === 'message' ? readRoleMessage(raw, 'assistant') : [readResponseItem(raw, type)]
}

/** The Responses API spreads one reply over several items. Two chat messages in a row are two replies. */
function continuesReply(previous: unknown, next: unknown): boolean {
  const isItem = (raw: unknown): boolean => isRecord(raw) && (raw.role == null || raw.type === 'message')
  const isWholeReply = (raw: unknown): boolean => isRecord(raw) && raw.stop_reason != null
  return (isItem(previous) || isItem(next)) && !isWholeReply(previous)
}

/** One reply from two of its pieces. */
export function joinReply(start: ItemDraft, rest: ItemDraft): ItemDraft {
  const extra = start.extra && rest.extra ? { ...start.extra, ...rest.extra } : (start.extra ?? rest.extra)
  return defined({ ...start, parts: [...start.parts, ...rest.parts], extra })
}

/** A whole conversation, with calls and results paired and each Responses reply joined into one item. */
export function readMessages(raws: readonly unknown[], linker = new CallLinker()): ItemDraft[] {
  const items: ItemDraft[] = []
  raws.forEach((raw, index) => {
    for (const item of readMessage(raw)) {
      const last = items.at(-1)
      const joins =
        last?.role === 'assistant' && item.role === 'assistant' && continuesReply(raws[index - 1], raw)
      if (joins) items[items.length - 1] = joinReply(last, item)
      else items.push(item)
    }
  })
  return items.map((item) => linker.link(item))
}
