import { textOf } from '@/server/engine/log'
import { nameFrom } from '../threads/naming'
import { pathOf } from './prompts'
import type { LinkedRequest } from './turn'
import { mainConversation } from './write'

/**
 * A name for a run that has none, from its task: the last user message before any tool call, in its main conversation's
 * first request. Earlier ones are often notes that the harness put in, or examples.
 */
export function titleOf(turns: readonly LinkedRequest[]): string | undefined {
  const items = pathOf((mainConversation(turns)?.turns ?? turns)[0]?.prompt).map(({ item }) => item)
  const firstCall = items.findIndex(({ parts }) => parts.some(({ type }) => type === 'tool_call'))
  const task = items.findLast(({ role }, index) => role === 'user' && (firstCall < 0 || index < firstCall))
  return nameFrom(textOf(task?.parts.slice(-1) ?? []))
}
