import { group } from 'd3-array'
import { must, UserError } from '@/server/common/control'
import { LaneWriter, LogBuilder, MAIN_LANE, type Header, type Lane } from '@/server/engine/log'
import { defined } from '../chat/json'
import type { Run } from '../shared/run'
import type { Thread, ThreadEntry, ThreadPath } from './thread'

const NO_PATHS: readonly ThreadPath[] = []

/** The path to the thread's head is its own lane. Every other branch is a rewind. */
function assignPaths(thread: Thread, lane: Lane, paths: ThreadPath[]): void {
  let rewinds = 0
  const branchTo = (tip: ThreadEntry | undefined): ThreadEntry[] => {
    const branch: ThreadEntry[] = []
    for (let entry = tip; entry && !entry.path; entry = entry.parent) branch.push(entry)
    return branch
  }
  const trunk: ThreadPath = { lane, start: thread.start, forks: thread.forks }
  const own = branchTo(thread.head)
  for (const entry of own) entry.path = trunk
  if (own.length > 0) paths.push(trunk)
  if (own.length === thread.entries.length && own.every((entry) => entry.thread === thread)) return

  const parents = new Set(thread.entries.map((entry) => entry.parent))
  for (const tip of thread.entries.filter((entry) => !parents.has(entry) && !entry.path)) {
    const branch = branchTo(tip)
    const from = branch.at(-1)?.parent
    const path: ThreadPath = {
      lane: { id: `${lane.id}/rewind-${++rewinds}`, kind: 'rewind', name: `Rewind ${rewinds}` },
      start: from ?? thread.start,
      forks: from !== undefined || thread.forks,
    }
    for (const entry of branch) entry.path = path
    if (branch.length > 0) paths.push(path)
  }
}

/**
 * By time, except that a thread keeps its own order and follows the entry that started it. Without times, a
 * thread comes whole, straight after that entry.
 */
function inOrder(threads: readonly Thread[]): ThreadEntry[] {
  if (threads.length === 1) return must(threads[0]).entries
  const started = new Map(group(threads, ({ start }) => start))
  const visited = new Set<Thread>()
  const timed: { entry: ThreadEntry; time: number }[] = []
  for (const root of [...threads.filter((thread) => !thread.start), ...threads]) {
    const stack = [{ thread: root, index: 0, time: 0 }]
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const entry = top.index === 0 && visited.has(top.thread) ? undefined : top.thread.entries[top.index++]
      visited.add(top.thread)
      if (!entry) {
        stack.pop()
        continue
      }
      top.time = Math.max(top.time, entry.time ?? 0)
      timed.push({ entry, time: top.time })
      for (const thread of started.get(entry)?.toReversed() ?? []) {
        stack.push({ thread, index: 0, time: top.time })
      }
    }
  }
  return timed.sort((a, b) => a.time - b.time).map(({ entry }) => entry)
}

function open(log: LogBuilder, path: ThreadPath, from?: ThreadPath): LaneWriter {
  if (path.lane.id === MAIN_LANE) return log.main
  const lane = defined({ ...path.lane, startedBy: path.lane.kind === 'rewind' ? undefined : from?.last })
  if (!path.forks || !from?.writer || from.last === undefined) return log.addLane(lane)
  // Copying the context as it stands spares `addLane` a fold of the whole log for each fork.
  path.last = from.last
  log.lanes.push({ ...lane, forkAfter: from.last })
  return new LaneWriter(log, lane.id, from.writer.context.copy())
}

/** Writes threads as one log. The first is the main lane. Throws a `UserError` if they hold no message. */
export function writeThreads(threads: readonly Thread[], header: Header): Run {
  const log = new LogBuilder()
  const paths: ThreadPath[] = []
  for (const thread of threads) thread.unwrite()
  log.uniqueId(MAIN_LANE)
  threads.forEach((thread, index) => {
    const lane: Lane =
      index === 0
        ? { id: MAIN_LANE, kind: 'main' }
        : { id: log.uniqueId(thread.id), kind: thread.kind, name: thread.name }
    assignPaths(thread, lane, paths)
  })

  const branches = new Map(group(paths, ({ start }) => start))
  for (const entry of inOrder(threads)) {
    const path = must(entry.path, "An entry's lane")
    const written = log.events.length
    entry.write((path.writer ??= open(log, path)))
    if (log.events.length > written) path.last = entry.id = log.events.at(-1)?.id
    for (const branch of branches.get(entry) ?? NO_PATHS) branch.writer ??= open(log, branch, path)
  }

  if (!log.events.some((event) => event.kind === 'message' || event.kind === 'replace')) {
    throw new UserError('It holds no messages.')
  }
  const used = new Set([MAIN_LANE])
  for (const { lane } of log.events) used.add(lane)
  const lanes = log.lanes.filter((lane) => used.has(lane.id))
  const caveats = header.caveats?.length ? [...new Set(header.caveats)] : undefined
  return { trajectory: { header: defined({ ...header, caveats }), lanes, events: log.events } }
}
