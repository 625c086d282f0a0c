import { z } from 'zod'
import { must, UserError } from '@/server/common/control'
import type { FactUses } from '@/server/engine/analysis'
import type { Skeleton } from '@/server/engine/log'
import { factsAtRisk, simulate, simulatedFigures, type SimulateOptions } from '@/server/engine/simulation'
import {
  appendOnly,
  configure,
  paramValueSchema,
  settingText,
  type Configured,
  type Setting,
  type Strategy,
  type StrategyParams,
} from '@/server/engine/strategies'
import { OWN_OPS } from './recommendation'

const MOST_SETTINGS = 1000

/** For each strategy, the values to try of some of its parameters. Every combination is one setting. */
export const gridSchema = z
  .array(z.object({ strategy: z.string(), values: z.record(z.string(), z.array(paramValueSchema).min(1)) }))
  .min(1)

export type Grid = z.infer<typeof gridSchema>

export const DEFAULT_GRID: Grid = [
  { strategy: 'append-only', values: {} },
  { strategy: 'sliding-window', values: {} },
  { strategy: 'summarize', values: { threshold: [0.5, 0.8], keep: [4, 10] } },
  { strategy: 'mask', values: { keep: [2, 4, 8, 16], every: [1, 4, 8, 16] } },
  { strategy: 'obsdrop', values: { keep: [4, 8, 16] } },
  { strategy: 'swe-mem', values: { rangeShare: [0.3, 0.6] } },
  { strategy: 'acm', values: { threshold: [0.5, 0.8] } },
  { strategy: 'scroll', values: { target: [0.5, 1], age: [true, false] } },
  { strategy: 'payback', values: { keep: [12, 24] } },
]

export function settingsOf(grid: Grid): Setting[] {
  const sizes = grid.map(({ values }) => Object.values(values).reduce((size, list) => size * list.length, 1))
  const size = sizes.reduce((sum, each) => sum + each, 0)
  if (size > MOST_SETTINGS)
    throw new UserError(`The grid has ${size} settings, and a sweep takes at most ${MOST_SETTINGS}.`)
  const settings = grid.flatMap(({ strategy, values }) =>
    Object.entries(values)
      .reduce<StrategyParams[]>(
        (all, [name, list]) => all.flatMap((params) => list.map((value) => ({ ...params, [name]: value }))),
        [{}],
      )
      .map((params) => ({ strategy, params })),
  )
  return [...new Map(settings.map((setting) => [settingText(setting), setting])).values()]
}

/** One setting over all runs. Figures are means for a run, unless they say otherwise. */
export interface SweepPoint {
  readonly setting: Setting
  /** As `settingText` gives it. */
  readonly label: string
  readonly runs: number
  readonly calls: number
  /** null unless every run has a price. */
  readonly cost: number | null
  readonly peakTokens: number
  /** The largest prompt of any run. */
  readonly maxTokens: number
  readonly promptTokens: number
  /** Over the tokens of all runs. */
  readonly hitRate: number | null
  readonly recomputedTokens: number
  readonly prefillTokens: number
  readonly peakKvTokens: number
  readonly meanKvTokens: number
  /** null unless every run came with its facts. */
  readonly factsAtRisk: number | null
  /** The number of runs with a prompt over the budget. */
  readonly overflowingRuns: number
}

/** A run's own options come before those of the sweep. */
export interface SweptRun extends Omit<SimulateOptions, 'rules' | 'summaries'> {
  readonly skeleton: Skeleton
  readonly facts?: FactUses | undefined
}

const SUMMED = [
  'runs',
  'calls',
  'cost',
  'peakTokens',
  'promptTokens',
  'cachedTokens',
  'recomputedTokens',
  'prefillTokens',
  'peakKvTokens',
  'meanKvTokens',
  'factsAtRisk',
  'overflowingRuns',
] as const

/** One setting's sums over one or more runs. NaN stands for a figure that some run lacks. */
export type SweepTally = Record<(typeof SUMMED)[number] | 'maxTokens', number>

/** With `keepOps`, it gives the run as it was, reckoned as every other arm is. */
export const NO_STRATEGY: Configured = { strategy: appendOnly, params: {} }

/** One run under each setting, and last under its own ops. Empty for a run in which the agent made no call. */
export function talliesOf(
  run: SweptRun,
  settings: readonly Configured[],
  given: SimulateOptions,
): SweepTally[] {
  const { skeleton, facts, repeats, names, content, partial, prices = given.prices } = run
  const { budget = given.budget, profile = given.profile, keepOps = given.keepOps } = run
  const { rules, summaries } = given
  // Written out, since a spread has another layout from run to run, and compiled code is then thrown away.
  const options = {
    budget,
    profile,
    rules,
    keepOps,
    summaries,
    repeats,
    names,
    content,
    prices,
    partial,
    count: undefined,
  } satisfies Record<keyof SimulateOptions, unknown>
  return [...settings, NO_STRATEGY].flatMap((configured) => {
    const simulation = simulate(
      skeleton,
      configured,
      configured === NO_STRATEGY ? { ...options, keepOps: true } : options,
    )
    const risks = facts && factsAtRisk(simulation, facts)
    const figures = simulatedFigures(simulation, risks ?? [])
    const {
      calls,
      peakTokens,
      promptTokens,
      cachedTokens,
      recomputedTokens,
      prefillTokens,
      peakKvTokens,
      meanKvTokens,
    } = figures
    if (calls === 0) return []
    return {
      runs: 1,
      calls,
      cost: figures.cost ?? NaN,
      peakTokens,
      maxTokens: peakTokens,
      promptTokens,
      cachedTokens,
      recomputedTokens,
      prefillTokens,
      peakKvTokens,
      meanKvTokens,
      factsAtRisk: risks?.length ?? NaN,
      overflowingRuns: figures.overflows > 0 ? 1 : 0,
    }
  })
}

/** Takes runs one at a time, so its memory does not grow with their number. */
export class Sweep {
  readonly #configured: Configured[]
  readonly #tallies: SweepTally[] = []

  constructor(
    private readonly settings: readonly Setting[],
    private readonly options: SimulateOptions,
    known?: readonly Strategy[],
  ) {
    this.#configured = settings.map((setting) => configure(setting, known))
  }

  add(run: SweptRun): void {
    this.merge(talliesOf(run, this.#configured, this.options))
  }

  /** Adds a run that was simulated elsewhere. */
  merge(tallies: readonly SweepTally[]): void {
    for (const [index, tally] of tallies.entries()) {
      const sum = this.#tallies[index]
      if (!sum) this.#tallies.push({ ...tally })
      else {
        for (const field of SUMMED) sum[field] += tally[field]
        sum.maxTokens = Math.max(sum.maxTokens, tally.maxTokens)
      }
    }
  }

  /** Empty until a run is added. */
  points(): SweepPoint[] {
    return this.#tallies.slice(0, -1).map((tally, index) => pointOf(must(this.settings[index]), tally))
  }

  /** The runs under their own ops, which savings are against. */
  ownOps(): SweepPoint | undefined {
    const tally = this.#tallies.at(-1)
    return tally && { ...pointOf({ strategy: appendOnly.name }, tally), label: OWN_OPS }
  }
}

function pointOf(setting: Setting, tally: SweepTally): SweepPoint {
  const { runs, maxTokens, overflowingRuns } = tally
  const known = (sum: number): number | null => (Number.isNaN(sum) ? null : sum / runs)
  return {
    setting,
    label: settingText(setting),
    runs,
    calls: tally.calls / runs,
    cost: known(tally.cost),
    peakTokens: tally.peakTokens / runs,
    maxTokens,
    promptTokens: tally.promptTokens / runs,
    hitRate: tally.promptTokens > 0 ? tally.cachedTokens / tally.promptTokens : null,
    recomputedTokens: tally.recomputedTokens / runs,
    prefillTokens: tally.prefillTokens / runs,
    peakKvTokens: tally.peakKvTokens / runs,
    meanKvTokens: tally.meanKvTokens / runs,
    factsAtRisk: known(tally.factsAtRisk),
    overflowingRuns,
  }
}
