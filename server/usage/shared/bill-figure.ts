import { sum } from 'd3-array'
import type { Analysis, CallAnalysis } from '@/server/engine/analysis'
import type { Skeleton } from '@/server/engine/log'
import { NONE } from '@/server/runs/shared/run-query'
import { dayOfIso } from './days'
import { BILL_CAUSES, type UsageFacet } from './measures'
import { billedCalls, type BillSlice } from './roll-up'
import type { BillFigure } from './shown-figure'
import { storedDollars } from './stored-dollars'

/** Whether a figure takes in the calls that have this folder, model or agent. */
export function takesIn(figure: BillFigure, facet: UsageFacet, value: string | null): boolean {
  const key = value || NONE
  return (
    (figure[facet] ?? key) === key && !(figure.except?.by === facet && figure.except.values.includes(key))
  )
}

/** Gives what a slice adds to a figure: 0 if the figure is about other days or another model. */
export function sliceReader(figure: BillFigure): (slice: BillSlice) => number {
  const { of, from, to, undated } = figure
  const [first, last] = [from ? dayOfIso(from) : -Infinity, to ? dayOfIso(to) : Infinity]
  return ([day, model, calls, , promptTokens, outputTokens, costs]) => {
    const isInTime = day === null ? !from && !to : !undated && day >= first && day <= last
    if (!isInTime || !takesIn(figure, 'model', model)) return 0
    if (of === 'calls') return calls
    if (of === 'tokens') return promptTokens + outputTokens
    return of === 'cost' ? sum(costs) : (costs[BILL_CAUSES.indexOf(of)] ?? 0)
  }
}

/** The calls of one run that make up its part of a figure, the largest first. */
export function callsBehind(
  skeleton: Skeleton,
  analysis: Analysis,
  figure: BillFigure,
): { call: CallAnalysis; value: number }[] {
  const read = sliceReader(figure)
  return [...billedCalls(skeleton, analysis)]
    .map(([call, slice]) => ({ call, value: read(slice) }))
    .filter(({ value }) => storedDollars(value) !== 0)
    .sort((a, b) => b.value - a.value)
}
