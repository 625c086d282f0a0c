import { sum } from 'd3-array'
import type { CallAnalysis } from './analysis'
import { priceOf, tierOf, type Price, type Prices } from './prices'
import type { Profiled } from './profiled'

const LABELS = {
  reread: 'Context read from the cache',
  broken: 'Recomputed after cache breaks',
  fresh: 'New input',
  output: 'Output',
  unsplit: 'Calls with no price to split by',
} as const

type Kind = keyof typeof LABELS
type Split = Partial<Record<Kind, readonly [tokens: number, cost: number]>>

export interface Outlay {
  readonly label: string
  readonly tokens: number
  /** In US dollars. */
  readonly cost: number
  /** Of the run's cost, from 0 to 1. */
  readonly share: number
}

/** An estimate already holds the price of cache writes. A recorded cost is shared out as the price list would. */
function splitOf(call: CallAnalysis, cost: number, price: Price | undefined): Split {
  const { promptTokens, cachedTokens, completionTokens, costSource, cacheBreak } = call
  const whole: Split = { unsplit: [promptTokens + completionTokens, cost] }
  if (!price) return whole
  const tier = tierOf(price, promptTokens)
  const missed = Math.max(0, promptTokens - cachedTokens)
  const [reread, output] = [(cachedTokens * tier.cacheRead) / 1e6, (completionTokens * tier.output) / 1e6]
  const input = costSource === 'recorded' ? (missed * tier.input) / 1e6 : Math.max(0, cost - reread - output)
  if (reread + output + input === 0) return cost > 0 ? whole : {}
  const scale = cost / (reread + output + input)
  const lost = Math.min(missed, cacheBreak?.lostTokens ?? 0)
  const broken = lost > 0 ? (input * lost) / missed : 0
  return {
    reread: [cachedTokens, reread * scale],
    broken: [lost, broken * scale],
    fresh: [missed - lost, (input - broken) * scale],
    output: [completionTokens, output * scale],
  }
}

/** Where a run's cost went, the dearest first. The costs add up to the run's. Empty for a run with no cost. */
export function spendingOf(
  { skeleton, analysis }: Pick<Profiled, 'skeleton' | 'analysis'>,
  prices: Prices | undefined,
): Outlay[] {
  const models = new Map(skeleton.lanes.map(({ id, model }) => [id, model]))
  const splits = analysis.calls.flatMap((call) => {
    const { event, cost } = call
    if (cost === undefined || event.origin === 'inherited') return []
    return splitOf(call, cost, priceOf(prices, event.model ?? models.get(event.lane) ?? ''))
  })
  const outlays = (Object.keys(LABELS) as Kind[]).map((kind) => ({
    label: LABELS[kind],
    tokens: sum(splits, (split) => split[kind]?.[0]),
    cost: sum(splits, (split) => split[kind]?.[1]),
  }))
  const total = sum(outlays, ({ cost }) => cost)
  return outlays
    .filter(({ cost }) => cost > 0)
    .sort((a, b) => b.cost - a.cost)
    .map((outlay) => ({ ...outlay, share: outlay.cost / total }))
}
