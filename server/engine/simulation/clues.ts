import { factUses, type FactUses } from '../analysis/facts/uses'
import type { Log } from '../log/log'
import type { Item } from '../log/message'
import { numbering } from '../log/numbering'
import type { Skeleton } from '../log/skeleton'
import { repeatsOf } from '../strategies/stepper/hindsight'
import { resultNamesOf, type NamesByResult } from '../strategies/stepper/names'

/** What a simulation wants to know of a run's text. Plain JSON, so the browser needs no text to simulate. */
export interface Clues {
  /** For `factsAtRisk`. */
  readonly facts: FactUses
  /** For `SimulateOptions.repeats`. */
  readonly repeats: readonly number[]
  /** For `SimulateOptions.names`. */
  readonly names: NamesByResult
  /** For `SimulateOptions.partial`. */
  readonly partial: boolean
}

export const cluesOf = (log: Log, skeleton: Skeleton): Clues => ({
  facts: factUses(log),
  repeats: repeatsOf(log, skeleton),
  names: resultNamesOf(log),
  partial: log.header.fidelity === 'partial',
})

/** For `SimulateOptions.content`. */
export function contentIn(log: Log): (id: number) => Item | undefined {
  const numbered = numbering(log)
  return (id) => {
    const entry = numbered[id]
    return entry && 'parts' in entry ? entry : undefined
  }
}
