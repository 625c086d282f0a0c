import { group } from 'd3-array'
import { must } from '@/server/common/control'
import {
  Context,
  isSummary,
  LaneWriter,
  type CallEvent,
  type Event,
  type Full,
  type Item,
  type MessageEvent,
  type ReplaceEvent,
} from '@/server/engine/log'
import { defined } from '../chat/json'
import { spliceTo, type SpliceInsertion } from '../threads/splice'
import { stubsFor } from './clearing'
import { holdsCompaction } from './marks'
import type { ServedItems, ShownItem } from './served-items'

const ENCRYPTED = 'The summary of this compaction is encrypted, so it cannot be read or counted.'

const insertedBy = (event: Event): Item[] =>
  event.kind === 'replace' ? event.splices.flatMap(({ insert }) => insert.filter((one) => 'id' in one)) : []

/** Follows what a client sent in one lane, and writes what the model was shown. */
export class ServedLane {
  /** The last event written, in this lane or before it forked. */
  lastEvent: string | undefined
  /** Until the server changes something, the client's ops are written as they are. */
  #differs = false
  #cleared: ReadonlyMap<string, string> = new Map()

  constructor(
    readonly writer: LaneWriter,
    private readonly items: ServedItems,
    /** The ids in the log so far. */
    private readonly used: Set<string>,
    private readonly sent = new Context<Full>(),
  ) {}

  fork(id: string): ServedLane {
    const writer = new LaneWriter(this.writer.log, id, this.writer.context.copy())
    const fork = new ServedLane(writer, this.items, this.used, this.sent.copy())
    fork.lastEvent = this.lastEvent
    fork.#differs = this.#differs
    fork.#cleared = this.#cleared
    return fork
  }

  write(event: Event): void {
    this.writer.context.apply(event)
    this.writer.log.events.push(event)
    for (const { id } of [event, ...insertedBy(event)]) this.used.add(id)
    this.lastEvent = event.id
  }

  /** Takes in a message. `before` is called ahead of each of its pieces. */
  message(event: MessageEvent, before?: (piece: Item) => void): void {
    const pieces = this.items.pieces(event)
    const { extra: _extra, tag: _tag, ...base } = event
    pieces.forEach((piece, index) => {
      before?.(piece)
      if (holdsCompaction(piece)) this.#show(event, pieces.slice(0, index + 1))
      else this.write(piece === event ? event : { ...base, ...piece })
    })
    this.sent.apply(event)
  }

  /** Takes in one of the client's own ops. */
  op(event: Exclude<Event, CallEvent | MessageEvent>): void {
    this.sent.apply(event)
    if (event.kind === 'preamble') this.write(event)
    else if (event.kind === 'release') {
      if (this.writer.context.indexOf(event.item) >= 0) this.write(event)
    } else if (this.#differs || insertedBy(event).some(holdsCompaction)) this.#show(event)
    else this.write(event)
  }

  /** Masks what the server cleared for a call. Returns the items that it chose among. */
  clearFor(call: CallEvent): Item[] {
    const items = this.items.shown(this.sent.slots).map(({ item }) => item)
    const before = this.#cleared
    this.#cleared = stubsFor(call, items)
    if (before.size + this.#cleared.size > 0) this.#show(call)
    return items
  }

  get hasCleared(): boolean {
    return this.#cleared.size > 0
  }

  /** From now on an item's pieces stand for it, so no op of the client's fits as it is. */
  split(reply: MessageEvent): Item[] {
    this.#differs = true
    return this.items.pieces(reply, true)
  }

  /** Writes the ops that make the lane what the server shows of the client's context, with `pending` after it. */
  #show(reason: Event, pending: readonly Item[] = []): void {
    this.#differs = true
    // Under its own id, the piece that keeps the id of its message would stand for all of that message.
    const arriving = pending.map((item) => ({ item: { ...item, id: `${item.id}:shown` }, stub: undefined }))
    const wanted = this.items
      .shown([...this.sent.slots, ...arriving])
      .map(({ item, stub }) => ({ item, stub: this.#cleared.get(item.id) ?? stub }))
    this.#replace(reason, this.#insertions(wanted, reason))
    const { time, origin, lane } = reason
    wanted.forEach(({ stub }, index) => {
      const slot = must(this.writer.context.slots[index])
      if (stub === undefined || stub === slot.stub) return
      const id = this.#freeId(`cleared:${slot.item.id}`, reason)
      const extra = reason.kind === 'mask' ? reason.extra : undefined
      this.write(defined({ kind: 'mask', id, lane, time, origin, extra, item: slot.item.id, stub }))
    })
  }

  /** No op takes a mask off, so an item that is whole again is inserted anew. */
  #insertions(wanted: readonly ShownItem[], reason: Event): SpliceInsertion[] {
    const visible = group(this.writer.context.slots, ({ item }) => this.items.keyOf(item))
    const matches = wanted.toReversed().map(({ item }) => visible.get(this.items.keyOf(item))?.pop())
    return wanted.map(({ item: { id, role, parts, tag, extra }, stub }) => {
      const slot = matches.pop()
      if (slot && (slot.stub === undefined || stub !== undefined)) return { keep: slot.item.id }
      return defined({ id: this.#freeId(id, reason), role, parts, tag, extra })
    })
  }

  #replace(reason: Event, next: readonly SpliceInsertion[]): void {
    const splice = spliceTo(this.writer, next)
    const added = splice.insert.filter((entry) => 'id' in entry)
    const { time, origin, lane } = reason
    if (splice.remove.length === 0 && splice.before === undefined) {
      for (const item of added) this.write(defined({ ...item, kind: 'message', lane, time, origin }))
      return
    }
    const summary = added.findLast(isSummary)
    const own: Omit<ReplaceEvent, 'splices'> =
      reason.kind === 'replace'
        ? reason
        : {
            kind: 'replace',
            id: this.#freeId(`compacted:${reason.id}`, reason),
            lane,
            time,
            cause: 'inferred',
          }
    const isEncrypted = summary?.parts.some(({ type }) => type === 'opaque')
    this.write(
      defined({
        ...own,
        cause: summary && own.cause === 'inferred' ? 'summary' : own.cause,
        trigger: own.trigger ?? (summary && reason.kind === 'message' ? 'server' : undefined),
        uncertain: own.uncertain ?? (isEncrypted ? ENCRYPTED : undefined),
        splices: [splice],
      }),
    )
  }

  #freeId(wanted: string, reason: Event): string {
    let id = wanted
    while (this.used.has(id)) id = `${id}:${reason.id}`
    this.used.add(id)
    return id
  }
}
