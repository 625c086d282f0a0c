import { textOf } from '@/server/engine/log'
import { nameFrom } from '../threads/naming'
import { pathOf } from './prompts'
import type { LinkedRequest } from './turn'
import { mainConversation } from './write'

/** A name for a run that has none, from the last user message of its main conversation's first request. */
export function titleOf(turns: readonly LinkedRequest[]): string | undefined {
  const opening = pathOf((mainConversation(turns)?.turns ?? turns)[0]?.prompt).findLast(
    ({ item }) => item.role === 'user',
  )
  return nameFrom(textOf(opening?.item.parts.slice(-1) ?? []))
}
