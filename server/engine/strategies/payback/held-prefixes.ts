import type { CacheBreakpoint } from '../../log/events'
import type { CallBilling, ContextView } from '../strategy'

/** A prefix that the provider has stored. */
export interface HeldPrefix {
  /** The items in it. With none, it is the tools and the system prompt. */
  readonly slots: number
  readonly longLived: boolean
}

const USUAL: readonly CacheBreakpoint[] = [{ items: 0 }, {}]

/** Only this many of the longest are remembered, with those that a breakpoint renews. */
const MOST_ENTRIES = 200

export const lifetimeOf = ({ profile }: CallBilling, longLived: boolean): number =>
  (longLived && profile.longLifetime) || profile.lifetime

/** The time since the lane last used the cache. Some agents send the context again when a reply ends. */
export const idleTime = ({ time = 0, last }: CallBilling): number =>
  time - ((last?.call.resent && last.call.endTime) ?? last?.call.time ?? time)

/** True where the prompt has lost its reasoning since the last call, but the agent has sent it again in that form. */
export function isCachedByResend({ slots }: ContextView, billing: CallBilling): boolean {
  const { last, unchangedSlots, longLived } = billing
  if (!last?.call.resent || unchangedSlots >= last.slots) return false
  const hadReasoning = (slots[unchangedSlots]?.item.reasoningTokens ?? 0) > 0
  return hadReasoning && idleTime(billing) <= lifetimeOf(billing, longLived)
}

/** What a lane's own calls have left in the provider's cache, as far as the lane can know it. */
export class HeldPrefixes {
  /** From the shortest to the longest. */
  #entries: (HeldPrefix & { readonly expiresAt: number })[] = []
  #hasBreakpoints = false
  /** What the agent asked for at the last call. */
  #askedLong: boolean | undefined

  /** Takes in the lane's last call, and forgets what has changed or expired since. */
  update(billing: CallBilling): void {
    const { last, unchangedSlots, time = 0, profile } = billing
    const askedLong = this.#askedLong ?? billing.longLived
    this.#askedLong = billing.longLived
    this.#hasBreakpoints = profile.lookBack !== undefined
    if (!last) return
    const asked = (this.#hasBreakpoints && last.call.breakpoints) || USUAL
    const written = asked.map(({ items = last.slots, longLived = askedLong }) => ({
      slots: this.#hasBreakpoints ? items : Math.min(items, unchangedSlots),
      longLived,
      expiresAt: time - idleTime(billing) + lifetimeOf(billing, longLived),
    }))
    const earlier = this.#entries
      .slice(this.#hasBreakpoints ? -MOST_ENTRIES : Infinity)
      .filter(({ slots }) => !written.some((entry) => entry.slots === slots))
    this.#entries = [...earlier, ...written]
      .filter(({ slots, expiresAt }) => slots >= 0 && slots <= unchangedSlots && expiresAt >= time)
      .sort((a, b) => a.slots - b.slots)
  }

  /** With only the agent's breakpoints, a provider finds no entry that is further from the end than it looks back. */
  forgetOutOfReach({ slots }: ContextView, { profile }: CallBilling): void {
    let blocks = profile.lookBack ?? Infinity
    if (blocks === Infinity) return
    const beyond = slots.findLastIndex(({ item }) => (blocks -= item.blocks ?? 1) <= 0)
    this.#entries = this.#entries.filter((entry) => entry.slots === 0 || entry.slots > beyond)
  }

  /** Forgets what an edit at this slot makes useless. */
  editAt(slot: number): void {
    const last = this.#entries.at(-1)
    const shortened = last && !this.#hasBreakpoints && last.slots > slot ? [{ ...last, slots: slot }] : []
    this.#entries = [...this.#entries.filter(({ slots }) => slots <= slot), ...shortened]
  }

  get longestLongLived(): HeldPrefix | undefined {
    return this.#entries.findLast(({ longLived }) => longLived)
  }

  /** The longest prefix that a call could read if its prompt changed at this slot or, by default, not at all. */
  hit(slot = Infinity): HeldPrefix | undefined {
    if (this.#hasBreakpoints) return this.#entries.findLast(({ slots }) => slots <= slot)
    const whole = this.#entries.at(-1)
    return whole && { slots: Math.min(slot, whole.slots), longLived: whole.longLived }
  }
}
