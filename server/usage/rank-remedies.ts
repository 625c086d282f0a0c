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

const changesRun = ({ saving, facts }: RemedyEffect): boolean => saving !== 0 || facts !== 0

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
    const effect = { run, saving: outcome?.[1] ?? saved, facts: outcome?.[2] ?? 0 }
    if (changesRun(effect)) effects.push(effect)
  }
  return effects
}

/** The sum of one remedy's effects. */
class EffectSum {
  saving = 0
  runs = 0
  readonly risk = { facts: 0, dearerRuns: 0 }
  /** By the format of the runs. */
  readonly spent = new Map<string, { dollars: number }>()

  add(effect: RemedyEffect): void {
    const { format, base } = effect.run
    this.saving += effect.saving
    this.runs++
    this.risk.facts += effect.facts
    this.risk.dearerRuns += Number(isDearer(effect))
    let spent = this.spent.get(format)
    if (!spent) this.spent.set(format, (spent = { dollars: 0 }))
    spent.dollars += base ?? 0
  }
}

/** Takes runs one by one, and keeps only those with tools, since which to drop is known only at the end. */
export class RemedyRanking {
  runs = 0
  #bill = 0
  readonly #sums = new Map(REMEDY_IDS.map((id) => [id, new EffectSum()]))
  readonly #withTools: SimulatedRun[] = []

  add(run: SimulatedRun): void {
    this.runs++
    this.#bill += run.base ?? 0
    if (run.tools.length > 0) this.#withTools.push(run)
    for (const outcome of run.outcomes) {
      const effect = { run, saving: outcome[1], facts: outcome[2] }
      if (changesRun(effect)) this.#sums.get(outcome[0])?.add(effect)
    }
  }

  /** The largest saving first, and those that cost more last. A remedy that changes no run is left out. */
  ranked(): RankedRemedy[] {
    const strategies: Partial<Record<RemedyId, StrategyRemedy>> = STRATEGY_REMEDIES
    const dropping = new EffectSum()
    for (const effect of effectsOf('dropTools', this.#withTools)) dropping.add(effect)
    return [...new Map(this.#sums).set('dropTools', dropping)]
      .filter(([, { runs }]) => runs > 0)
      .map(([id, { saving, runs, risk, spent }]): RankedRemedy => {
        // The advice is for the agent that spent most.
        const format = greatest(spent, ([, { dollars }]) => dollars)?.[0] ?? ''
        const advice = adviceOn(id, format, id === 'dropTools' ? uncalledTools(this.#withTools) : [])
        return {
          id,
          ...advice,
          saving,
          share: saving / this.#bill,
          runs,
          risk,
          strategy: strategies[id] ?? null,
        }
      })
      .sort((a, b) => b.saving - a.saving)
  }
}
