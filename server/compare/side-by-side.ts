import { analyse } from '@/server/engine/analyse'
import { dollars, percent, whole } from '@/server/engine/figures'
import { priceOf } from '@/server/engine/prices'
import {
  CAPACITY_CAVEAT,
  capacityOf,
  type Capacity,
  type Hardware,
} from '@/server/engine/simulation/capacity'
import { figuresOf, type Figures } from '@/server/engine/simulation/figures'
import { hindsightOptimum, REGRET_NOTE, regretOf, type Regret } from '@/server/engine/simulation/optimum'
import { REFERENCE_PRICE_NOTE, withReferencePrice } from '@/server/engine/simulation/reference-price'
import { DEFAULT_BUDGET, type Simulation } from '@/server/engine/simulation/result'
import { factsAtRisk } from '@/server/engine/simulation/risk'
import { CANNOT_KNOW, simulate } from '@/server/engine/simulation/simulate'
import { recordedStrategy } from '@/server/engine/strategies/recognise'
import { configure } from '@/server/engine/strategies/registry'
import { settingText, type Setting } from '@/server/engine/strategies/setting'
import type { Strategy } from '@/server/engine/strategies/strategy'
import { optionsFor, type Conditions, type LoadedRun } from './run'
import { figure, type Table } from './table'

export interface Arm {
  readonly run: string
  /** A setting, `optimum`, or for a recorded run what its ops show. */
  readonly strategy: string
  readonly simulated: boolean
  readonly figures: Figures
  readonly factsAtRisk: number
  /** Against the run's hindsight optimum. null for a recorded run, whose figures come from another server. */
  readonly regret: Regret | null
  readonly capacity: Capacity | null
}

export interface SideBySide {
  readonly arms: readonly Arm[]
  readonly caveats: readonly string[]
}

export interface SideBySideOrder extends Conditions {
  readonly settings: readonly Setting[]
  readonly known?: readonly Strategy[] | undefined
  /** The newest observations that the optimum must keep. */
  readonly optimumKeep?: number | undefined
  readonly hardware?: Hardware | undefined
}

function armsOf(run: LoadedRun, order: SideBySideOrder, caveats: Set<string>): Arm[] {
  const { skeleton, facts } = run
  const { settings, hardware } = order
  const arm = (strategy: string, figures: Figures, log: Parameters<typeof factsAtRisk>[0]): Arm => ({
    run: run.id,
    strategy,
    simulated: false,
    figures,
    factsAtRisk: factsAtRisk(log, facts).length,
    regret: null,
    capacity: hardware ? capacityOf(figures, hardware) : null,
  })
  const prices = withReferencePrice(run.prices)
  if (!priceOf(run.prices, skeleton.lanes[0]?.model ?? '')) caveats.add(REFERENCE_PRICE_NOTE)
  const budget = order.budget ?? skeleton.budget ?? DEFAULT_BUDGET
  const recorded = arm(recordedStrategy(skeleton), figuresOf(analyse(skeleton, { prices }), budget), {
    skeleton,
  })
  caveats.add(`The budget${order.budget ? '' : ` of ${run.id}`} is ${whole(budget)} tokens.`)
  if (settings.length === 0) return [recorded]

  const options = { ...optionsFor(run, order), prices }
  const optimum = hindsightOptimum(skeleton, { ...options, keep: order.optimumKeep })
  const simulated = (label: string, simulation: Simulation): Arm => {
    const figures = figuresOf(simulation.analysis, simulation.budget)
    for (const caveat of simulation.caveats) {
      caveats.add(
        simulation.strategy.caveats?.includes(caveat) ? `${simulation.strategy.name}: ${caveat}` : caveat,
      )
    }
    for (const { kind, message } of simulation.findings) if (kind !== 'overflow') caveats.add(message)
    return { ...arm(label, figures, simulation), simulated: true, regret: regretOf(figures.cost, optimum) }
  }
  caveats.add(CANNOT_KNOW).add(REGRET_NOTE)
  if (!optimum.fits)
    caveats.add(`No masking keeps ${run.id} within the budget, so its optimum overflows as little as it can.`)
  return [
    recorded,
    ...settings.map((setting) =>
      simulated(settingText(setting), simulate(skeleton, configure(setting, order.known), options)),
    ),
    simulated('optimum', optimum.simulation),
  ]
}

/** Each run as it was recorded; then, if there are settings, under each of them and under its optimum. */
export function sideBySide(runs: readonly LoadedRun[], order: SideBySideOrder): SideBySide {
  const caveats = new Set<string>()
  const arms = runs.flatMap((run) => armsOf(run, order, caveats))
  if (order.hardware) caveats.add(`Agents at once: ${CAPACITY_CAVEAT}`)
  return { arms, caveats: [...caveats] }
}

export function sideBySideTable({ arms }: SideBySide): Table {
  const columns: [
    title: string,
    value: (arm: Arm) => number | null | undefined,
    format: (value: number | null) => string,
  ][] = [
    ['peak tokens', (arm) => arm.figures.peakTokens, whole],
    ['total tokens', (arm) => arm.figures.promptTokens, whole],
    ['hit rate', (arm) => arm.figures.hitRate, percent],
    ['recomputed', (arm) => arm.figures.recomputedTokens, whole],
    ['peak KV', (arm) => arm.figures.peakKvTokens, whole],
    ['overflows', (arm) => arm.figures.overflows, whole],
    ['cost', (arm) => arm.figures.cost, dollars],
    ['facts at risk', (arm) => arm.factsAtRisk, whole],
    ['regret', (arm) => arm.regret?.share, percent],
    ['prefill', (arm) => arm.capacity?.prefillTokens, whole],
    ['agents at peak', (arm) => arm.capacity?.agentsAtPeak, whole],
    ['agents at mean', (arm) => arm.capacity?.agentsAtMean, whole],
  ]
  const shown = columns.filter(([, value]) => arms.some((arm) => value(arm) !== undefined))
  const several = arms.filter((arm) => !arm.simulated).length > 1
  return {
    title: several ? 'Side by side' : (arms[0]?.run ?? ''),
    columns: [...(several ? ['run'] : []), 'strategy', ...shown.map(([title]) => title)],
    rows: arms.map((arm) => [
      ...(several ? [arm.run] : []),
      arm.simulated ? arm.strategy : `recorded (${arm.strategy})`,
      ...shown.map(([, value, format]) => figure(value(arm), format)),
    ]),
  }
}
