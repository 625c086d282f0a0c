import { must } from '@/server/common/control'
import { hashText } from '@/server/common/hash'
import { Context } from './context'
import type {
  CallEvent,
  Event,
  MaskEvent,
  MessageEvent,
  PreambleEvent,
  ReleaseEvent,
  ReplaceEvent,
} from './events'
import { contextAfter, idsOf, type Full } from './fold'
import { hashItem } from './item-hash'
import { MAIN_LANE, type Header, type Lane, type Log } from './log'
import type { Item } from './message'

/** An event as its writer gives it. Pass the source's own id where there is one. */
export type EventDraft<E> = Omit<E, 'kind' | 'id' | 'lane'> & { readonly id?: string | undefined }
export type CallDraft = Omit<EventDraft<CallEvent>, 'status' | 'reply'> & {
  readonly status?: CallEvent['status']
}

/** Writes a valid log: it gives out unique ids, and folds as it goes, so an op that does not fit throws. */
export class LogBuilder {
  readonly events: Event[] = []
  readonly lanes: Lane[] = []
  readonly main: LaneWriter
  readonly #uses = new Map<string, number>()
  /** The ids that were wanted since `checkpoint`. */
  #wanted: string[] | undefined

  constructor() {
    this.main = this.addLane({ id: MAIN_LANE, kind: 'main' })
  }

  /** A lane with `forkAfter` starts from the context after that event, which must be written already. */
  addLane(lane: Lane): LaneWriter {
    const length =
      lane.forkAfter === undefined ? 0 : this.events.findLastIndex(({ id }) => id === lane.forkAfter) + 1
    const context =
      lane.forkAfter === undefined
        ? new Context<Full>()
        : contextAfter<Full>(this, must(this.events[length - 1], 'The fork point').lane, length)
    this.lanes.push(lane)
    return new LaneWriter(this, lane.id, context)
  }

  /** The wanted id, with a counter if it is taken. */
  uniqueId(wanted: string): string {
    const uses = this.#uses.get(wanted) ?? 0
    this.#uses.set(wanted, uses + 1)
    this.#wanted?.push(wanted)
    return uses === 0 ? wanted : this.uniqueId(`${wanted}~${uses + 1}`)
  }

  /** The id that `uniqueId` would give. */
  nextId(wanted: string): string {
    const uses = this.#uses.get(wanted)
    return uses === undefined ? wanted : this.nextId(`${wanted}~${uses + 1}`)
  }

  /** A new item for a splice. */
  item(draft: EventDraft<Item>): Item {
    return { ...draft, id: this.uniqueId(draft.id ?? hashItem(draft)) }
  }

  /** Gives the function that takes back the events, lanes and ids from here on, and leaves each lane's context to the caller. */
  checkpoint(): () => void {
    const [events, lanes] = [this.events.length, this.lanes.length]
    const wanted: string[] = (this.#wanted = [])
    return () => {
      this.events.length = events
      this.lanes.length = lanes
      for (const id of wanted.splice(0)) {
        const uses = must(this.#uses.get(id)) - 1
        if (uses > 0) this.#uses.set(id, uses)
        else this.#uses.delete(id)
      }
    }
  }

  finish(header: Header): Log {
    return { header, lanes: this.lanes, events: this.events }
  }
}

export class LaneWriter {
  constructor(
    readonly log: LogBuilder,
    readonly id: string,
    readonly context: Context<Full>,
  ) {}

  /** The ids of the items now in the context. */
  get visible(): string[] {
    return idsOf(this.context.slots)
  }

  message(draft: EventDraft<MessageEvent>): MessageEvent {
    return this.#write(this.#messageEvent(draft))
  }

  /** A call and the assistant message that it answered with. */
  reply(call: CallDraft, draft: Omit<EventDraft<MessageEvent>, 'role'>): MessageEvent {
    const message = this.#messageEvent(Object.assign({}, draft, { role: 'assistant' as const }))
    const base = this.#base(call.id ?? `call:${message.id}`)
    this.#write(
      Object.assign({ status: 'ok' as const }, call, { kind: 'call' as const }, base, { reply: message.id }),
    )
    return this.#write(message)
  }

  /**
   * Writes again, as the same objects, what an earlier log made of the same drafts. `wanted` is the id that the
   * message asked for. False, with nothing written, if they would now have other ids or another lane.
   */
  repeat(wanted: string, message: MessageEvent, call?: CallEvent): boolean {
    const { log } = this
    if (message.lane !== this.id || log.nextId(wanted) !== message.id) return false
    if (call && (call.id === wanted || log.nextId(call.id) !== call.id)) return false
    log.uniqueId(wanted)
    if (call) log.uniqueId(this.#write(call).id)
    this.#write(message)
    return true
  }

  /** A call that put nothing in the context: it failed, or its answer was discarded. */
  call(draft: CallDraft): CallEvent {
    return this.#write({
      status: 'ok',
      ...draft,
      kind: 'call',
      ...this.#base(draft.id ?? `call:${this.#lastItem}`),
    })
  }

  replace(draft: EventDraft<ReplaceEvent>): ReplaceEvent {
    return this.#write({ ...draft, kind: 'replace', ...this.#base(draft.id ?? `replace:${this.#lastItem}`) })
  }

  mask(draft: EventDraft<MaskEvent>): MaskEvent {
    return this.#write({ ...draft, kind: 'mask', ...this.#base(draft.id ?? `mask:${draft.item}`) })
  }

  release(draft: EventDraft<ReleaseEvent>): ReleaseEvent {
    return this.#write({ ...draft, kind: 'release', ...this.#base(draft.id ?? `release:${draft.item}`) })
  }

  preamble(draft: EventDraft<PreambleEvent>): PreambleEvent {
    const id = draft.id ?? `preamble:${hashText(JSON.stringify([draft.system, draft.tools]))}`
    return this.#write({ ...draft, kind: 'preamble', ...this.#base(id) })
  }

  get #lastItem(): string {
    return this.context.slots.at(-1)?.item.id ?? this.id
  }

  #base(id: string): { id: string; lane: string } {
    return { id: this.log.uniqueId(id), lane: this.id }
  }

  #messageEvent(draft: EventDraft<MessageEvent>): MessageEvent {
    // A spread here gives each event a hidden class of its own, and every later pass over the log is then far slower.
    return Object.assign({}, draft, { kind: 'message' as const }, this.#base(draft.id ?? hashItem(draft)))
  }

  #write<E extends Event>(event: E): E {
    this.context.apply(event)
    this.log.events.push(event)
    return event
  }
}
