import { analyse } from '../analyse'
import type { Analysis, CallAnalysis, Settings } from '../analysis'
import { PROFILES, type ProfileName } from '../cache/profiles'
import { outline, type Outline } from '../outline'
import type { Prices } from '../prices'
import type { Profiled } from '../profiled'
import type { PromptSettings } from '../prompts'
import type { Clues } from '../simulation/clues'
import { figuresOf, type Figures } from '../simulation/figures'
import { flatPrices, type FlatPrice } from '../simulation/flat-price'
import { hindsightOptimum, type Optimum } from '../simulation/optimum'
import type { OptimumOptions, OptimumPlan } from '../simulation/optimum-plan'
import { withReferencePrice } from '../simulation/reference-price'
import type { SimulateOptions, Simulation } from '../simulation/result'
import { factsAtRisk, type FactAtRisk } from '../simulation/risk'
import { simulate } from '../simulation/simulate'
import type { Skeleton } from '../skeleton'
import { configure } from '../strategies/registry'
import type { Setting } from '../strategies/setting'

/** A stored run or branch, without its text. */
export interface BareLog extends Clues {
  readonly id: string
  readonly skeleton: Skeleton
  readonly prices: Prices
}

/** What all arms of a comparison share. */
export interface Terms {
  readonly budget: number
  readonly profile: ProfileName
  readonly keepOps: boolean
  /** Takes the place of the price list. */
  readonly price: FlatPrice | undefined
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
    budget: number,
    played: { readonly skeleton: Skeleton; readonly analysis: Analysis; readonly settings: Settings },
    readonly simulation?: Simulation,
  ) {
    this.skeleton = played.skeleton
    this.analysis = played.analysis
    this.prompting = { rules: played.settings.rules, block: played.settings.profile?.block }
    this.figures = figuresOf(played.analysis, budget)
    this.risks = factsAtRisk(simulation ?? played, log.facts)
  }

  /** Made on demand, since only the contexts need it. */
  get outline(): Outline {
    return (this.#outline ??= outline(this.skeleton, this.prompting))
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
  const key = JSON.stringify([log.prices, inputs])
  const arm = known.get(key) ?? make()
  known.delete(key)
  known.set(key, arm)
  for (const old of [...known.keys()].slice(0, -REMEMBERED)) known.delete(old)
  return arm
}

const pricesOf = (log: BareLog, { price }: Terms): Prices =>
  price ? flatPrices(price) : withReferencePrice(log.prices)

const withoutCosts = (skeleton: Skeleton): Skeleton => ({
  ...skeleton,
  events: skeleton.events.map((event) => (event.kind === 'call' ? { ...event, cost: undefined } : event)),
})

/** Its tokens and cache hits are the log's own, whatever the profile. It is costed at the other arms' prices. */
export const recordedArm = (log: BareLog, terms: Terms): Arm =>
  rememberArm(log, [terms.budget, terms.price], () => {
    const skeleton = withoutCosts(log.skeleton)
    const settings = { prices: pricesOf(log, terms) }
    return new Arm(log, terms.budget, { skeleton, settings, analysis: analyse(skeleton, settings) })
  })

const optionsOf = (log: BareLog, terms: Terms): SimulateOptions => ({
  budget: terms.budget,
  profile: PROFILES[terms.profile],
  keepOps: terms.keepOps,
  prices: pricesOf(log, terms),
  repeats: log.repeats,
})

/** Throws a `UserError` for a setting that no strategy takes. */
export const simulatedArm = (
  log: BareLog,
  terms: Terms,
  setting: Setting,
  summaries?: SimulateOptions['summaries'],
): Arm =>
  rememberArm(log, [terms, setting, summaries], () => {
    const simulation = simulate(log.skeleton, configure(setting), { ...optionsOf(log, terms), summaries })
    return new Arm(log, terms.budget, simulation, simulation)
  })

export interface Best extends Optimum {
  readonly arm: Arm
}

/** For `planOptimum`, which then never masks the newest `keep` observations. */
export function optimumOptions(log: BareLog, terms: Terms, keep: number): OptimumOptions {
  const { budget, profile, prices } = optionsOf(log, terms)
  return { budget, profile, prices, keep }
}

/** The hindsight optimum, from the plan that was made with these options. */
export function bestArm(log: BareLog, options: OptimumOptions, plan: OptimumPlan): Best {
  const optimum = hindsightOptimum(log.skeleton, options, plan)
  const { simulation } = optimum
  return { ...optimum, arm: new Arm(log, simulation.budget, simulation, simulation) }
}
