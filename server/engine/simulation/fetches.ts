import { group, sum } from 'd3-array'
import type { CallAnalysis } from '../analysis/analysis'
import { tierOf, type Price } from '../analysis/prices'
import { profileFor, type CacheProfile } from '../cache/profiles'
import { RECALL_TOOL } from '../log/memory/recall'
import { Prompts } from '../log/prompts'
import { offersRecall } from '../strategies/recall'
import type { Strategy } from '../strategies/strategy'
import { figuresOf, type Figures } from './figures'
import type { Simulation } from './result'
import type { FactAtRisk } from './risk'

/** What a model writes to call `recall`, with the provider's framing of a tool call. */
const REQUEST_TOKENS = 50

/** What a search of Scroll's or a query of ACM's gives back: an extract, and not the whole text. */
const ANSWER_TOKENS = 200

/** The calls that the model would add to fetch back what a strategy took out of view. */
interface Fetches {
  readonly calls: number
  /** Their prompts and replies. */
  readonly tokens: number
  /** In US dollars, with what the fetched text adds to later calls. */
  readonly cost: number
}

function writeRate({ event }: CallAnalysis, price: Price, profile: CacheProfile, asksLong: boolean): number {
  if (profile.lookBack === undefined) return price.input
  return (event.breakpoints?.at(-1)?.longLived ?? asksLong) ? price.longCacheWrite : price.cacheWrite
}

/** Whether it has a way of its own to get text back, as Scroll and ACM have. */
const offersQueries = ({ recallable, tools = [] }: Strategy): boolean =>
  Boolean(recallable) && tools.some(({ name }) => name !== RECALL_TOOL.name)

/** By each item under a summary that a model wrote: the tokens of that summary's range, which a query reads. */
function archivesOf({ skeleton, summaries }: Simulation): Map<number, number> {
  const written = summaries.filter((summary) => summary.written)
  const messages = written.length > 0 ? skeleton.events.filter((event) => event.kind === 'message') : []
  const sizes = new Map<number, number>(messages.map(({ id, tokens }) => [id, tokens]))
  return new Map(
    written.flatMap(({ items }) => {
      const tokens = sum(items, (id) => sizes.get(id))
      return items.map((id) => [id, tokens] as const)
    }),
  )
}

/**
 * One fetch for each fact that was used while a stub stood for its holder. A fetch is one more call on the cached
 * prompt. The holder's text comes back at its first fetch, and is paid for at each call until a compaction removes it.
 *
 * A strategy with queries of its own pays for one for each holder that a reply needs, also if that was evicted or
 * summarised. Nobody knows what a placeholder would have kept, so its range is not queried.
 */
export function fetchesOf(simulation: Simulation, risks: readonly FactAtRisk[]): Fetches {
  const { skeleton, analysis, settings, strategy } = simulation
  const fetches = { calls: 0, tokens: 0, cost: 0 }
  const [hasQueries, hasRecall] = [offersQueries(strategy), offersRecall(strategy)]
  const archives = hasQueries ? archivesOf(simulation) : undefined
  const isQueried = ({ fate, holder }: FactAtRisk): boolean =>
    hasQueries && (fate === 'dropped' || (fate === 'masked' && !hasRecall) || Boolean(archives?.has(holder)))
  const byReply = group(
    risks.filter((risk) => risk.fate === 'masked' || isQueried(risk)),
    ({ use }): number | undefined => use,
  )
  if (byReply.size === 0) return fetches
  const prompts = new Prompts(skeleton.lanes, { rules: settings.rules })
  /** By lane and holder: the tokens that its fetches have added to the prompt. */
  const fetchedBy = new Map(skeleton.lanes.map(({ id }) => [id, new Map<number, number>()]))
  let next = 0
  for (const event of skeleton.events) {
    const prompt = prompts.lane(event.lane)
    prompts.apply(event, prompt)
    const { context } = prompt
    const fetched = fetchedBy.get(event.lane) ?? new Map<number, number>()
    if (event.kind === 'replace')
      for (const holder of fetched.keys()) if (context.indexOf(holder) < 0) fetched.delete(holder)
    const call = event.kind === 'call' ? analysis.calls[next++] : undefined
    if (!call?.price) continue
    const price = tierOf(call.price, call.promptTokens)
    const profile = profileFor(prompt.sent.model, settings.profile)
    const write = writeRate(call, price, profile, prompt.sent.longLived ?? false)
    let added = sum(fetched.values())
    let dollars = added * (call.cacheBreak ? write : price.cacheRead)
    /** A call that brings `returned` tokens into the prompt. */
    const fetch = (holder: number, returned: number): void => {
      const tokens = REQUEST_TOKENS + returned
      dollars +=
        (call.promptTokens + added) * price.cacheRead + REQUEST_TOKENS * price.output + tokens * write
      fetches.calls++
      fetches.tokens += call.promptTokens + added + REQUEST_TOKENS
      fetched.set(holder, (fetched.get(holder) ?? 0) + tokens)
      added += tokens
    }
    const needed = byReply.get(call.event.reply) ?? []
    for (const { holder } of needed.filter((risk) => !isQueried(risk))) {
      const item = context.slots[context.indexOf(holder)]?.item
      // Otherwise its stub went in a compaction, which would have taken the text too.
      if (item) fetch(holder, fetched.has(holder) ? 0 : prompt.messageTokens(item.tokens))
    }
    for (const holder of new Set(needed.filter(isQueried).map(({ holder }) => holder))) {
      fetch(holder, ANSWER_TOKENS)
      const archived = archives?.get(holder)
      if (archived === undefined) continue
      // A second model call reads the whole range, with no cache, and writes the answer.
      dollars += archived * price.input + ANSWER_TOKENS * price.output
      fetches.calls++
      fetches.tokens += archived + ANSWER_TOKENS
    }
    fetches.cost += dollars / 1e6
  }
  return fetches
}

/** A strategy that offers a way to get text back is charged for its fetches, as auxiliary calls. */
export function simulatedFigures(simulation: Simulation, risks: readonly FactAtRisk[]): Figures {
  const figures = figuresOf(simulation.analysis, simulation.budget)
  if (!offersRecall(simulation.strategy) && !offersQueries(simulation.strategy)) return figures
  const { calls, tokens, cost } = fetchesOf(simulation, risks)
  return {
    ...figures,
    auxiliaryCalls: figures.auxiliaryCalls + calls,
    auxiliaryTokens: figures.auxiliaryTokens + tokens,
    cost: figures.cost === null ? null : figures.cost + cost,
  }
}
