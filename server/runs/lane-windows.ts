import { group } from 'd3-array'
import { analyse, type CallAnalysis } from '@/server/engine/analysis'
import type { Skeleton } from '@/server/engine/log'
import { windowOf } from '@/server/engine/simulation'

/** By lane: its model's window, where that is listed or the agent's compactions show it. None if the log has a budget. */
export function laneWindows(skeleton: Skeleton, analysed?: readonly CallAnalysis[]): Record<string, number> {
  if (skeleton.budget !== undefined) return {}
  const calls = analysed ?? analyse(skeleton).calls
  const known = [...group(skeleton.lanes, ({ model }) => model).values()].flatMap((lanes) => {
    const ids = new Set(lanes.map(({ id }) => id))
    const { budget, budgetFrom } = windowOf(
      { ...skeleton, lanes },
      calls.filter(({ event }) => ids.has(event.lane)),
    )
    return budgetFrom === 'model' || budgetFrom === 'compaction'
      ? [...ids].map((id) => [id, budget] as const)
      : []
  })
  return Object.fromEntries(known)
}
