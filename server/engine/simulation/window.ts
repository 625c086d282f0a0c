import { greatest, group } from 'd3-array'
import { analyse } from '../analysis/analyse'
import type { CallAnalysis } from '../analysis/analysis'
import type { Skeleton } from '../log/skeleton'
import { DEFAULT_BUDGET } from './result'
import type { RunDefaults } from './terms'

const USUAL_WINDOWS = [DEFAULT_BUDGET, 65_536, 131_072, 200_000, 262_144, 400_000, 1_048_576, 2_097_152]

/** Agents summarise when this share of the window is full, or more. */
const NEARLY_FULL = 0.75

/** As recorded, also for a call that a branch carried over: an edit does not make the window smaller. */
const sentTokens = ({ event, promptTokens }: CallAnalysis): number =>
  event.usage?.promptTokens || promptTokens

/** The largest prompt after which the agent summarised its context, or 0. */
function fullestSummarised({ events }: Skeleton, calls: readonly CallAnalysis[]): number {
  const sizes = new Map(calls.map((call) => [call.event.id, sentTokens(call)]))
  const lastPrompts = new Map<string, number | undefined>()
  let fullest = 0
  for (const event of events) {
    if (sizes.has(event.id)) lastPrompts.set(event.lane, sizes.get(event.id))
    if (event.kind === 'replace' && event.cause === 'summary')
      fullest = Math.max(fullest, lastPrompts.get(event.lane) ?? 0)
  }
  return fullest
}

export type Window = Pick<RunDefaults, 'budget' | 'budgetFrom'>

/** `windowOf` without the list of models, which is too large for a page. */
export function windowAmong(
  skeleton: Skeleton,
  listedWindow: (model: string) => number | undefined,
  analysed?: readonly CallAnalysis[],
): Window {
  if (skeleton.budget !== undefined) return { budget: skeleton.budget, budgetFrom: 'log' }
  const calls = (analysed ?? analyse(skeleton).calls).filter(({ own, event }) => own && event.status === 'ok')
  const largest = greatest(calls, sentTokens)
  const peak = largest ? sentTokens(largest) : 0
  const lane = skeleton.lanes.find(({ id }) => id === largest?.event.lane) ?? skeleton.lanes[0]
  const model = largest?.event.model ?? lane?.model ?? ''
  const listed = listedWindow(model)
  const holding = USUAL_WINDOWS.find((window) => window >= peak) ?? peak
  // A list gives the most that a model can take, and an agent may be set to less.
  if (holding < (listed ?? Infinity) && fullestSummarised(skeleton, calls) >= NEARLY_FULL * holding)
    return { budget: holding, budgetFrom: 'compaction' }
  if (listed !== undefined && listed >= peak) return { budget: listed, budgetFrom: 'model' }
  return {
    budget: holding,
    budgetFrom: listed === undefined && peak <= DEFAULT_BUDGET ? 'constant' : 'prompt',
  }
}

/**
 * By lane: its model's window, where that is listed or the agent's compactions show it. None if the log has a budget.
 * `listed` is from `listedWindows`.
 */
export function laneWindows(
  skeleton: Skeleton,
  listed: Readonly<Record<string, number>>,
  analysed?: readonly CallAnalysis[],
): Record<string, number> {
  if (skeleton.budget !== undefined) return {}
  const calls = analysed ?? analyse(skeleton).calls
  const byModel = new Map(Object.entries(listed))
  const known = [...group(skeleton.lanes, ({ model }) => model).values()].flatMap((lanes) => {
    const ids = new Set(lanes.map(({ id }) => id))
    const { budget, budgetFrom } = windowAmong(
      { ...skeleton, lanes },
      (model) => byModel.get(model),
      calls.filter(({ event }) => ids.has(event.lane)),
    )
    return budgetFrom === 'model' || budgetFrom === 'compaction'
      ? [...ids].map((id) => [id, budget] as const)
      : []
  })
  return Object.fromEntries(known)
}
