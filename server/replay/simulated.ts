import type { CallAnalysis } from '@/server/engine/analysis'
import type { CacheProfile } from '@/server/engine/cache'
import type { Log, Skeleton } from '@/server/engine/log'
import { contentIn, simulate, windowOf, type SimulateOptions } from '@/server/engine/simulation'
import { repeatsOf, resultNamesOf, type Configured } from '@/server/engine/strategies'
import { countTokens } from '@/server/runs/prepare'
import type { SetOrder } from './order'
import type { Measured } from './shared/figures'

type TextOptions = Pick<SimulateOptions, 'count' | 'content' | 'repeats' | 'names'>

/** What a strategy reads of a log's text. */
export const textOptionsOf = (log: Log, skeleton: Skeleton): TextOptions => ({
  content: contentIn(log),
  repeats: repeatsOf(log, skeleton),
  names: resultNamesOf(log),
})

/** The calls of the order's lane under a strategy, as the endpoint's cache profile would take them. */
export function simulatedCalls(
  skeleton: Skeleton,
  configured: Configured,
  order: SetOrder,
  profile: CacheProfile,
  fromText: TextOptions = {},
): CallAnalysis[] {
  // What the log does not hold is not sent.
  const lanes = skeleton.lanes.map((lane) => ({ ...lane, calibration: { ...lane.calibration, hidden: 0 } }))
  const events = skeleton.events.map((event) =>
    event.kind === 'call' ? { ...event, gap: undefined } : event,
  )
  const { analysis } = simulate({ ...skeleton, lanes, events }, configured, {
    profile,
    budget: order.budget ?? windowOf(skeleton).budget,
    keepOps: true,
    ...fromText,
  })
  return analysis.calls.filter(
    ({ event }) => event.lane === order.lane && !event.auxiliary && event.origin !== 'inherited',
  )
}

export const scaleOf = ({ lanes }: Skeleton, lane: string): number =>
  lanes.find(({ id }) => id === lane)?.calibration.scale ?? 1

/** By each call's position in its log. The server writes no reply in shadow mode, so a hit ends with the last prompt. */
export function expectedInShadow(
  log: Log,
  skeleton: Skeleton,
  configured: Configured,
  order: SetOrder,
  profile: CacheProfile,
): Map<number, Measured['simulated']> {
  const fromText = { ...textOptionsOf(log, skeleton), count: countTokens }
  // The strategy counts in the recorded model's tokens, but the endpoint's model may be another.
  const unscaled = (tokens: number): number => Math.round(tokens / scaleOf(skeleton, order.lane))
  const inBlocks = (tokens: number): number => tokens - (tokens % profile.block)
  const calls = simulatedCalls(skeleton, configured, order, profile, fromText)
  return new Map(
    calls.map(({ event, promptTokens, cachedTokens }, index) => {
      const lastPrompt = unscaled(calls[index - 1]?.promptTokens ?? 0)
      const cached = inBlocks(Math.min(unscaled(cachedTokens), lastPrompt))
      return [event.id, { promptTokens: unscaled(promptTokens), cachedTokens: cached }]
    }),
  )
}
