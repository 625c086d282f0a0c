import { must } from '@/server/common/control'
import type { CacheBreak } from '../cache/breaks'
import { LaneCache, type Covered, type SizedCall } from '../cache/lane-cache'
import { PrefixCache } from '../cache/prefix-cache'
import { isOwnCall } from '../log/counts'
import type { Prompt } from '../log/prompt'
import { Prompts } from '../log/prompts'
import type { Skeleton, SkeletonCall, SkeletonEvent, SkeletonLane } from '../log/skeleton'
import { totalsOf, type Analysis, type CallAnalysis, type Settings } from './analysis'
import { atServiceTier, costOf, priceOf, type Price } from './prices'
import { splitOf } from './spending'

interface LaneState {
  readonly lane: SkeletonLane
  readonly cache: LaneCache
  readonly prompt: Prompt
  /** The last known gap, which calls without a recorded size are taken to have too. */
  gap: number
  calls: number
}

/**
 * A log that is written as the reply streams can keep the count of its first few tokens, as Claude Code's do. No
 * tokenizer is twice as thrifty as the stand-in, so a count under half the reply's size is such a placeholder.
 */
function recordedOutput({ usage, outputTokens, origin }: SkeletonCall, scale: number): number | undefined {
  const recorded = usage?.completionTokens
  if (recorded === undefined || origin === 'replayed') return recorded
  return recorded < (outputTokens * Math.min(1, scale)) / 2 ? undefined : recorded
}

/** The one pass over a skeleton. A strategy feeds it events as it makes them, and reads prompts in between. */
export class Analyser {
  readonly prompts: Prompts
  readonly #calls: CallAnalysis[] = []
  readonly #lanes = new Map<string, LaneState>()
  readonly #server = new PrefixCache()
  /** That of the last event, which the next one nearly always shares. */
  #current: LaneState | undefined
  #position = 0

  constructor(
    private readonly lanes: readonly SkeletonLane[],
    private readonly settings: Settings = {},
  ) {
    this.prompts = new Prompts(lanes, { rules: settings.rules, block: settings.profile?.block })
  }

  /** The size that the lane's next prompt would have now, with the tokens that are not in the log. */
  promptTokens(lane: string): number {
    const { prompt, gap } = this.#stateOf(lane)
    return prompt.sync().tokens + gap
  }

  push(event: SkeletonEvent): void {
    const { kind, lane } = event
    const state = this.#current?.lane.id === lane ? this.#current : (this.#current = this.#stateOf(lane))
    const slot = this.prompts.apply(event, state.prompt)
    if (kind === 'call') this.#calls.push(this.#call(event, state))
    else if (kind === 'message') state.cache.appended(event, state.prompt)
    else state.cache.changed(event, slot)
    this.#position++
  }

  finish(): Analysis {
    return { calls: this.#calls, totals: totalsOf(this.#calls) }
  }

  /** Made at a lane's first use, by when a fork has its context. */
  #stateOf(id: string): LaneState {
    let state = this.#lanes.get(id)
    if (state) return state
    const lane = must(
      this.lanes.find((candidate) => candidate.id === id),
      'The lane',
    )
    const cache = new LaneCache(this.#server, lane.model, this.settings.profile)
    this.#lanes.set(
      id,
      (state = { lane, cache, prompt: this.prompts.lane(id), gap: lane.calibration.hidden, calls: 0 }),
    )
    return state
  }

  #call(event: SkeletonCall, state: LaneState): CallAnalysis {
    const { cache } = state
    const recorded = !this.settings.ignoreRecorded && event.origin !== 'carried'
    const usage = recorded ? event.usage : undefined
    const exact = this.settings.exact?.[event.id]
    const prompt = state.prompt.sync(event)
    const transientTokens = prompt.transientTokens(event)
    const counted = prompt.tokens + transientTokens
    if (event.origin === 'carried') state.gap = event.gap ?? state.gap
    const promptTokens = usage?.promptTokens || (exact?.promptTokens ?? counted + state.gap)
    if (usage?.promptTokens && event.origin !== 'replayed') state.gap = Math.max(0, promptTokens - counted)

    const model = event.model ?? cache.model
    const standard = priceOf(this.settings.prices, model)
    const price = standard && atServiceTier(standard, event.serviceTier)
    const call = { event, model, prompt, promptTokens, transientTokens, usage, exact }
    const { sharedTokens, predictedTokens, covered, cacheBreak } = cache.send(call)
    const cachedTokens = usage?.cachedTokens ?? predictedTokens
    const { scale } = prompt.options
    const output = recordedOutput(event, scale)
    const completionTokens = output ?? Math.round(event.outputTokens * scale)
    const recordedCost = recorded ? event.cost : undefined
    const pricedCost = price && costAt(price, call, covered, cachedTokens, completionTokens)
    const analysed: CallAnalysis & { cacheBreak: CacheBreak | undefined } = {
      event,
      position: this.#position,
      number: ++state.calls,
      own: isOwnCall(event, state.lane),
      promptTokens,
      promptSource: usage?.promptTokens ? 'recorded' : exact ? 'exact' : 'estimated',
      gapTokens: promptTokens - counted,
      sharedTokens,
      cachedTokens,
      cachedSource: usage?.cachedTokens === undefined ? 'estimated' : 'recorded',
      predictedCachedTokens: predictedTokens,
      kvTokens: promptTokens - (cache.profile.selfHosted ? prompt.freedTokens : 0),
      completionTokens,
      completionSource: output === undefined ? 'estimated' : 'recorded',
      price,
      pricedCost,
      cost: recordedCost ?? pricedCost,
      costSource: recordedCost === undefined ? 'estimated' : 'recorded',
      cacheBreak: undefined,
    }
    if (!cacheBreak || !analysed.own) return analysed
    const { cause, lostTokens, segment, op } = cacheBreak
    const lostCost = splitOf(analysed, lostTokens).broken?.cost
    // Not spread: V8 would give each copy a shape of its own, and a simulation may break the cache at every call.
    analysed.cacheBreak = { cause, lostTokens, segment, op, lostCost }
    return analysed
  }
}

/** Where the log does not say what was written to the cache, all that missed before the last breakpoint is taken to have been. */
function costAt(
  price: Price,
  call: SizedCall,
  covered: Covered,
  cachedTokens: number,
  completionTokens: number,
): number | undefined {
  const { event, usage, promptTokens } = call
  if (event.status !== 'ok' && !usage) return undefined
  const written = Math.max(0, covered.tokens - cachedTokens)
  const reported = usage?.cachedTokens !== undefined
  const cacheWriteTokens = reported ? (usage.cacheWriteTokens ?? 0) : written
  const longCacheWriteTokens =
    (reported ? usage.longCacheWriteTokens : undefined) ??
    Math.min(cacheWriteTokens, Math.max(0, covered.longTokens - cachedTokens))
  return costOf(
    { promptTokens, cachedTokens, cacheWriteTokens, longCacheWriteTokens, completionTokens },
    price,
  )
}

export function analyse(skeleton: Skeleton, settings: Settings = {}): Analysis {
  const analyser = new Analyser(skeleton.lanes, settings)
  for (const event of skeleton.events) analyser.push(event)
  return analyser.finish()
}
