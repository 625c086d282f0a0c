import type { Shape, SpliceOf } from './context'
import type { Event } from './events'
import type { Log } from './log'
import type { Item } from './message'

/** An event, or an item that a `replace` inserts. */
export type Numbered = Event | (Item & { readonly kind: 'item'; readonly lane: string })

/** The new items of a splice, without those that it keeps. */
export const insertedBy = <S extends Shape>(splice: SpliceOf<S>): S['item'][] =>
  splice.insert.filter((entry): entry is S['item'] => !('keep' in entry))

/** Numbers one version of a log after another. An inserted item stays the same object for as long as its event does. */
export class Numberer {
  #numbered: Numbered[] = []
  #items: { readonly position: number; readonly item: Numbered }[] = []

  /** The events before `from` are those of the last version, whose list this changes and gives again. */
  number({ events }: Pick<Log, 'events'>, from: number): Numbered[] {
    this.#items = this.#items.filter(({ position }) => position < from)
    for (let position = from; position < events.length; position++) {
      const event = events[position]
      if (event?.kind !== 'replace') continue
      for (const entry of event.splices.flatMap((splice) => splice.insert)) {
        if (!('keep' in entry))
          this.#items.push({ position, item: { ...entry, kind: 'item', lane: event.lane } })
      }
    }
    this.#numbered.length = from
    if (from === 0) this.#numbered = events.slice()
    else for (const event of events.slice(from)) this.#numbered.push(event)
    for (const { item } of this.#items) this.#numbered.push(item)
    return this.#numbered
  }
}

/** What each number of a skeleton stands for: the events in order, then the inserted items in order. */
export const numbering = (log: Pick<Log, 'events'>): Numbered[] => new Numberer().number(log, 0)
