import type { Log } from '@/server/engine/log'
import type { Warn } from '../importer'
import { excerpt } from '../input/text'
import { isRecord, label, list, parsed, records, str, type JsonRecord } from './json'
import { readRole } from './message'

const unknownRoleOf = (entry: unknown): string | undefined =>
  isRecord(entry) && readRole(entry.role) === undefined ? label(entry.role) : undefined

const callsTools = (message: JsonRecord): boolean =>
  list(parsed(message.tool_calls)).length > 0 ||
  records(message.content).some(({ type }) => type === 'tool_use')

const quoted = (roles: Iterable<string>): string =>
  [...roles]
    .slice(0, 5)
    .map((role) => `"${excerpt(role)}"`)
    .join(', ')

/**
 * Reads a role that Pleat does not know as the agent's, if it calls tools, or if it is the only one that could be
 * answering the user.
 */
export function withAgentRoles(entries: readonly unknown[], warn: Warn): readonly unknown[] {
  const unknown = new Set(entries.flatMap((entry) => unknownRoleOf(entry) ?? []))
  if (unknown.size === 0) return entries
  const has = (role: string): boolean => records(entries).some((entry) => readRole(entry.role) === role)
  const isOnlySpeaker = unknown.size === 1 && has('user') && !has('assistant')
  const agents = new Set(
    records(entries).flatMap((entry) =>
      isOnlySpeaker || callsTools(entry) ? (unknownRoleOf(entry) ?? []) : [],
    ),
  )
  if (agents.size > 0) warn(`Messages with the role ${quoted(agents)} were read as the agent's replies.`)
  return entries.map((entry) =>
    isRecord(entry) && agents.has(unknownRoleOf(entry) ?? '') ? { ...entry, role: 'assistant' } : entry,
  )
}

/** Names the roles that `readMessage` did not know, and so read as the user's. */
export function warnOfUnknownRoles({ events }: Log, warn: Warn): void {
  const unknown = new Set<string>()
  for (const event of events) {
    const role = event.extra && event.kind === 'message' && event.role === 'user' && str(event.extra.role)
    if (typeof role === 'string' && readRole(role) === undefined) unknown.add(role)
  }
  if (unknown.size > 0)
    warn(
      `Messages with the unknown role ${quoted(unknown)} were read as the user's. The agent's role is "assistant".`,
    )
}
