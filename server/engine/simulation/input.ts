import { isOp, type Skeleton } from '../log/skeleton'
import { cutLimitsOf, type CutLimits } from '../strategies/stepper/hindsight'
import { withEarlierHistory, type WithEarlierHistory } from './earlier-history'
import { recordedActions } from './undo'
import { withUnloggedGrowth } from './unlogged-growth'

/** What every simulation of one run starts from. */
export interface SimulationInput extends WithEarlierHistory, CutLimits {
  /** True if the recorded run has ops, and they are gone. */
  readonly undone: boolean
}

function write(skeleton: Skeleton, keepOps: boolean, partial: boolean): SimulationInput {
  const { earlier, ...whole } = withUnloggedGrowth(withEarlierHistory(skeleton, partial))
  const actions = recordedActions(whole, keepOps)
  const undone = !keepOps && skeleton.events.some(isOp)
  const { budget, lanes, events, nextId } = actions
  return { budget, lanes, events, nextId, earlier, undone, ...cutLimitsOf(actions, earlier) }
}

const inputs = new WeakMap<Skeleton, (SimulationInput | undefined)[]>()

/** Remembered for as long as the skeleton lives, so a slider or a sweep pays for it once. */
export function simulationInputOf(skeleton: Skeleton, keepOps = false, partial = false): SimulationInput {
  let known = inputs.get(skeleton)
  if (!known) inputs.set(skeleton, (known = []))
  return (known[Number(keepOps) + 2 * Number(partial)] ??= write(skeleton, keepOps, partial))
}
