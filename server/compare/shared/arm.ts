import {
  analyse,
  flatPrices,
  outline,
  type Analysis,
  type CallAnalysis,
  type Outline,
  type Prices,
  type Profiled,
  type Settings,
} from '@/server/engine/analysis'
import { PROFILES } from '@/server/engine/cache'
import type { PromptSettings, Skeleton } from '@/server/engine/log'
import {
  factsAtRisk,
  figuresOf,
  simulate,
  simulatedFigures,
  termsOf,
  withReferencePrice,
  type Chosen,
  type Clues,
  type FactAtRisk,
  type Figures,
  type RunDefaults,
  type SimulateOptions,
  type Simulation,
  type SimulationTerms,
} from '@/server/engine/simulation'
import { configure, type Configured, type Setting } from '@/server/engine/strategies'
import { hindsightOptimum, type Optimum } from './optimum'
import type { OptimumOptions, OptimumPlan } from './optimum-plan'
import { OWN_OPS } from './recommendation'
import { NO_STRATEGY } from './sweep'

/** A stored run or branch, without its text. */
export interface BareLog extends Clues {
  readonly id: string
  readonly skeleton: Skeleton
  /** The project's price list. */
  readonly prices: Prices
  readonly defaults: RunDefaults
}

const callNumbers = new WeakMap<Skeleton, ReadonlyMap<number, number>>()

/** A simulation leaves out failed calls and adds memory calls. The others keep the numbers of the run's timeline. */
function numberedAs(recorded: Skeleton, { calls, totals }: Analysis): Analysis {
  const numbers =
    callNumbers.get(recorded) ??
    new Map(analyse(recorded).calls.map(({ event, number }) => [event.id, number]))
  callNumbers.set(recorded, numbers)
  const renumbered = calls.map((call) => {
    const number = numbers.get(call.event.id) ?? call.number
    return number === call.number ? call : { ...call, number }
  })
  return { calls: renumbered, totals }
}

/** One side of a comparison: a log as it was recorded, or under a strategy. */
export class Arm implements Profiled {
  readonly skeleton: Skeleton
  readonly analysis: Analysis
  readonly prompting: PromptSettings
  readonly figures: Figures
  readonly risks: readonly FactAtRisk[]
  #outline: Outline | undefined

  constructor(
    readonly log: BareLog,
    readonly terms: SimulationTerms,
    played: { readonly skeleton: Skeleton; readonly analysis: Analysis; readonly settings: Settings },
    readonly simulation?: Simulation,
  ) {
    this.skeleton = played.skeleton
    this.analysis = simulation ? numberedAs(log.skeleton, played.analysis) : played.analysis
    this.prompting = { rules: played.settings.rules, block: played.settings.profile?.block }
    this.risks = factsAtRisk(simulation ?? played, log.facts)
    this.figures = simulation
      ? simulatedFigures(simulation, this.risks)
      : figuresOf(played.analysis, terms.budget)
  }

  /** Made on demand, since only the contexts need it. */
  get outline(): Outline {
    return (this.#outline ??= outline(this.skeleton, this.prompting, this.analysis))
  }

  /** The agent's own calls in a lane, or in the first lane if this log has none of that name. */
  callsIn(lane: string): CallAnalysis[] {
    const { lanes } = this.skeleton
    const id = (lanes.find((each) => each.id === lane) ?? lanes[0])?.id
    return this.analysis.calls.filter((call) => call.own && call.event.lane === id)
  }
}

/** Enough for all the arms of a comparison, and a few steps of a slider. */
const REMEMBERED = 12

const remembered = new WeakMap<Skeleton, Map<string, Arm>>()

/** While one slider moves, the other arms are not worked out again. */
function rememberArm(log: BareLog, inputs: unknown, make: () => Arm): Arm {
  const known = remembered.get(log.skeleton) ?? new Map<string, Arm>()
  remembered.set(log.skeleton, known)
  const key = JSON.stringify([log.prices, log.defaults, inputs])
  const arm = known.get(key) ?? make()
  known.delete(key)
  known.set(key, arm)
  for (const old of [...known.keys()].slice(0, -REMEMBERED)) known.delete(old)
  return arm
}

const withoutCosts = (skeleton: Skeleton): Skeleton => ({
  ...skeleton,
  events: skeleton.events.map((event) => (event.kind === 'call' ? { ...event, cost: undefined } : event)),
})

/** The figures of the run's own page, whatever the profile. Only a chosen price takes the place of its bill. */
export const recordedArm = (log: BareLog, { budget, price }: Chosen): Arm =>
  rememberArm(log, [budget, price], () => {
    const skeleton = price ? withoutCosts(log.skeleton) : log.skeleton
    const settings = { prices: price ? flatPrices(price) : withReferencePrice(log.prices) }
    const terms = termsOf(log.defaults, { budget, price })
    return new Arm(log, terms, { skeleton, settings, analysis: analyse(skeleton, settings) })
  })

/** Every simulation of a run takes its options from here. */
export function optionsOf(log: BareLog, { budget, profile, price, keepOps }: Chosen): SimulateOptions {
  const { defaults, repeats, names, partial } = log
  return {
    budget: budget ?? defaults.budget,
    profile: profile && PROFILES[profile],
    prices: price ? flatPrices(price) : defaults.prices,
    keepOps,
    repeats,
    names,
    partial,
  }
}

/** For a strategy that may be a user's own, and may read the run's text. */
export function configuredArm(
  log: BareLog,
  chosen: Chosen,
  configured: Configured,
  { summaries, content }: Pick<SimulateOptions, 'summaries' | 'content'> = {},
): Arm {
  const simulation = simulate(log.skeleton, configured, { ...optionsOf(log, chosen), summaries, content })
  return new Arm(log, termsOf(log.defaults, chosen), simulation, simulation)
}

/** Throws a `UserError` for a setting that no strategy takes. */
export const simulatedArm = (
  log: BareLog,
  chosen: Chosen,
  setting: Setting,
  summaries?: SimulateOptions['summaries'],
): Arm =>
  rememberArm(log, [chosen, setting, summaries], () =>
    configuredArm(log, chosen, configure(setting), { summaries }),
  )

/** The same simulation with the run's own ops and nothing more. Savings are stated against it. */
export const ownOpsArm = (log: BareLog, { budget, profile, price }: Chosen): Arm =>
  rememberArm(log, [OWN_OPS, budget, profile, price], () =>
    configuredArm(log, { budget, profile, price, keepOps: true }, NO_STRATEGY),
  )

export interface Best extends Optimum {
  readonly arm: Arm
}

/** For `planOptimum`, which then never masks the newest `keep` observations. */
export function optimumOptions(log: BareLog, chosen: Chosen, keep: number | undefined): OptimumOptions {
  const { budget, profile, prices, partial } = optionsOf(log, chosen)
  return { budget, profile, prices, partial, keep }
}

/** The hindsight optimum. Another thread may have made the plan, from `optimumOptions`. */
export function bestArm(log: BareLog, chosen: Chosen, keep: number | undefined, plan?: OptimumPlan): Best {
  const optimum = hindsightOptimum(log.skeleton, optimumOptions(log, chosen, keep), plan)
  const { simulation } = optimum
  return { ...optimum, arm: new Arm(log, termsOf(log.defaults, chosen), simulation, simulation) }
}
