import { text, withSuffix, textOf, type Part } from '@/server/engine/log'
import { records } from '../../chat/json'
import type { MutableMessage, Thread, ThreadEntry } from '../../threads/thread'
import { CompactBoundary } from './compaction'
import type { RequestSnapshot } from './requests'

/*
 * Claude Code logs a reminder when it arises, and places it only as it builds the next request. The rules here are
 * those of 2.1.358, and programs/agents.spec.ts holds them against its requests.
 */

interface Reminder {
  readonly message: MutableMessage
  /** Takes the entry that it becomes. */
  readonly entries: ThreadEntry[]
  /** The compaction in which it stands before the kept messages. */
  readonly within: CompactBoundary | undefined
}

/** What was logged since the last request. */
export interface UnsentText {
  readonly reminders: readonly Reminder[]
  /** The first prompt since the last tool result, or a compaction that kept nothing. */
  readonly opener?: ThreadEntry | CompactBoundary | undefined
  readonly result?: MutableMessage
  readonly hasLoadedTool?: boolean
}

export const NOTHING_UNSENT: UnsentText = { reminders: [] }

/** Claude Code sends it after the result of a search for tools, and does not log it. */
const TOOL_LOADED = 'Tool loaded.'

export const loadsTool = (content: unknown): boolean =>
  records(content).some((block) => records(block.content).some(({ type }) => type === 'tool_reference'))

const WRAPPED = /^<system-reminder>\n([^]*)\n<\/system-reminder>\s*$/

const unwrapped = (part: Part): Part =>
  part.type === 'text' ? { ...part, text: part.text.replace(WRAPPED, '$1') } : part

/**
 * The user's reminders go before the prompt, and the system's come last, without their tags. A model that takes no
 * system message gets them all as the user's, or at the end of the last tool result.
 */
export function writeReminders(
  thread: Thread,
  { reminders, opener, result, hasLoadedTool }: UnsentText,
  request: RequestSnapshot | undefined,
): void {
  if (request && hasLoadedTool) thread.message({ role: 'user', parts: [text(TOOL_LOADED)] })
  if (reminders.length === 0) return
  const isSystem = ({ message }: Reminder): boolean =>
    message.role === 'system' && request?.hasSystemMessage !== false
  for (const reminder of reminders.toSorted((a, b) => Number(isSystem(a)) - Number(isSystem(b)))) {
    const { message, entries, within } = reminder
    const role = isSystem(reminder) ? 'system' : 'user'
    const parts = role === 'system' ? message.parts.map(unwrapped) : message.parts
    const place = within ?? (role === 'user' ? opener : undefined)
    if (place instanceof CompactBoundary) {
      place[role === 'system' ? 'after' : 'before'].push({
        id: message.id,
        role,
        parts,
        extra: message.extra,
      })
    } else if (result && !place && !hasLoadedTool && role !== message.role) {
      result.parts = withSuffix(result.parts, textOf(parts))
    } else {
      entries.push(thread.message({ ...message, role, parts }))
      if (place) thread.moveBefore(place)
    }
  }
}

/** Gives the function that takes back what `writeReminders` does with this text, which a later request may place otherwise. */
export function checkpointOf(thread: Thread, { reminders, opener, result }: UnsentText): () => void {
  if (reminders.length === 0) return () => undefined
  const restore = thread.checkpoint()
  const parts = result?.parts
  const lists = [
    ...reminders.map(({ entries }) => entries),
    ...[opener, ...reminders.map(({ within }) => within)].flatMap((place) =>
      place instanceof CompactBoundary ? [place.before, place.after] : [],
    ),
  ].map((list) => ({ list, length: list.length }))
  return () => {
    restore()
    if (result && parts) result.parts = parts
    for (const { list, length } of lists) list.length = length
  }
}
