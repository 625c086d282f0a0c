import { group } from 'd3-array'
import { analyse, type CallAnalysis } from '@/server/engine/analysis'
import { measure, type Log, type Skeleton } from '@/server/engine/log'
import { windowOf, type Window } from '@/server/engine/simulation'
import { countTokens } from './prepare'

const windows = new WeakMap<Log, Window>()

/** The budget that Compare takes for a log. It is remembered, since every sample of a replay asks for it. */
export function windowOfLog(log: Log): Window {
  if (log.header.budget !== undefined) return { budget: log.header.budget, budgetFrom: 'log' }
  let window = windows.get(log)
  if (!window) windows.set(log, (window = windowOf(measure(log, countTokens))))
  return window
}

/** By lane: its model's window, where that is listed or the agent's compactions show it. None if the log has a budget. */
export function laneWindows(skeleton: Skeleton, analysed?: readonly CallAnalysis[]): Record<string, number> {
  if (skeleton.budget !== undefined) return {}
  const calls = analysed ?? analyse(skeleton).calls
  const known = [...group(skeleton.lanes, ({ model }) => model).values()].flatMap((lanes) => {
    const ids = new Set(lanes.map(({ id }) => id))
    const { budget, budgetFrom } = windowOf({ ...skeleton, lanes }, calls.filter(({ event }) => ids.has(event.lane)))
    return budgetFrom === 'model' || budgetFrom === 'compaction' ? [...ids].map((id) => [id, budget] as const) : []
  })
  return Object.fromEntries(known)
}
