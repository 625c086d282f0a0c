import type { Shape } from './context'
import type { FoldableLog, Full, LaneEvent, LaneStart } from './fold'
import { isObservation, toolCallsOf, toolResultOf, type Role, type Tag } from './message'
import { insertedBy } from './numbering'
import type { StepNumber } from './numbers'
import { LOST_CALL, type Bare } from './skeleton'

export interface Stepped extends Shape {
  readonly item: { readonly id: string | number; readonly role: Role; readonly tag?: Tag | undefined }
}

/** The steps that an item belongs to or stands for. Steps count from 1 in each lane, and the head is 0. */
export interface StepSpan {
  readonly first: StepNumber
  readonly last: StepNumber
  /** True for what comes after step `last` without being part of it, such as a user's next request. */
  readonly loose: boolean
}

/** How a shape ties a tool result to its call: a result's `answers` is among the `calls` of that message. */
export interface Pairing<S extends Stepped> {
  calls(item: S['item']): readonly unknown[]
  answers(item: S['item']): unknown
}

export const FULL_PAIRING: Pairing<Full> = {
  calls: (item) => toolCallsOf(item.parts).map((call) => call.id),
  answers: (item) => toolResultOf(item.parts)?.callId,
}

export const BARE_PAIRING: Pairing<Bare> = {
  calls: (item) => [item.id],
  answers: (item) => (item.answers === LOST_CALL ? undefined : item.answers),
}

const HEAD: StepSpan = { first: 0, last: 0, loose: true }

/** By id. A skeleton's ids go in pages, since a hash table slows down as a run grows. */
class Spans {
  readonly #pages: (StepSpan | undefined)[][] = []
  readonly #others = new Map<unknown, StepSpan>()

  get(id: unknown): StepSpan | undefined {
    return typeof id === 'number' && id >= 0 ? this.#pages[id >> 8]?.[id & 255] : this.#others.get(id)
  }

  set(id: unknown, span: StepSpan): void {
    if (typeof id === 'number' && id >= 0)
      (this.#pages[id >> 8] ??= new Array<StepSpan>(256))[id & 255] = span
    else this.#others.set(id, span)
  }
}

/** Numbers the steps of a log as its events are applied in order. A step keeps its number for good. */
export class Steps<S extends Stepped> {
  readonly #spans = new Spans()
  readonly #callers = new Spans()
  /** For each lane, the assistant message of each step. */
  readonly #replies = new Map<string, S['id'][]>()
  readonly #forks: readonly LaneStart<S>[]

  constructor(
    private readonly pairing: Pairing<S>,
    lanes: readonly LaneStart<S>[] = [],
  ) {
    this.#forks = lanes.filter((lane) => lane.forkAfter !== undefined)
  }

  static of<S extends Stepped>(log: FoldableLog<S>, pairing: Pairing<S>): Steps<S> {
    const steps = new Steps(pairing, log.lanes)
    for (const event of log.events) steps.apply(event)
    return steps
  }

  /** The assistant message of each step of a lane, from step 1. */
  replies(lane: string): readonly S['id'][] {
    return this.#replies.get(lane) ?? []
  }

  span(id: S['id']): StepSpan {
    return this.#spans.get(id) ?? HEAD
  }

  apply(event: LaneEvent<S>): void {
    if (event.kind === 'message') this.#spans.set(event.id, this.#spanOfMessage(event, event.lane))
    if (event.kind === 'replace') {
      for (const splice of event.splices) {
        const span = this.#cover(splice.remove, event.lane)
        for (const item of insertedBy<S>(splice)) {
          this.#spans.set(item.id, span)
          for (const call of this.pairing.calls(item)) this.#callers.set(call, span)
        }
      }
    }
    for (const fork of this.#forks) {
      if (fork.forkAfter === event.id) this.#replies.set(fork.id, [...this.replies(event.lane)])
    }
  }

  #spanOfMessage(item: S['item'], lane: string): StepSpan {
    if (item.role === 'assistant' && item.tag !== 'demo') {
      let replies = this.#replies.get(lane)
      if (!replies) this.#replies.set(lane, (replies = []))
      const step = replies.push(item.id)
      const span = { first: step, last: step, loose: false }
      for (const call of this.pairing.calls(item)) this.#callers.set(call, span)
      return span
    }
    const step = this.replies(lane).length
    const caller = this.#callers.get(this.pairing.answers(item))
    return (
      caller ?? {
        first: step,
        last: step,
        loose: step === 0 || !(item.role === 'tool' || isObservation(item)),
      }
    )
  }

  #cover(removed: readonly S['id'][], lane: string): StepSpan {
    let [first, last] = [Infinity, 0]
    let after = removed.length === 0 ? this.replies(lane).length : 0
    for (const id of removed) {
      const span = this.span(id)
      if (span.loose) after = Math.max(after, span.last)
      else [first, last] = [Math.min(first, span.first), Math.max(last, span.last)]
    }
    return last > 0 ? { first, last, loose: false } : { first: after, last: after, loose: true }
  }
}

export const isHead = (span: StepSpan): boolean => span.last === 0

export const spanText = ({ first, last }: Pick<StepSpan, 'first' | 'last'>): string =>
  first === last ? `${first}` : `${first}–${last}`

/** `step 2`, or `steps 2–5`. */
export const stepsNamed = (span: Pick<StepSpan, 'first' | 'last'>): string =>
  `${span.first === span.last ? 'step' : 'steps'} ${spanText(span)}`
