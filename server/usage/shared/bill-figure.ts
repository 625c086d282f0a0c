import { sum } from 'd3-array'
import { NONE } from '@/server/runs/shared/run-query'
import { dayOfIso } from './days'
import { BILL_CAUSES } from './measures'
import type { BillSlice } from './roll-up'
import type { BillFigure } from './shown-figure'

/** Gives what a slice adds to a figure, or nothing if the figure is about other days or another model. */
export function sliceReader({ of, from, to, model }: BillFigure): (slice: BillSlice) => number | undefined {
  const [first, last] = [from ? dayOfIso(from) : -Infinity, to ? dayOfIso(to) : Infinity]
  return ([day, sliceModel, calls, , promptTokens, outputTokens, costs]) => {
    if ((from || to) && (day === null || day < first || day > last)) return undefined
    if (model !== undefined && model !== (sliceModel ?? NONE)) return undefined
    if (of === 'calls') return calls
    if (of === 'tokens') return promptTokens + outputTokens
    return of === 'cost' ? sum(costs) : costs[BILL_CAUSES.indexOf(of)]
  }
}
