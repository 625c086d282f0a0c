import { calcPrice, type ModelPrice, type PriceCalculation, type PriceContext } from '@pydantic/genai-prices'
import { LRUCache } from 'lru-cache'
import { z } from 'zod'
import { ANY_MODEL, type Price, type Prices } from './prices'
import { longWriteFactor, RECENT_MODELS, RECENT_SERVICE_TIERS } from './recent-prices'

const dollars = z.number().min(0).max(1e6)

/** A user's price for a model, or for `*`, from a day on. */
export const priceEntrySchema = z.object({
  model: z
    .string()
    .trim()
    .min(1)
    .max(500)
    .regex(/^\P{Cc}*$/u),
  since: z.iso.date(),
  input: dollars,
  output: dollars,
  cacheRead: dollars,
  cacheWrite: dollars,
  longCacheWrite: dollars,
})

export type PriceEntry = z.infer<typeof priceEntrySchema>

/** A log or a skeleton. */
interface Priceable {
  readonly events: readonly {
    readonly kind: string
    readonly model?: string | undefined
    readonly time?: number | undefined
  }[]
}

const LAST_INSTANT = Date.UTC(9999, 11, 31)

function rateAt(rate: ModelPrice[string], promptTokens: number): number | undefined {
  if (typeof rate !== 'object') return rate
  return rate.tiers.findLast(({ start }) => promptTokens > start)?.price ?? rate.base
}

/** A provider that lists no price for the cache bills those tokens as input. */
function priceFrom(id: string, listed: ModelPrice, from = 0): Price | undefined {
  const rate = (name: string): number | undefined => rateAt(listed[name], from + 1)
  const input = rate('input_mtok')
  if (input === undefined) return undefined
  const cacheWrite = rate('cache_write_mtok')
  const starts = Object.values(listed).flatMap((rate) => (typeof rate === 'object' ? rate.tiers : []))
  const tokens = Math.min(...starts.map(({ start }) => start).filter((start) => start > from))
  const price = tokens < Infinity ? priceFrom(id, listed, tokens) : undefined
  return {
    input,
    output: rate('output_mtok') ?? 0,
    cacheRead: rate('cache_read_mtok') ?? input,
    cacheWrite: cacheWrite ?? input,
    longCacheWrite: rate('cache_write_1h_mtok') ?? (cacheWrite ? cacheWrite * longWriteFactor(id) : input),
    ...(price && { above: { tokens, price } }),
  }
}

/** The bundled data has tiers only from October 2026, so earlier calls take the factors that held by this day. */
const TIERS_KNOWN = Date.UTC(2026, 10, 1)

/** A tier's factor is that of its input rate. The makers' other rates follow it, give or take their rounding. */
function serviceTiersOf({ model, provider }: PriceCalculation, time: number): Record<string, number> {
  const factors: Record<string, number> = {}
  for (const [pattern, added] of RECENT_SERVICE_TIERS)
    if (pattern.test(model.id)) Object.assign(factors, added)
  const alone = { ...provider, models: [{ ...model, match: { equals: model.id } }] }
  const timestamp = new Date(Math.max(time, TIERS_KNOWN))
  const inputAt = (priceContext: PriceContext): number | undefined =>
    rateAt(calcPrice({}, model.id, { provider: alone, timestamp, priceContext })?.model_price.input_mtok, 1)
  const standard = inputAt({})
  for (const { when } of model.price_variants ?? []) {
    const input = inputAt(when)
    if (!input || !standard || input === standard) continue
    for (const name of Object.values(when)) factors[name] = input / standard
  }
  return factors
}

/** The maker's price at a time, mostly from genai-prices' bundled data. Gateways put their own names in front of a model's. */
export function listPrice(model: string, time: number): Price | undefined {
  const name = model.replace(/^.*\/|^(\w+\.)?anthropic\./g, '')
  if (name === '' || name === ANY_MODEL) return undefined
  const timestamp = new Date(time)
  const found =
    calcPrice({}, name, { timestamp, provider: RECENT_MODELS }) ?? calcPrice({}, name, { timestamp })
  const price = found && priceFrom(found.model.id, found.model_price)
  if (!price) return undefined
  const serviceTiers = serviceTiersOf(found, time)
  return Object.keys(serviceTiers).length > 0 ? { ...price, serviceTiers } : price
}

const MINUTE_MS = 60_000
const recent = new LRUCache<string, { readonly price: Price | undefined }>({ max: 100 })

/** The runs of a data set share a model and often a time, and a search of the list takes as long as a short run's analysis. */
function listPriceNear(model: string, time: number): Price | undefined {
  const key = `${Math.floor(time / MINUTE_MS)} ${model}`
  const known = recent.get(key) ?? { price: listPrice(model, time) }
  recent.set(key, known)
  return known.price
}

function ownPrice(entries: readonly PriceEntry[], wanted: string, time: number): Price | undefined {
  const inForce = entries.filter(({ model, since }) => model === wanted && Date.parse(since) <= time)
  const [entry] = inForce.sort((a, b) => b.since.localeCompare(a.since))
  if (!entry) return undefined
  const { model, since, ...price } = entry
  return price
}

/**
 * The prices of a log's models, each as it stood at the model's first call, or today if the log has no times.
 * A user's entry comes before the list price, and one for `*` after it. A model with none of these has no cost.
 * A service tier multiplies a user's price as it does the list price.
 */
export function pricesFor(
  log: Priceable,
  defaultModel: string | undefined,
  entries: readonly PriceEntry[] = [],
): Prices {
  const firstCalls = new Map<string, number | undefined>()
  for (const { kind, model = defaultModel ?? ANY_MODEL, time } of log.events) {
    if (kind !== 'call' || firstCalls.get(model) !== undefined) continue
    firstCalls.set(model, time !== undefined && time >= 0 && time <= LAST_INSTANT ? time : undefined)
  }
  const [start] = firstCalls.values()
  for (const model of [defaultModel ?? ANY_MODEL, ANY_MODEL])
    if (!firstCalls.has(model)) firstCalls.set(model, start)
  return Object.fromEntries(
    [...firstCalls].flatMap(([model, time = Date.now()]) => {
      const [own, listed] = [ownPrice(entries, model, time), listPriceNear(model, time)]
      const price =
        own && listed?.serviceTiers ? { ...own, serviceTiers: listed.serviceTiers } : (own ?? listed)
      return price ? [[model, price]] : []
    }),
  )
}
