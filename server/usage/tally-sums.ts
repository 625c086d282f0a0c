import { listOfTally, type TallyList } from './shared/tallies'

export interface TallySum {
  readonly key: number
  readonly count: number
  readonly runs: number
  /** The place of the first run that has it, among those that were added. */
  readonly firstRun: number
}

const [KEY, COUNT, RUNS, FIRST_RUN, WIDTH] = [0, 1, 2, 3, 4]

/** The start of the key's slot, or of the empty one that it would take. The number of slots is a power of two. */
function slotOf(slots: Float64Array, key: number): number {
  const mask = slots.length - 1
  let at = ((key | 0) * WIDTH) & mask
  while (slots[at] !== key && slots[at] !== 0) at = (at + WIDTH) & mask
  return at
}

/** Adds up the tallies of many runs by key. It is a hash table in one array, since a Map makes an object of each key. */
export class TallySums {
  #slots = new Float64Array(1024 * WIDTH)
  #keys = 0
  #runs = 0

  addRun(tallies: Float64Array): void {
    while ((2 * this.#keys + tallies.length) * WIDTH > this.#slots.length) this.#grow()
    const slots = this.#slots
    for (let next = 0; next < tallies.length; next += 2) {
      const key = tallies[next] ?? 0
      const at = slotOf(slots, key)
      if (slots[at + KEY] === 0) {
        this.#keys++
        slots[at + KEY] = key
        slots[at + FIRST_RUN] = this.#runs
      }
      slots[at + COUNT] = (slots[at + COUNT] ?? 0) + (tallies[next + 1] ?? 0)
      slots[at + RUNS] = (slots[at + RUNS] ?? 0) + 1
    }
    this.#runs++
  }

  /** Zeros for a key that no run has. */
  of(key: number): TallySum {
    return this.#sumAt(slotOf(this.#slots, key))
  }

  /** The largest first. */
  largest(list: TallyList, length: number): TallySum[] {
    const slots = this.#slots
    const found: TallySum[] = []
    let least = 0
    for (let at = 0; at < slots.length; at += WIDTH) {
      const key = slots[at + KEY] ?? 0
      if (key === 0 || (slots[at + COUNT] ?? 0) < least || listOfTally(key) !== list) continue
      found.push(this.#sumAt(at))
      found.sort((a, b) => b.count - a.count || a.key - b.key).splice(length)
      least = found[length - 1]?.count ?? 0
    }
    return found
  }

  #sumAt(at: number): TallySum {
    const [key = 0, count = 0, runs = 0, firstRun = 0] = this.#slots.subarray(at, at + WIDTH)
    return { key, count, runs, firstRun }
  }

  #grow(): void {
    const [old, slots] = [this.#slots, new Float64Array(this.#slots.length * 4)]
    for (let from = 0; from < old.length; from += WIDTH) {
      const key = old[from + KEY] ?? 0
      if (key === 0) continue
      const to = slotOf(slots, key)
      for (let field = 0; field < WIDTH; field++) slots[to + field] = old[from + field] ?? 0
    }
    this.#slots = slots
  }
}
