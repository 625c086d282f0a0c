import type { CallAnalysis } from '../analysis/analysis'
import { actionsOf } from '../analysis/facts/extract'
import type { Action } from '../log/actions'
import type { Log } from '../log/log'
import type { LogMemo } from '../log/memo'
import { isObservation, toolResultOf } from '../log/message'
import type { EventNumber, MessageNumber } from '../log/numbers'

/** One action of the agent and its result, with the numbers of the events. */
export interface Exchange {
  readonly action: Action
  readonly call: EventNumber
  readonly reply: MessageNumber
  readonly result: number
  readonly failed: boolean
}

type Asked = Pick<Exchange, 'action' | 'call' | 'reply'>

/** For each lane, the answered actions of the given calls, in the order of their results. */
export function exchangesOf(
  { events }: Log,
  calls: ReadonlyMap<string, readonly CallAnalysis[]>,
  memo: LogMemo,
): Map<string, Exchange[]> {
  const callOf = new Array<EventNumber | undefined>(events.length)
  for (const own of calls.values())
    for (const { event, position } of own) if (event.reply !== undefined) callOf[event.reply] = position
  const exchanges = new Map([...calls.keys()].map((lane): [string, Exchange[]] => [lane, []]))
  /** By tool call id, or by lane for an action that is written in text. */
  const open = new Map<string, Asked>()
  for (let number = 0; number < events.length; number++) {
    const event = events[number]
    if (event?.kind !== 'message') continue
    const call = callOf[number]
    if (call !== undefined) {
      open.delete(event.lane)
      for (const action of memo.of(actionsOf, event.parts))
        open.set(action.callId ?? event.lane, { action, call, reply: number })
    } else if (isObservation(event)) {
      const result = toolResultOf(event.parts)
      const key = result?.callId ?? event.lane
      const asked = open.get(key)
      open.delete(key)
      if (!asked) continue
      const { action, call, reply } = asked
      exchanges
        .get(event.lane)
        ?.push({ action, call, reply, result: number, failed: result?.isError === true })
    }
  }
  return exchanges
}
