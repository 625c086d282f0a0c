import pLimit, { type LimitFunction } from 'p-limit'
import { must } from '@/server/common/control'

/** How many scopes are remembered, to tell one that lost its cache from a new one. */
const REMEMBERED = 1000

const LOST =
  "This call's cache was dropped to make room for another arm's or another client's. Run fewer arms at once, or give the model more slots."

export interface SlotRequest {
  readonly slot: number
  /** Whether what the slot holds is this scope's own. If not, it must be dropped. */
  readonly warm: boolean
  readonly notes: readonly string[]
}

interface Slot {
  readonly index: number
  readonly queue: LimitFunction
  promisedTo?: string | undefined
  holds?: string | undefined
  /** The server's number for the last request that is known to have run on it. */
  task?: number | undefined
}

/** What a server says of one of its slots. */
export interface SlotState {
  readonly id: number
  /** The number of its last request. Later ones have higher numbers. */
  readonly task: number
  readonly isBusy: boolean
}

const isIdle = ({ queue }: Slot): boolean => queue.activeCount + queue.pendingCount === 0

/** Keeps caches apart where each slot holds one prompt: a scope stays on its slot, and a new one takes the stalest. */
export class Slots {
  /** The least recently used comes first. */
  readonly #slots: Slot[]
  readonly #served = new Set<string>()

  constructor(readonly count: number) {
    this.#slots = Array.from({ length: count }, (_, index) => ({ index, queue: pLimit(1) }))
  }

  /** A slot that another process has used holds nothing of ours, and is the last to be taken. */
  #giveUpTaken(states: readonly SlotState[]): void {
    for (const { id, task } of states.toSorted((a, b) => a.task - b.task)) {
      const slot = this.#slots.find(({ index }) => index === id)
      if (!slot || !isIdle(slot) || task <= (slot.task ?? -1)) continue
      Object.assign(slot, { task, holds: undefined, promisedTo: undefined })
      this.#slots.push(...this.#slots.splice(this.#slots.indexOf(slot), 1))
    }
  }

  /** `ask` is for a server that other processes may use too. */
  async use<T>(
    scope: string,
    work: (turn: SlotRequest) => Promise<T>,
    ask?: () => Promise<readonly SlotState[]>,
  ): Promise<T> {
    if (ask) this.#giveUpTaken(await ask())
    const own = this.#slots.findIndex(({ promisedTo }) => promisedTo === scope)
    const idle = this.#slots.findIndex(isIdle)
    const slot = must(this.#slots.splice(own >= 0 ? own : Math.max(idle, 0), 1)[0])
    this.#slots.push(slot)
    slot.promisedTo = scope
    return slot.queue(async () => {
      const warm = slot.holds === scope
      // A request that fails may or may not have reached the slot.
      if (!warm) slot.holds = undefined
      const lost = !warm && scope !== '' && this.#served.has(scope)
      const result = await work({ slot: slot.index, warm, notes: lost ? [LOST] : [] })
      slot.holds = scope
      const state = (await ask?.())?.find(({ id }) => id === slot.index)
      // With no word from the server, the slot is taken to stay ours.
      slot.task = state?.isBusy ? undefined : (state?.task ?? Infinity)
      if (this.#served.size >= REMEMBERED) this.#served.clear()
      this.#served.add(scope)
      return result
    })
  }
}
