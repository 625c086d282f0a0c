import { sum } from 'd3-array'
import { counted } from '@/server/common/figures'
import type { Event } from '@/server/engine/log'
import { Stop } from './meter'

/**
 * Holds an agent to its task's `agent.timeout_sec`. The time of its model calls and its commands counts. A wait in one
 * of Pleat's queues does not, nor does a pause of the job, since neither is the agent's doing.
 */
export class AgentClock {
  #commandSeconds = 0

  /** `written` gives the events since the agent began. */
  constructor(
    private readonly limit: number | undefined,
    private readonly written: () => readonly Event[],
  ) {}

  addCommand(seconds: number): void {
    this.#commandSeconds += seconds
  }

  /** Throws `Stop` if there are none. */
  secondsLeft(): number {
    if (this.limit === undefined) return Infinity
    const callMs = sum(this.written(), (event) =>
      event.kind === 'call' && event.time && event.endTime ? event.endTime - event.time : 0,
    )
    const left = this.limit - this.#commandSeconds - callMs / 1000
    if (left > 0) return left
    throw new Stop({ exitReason: 'time limit' }, `The task gives its agent ${counted(this.limit, 'second')}.`)
  }
}
