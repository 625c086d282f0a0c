import { group } from 'd3-array'
import { must } from '@/server/common/control'
import {
  Context,
  LaneWriter,
  LogBuilder,
  LogMemo,
  type CallEvent,
  type Event,
  type Item,
  type Lane,
  type Log,
  type MessageEvent,
  type Part,
} from '@/server/engine/log'
import { defined, unread } from '../chat/json'
import { appliedEdits, unshownClearing } from './clearing'
import { holdsCompaction, isCompaction, isOnlyCompaction, summaryItem, summaryOf } from './marks'
import { AGENT, passesOf, SUMMARISER, type ServerPass } from './passes'
import { ServedItems } from './served-items'
import { ServedLane } from './served-lane'

function isMarked(event: Event): boolean {
  if (event.kind === 'call') return passesOf(event).length > 0 || Boolean(appliedEdits(event)?.length)
  if (event.kind === 'message') return holdsCompaction(event)
  if (event.kind !== 'replace') return false
  return event.splices.some(({ insert }) => insert.some((entry) => 'id' in entry && holdsCompaction(entry)))
}

/** A call without its marks, so that an export is not read twice over. What the server said stays to be seen. */
function unmarked(call: CallEvent): CallEvent {
  const edits = appliedEdits(call)
  const notes = { ...call.extra, applied_edits: edits?.length ? edits : undefined }
  return defined({ ...call, extra: unread(notes, ['iterations', 'context_management']) })
}

const readable = (parts: readonly Part[]): Part[] =>
  parts.flatMap((part) => (isCompaction(part) ? summaryItem(part).parts : part))

class ServerWork {
  readonly log = new LogBuilder()
  readonly caveats = new Set<string>()
  readonly #items = new ServedItems()
  readonly #used = new Set<string>()
  readonly #lanes = new Map<string, ServedLane>()
  readonly #auxiliary: ReadonlySet<string>
  /** For each event of the source, the last event that stands for it. */
  readonly #written = new Map<string, string | undefined>()
  readonly #added: Lane[] = []

  constructor(private readonly source: Log) {
    this.#auxiliary = new Set(source.lanes.flatMap(({ id, kind }) => (kind === 'auxiliary' ? id : [])))
    const forks = group(source.lanes, ({ forkAfter }) => forkAfter)
    const awaited = new Map<string, CallEvent>()
    for (const event of source.events) {
      const lane = this.#lane(event.lane)
      const call = awaited.get(event.id)
      if (event.kind === 'call' && event.reply !== undefined) awaited.set(event.reply, event)
      else if (event.kind === 'call') this.#call(lane, event, undefined)
      else if (event.kind !== 'message') lane.op(event)
      else if (call) this.#call(lane, call, event)
      else lane.message(event)
      this.#written.set(event.id, lane.lastEvent)
      for (const { id } of forks.get(event.id) ?? []) this.#lanes.set(id, lane.fork(id))
    }
  }

  get lanes(): Lane[] {
    const find = (id: string | undefined): string | undefined =>
      id === undefined || this.#used.has(id) ? id : this.#written.get(id)
    const moved = this.source.lanes.map((lane) =>
      defined({
        ...lane,
        startedBy: find(lane.startedBy),
        forkAfter: lane.forkAfter && this.#written.get(lane.forkAfter),
      }),
    )
    return [...moved, ...this.#added]
  }

  #lane(id: string): ServedLane {
    const lane =
      this.#lanes.get(id) ??
      new ServedLane(new LaneWriter(this.log, id, new Context()), this.#items, this.#used)
    this.#lanes.set(id, lane)
    return lane
  }

  #call(lane: ServedLane, marked: CallEvent, reply: MessageEvent | undefined): void {
    const edits = appliedEdits(marked)
    if (edits && (edits.length > 0 || lane.hasCleared)) {
      const caveat = unshownClearing(marked, lane.clearFor(marked))
      if (caveat) this.caveats.add(caveat)
    }
    const passes = passesOf(marked)
    const call = unmarked(marked)
    const onlySummarises = isOnlyCompaction(reply?.parts ?? [])
    if (reply && onlySummarises && this.#auxiliary.has(call.lane)) {
      const [pass] = passes
      lane.write(defined({ ...call, usage: pass?.usage ?? call.usage }))
      lane.message({ ...reply, parts: readable(reply.parts) })
      return
    }
    const whole = { name: onlySummarises ? SUMMARISER : AGENT, model: call.model, usage: call.usage }
    const isComplete = onlySummarises ? passes.length > 0 : passes.some(({ name }) => name === AGENT)
    const isNeeded = !isComplete && (!onlySummarises || call.usage !== undefined)
    this.#passes(lane, call, isNeeded ? [...passes, whole] : passes, reply)
  }

  /** Writes the passes of one request, each ahead of the piece of the reply that it wrote. */
  #passes(lane: ServedLane, call: CallEvent, passes: ServerPass[], reply: MessageEvent | undefined): void {
    const own = passes.filter(({ name }) => name === AGENT)
    const pieces = !reply ? [] : own.length > 1 ? lane.split(reply) : this.#items.pieces(reply)
    const [summaries, said] = [pieces.filter(holdsCompaction), pieces.filter((one) => !holdsCompaction(one))]
    if (!isOnlyCompaction(reply?.parts ?? []))
      for (const { parts } of summaries) this.#items.automatic.add(summaryOf(must(parts[0])))
    // Where the counts differ, the last pass wrote the last piece.
    const pair = (writers: ServerPass[], written: Item[]): [Item, ServerPass | undefined][] =>
      written.map((piece, index) => [piece, writers[writers.length - written.length + index]])
    const summarisers = passes.filter(({ name }) => name === SUMMARISER)
    const writerOf = new Map([...pair(own, said), ...pair(summarisers, summaries)])
    const last = own.at(-1) ?? passes.at(-1)

    let next = 0
    const writeUpTo = (end: number, piece?: Item): void => {
      for (; next <= end; next++) {
        const pass = must(passes[next])
        this.#pass(lane, call, pass, pass === last ? undefined : next + 1, next === end ? piece : undefined)
      }
    }
    if (reply)
      lane.message(reply, (piece) => {
        const writer = writerOf.get(piece)
        if (writer) writeUpTo(passes.indexOf(writer), piece)
      })
    writeUpTo(passes.length - 1)
  }

  /** The pass without a `number` stands for the request. It keeps the id, and any cost that the log gives for the whole. */
  #pass(lane: ServedLane, call: CallEvent, pass: ServerPass, number: number | undefined, piece?: Item): void {
    const { id, time, origin, settings, cost } = call
    const isOwnModel = pass.model === call.model
    const base: CallEvent =
      number === undefined
        ? call
        : {
            ...{ kind: 'call', id: `${id}:pass-${number}`, lane: call.lane, status: 'ok', time, origin },
            settings: isOwnModel ? settings : undefined,
            cost: cost === undefined ? undefined : 0,
          }
    const made = { ...base, model: pass.model, usage: pass.usage }
    if (pass.name === AGENT) return lane.write(defined({ ...made, reply: piece?.id }))

    const laneId = `${pass.name}:${base.id}`
    const from = lane.lastEvent
    this.#added.push(defined({ id: laneId, kind: 'auxiliary', name: pass.name, forkAfter: from }))
    const discarded = piece && readable(piece.parts)
    this.log.events.push(defined({ ...made, lane: laneId, reply: undefined, discarded }))
  }
}

/**
 * The log with what the provider's server did, from the marks that its importer left. A compaction becomes a
 * `replace`, each cleared item a `mask`, and each pass of a request a call: the agent's own, or an auxiliary one.
 */
export function withServerWork(source: Log, memo = new LogMemo()): Log {
  const marked = memo.resume<number>('server work', source, (from, earlier = -1) => {
    if (earlier >= 0 && earlier < from) return earlier
    const found = source.events.slice(from).findIndex(isMarked)
    return found < 0 ? found : from + found
  })
  if (marked < 0) return source
  const work = new ServerWork(source)
  const caveats = [...(source.header.caveats ?? []), ...work.caveats]
  const header = defined({ ...source.header, caveats: caveats.length > 0 ? caveats : undefined })
  return { header, lanes: work.lanes, events: work.log.events }
}
