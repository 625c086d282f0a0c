import { greatest, sum } from 'd3-array'
import {
  adviceOn,
  STRATEGY_REMEDIES,
  type RemedyAdvice,
  type RunRemedies,
  type StrategyRemedy,
} from './remedies'
import { REMEDY_IDS, type RemedyId } from './shared/measures'

/** A run counts as dearer when it costs this share more. */
const DEARER = 0.02

export interface SimulatedRun extends RunRemedies {
  readonly id: string
  readonly format: string
}

export const simulatedRun = (
  id: string,
  format: string,
  { base, outcomes, tools }: RunRemedies,
): SimulatedRun => ({ id, format, base, outcomes, tools })

/** What one remedy would have done to one run. */
export interface RemedyEffect {
  readonly run: SimulatedRun
  readonly saving: number
  readonly facts: number
}

export interface RankedRemedy extends RemedyAdvice {
  readonly id: RemedyId
  /** In US dollars, and as a share of the simulated bill of all the runs. Negative if it costs more. */
  readonly saving: number
  readonly share: number
  /** The runs that it changes. */
  readonly runs: number
  readonly risk: {
    /** How many more facts a later action used while they were out of view. */
    readonly facts: number
    readonly dearerRuns: number
  }
  /** What to simulate on one run to see the same. Null for a remedy that is no strategy. */
  readonly strategy: StrategyRemedy | null
}

export const isDearer = ({ run, saving }: RemedyEffect): boolean => -saving > DEARER * (run.base ?? 0)

/** The tools that some run was offered and none called, the dearest first. */
function uncalledTools(runs: readonly SimulatedRun[]): string[] {
  const savings = new Map<string, number>()
  for (const { tools } of runs)
    for (const [name, saving] of tools) savings.set(name, (savings.get(name) ?? 0) + (saving ?? -Infinity))
  return [...savings]
    .filter(([, saving]) => saving > 0)
    .sort((a, b) => b[1] - a[1])
    .map(([name]) => name)
}

/** Of the runs that a remedy changes. */
export function effectsOf(id: RemedyId, runs: readonly SimulatedRun[]): RemedyEffect[] {
  const dropped = new Set(id === 'dropTools' ? uncalledTools(runs) : [])
  const effects: RemedyEffect[] = []
  for (const run of runs) {
    const saved = dropped.size > 0 ? sum(run.tools, ([name, saving]) => (dropped.has(name) ? saving : 0)) : 0
    const outcome = run.outcomes.find((each) => each[0] === id)
    const saving = outcome ? outcome[1] : saved
    const facts = outcome ? outcome[2] : 0
    if (saving !== 0 || facts !== 0) effects.push({ run, saving, facts })
  }
  return effects
}

/** One plain loop, since there is an effect for each run. `format` is that of the agent that spent most. */
function totalOf(
  effects: readonly RemedyEffect[],
): Pick<RankedRemedy, 'saving' | 'risk'> & { format: string } {
  const spent = new Map<string, number>()
  const risk = { facts: 0, dearerRuns: 0 }
  let saving = 0
  for (const effect of effects) {
    const { format, base } = effect.run
    saving += effect.saving
    risk.facts += effect.facts
    risk.dearerRuns += Number(isDearer(effect))
    spent.set(format, (spent.get(format) ?? 0) + (base ?? 0))
  }
  return { saving, risk, format: greatest(spent, ([, cost]) => cost)?.[0] ?? '' }
}

/** The largest saving first, and those that cost more last. A remedy that changes no run is left out. */
export function rankRemedies(runs: readonly SimulatedRun[]): RankedRemedy[] {
  const bill = sum(runs, ({ base }) => base)
  const strategies: Partial<Record<RemedyId, StrategyRemedy>> = STRATEGY_REMEDIES
  return REMEDY_IDS.flatMap((id): RankedRemedy[] => {
    const effects = effectsOf(id, runs)
    if (effects.length === 0) return []
    const { saving, risk, format } = totalOf(effects)
    return [
      {
        id,
        ...adviceOn(id, format, id === 'dropTools' ? uncalledTools(runs) : []),
        saving,
        share: saving / bill,
        runs: effects.length,
        risk,
        strategy: strategies[id] ?? null,
      },
    ]
  }).sort((a, b) => b.saving - a.saving)
}
