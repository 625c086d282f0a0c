import { group } from 'd3-array'
import { must, UserError } from '@/server/common/control'
import { LaneWriter, LogBuilder, MAIN_LANE, type Header } from '@/server/engine/log'
import { defined } from '../chat/json'
import type { Run } from '../shared/run'
import { assignPaths, inOrder, type ThreadPlace, type TimedEntry } from './layout'
import type { Thread, ThreadEntry, ThreadPath } from './thread'

const NO_PATHS: readonly ThreadPath[] = []

/** A thread whose own lane was open at a checkpoint, as it stood there. */
interface BegunThread extends ThreadPlace {
  /** The last of its entries that was written, and the last that was in its own lane. */
  readonly last: ThreadEntry | undefined
  readonly tip: ThreadEntry | undefined
  readonly restore: () => void
}

/** A place in a writing, after which no entry was in a rewind. */
interface Checkpoint {
  readonly begun: ReadonlyMap<Thread, BegunThread>
  /** That of the last entry before it. */
  readonly time: number
  readonly events: number
  readonly usedLanes: ReadonlySet<string>
  readonly restore: () => void
}

/** What is left to write, and the paths that may open on the way. */
interface Writing {
  readonly order: readonly TimedEntry[]
  readonly paths: readonly ThreadPath[]
}

function open(log: LogBuilder, path: ThreadPath, from?: ThreadPath): LaneWriter {
  const lane = defined({ ...path.lane, startedBy: path.lane.kind === 'rewind' ? undefined : from?.last })
  if (!path.forks || !from?.writer || from.last === undefined) return log.addLane(lane)
  // Copying the context as it stands spares `addLane` a fold of the whole log for each fork.
  path.last = from.last
  log.lanes.push({ ...lane, forkAfter: from.last })
  return new LaneWriter(log, lane.id, from.writer.context.copy())
}

/** Whether a thread has only been added to, in one line from where its own lane stood. */
function goesOn({ entries, head }: Thread, place?: BegunThread): boolean {
  const { count = 0, last, tip } = place ?? {}
  if (entries[count - 1] !== last) return false
  const recent = entries.slice(count)
  return (
    recent.every(({ parent }, at) => parent === (recent[at - 1] ?? tip)) && head === (recent.at(-1) ?? tip)
  )
}

const isTrunkOf = ({ lane, start, forks }: ThreadPath, thread: Thread): boolean =>
  start === thread.start &&
  forks === thread.forks &&
  (lane.id === MAIN_LANE || (lane.kind === thread.kind && lane.name === thread.name))

/**
 * Writes threads as one log. Given the same threads again, it writes only about their last `reach` entries and the new
 * ones, if the rest keep their lanes and their order. It then misses a change to an earlier entry's draft.
 */
export class ThreadWriter {
  #log = new LogBuilder()
  #trunks = new Map<Thread, ThreadPath>()
  #checkpoint: Checkpoint | undefined

  constructor(private readonly reach?: number) {}

  /** The first is the main lane. Throws a `UserError` if they hold no message. */
  write(threads: readonly Thread[], header: Header): Run {
    const { order, paths } = this.#resume(threads) ?? this.#begin(threads)
    const log = this.#log
    const branches = new Map(group(paths, ({ start }) => start))
    const writeAll = (entries: readonly TimedEntry[]): void => {
      for (const { entry } of entries) {
        const path = must(entry.path, "An entry's lane")
        const written = log.events.length
        entry.write((path.writer ??= open(log, path)))
        if (log.events.length > written) path.last = entry.id = log.events.at(-1)?.id
        for (const branch of branches.get(entry) ?? NO_PATHS) branch.writer ??= open(log, branch, path)
      }
    }
    const lasting = order.slice(0, this.#lastingAmong(order))
    writeAll(lasting)
    if (this.reach !== undefined) this.#checkpoint = this.#checkpointAfter(lasting)
    writeAll(order.slice(lasting.length))

    if (!log.events.some((event) => event.kind === 'message' || event.kind === 'replace')) {
      throw new UserError('It holds no messages.')
    }
    const used = this.#usedLanes()
    const lanes = log.lanes.filter((lane) => used.has(lane.id))
    const caveats = header.caveats?.length ? [...new Set(header.caveats)] : undefined
    return { trajectory: { header: defined({ ...header, caveats }), lanes, events: log.events.slice() } }
  }

  #begin(threads: readonly Thread[]): Writing {
    this.#log = new LogBuilder()
    this.#trunks = new Map()
    this.#checkpoint = undefined
    for (const thread of threads) thread.unwrite()
    const paths = threads.flatMap((thread) => assignPaths(thread, this.#newTrunk(thread)))
    return { paths, order: inOrder(threads) }
  }

  /** Goes back to the checkpoint. Nothing if the threads have changed before it. */
  #resume(threads: readonly Thread[]): Writing | undefined {
    const checkpoint = this.#checkpoint
    const trunks = this.#trunks
    if (!checkpoint || trunks.keys().next().value !== threads[0]) return undefined
    if (threads.filter((thread) => trunks.has(thread)).length < trunks.size) return undefined
    const { begun, time } = checkpoint
    const order = inOrder(threads, begun)
    const recent = new Set(order.map(({ entry }) => entry))
    const fits = (thread: Thread): boolean =>
      goesOn(thread, begun.get(thread)) &&
      (begun.has(thread)
        ? isTrunkOf(must(trunks.get(thread)), thread)
        : !thread.start || recent.has(thread.start) || thread.entries.length === 0)
    if (!threads.every(fits) || (order[0] && order[0].time < time)) return undefined

    checkpoint.restore()
    const paths = []
    for (const thread of threads) {
      const place = begun.get(thread)
      if (place) place.restore()
      else thread.unwrite()
      const trunk = place ? must(trunks.get(thread)) : this.#newTrunk(thread)
      if (thread.entries.length > 0) paths.push(trunk)
    }
    for (const entry of recent) Object.assign(entry, { id: undefined, path: trunks.get(entry.thread) })
    return { paths, order }
  }

  #newTrunk(thread: Thread): ThreadPath {
    const { kind, name, start, forks } = thread
    const wanted = this.#trunks.size === 0 ? MAIN_LANE : thread.id
    const id = this.#trunks.get(thread)?.lane.id ?? this.#log.uniqueId(wanted)
    const trunk: ThreadPath =
      id === MAIN_LANE
        ? { lane: { id, kind: 'main' }, start, forks, writer: this.#log.main }
        : { lane: { id, kind, name }, start, forks }
    this.#trunks.set(thread, trunk)
    return trunk
  }

  /** How many of the entries go before the next checkpoint. */
  #lastingAmong(order: readonly TimedEntry[]): number {
    const rewound = order.findLastIndex(({ entry }) => entry.path !== this.#trunks.get(entry.thread))
    return Math.max(rewound + 1, order.length - (this.reach ?? 0))
  }

  #checkpointAfter(written: readonly TimedEntry[]): Checkpoint {
    const earlier = this.#checkpoint
    const places = new Map<Thread, Omit<BegunThread, 'restore'>>(earlier?.begun)
    const started = new Map<ThreadEntry | undefined, number>()
    for (const { start } of this.#trunks.values()) started.set(start, 0)
    for (const { entry, time } of written) {
      const { count = 0, tip } = places.get(entry.thread) ?? {}
      const isOwn = entry.path === this.#trunks.get(entry.thread)
      places.set(entry.thread, { count: count + 1, time, last: entry, tip: isOwn ? entry : tip })
      if (started.has(entry)) started.set(entry, time)
    }
    const begun = new Map<Thread, BegunThread>()
    for (const [thread, trunk] of this.#trunks) {
      if (!trunk.writer && !places.has(thread)) continue
      const { count = 0, time = started.get(trunk.start) ?? 0, last, tip } = places.get(thread) ?? {}
      begun.set(thread, { count, time, last, tip, restore: thread.checkpointWriting(trunk) })
    }
    return {
      begun,
      time: written.at(-1)?.time ?? earlier?.time ?? 0,
      events: this.#log.events.length,
      usedLanes: this.#usedLanes(),
      restore: this.#log.checkpoint(),
    }
  }

  #usedLanes(): Set<string> {
    const used = new Set(this.#checkpoint?.usedLanes ?? [MAIN_LANE])
    for (const { lane } of this.#log.events.slice(this.#checkpoint?.events)) used.add(lane)
    return used
  }
}

/** Writes threads as one log. The first is the main lane. Throws a `UserError` if they hold no message. */
export const writeThreads = (threads: readonly Thread[], header: Header, writer = new ThreadWriter()): Run =>
  writer.write(threads, header)
