import { sort, sum } from 'd3-array'
import { counted, dollars, whole, type FigureSource } from '@/server/common/figures'

/** `dollars`, with no cents where they would be noise. */
export function billText(cost: number | null, source?: FigureSource): string {
  if (cost === null || Math.abs(cost) < 100) return dollars(cost, source)
  return whole(cost, source).replace(/\d/, '$$$&')
}

export const unbilledText = (summaries: number): string =>
  `The logs lack the calls behind ${counted(summaries, 'summary', 'summaries')}`

export const FACTS_MEANING =
  'A fact at risk is a path, name or number that the agent later used, and that would have been out of view.'

export const SIMULATION_LIMIT =
  'Savings do not add up, and a simulation cannot say whether a task would still be solved.'

/**
 * The terms of a bill and their total, with so many decimals that a small bill shows, and rounded so that the terms
 * add up: those with the largest remainders go up.
 */
export function addingUp(costs: readonly number[]): { terms: string[]; total: string } {
  const total = sum(costs)
  const decimals = total >= 1 ? 2 : total >= 0.1 ? 3 : 4
  const exact = costs.map((cost) => cost * 10 ** decimals)
  const units = exact.map(Math.floor)
  const raised = sort(exact.keys(), (index) => (units[index] ?? 0) - (exact[index] ?? 0)).slice(
    0,
    Math.round(sum(exact)) - sum(units),
  )
  const format = new Intl.NumberFormat('en-US', { minimumFractionDigits: decimals })
  const text = (count: number): string => `$${format.format(count / 10 ** decimals)}`
  const terms = units.map((count, index) => count + Number(raised.includes(index)))
  return { terms: terms.map(text), total: text(sum(terms)) }
}
