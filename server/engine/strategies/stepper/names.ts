import { visitFacts } from '../../analysis/facts/extract'
import type { Event } from '../../log/events'
import type { Log } from '../../log/log'
import { isObservation, textOf } from '../../log/message'
import type { MessageNumber } from '../../log/numbers'

/** A tool result's paths and identifiers, in order. Plain JSON. */
interface ResultNames {
  readonly names: readonly string[]
  /** For each name, the last message of the lane that held it before, or -1. */
  readonly heldBy: readonly MessageNumber[]
}

/** By the number of the result. */
export type NamesByResult = Readonly<Record<number, ResultNames | undefined>>

/** A shorter result is never worth a stub. */
const FEWEST_CHARS = 200
const MOST_NAMES = 400

/** Reads the names of a log's tool results. What it gives for one depends only on the messages up to that one. */
export class NameReader {
  readonly #results: Record<number, ResultNames> = {}
  /** By lane and name. */
  readonly #lastHolders = new Map<string, Map<string, MessageNumber>>()
  #read = 0

  /** A log may have grown since the last time, and only its new events are read. */
  of(events: readonly Event[]): NamesByResult {
    for (const event of events.slice(this.#read)) this.#take(event, this.#read++)
    return this.#results
  }

  #take(event: Event, number: MessageNumber): void {
    if (event.kind !== 'message') return
    const holders = this.#lastHolders.get(event.lane) ?? new Map<string, MessageNumber>()
    this.#lastHolders.set(event.lane, holders)
    const said = textOf(event.parts.filter(({ type }) => type !== 'reasoning'))
    const found = { names: [] as string[], heldBy: [] as MessageNumber[] }
    visitFacts(said, (key, spelling, kind) => {
      const holder = holders.get(key) ?? -1
      // A number says nothing without the line that it stood in.
      if (kind === 'number' || holder === number || found.names.length === MOST_NAMES) return
      holders.set(key, number)
      found.names.push(spelling)
      found.heldBy.push(holder)
    })
    if (isObservation(event) && said.length >= FEWEST_CHARS && found.names.length > 0)
      this.#results[number] = found
  }
}

export const resultNamesOf = ({ events }: Pick<Log, 'events'>): NamesByResult => new NameReader().of(events)
