import type { CallBilling, ContextView } from '../strategy'
import { idleTime, lifetimeOf, type HeldPrefix } from './held-prefixes'

/** The tokens of the prompt up to a slot. Undefined stands for a miss of the whole. */
export const tokensUpTo = (view: ContextView, slot: number | undefined): number =>
  slot === undefined ? 0 : view.tokens - view.tokensOf(slot, view.slots.length)

/** The price of a token that misses the cache. */
export function missRate({ profile, price }: CallBilling, longLived: boolean): number {
  if (profile.lookBack === undefined) return price.input
  return longLived ? price.longCacheWrite : price.cacheWrite
}

/** What a lane's prompts would have cost untouched, and what has been saved on that, in millionths of a dollar. */
export class PaybackAccount {
  #untouched = 0
  #saved = 0
  /** What the coming call would cost untouched. */
  #coming = 0

  /** `stake` is the share of the untouched bill that may be lost. */
  constructor(private readonly stake: number) {}

  /** What may be spent on a break or a longer lifetime. */
  get funds(): number {
    return this.#saved + this.stake * this.#untouched
  }

  /** Comes before the call's own masks. `maskedTokens` is what the earlier ones take off the prompt. */
  open(view: ContextView, billing: CallBilling, hit: HeldPrefix | undefined, maskedTokens: number): void {
    const { last, unchangedSlots, longLived, price } = billing
    let cached = 0
    if (last && idleTime(billing) <= lifetimeOf(billing, longLived)) {
      const isAppended = unchangedSlots === last.slots
      cached = isAppended ? tokensUpTo(view, last.slots) + maskedTokens : tokensUpTo(view, hit?.slots)
    }
    const missed = view.tokens + maskedTokens - cached
    this.#coming = cached * price.cacheRead + missed * missRate(billing, longLived)
    this.#untouched += this.#coming
  }

  /** For a call that only a fetch made necessary, so that all of its cost is a loss. */
  openFetch(): void {
    this.#coming = 0
  }

  /** The funds that are left if the coming call costs this much. */
  fundsAfter(cost: number): number {
    return this.funds + this.#coming - cost
  }

  pay(cost: number): void {
    this.#saved += this.#coming - cost
  }
}
