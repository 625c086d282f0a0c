import { must } from '@/server/common/control'
import { atServiceTier, priceOf, REFERENCE_PRICE, tierOf, type Prices } from '../../analysis/prices'
import { changesPartition, type RequestSettings } from '../../cache/partitions'
import { profileFor, type CacheProfile } from '../../cache/profiles'
import { bindsReasoning } from '../../log/bound-reasoning'
import type { Slot } from '../../log/context'
import type { CacheBreakpoint, Transient } from '../../log/events'
import type { Item } from '../../log/message'
import type { EventNumber, ItemNumber, StepNumber } from '../../log/numbers'
import { FIRST_ITEM_SEGMENT, type Prompt } from '../../log/prompt'
import type { Bare, SizedItem, SkeletonCall } from '../../log/skeleton'
import type { Steps } from '../../log/steps'
import type { CacheOp, CallBilling, ContextView, FindingOp, MaskOp } from '../strategy'
import type { ReplaceDraft } from './drafts'
import type { NamesByResult } from './names'

export type TransientSize = Pick<SkeletonCall, 'transientTokens' | 'transientMessages'>

/** What is known of a call before it is made. By default it is like the lane's last call, and follows it at once. */
export type ComingCall = Partial<Pick<SkeletonCall, 'time' | 'model' | 'longLived' | keyof RequestSettings>>

/**
 * The lane that a stepper works on, and that its strategy sees. A subclass keeps the log, as sizes or with its text,
 * and writes down what the stepper has decided.
 */
export abstract class SteppedLane implements ContextView {
  /** The caller sets it before each call. */
  coming: ComingCall = {}
  prices: Prices | undefined = undefined
  /** Left out, each call has that of its own model. */
  profile: CacheProfile | undefined = undefined
  /** What the strategy asked for the coming call. */
  cacheOp: CacheOp | undefined = undefined

  constructor(
    readonly lane: string,
    readonly budget: number,
    readonly prompt: Prompt,
    /** The tokens of each prompt that are not in the log. */
    private readonly hidden = 0,
  ) {}

  abstract readonly call: EventNumber
  abstract readonly step: StepNumber
  abstract readonly steps: Steps<Bare>
  /** The `manage_context` summaries so far. */
  abstract readonly archives: number
  /** True if the log gets the ops of the model's own memory calls from elsewhere: from the tool, or from the recording. */
  abstract readonly hasMemoryOps: boolean
  /** The coming call, as the size of the text that only it is shown. */
  protected abstract readonly pending: TransientSize | undefined
  protected abstract readonly names: NamesByResult

  abstract lateResult(reply: ItemNumber): number | undefined
  abstract repeats(reply: ItemNumber): boolean
  abstract content(id: number): Item | undefined
  protected abstract isHead(id: number): boolean
  protected abstract count(text: string): number

  abstract stubTokens(item: SizedItem, op: MaskOp): number
  abstract mask(item: SizedItem, op: MaskOp): void
  abstract release(item: ItemNumber): void
  abstract replace(draft: ReplaceDraft<number>): void
  abstract show(transient: Transient): void
  abstract report(finding: FindingOp): void

  get slots(): readonly Slot<Bare>[] {
    return this.prompt.context.slots
  }

  get headLength(): number {
    const { slots } = this
    let length = 0
    while (length < slots.length && this.isHead(must(slots[length]).item.id)) length++
    return length
  }

  get tokens(): number {
    const { prompt, pending } = this
    const transient = pending ? prompt.transientTokens(pending) : 0
    return prompt.sync(pending).tokens + transient + this.hidden
  }

  get billing(): CallBilling {
    const { coming } = this
    const { sent, keys } = this.prompt.sync(this.pending)
    const { call, longLived } = sent
    const { time = call?.endTime ?? call?.time, model = sent.model } = coming
    const profile = profileFor(model, this.profile)
    const price = atServiceTier(priceOf(this.prices, model ?? '') ?? REFERENCE_PRICE, coming.serviceTier)
    const isSameCache = call && model === sent.model && !changesPartition(call, coming, profile)
    return {
      time,
      profile,
      price: tierOf(price, this.tokens),
      longLived: coming.longLived ?? longLived ?? (time ?? 0) >= (profile.longByDefaultFrom ?? Infinity),
      last: call && { call, slots: sent.segments - FIRST_ITEM_SEGMENT },
      unchangedSlots: Math.max(-1, (isSameCache ? sent.commonSegments(keys) : 0) - FIRST_ITEM_SEGMENT),
      bindsReasoning: bindsReasoning(model),
    }
  }

  /** All the breakpoints of the coming call, as its event is to hold them. Undefined leaves the agent's own. */
  get breakpoints(): CacheBreakpoint[] | undefined {
    return this.cacheOp?.breakpoints.flatMap(({ after, longLived }) => {
      if (after === 'end') return { longLived }
      const items = after === 'system' ? 0 : this.prompt.context.indexOf(after) + 1
      return items > 0 || after === 'system' ? { items, longLived } : []
    })
  }

  newNames(result: ItemNumber): string[] {
    const { context } = this.prompt
    const { names = [], heldBy = [] } = this.names[result] ?? {}
    return names.filter((_, index) => context.indexOf(must(heldBy[index])) < 0)
  }

  tokensOf(start: number, end: number): number {
    const prompt = this.prompt.sync(this.pending)
    return prompt.tokensBefore(end + FIRST_ITEM_SEGMENT) - prompt.tokensBefore(start + FIRST_ITEM_SEGMENT)
  }

  tokensOfText(text: string): number {
    return this.prompt.messageTokens(this.count(text))
  }
}
