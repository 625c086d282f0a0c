import { counted, dollars, whole, type FigureSource } from '@/server/common/figures'
import type { RankedRemedy } from '../rank-remedies'

/** `dollars`, with a separator for thousands and no cents where they would be noise. */
export function billText(cost: number | null, source?: FigureSource): string {
  if (cost === null || Math.abs(cost) < 1000) return dollars(cost, source)
  return whole(cost, source).replace(/\d/, '$$$&')
}

export function factsText(facts: number): string {
  if (facts === 0) return 'No more facts at risk'
  return `${whole(Math.abs(facts))} ${facts > 0 ? 'more' : 'fewer'} ${Math.abs(facts) === 1 ? 'fact' : 'facts'} at risk`
}

export const dearerText = ({ risk }: Pick<RankedRemedy, 'risk'>): string =>
  `${counted(risk.dearerRuns, 'run')} dearer`

export const FACTS_MEANING =
  'A fact at risk is a path, name or number that the agent later used, and that would have been out of view.'

export const SIMULATION_LIMIT =
  'Each change is simulated alone on the recorded actions, so savings do not add up, and do not say whether a task would still be solved.'
