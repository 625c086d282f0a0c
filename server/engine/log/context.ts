import { unreachable } from '@/server/common/control'

/**
 * The types that a log is made of. The fold runs unchanged over a log with its text, and over its skeleton,
 * where every text is a size.
 */
export interface Shape {
  readonly id: string | number
  readonly item: { readonly id: string | number }
  readonly text: unknown
  readonly tools: unknown
}

export interface SpliceOf<S extends Shape> {
  readonly remove: readonly S['id'][]
  readonly insert: readonly (S['item'] | { readonly keep: S['id'] })[]
  readonly before?: S['id'] | undefined
}

/** What the fold reads of an event. */
export type Foldable<S extends Shape> =
  | ({ readonly kind: 'message' } & S['item'])
  | { readonly kind: 'call' }
  | { readonly kind: 'replace'; readonly splices: readonly SpliceOf<S>[] }
  | { readonly kind: 'mask'; readonly item: S['id']; readonly stub: S['text'] }
  | { readonly kind: 'release'; readonly item: S['id'] }
  | {
      readonly kind: 'preamble'
      readonly system?: S['text'] | undefined
      readonly tools?: S['tools'] | undefined
    }

/** A visible item, with what ops have done to it. */
export interface Slot<S extends Shape> {
  readonly item: S['item']
  readonly stub: S['text'] | undefined
  readonly released: boolean
}

/** An op names an item that is not in the context. */
export class FoldError extends Error {}

/** So many can be passed as arguments. */
const FEW_ITEMS = 16

const slotOf = <S extends Shape>(item: S['item']): Slot<S> => ({ item, stub: undefined, released: false })

/** One lane's context: the fold of its events so far. An op costs the length of the suffix that it changes. */
export class Context<S extends Shape> {
  system: S['text'] | undefined = undefined
  tools: S['tools'] | undefined = undefined
  #slots: Slot<S>[] = []

  get slots(): readonly Slot<S>[] {
    return this.#slots
  }

  /**
   * Returns the index of the first slot that changed: -1 for the preamble, and Infinity for none.
   * An op that does not fit throws a `FoldError` and changes nothing.
   */
  apply(event: Foldable<S>): number {
    switch (event.kind) {
      case 'message':
        return this.#slots.push(slotOf(event)) - 1
      case 'call':
        return Infinity
      case 'replace':
        return this.#replace(event.splices)
      case 'mask':
        return this.#update(event.item, event.stub, false)
      case 'release':
        return this.#update(event.item, undefined, true)
      case 'preamble':
        this.system = event.system ?? this.system
        this.tools = event.tools ?? this.tools
        return -1
      default:
        return unreachable(event)
    }
  }

  /** The position of a visible item, or -1. The search starts at the end, where most ops act. */
  indexOf(id: S['id']): number {
    let index = this.#slots.length - 1
    while (index >= 0 && this.#slots[index]?.item.id !== id) index--
    return index
  }

  copy(): Context<S> {
    const copy = new Context<S>()
    copy.system = this.system
    copy.tools = this.tools
    copy.#slots = this.#slots.slice()
    return copy
  }

  /** Gives the function that puts it back as it is now. Call that only once. */
  checkpoint(): () => void {
    const kept = this.copy()
    return () => {
      this.system = kept.system
      this.tools = kept.tools
      this.#slots = kept.#slots
    }
  }

  #update(id: S['id'], stub: S['text'] | undefined, release: boolean): number {
    const index = this.indexOf(id)
    const slot = this.#slots[index]
    if (!slot) throw new FoldError(`item ${id} is not in the context`)
    this.#slots[index] = { item: slot.item, stub: stub ?? slot.stub, released: release || slot.released }
    return index
  }

  /** What nearly every compaction is: neighbours, in order, give way to new items. -1 for any other splice. */
  #replaceRun({ remove, insert }: SpliceOf<S>): number {
    const [first] = remove
    const start = first === undefined ? -1 : this.indexOf(first)
    if (start < 0 || insert.length > FEW_ITEMS) return -1
    for (let index = 1; index < remove.length; index++)
      if (this.#slots[start + index]?.item.id !== remove[index]) return -1
    const inserted: Slot<S>[] = []
    for (const entry of insert) {
      if ('keep' in entry) return -1
      inserted.push(slotOf<S>(entry))
    }
    this.#slots.splice(start, remove.length, ...inserted)
    return start
  }

  #replace(splices: readonly SpliceOf<S>[]): number {
    const simple = splices.length === 1 && splices[0] ? this.#replaceRun(splices[0]) : -1
    if (simple >= 0) return simple

    const removedBy = new Map<S['id'], SpliceOf<S>>()
    const unseen = new Set<S['id']>()
    for (const splice of splices) {
      for (const id of splice.remove) {
        if (removedBy.has(id)) throw new FoldError(`item ${id} is removed twice`)
        removedBy.set(id, splice)
        unseen.add(id)
      }
      if (splice.remove.length === 0 && splice.before !== undefined) unseen.add(splice.before)
    }

    const removed = new Map<S['id'], Slot<S>>()
    let start = this.#slots.length
    while (unseen.size > 0) {
      const slot = this.#slots[--start]
      if (!slot) throw new FoldError(`item ${[...unseen][0]} is not in the context`)
      if (unseen.delete(slot.item.id) && removedBy.has(slot.item.id)) removed.set(slot.item.id, slot)
    }

    const suffix: Slot<S>[] = []
    const placed = new Set<SpliceOf<S>>()
    const place = (splice: SpliceOf<S>): void => {
      if (placed.has(splice)) return
      placed.add(splice)
      for (const entry of splice.insert) {
        const slot = 'keep' in entry ? removed.get(entry.keep) : slotOf<S>(entry)
        if (!slot) throw new FoldError(`a kept item is not one that the event removes`)
        removed.delete(slot.item.id)
        suffix.push(slot)
      }
    }
    const insertions = splices.filter((splice) => splice.remove.length === 0)
    for (const slot of this.#slots.slice(start)) {
      for (const splice of insertions) if (splice.before === slot.item.id) place(splice)
      const splice = removedBy.get(slot.item.id)
      if (splice) place(splice)
      else suffix.push(slot)
    }
    insertions.forEach(place)

    this.#slots.length = start
    for (const slot of suffix) this.#slots.push(slot)
    return start
  }
}
