import { sum } from 'd3-array'
import { z } from 'zod'
import { RECALL_TOOL } from '../../log/memory/recall'
import { isObservation } from '../../log/message'
import type { SizedItem } from '../../log/skeleton'
import { count, flag, share } from '../params'
import { defineStrategy, type CallBilling, type ContextView, type Op, type Policy } from '../strategy'
import { PaybackAccount, missRate, tokensUpTo } from './account'
import { cacheOpOf, longLivedTo, placesOf, promptCost } from './breakpoints'
import { HeldPrefixes, idleTime, isCachedByResend } from './held-prefixes'
import { isFetched, KeptResults, type KeptResult } from './results'

const params = z.object({
  keep: count(
    'The steps that a file of 1,000 tokens stays for. Smaller results and the output of commands go sooner.',
    1,
    100,
  ).default(6),
  outdatedShare: share(
    'The share of that for a result whose file was changed or read again, or whose command ran again.',
    0.01,
  ).default(0.5),
  names: flag('Keep in each stub the paths and identifiers that nothing before it holds.').default(true),
  buy: flag('Also break a warm cache, once the rent of the old results has paid for it.').default(true),
  stake: share('The share of the bill so far that it may risk, beyond what it has saved.').default(0.02),
  breakpoints: flag('Put cache breakpoints where the next masks will start.').default(true),
  lifetime: flag('Give settled text the long cache lifetime, and new text the short one.').default(true),
})

/** Where the cache is broken anyway, a result goes at this share of its usual age. */
const RIPE_WHEN_FREE = 0.1

class Payback implements Policy {
  readonly #held = new HeldPrefixes()
  readonly #results: KeptResults
  readonly #account: PaybackAccount
  /** True after an idle time that only the long lifetime would have outlasted. */
  #hasPaused = false
  #wasBroken = false
  /** The newest step at the last masks. A provider that binds reasoning has dropped it up to there. */
  #maskedAt = 0

  constructor(private readonly options: z.output<typeof params>) {
    this.#results = new KeptResults(options)
    this.#account = new PaybackAccount(options.stake)
  }

  *step(appended: readonly SizedItem[], view: ContextView): Generator<Op> {
    const { billing } = view
    const { lifetime, longLifetime = 0 } = billing.profile
    if (idleTime(billing) > lifetime && idleTime(billing) <= longLifetime) this.#hasPaused = true
    this.#held.update(billing)
    if (!this.options.breakpoints && !this.options.lifetime) this.#held.forgetOutOfReach(view, billing)
    this.#results.update(view, billing)
    if (appended.some(isFetched) && appended.filter(isObservation).every(isFetched)) this.#account.openFetch()
    else this.#account.open(view, billing, this.#held.hit(), this.#results.maskedTokens)

    const masked = isCachedByResend(view, billing) ? [] : this.#choose(view, billing)
    for (const { item, stub } of masked) yield { kind: 'mask', item: item.id, stub }
    if (masked[0]) {
      this.#results.remove(masked)
      this.#held.editAt(masked[0].slot)
      this.#maskedAt = view.step
    }
    yield* this.#cache(view, billing, masked.length > 0)
  }

  /** The ripe results from the point where their rent most exceeds the price of masking them. */
  #choose(view: ContextView, billing: CallBilling): KeptResult[] {
    const { cacheRead } = billing.price
    const cachedSlots = this.#held.hit()?.slots ?? 0
    const cached = tokensUpTo(view, cachedSlots)
    const isBroken = cachedSlots < (billing.last?.slots ?? 0)
    // An agent that breaks its cache at every call would otherwise see each result only once.
    const isRare = isBroken && !this.#wasBroken
    this.#wasBroken = isBroken
    const ripe = this.#results.list.filter(
      ({ slot, ripeness }) => ripeness >= (isRare && slot >= cachedSlots ? RIPE_WHEN_FREE : 1),
    )
    let [first, best, rent, removed] = [ripe.length, 0, 0, 0]
    for (const [index, result] of [...ripe.entries()].reverse()) {
      const isFree = result.slot >= cachedSlots
      if (!isFree && !this.options.buy) break
      let price = this.#lostReasoning(view, billing, result.slot)
      if (!isFree || price > 0) rent += result.rent
      if (!isFree) {
        const hit = this.#held.hit(result.slot)
        const surcharge = missRate(billing, hit?.longLived ?? billing.longLived) - cacheRead
        removed += result.tokens
        price += (cached - tokensUpTo(view, hit?.slots) - removed) * surcharge - removed * cacheRead
      }
      const gain = rent - price
      if (gain >= best && price <= Math.max(0, this.#account.funds)) [first, best] = [index, gain]
    }
    const start = ripe[first]
    if (!start) return []
    // All that follows the prefix that is still read is written again anyway.
    const from = billing.bindsReasoning ? start.slot : (this.#held.hit(start.slot)?.slots ?? 0)
    return ripe.filter(({ slot }) => slot >= from)
  }

  /** What it would cost the model to write again the reasoning that an edit at this slot makes its provider drop. */
  #lostReasoning(
    { slots, steps }: ContextView,
    { bindsReasoning, price }: CallBilling,
    slot: number,
  ): number {
    if (!bindsReasoning) return 0
    const intact = slots
      .slice(slot)
      .filter(({ item, stub }) => !stub && steps.span(item.id).last > this.#maskedAt)
    return sum(intact, ({ item }) => item.reasoningTokens) * price.output
  }

  *#cache(view: ContextView, billing: CallBilling, isBreak: boolean): Generator<Op> {
    const { breakpoints, lifetime } = this.options
    const [held, account, end] = [this.#held, this.#account, view.slots.length]
    // A provider that looks back without limit finds its entries by itself, and has one lifetime for a request.
    const isOwn = Number.isFinite(billing.profile.lookBack) && (breakpoints || lifetime)
    const places = isOwn ? placesOf(view, held, breakpoints ? this.#results.list : [], isBreak) : []
    const asked = billing.longLived ? end : undefined
    const longTo =
      isOwn && lifetime ? longLivedTo(view, billing, held, account, places, this.#hasPaused) : asked
    account.pay(promptCost(view, billing, held, longTo))
    if (isOwn) yield cacheOpOf(view, places, longTo)
  }
}

export const payback = defineStrategy({
  name: 'payback',
  description:
    'Cuts old tool results down to their names once the cache is cold, or once keeping them has cost more than the break will.',
  params,
  tools: [RECALL_TOOL],
  inPlace: true,
  recallable: true,
  caveats: [
    'Its cost includes one call of recall for each fact that its masks put at risk. A name in a stub counts as in view, so a model that needs the lines around it will make more such calls.',
  ],
  start: (options) => new Payback(options),
})
