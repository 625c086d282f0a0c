import { group } from 'd3-array'
import type { Thread, ThreadEntry, ThreadPath } from './thread'

/** The path to the thread's head is its own lane. Every other branch is a rewind. Gives those that have entries. */
export function assignPaths(thread: Thread, trunk: ThreadPath): ThreadPath[] {
  let rewinds = 0
  const branchTo = (tip: ThreadEntry | undefined): ThreadEntry[] => {
    const branch: ThreadEntry[] = []
    for (let entry = tip; entry && !entry.path; entry = entry.parent) branch.push(entry)
    return branch
  }
  const own = branchTo(thread.head)
  for (const entry of own) entry.path = trunk
  const paths = own.length > 0 ? [trunk] : []
  if (own.length === thread.entries.length && own.every((entry) => entry.thread === thread)) return paths

  const parents = new Set(thread.entries.map((entry) => entry.parent))
  for (const tip of thread.entries.filter((entry) => !parents.has(entry) && !entry.path)) {
    const branch = branchTo(tip)
    const from = branch.at(-1)?.parent
    const path: ThreadPath = {
      lane: { id: `${trunk.lane.id}/rewind-${++rewinds}`, kind: 'rewind', name: `Rewind ${rewinds}` },
      start: from ?? thread.start,
      forks: from !== undefined || thread.forks,
    }
    for (const entry of branch) entry.path = path
    if (branch.length > 0) paths.push(path)
  }
  return paths
}

export interface TimedEntry {
  readonly entry: ThreadEntry
  /** Its own, unless an entry that it must follow has a later one. */
  readonly time: number
}

/** Where a thread's entries are taken up: after so many, of which the last had this time. */
export interface ThreadPlace {
  readonly count: number
  readonly time: number
}

/**
 * By time, except that a thread keeps its own order and follows the entry that started it. Without times, a
 * thread comes whole, straight after that entry. With `places`, only the entries from there on.
 */
export function inOrder(threads: readonly Thread[], places?: ReadonlyMap<Thread, ThreadPlace>): TimedEntry[] {
  const begun = places ? threads.filter((thread) => places.has(thread) && thread.start) : []
  const started = new Map(group(threads, ({ start }) => start))
  const visited = new Set<Thread>()
  const timed: TimedEntry[] = []
  const visit = (thread: Thread, since: number): { thread: Thread; count: number; time: number }[] => {
    if (visited.has(thread)) return []
    visited.add(thread)
    const { count = 0, time = since } = places?.get(thread) ?? {}
    return [{ thread, count, time }]
  }
  for (const root of [...begun, ...threads.filter((thread) => !thread.start), ...threads]) {
    const stack = visit(root, 0)
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const entry = top.thread.entries[top.count++]
      if (!entry) {
        stack.pop()
        continue
      }
      top.time = Math.max(top.time, entry.time ?? 0)
      timed.push({ entry, time: top.time })
      for (const thread of started.get(entry)?.toReversed() ?? []) stack.push(...visit(thread, top.time))
    }
  }
  return threads.length === 1 ? timed : timed.sort((a, b) => a.time - b.time)
}
