/** Writes to maps, and can put them back as they were before some recent event. */
export class UndoLog {
  /** For each event from `first` on, what takes back its writes. */
  readonly #steps: (() => unknown)[][] = []
  #first = Infinity

  /** Call it before each event whose writes are to be kept track of. Those before the last `reach` are forgotten. */
  mark(position: number, reach: number): void {
    if (this.#steps.length === 0) this.#first = position
    if (this.#steps.push([]) > reach && this.#steps.shift()) this.#first++
  }

  set<Key, Value>(map: Map<Key, Value>, key: Key, value: Value): void {
    const step = this.#steps.at(-1)
    const before = step && map.get(key)
    step?.push(() => (before === undefined ? map.delete(key) : map.set(key, before)))
    map.set(key, value)
  }

  /** False, with nothing done, if that event is too far back. */
  backTo(position: number): boolean {
    if (position < this.#first) return false
    for (const undo of this.#steps
      .splice(position - this.#first)
      .flat()
      .reverse())
      undo()
    return true
  }
}
