import { must, UserError } from '@/server/common/control'
import type { AskedMessage, AskedPrompt } from '@/server/engine/live'
import {
  askedThinking,
  effortOf,
  textOf,
  toolCallsOf,
  toolResultOf,
  writtenAction,
  type Part,
  type Tool,
} from '@/server/engine/log'
import { readSystem } from '@/server/formats/chat/content'
import { list, record, records, str, type JsonRecord } from '@/server/formats/chat/json'
import { isDirective, withDirectivesApplied } from '@/server/formats/chat/directives'
import { readMessage } from '@/server/formats/chat/message'
import { readTools } from '@/server/formats/chat/tools'
import { isCompaction, summaryItem } from '@/server/formats/hosted/marks'
import { withoutFields } from '../record/secrets'

/** One of the agent's messages, and where it stands in the request. */
export interface WireMessage extends AskedMessage {
  /** The entries of the request's list that hold it. Only a reply of the Responses API has several. */
  readonly entries: readonly JsonRecord[]
  /** Its blocks of the entry's content. Anthropic puts several results in one entry, and each is a message here. */
  readonly blocks: readonly JsonRecord[]
  /** All the blocks of that entry. */
  readonly entryBlocks: readonly JsonRecord[]
}

/** An entry of a Responses request that no strategy sees: it gives tools or settings, or the server has compacted it away. */
interface WireDirective {
  readonly entry: JsonRecord
  /** The position of the message after it. The `lead` is at -1. */
  readonly before: number
}

/** A request of OpenAI chat, Responses or Anthropic. */
export interface WireRequest extends AskedPrompt {
  readonly fields: JsonRecord
  readonly messages: readonly WireMessage[]
  /** The first entry, if it is the system prompt. */
  readonly lead: JsonRecord | undefined
  readonly directives: readonly WireDirective[]
}

/** Claude Code starts its system prompt with this line. It changes, and is no part of the prompt that is cached. */
const BILLING_LINE = /^x-anthropic-billing-header:.*\n?/

const STANDS_ALONE: readonly unknown[] = ['tool_result', 'compaction']

/** By entry. They are read once, since a request's entries are those of the one before it. */
const readEntries = new WeakMap<JsonRecord, readonly WireMessage[]>()
const readToolEntries = new WeakMap<JsonRecord, Tool[]>()
const joinedReplies = new WeakMap<JsonRecord, WireMessage>()
const actions = new WeakMap<readonly Part[], boolean>()

function remembered<Key extends object, Value>(
  known: WeakMap<Key, Value>,
  key: Key,
  make: () => Value,
): Value {
  if (!known.has(key)) known.set(key, make())
  return must(known.get(key))
}

export const blocksIn = (content: unknown): JsonRecord[] =>
  typeof content === 'string' && content !== '' ? [{ type: 'text', text: content }] : records(content)

function messagesIn(entry: JsonRecord): WireMessage[] {
  const groups: JsonRecord[][] = [[]]
  const entryBlocks = blocksIn(entry.content)
  for (const block of entryBlocks) {
    const last = must(groups.at(-1))
    if (last.length > 0 && [block, last[0]].some((each) => STANDS_ALONE.includes(each?.type)))
      groups.push([block])
    else last.push(block)
  }
  return groups.map((blocks) => {
    const [item] = readMessage(groups.length > 1 ? { ...entry, content: blocks } : entry)
    if (!item) throw new UserError('It holds a message that Pleat cannot read.')
    const compaction = item.parts.find(isCompaction)
    if (compaction && entry.type !== 'compaction' && blocks[0]?.type !== 'compaction')
      throw new UserError("It holds the server's compaction in a form that Pleat cannot edit around.")
    const { role, parts, tag } = compaction ? summaryItem(compaction) : { ...item, tag: undefined }
    return { role, parts, ...(tag && { tag }), entries: [entry], blocks, entryBlocks }
  })
}

/** The Responses API spreads a reply over several entries. */
function joined(pieces: readonly WireMessage[]): WireMessage {
  const entries = pieces.flatMap((piece) => piece.entries)
  const last = must(entries.at(-1))
  const known = joinedReplies.get(last)
  if (known?.entries.length === entries.length && known.entries.every((entry, at) => entry === entries[at]))
    return known
  const reply = {
    role: 'assistant',
    parts: pieces.flatMap(({ parts }) => parts),
    entries,
    blocks: [],
    entryBlocks: [],
  } as const
  joinedReplies.set(last, reply)
  return reply
}

function messagesOf(entries: readonly JsonRecord[], joinsReplies: boolean): WireMessage[] {
  const pieces = entries.flatMap((entry) => remembered(readEntries, entry, () => messagesIn(entry)))
  const messages: WireMessage[] = []
  for (let start = 0, end = 1; start < pieces.length; start = end++) {
    const isReply = (at: number): boolean => joinsReplies && pieces[at]?.role === 'assistant'
    while (isReply(start) && isReply(end)) end++
    messages.push(end - start > 1 ? joined(pieces.slice(start, end)) : must(pieces[start]))
  }
  return messages
}

/**
 * How many of the first messages the server's last compaction has taken the place of. `/responses/compact` answers with
 * the user's messages that it kept and then its summary, and the model sees those.
 */
function compactedAway(messages: readonly WireMessage[], isResponses: boolean): number {
  const last = messages.findLastIndex(({ tag }) => tag === 'summary')
  const isKept =
    last < 0 || (isResponses && messages.slice(0, last).every(({ role }) => role !== 'assistant'))
  return isKept ? 0 : last
}

/** Gives each result its tool's name. For an agent with no tools, what follows an action that it wrote is a result. */
function withResults(messages: readonly WireMessage[], hasTools: boolean): WireMessage[] {
  let reply: WireMessage | undefined
  return messages.map((message, index) => {
    if (message.role === 'assistant') reply = message
    const result = toolResultOf(message.parts)
    const name =
      result && !result.name && toolCallsOf(reply?.parts ?? []).find(({ id }) => id === result.callId)?.name
    if (result && name) result.name = name
    if (hasTools || message.role !== 'user' || !reply || reply !== messages[index - 1]) return message
    const { parts } = reply
    return remembered(actions, parts, () => writtenAction(parts) !== undefined)
      ? { ...message, tag: 'observation' }
      : message
  })
}

function directivesOf(
  entries: readonly JsonRecord[],
  messages: readonly WireMessage[],
  leads: number,
  start: number,
): WireDirective[] {
  let [passed, next] = [0, 0]
  return entries.flatMap((entry) => {
    const at = next
    const isMessage = !isDirective(entry)
    if (isMessage && ++passed === messages[next]?.entries.length) [passed, next] = [0, next + 1]
    if (isMessage && (at < leads || at >= start)) return []
    return { entry, before: at < leads ? -1 : Math.max(0, at - start) }
  })
}

const asksLongLifetime = (holder: JsonRecord): boolean => record(holder.cache_control).ttl === '1h'

/** Throws a `UserError` for a request that no strategy can edit. */
export function readWireRequest(fields: JsonRecord, time: number): WireRequest {
  if (fields.previous_response_id != null || fields.conversation != null)
    throw new UserError('The server keeps its conversation, so Pleat cannot edit it.')
  if (Number(fields.n ?? 1) > 1 || fields.functions != null || fields.background === true)
    throw new UserError('It asks for several replies, one in the background, or legacy functions.')
  const given = fields.messages ?? fields.input
  const entries = typeof given === 'string' ? [{ role: 'user', content: given }] : list(given).map(record)
  const tools = records(withDirectivesApplied(fields).tools).flatMap((tool) =>
    remembered(readToolEntries, tool, () => readTools(withoutFields(tool)) ?? []),
  )
  const all = withResults(
    messagesOf(
      entries.filter((entry) => !isDirective(entry)),
      fields.messages === undefined,
    ),
    tools.length > 0,
  )
  const [first] = all
  const stated = readSystem(fields.system ?? fields.instructions)?.replace(BILLING_LINE, '')
  const leads =
    stated === undefined && first?.role === 'system' && first.parts.every(({ type }) => type === 'text')
  if (all.length <= Number(leads)) throw new UserError('It holds no messages.')
  const start = Math.max(Number(leads), compactedAway(all, fields.messages === undefined))
  const marked = [fields, ...all.slice(-2).flatMap(({ blocks }) => blocks)].filter(
    (each) => each.cache_control,
  )
  return {
    fields,
    model: str(fields.model),
    system: leads ? textOf(first.parts) : stated,
    tools,
    messages: all.slice(start),
    lead: leads ? first.entries[0] : undefined,
    directives: directivesOf(entries, all, Number(leads), start),
    askedThinking: askedThinking({ settings: fields }),
    effort: effortOf({ settings: fields }),
    time,
    longLived: marked.length > 0 ? marked.some(asksLongLifetime) : undefined,
    serviceTier: fields.speed === 'fast' ? 'fast' : str(fields.service_tier),
  }
}
