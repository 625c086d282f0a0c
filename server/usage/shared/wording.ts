import { sort, sum } from 'd3-array'
import { counted, dollars, whole, type FigureSource } from '@/server/common/figures'
import type { CostByCause } from './causes'
import { BILL_CAUSES, type BillCause } from './measures'
import { storedDollars } from './stored-dollars'

// A sum's last bits depend on the order of its terms. Costs lose them before they are shown, or half a cent would go
// up in one place and down in another.

/** `dollars`, with no cents where they would be noise. */
export function billText(cost: number | null, source?: FigureSource): string {
  const kept = cost && storedDollars(cost)
  if (kept === null || Math.abs(kept) < 100) return dollars(kept, source)
  return whole(kept, source).replace(/\d/, '$$$&')
}

export const unbilledText = (summaries: number): string =>
  `The logs lack the calls behind ${counted(summaries, 'summary', 'summaries')}`

export const FACTS_MEANING =
  'A fact at risk is a path, name or number that the agent later used, and that would have been out of view.'

export const SIMULATION_LIMIT =
  'Savings do not add up, and a simulation cannot say whether a task would still be solved.'

/**
 * The causes of a bill and their total, with so many decimals that a small bill shows, and rounded so that the causes
 * add up: those with the largest remainders go up. So a cause can be a cent from its `billText`, and is always shown by this.
 */
export function causeTexts(causes: CostByCause): Record<BillCause | 'total', string> {
  const costs = BILL_CAUSES.map((cause) => storedDollars(causes[cause]))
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
  const texts = Object.fromEntries(BILL_CAUSES.map((cause, index) => [cause, text(terms[index] ?? 0)]))
  return { ...(texts as Record<BillCause, string>), total: text(sum(terms)) }
}
