import { max, sum } from 'd3-array'
import { must } from '@/server/common/control'
import { configuredArm, ownOpsArm, type BareLog } from '@/server/compare/shared/arm'
import { analyse, ANY_MODEL } from '@/server/engine/analysis'
import { profileFor } from '@/server/engine/cache'
import type { Log, SkeletonEvent } from '@/server/engine/log'
import { fetchesOf, type Simulation } from '@/server/engine/simulation'
import { configure } from '@/server/engine/strategies'
import {
  EARLIER_COMPACTION_TOKENS,
  isPlainToolName,
  STRATEGY_REMEDIES,
  type RunRemedies,
  type StrategyRemedy,
} from './remedies'
import type { RemedyId } from './shared/measures'
import { storedDollars } from './shared/stored-dollars'
import { calledTools, schemaShares } from './shared/tool-schemas'

export const NO_REMEDIES: RunRemedies = { base: null, outcomes: [], tools: [] }

/** What a simulation would save if some of its events were others. */
function savingWith(
  { skeleton, settings, analysis }: Simulation,
  change: (event: SkeletonEvent) => SkeletonEvent,
): number {
  const changed = analyse({ ...skeleton, events: skeleton.events.map(change) }, settings)
  return (analysis.totals.cost ?? 0) - (changed.totals.cost ?? 0)
}

/** Only Anthropic sells the longer lifetime, and lets the client choose. */
function lifetimeSaving(own: Simulation, longLived: boolean): number {
  const models = new Map(own.skeleton.lanes.map(({ id, model }) => [id, model]))
  return savingWith(own, (event) =>
    event.kind === 'call' && profileFor(event.model ?? models.get(event.lane)).name === 'anthropic'
      ? { ...event, longLived, breakpoints: event.breakpoints?.map((each) => ({ ...each, longLived })) }
      : event,
  )
}

/** The run is simulated once without all its unused schemas, and the saving is shared among them by size. */
function toolSavings(own: Simulation, log: Log): RunRemedies['tools'] {
  const lists = log.events.map((event) =>
    event.kind === 'preamble' && event.tools ? schemaShares(event.tools) : null,
  )
  const offered = lists.filter((list) => list !== null)
  if (offered.length === 0) return []
  const called = calledTools(log)
  const names = [...new Set(offered.flatMap((list) => [...list.keys()]))].filter(isPlainToolName)
  const unused = names.filter((name) => !called.has(name))
  const saving = savingWith(own, (event) => {
    // A recorded event's id is its position in the log.
    const list = lists[event.id]
    if (event.kind !== 'preamble' || !event.tools || !list) return event
    const tokens = Math.round(event.tools.tokens * (1 - sum(unused, (name) => list.get(name))))
    return { ...event, tools: { ...event.tools, tokens } }
  })
  const sizeOf = (name: string): number => max(offered, (list) => list.get(name)) ?? 0
  const size = sum(unused, sizeOf)
  return names.map((name) => [name, called.has(name) ? null : storedDollars((saving * sizeOf(name)) / size)])
}

/** Simulates every remedy on one run. A model with no price counts for nothing, as it does in the bill. */
export function remediesOf(given: BareLog, log: Log): RunRemedies {
  const prices = Object.entries(given.defaults.prices).filter(
    ([model]) => model !== ANY_MODEL || ANY_MODEL in given.prices,
  )
  const run = { ...given, defaults: { ...given.defaults, prices: Object.fromEntries(prices) } }
  const own = ownOpsArm(run, {})
  const base = own.figures.cost
  if (!base) return NO_REMEDIES
  const played = must(own.simulation)
  const ownFetches = fetchesOf(played, own.risks).cost
  const under = ({ setting, ...chosen }: StrategyRemedy): [saving: number, facts: number] => {
    const { simulation, analysis, risks } = configuredArm(run, chosen, configure(setting))
    // Also without a tool for it: the agent then repeats the action. Else a strategy would gain by hiding what is needed.
    const cost = (analysis.totals.cost ?? base) + fetchesOf(must(simulation), risks).cost - ownFetches
    return [base - cost, risks.length - own.risks.length]
  }
  const outcomes: [RemedyId, number, number][] = [
    ['payback', ...under(STRATEGY_REMEDIES.payback)],
    ['mask', ...under(STRATEGY_REMEDIES.mask)],
    ['longCache', lifetimeSaving(played, true), 0],
    ['shortCache', lifetimeSaving(played, false), 0],
  ]
  // A run that stayed below the threshold would have gone as it did, with its own compactions.
  if (own.figures.peakTokens > EARLIER_COMPACTION_TOKENS)
    outcomes.push(['compactEarlier', ...under(STRATEGY_REMEDIES.compactEarlier)])
  return {
    base: storedDollars(base),
    outcomes: outcomes
      .map(([id, saving, facts]) => [id, storedDollars(saving), facts] as const)
      .filter(([, saving, facts]) => saving !== 0 || facts !== 0),
    tools: toolSavings(played, log),
  }
}
