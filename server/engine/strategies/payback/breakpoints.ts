import { sum } from 'd3-array'
import { must } from '@/server/common/control'
import type { CacheOp, CallBilling, ContextView } from '../strategy'
import { missRate, tokensUpTo, type PaybackAccount } from './account'
import type { HeldPrefixes } from './held-prefixes'
import type { KeptResult } from './results'

// A place is the number of items before a breakpoint.

const MOST_BREAKPOINTS = 4

/**
 * The start and the end, the prefix that a break falls back to, the longest long-lived one, and where the next masks
 * will start: before the first of the results that are left, and before the middle one. In rising order.
 */
export function placesOf(
  view: ContextView,
  held: HeldPrefixes,
  left: readonly KeptResult[],
  isBreak: boolean,
): number[] {
  const hit = held.hit()?.slots
  // A provider writes only what follows its hit, so before that a breakpoint can only renew an entry.
  const before = (result: KeptResult | undefined): number | undefined =>
    result && (result.slot >= (hit ?? 0) ? result.slot : held.hit(result.slot)?.slots)
  let half = sum(left, ({ tokens }) => tokens) / 2
  const middle = left.find(({ tokens }) => (half -= tokens) < 0)
  const wanted = [
    0,
    view.slots.length,
    isBreak ? hit : undefined,
    held.longestLongLived?.slots,
    before(left[0]),
    before(middle),
  ]
  return [...new Set(wanted.filter((place) => place !== undefined))]
    .slice(0, MOST_BREAKPOINTS)
    .sort((a, b) => a - b)
}

/** What the coming prompt costs if all up to the place `longTo` is long-lived. */
export function promptCost(
  view: ContextView,
  billing: CallBilling,
  held: HeldPrefixes,
  longTo: number | undefined,
): number {
  const read = tokensUpTo(view, held.hit()?.slots)
  const long = Math.max(read, tokensUpTo(view, longTo))
  return (
    read * billing.price.cacheRead +
    (long - read) * missRate(billing, true) +
    (view.tokens - long) * missRate(billing, false)
  )
}

/**
 * The last place that is to be long-lived, if one is. The end of a prompt is soon written again by the next masks,
 * so it is better short-lived, and the settled text before it long-lived. An agent that asks for the long
 * lifetime gets the short one only where the funds would cover writing that text again after a pause. One that asks
 * for the short gets the long one from the funds, once it has paused.
 */
export function longLivedTo(
  view: ContextView,
  billing: CallBilling,
  held: HeldPrefixes,
  account: PaybackAccount,
  places: readonly number[],
  hasPaused: boolean,
): number | undefined {
  const hit = held.hit()
  // What follows a short-lived prefix cannot outlast it.
  if (hit && !hit.longLived) return held.longestLongLived?.slots
  const fundsAfter = (place: number): number => account.fundsAfter(promptCost(view, billing, held, place))
  const [end, settled] = [view.slots.length, places.slice(0, -1)]
  if (billing.longLived) {
    const place = Math.max(settled.at(-1) ?? 0, hit?.slots ?? 0)
    const surcharge = missRate(billing, true) - billing.price.cacheRead
    return fundsAfter(place) >= view.tokensOf(place, end) * surcharge ? place : end
  }
  const bought = hasPaused ? settled.findLast((place) => fundsAfter(place) >= 0) : undefined
  return hit ? Math.max(hit.slots, bought ?? 0) : bought
}

export const cacheOpOf = ({ slots }: ContextView, places: readonly number[], longTo = -1): CacheOp => ({
  kind: 'cache',
  breakpoints: places.map((place) => ({
    after: place === slots.length ? 'end' : place === 0 ? 'system' : must(slots[place - 1]).item.id,
    longLived: place <= longTo,
  })),
})
