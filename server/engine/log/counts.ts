import type { CallEvent } from './events'
import type { Lane, Log } from './log'
import { toolCallsOf } from './message'

/** What a log says of itself, with no tokenizer. */
export interface Counts {
  readonly modelCalls: number
  readonly toolCalls: number
  readonly compactions: number
  /** Sums over the agent's own calls. null: some call records no usage, or none records this figure. */
  readonly recorded: {
    readonly promptTokens: number | null
    readonly cachedTokens: number | null
    readonly completionTokens: number | null
  }
}

/** True for a call that the agent made in this run and that was answered. */
export const isOwnCall = (
  call: Pick<CallEvent, 'origin' | 'status'> & { readonly reply?: unknown; readonly auxiliary?: true },
  lane: Pick<Lane, 'kind'> | undefined,
): boolean =>
  lane?.kind !== 'auxiliary' &&
  !call.auxiliary &&
  call.origin !== 'inherited' &&
  (call.status === 'ok' || call.reply !== undefined)

export function recordedSums(calls: readonly Pick<CallEvent, 'origin' | 'usage'>[]): Counts['recorded'] {
  const usages = calls.map((call) => (call.origin === 'carried' ? undefined : call.usage))
  const sum = (field: keyof Counts['recorded']): number | null =>
    usages.every(Boolean) && usages.some((usage) => usage?.[field] !== undefined)
      ? usages.reduce((total, usage) => total + (usage?.[field] ?? 0), 0)
      : null
  return {
    promptTokens: sum('promptTokens'),
    cachedTokens: sum('cachedTokens'),
    completionTokens: sum('completionTokens'),
  }
}

export function countsOf(log: Log): Counts {
  const lanes = new Map(log.lanes.map((lane) => [lane.id, lane]))
  const calls: CallEvent[] = []
  /** Those that are yet to come. */
  const replies = new Set<string>()
  let [toolCalls, compactions] = [0, 0]
  for (const event of log.events) {
    if (event.kind === 'call' && isOwnCall(event, lanes.get(event.lane))) {
      calls.push(event)
      if (event.discarded) toolCalls += toolCallsOf(event.discarded).length
      if (event.reply !== undefined) replies.add(event.reply)
    } else if (event.kind === 'message' && replies.size > 0 && replies.delete(event.id)) {
      toolCalls += toolCallsOf(event.parts).length
    } else if (event.kind === 'replace' && lanes.get(event.lane)?.kind !== 'auxiliary') compactions++
  }
  return { modelCalls: calls.length, toolCalls, compactions, recorded: recordedSums(calls) }
}
