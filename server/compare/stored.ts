import { sum } from 'd3-array'
import { LRUCache } from 'lru-cache'
import { cluesOf, defaultsOf, type Clues, type RunDefaults } from '@/server/engine/simulation'
import { pricesOf } from '@/server/runs/prices'
import { selectedLogs, type Selection } from '@/server/runs/selection'
import { loadLog, loadSkeleton } from '@/server/store/log-contents'
import { getLog } from '@/server/store/logs'
import type { Store } from '@/server/store/store'
import type { LoadedRun } from './run'
import type { BareLog } from './shared/arm'

/** Sized in numbers held. Reading a run's text is most of a sweep's work, so a second sweep is quick. */
const remembered = new LRUCache<string, Clues>({
  maxSize: 5e6,
  sizeCalculation: ({ facts, names }) =>
    sum(Object.values(names), (result) => 5 * (result?.names.length ?? 0)) +
    facts.reduce((size, fact) => size + 20 + fact.holders.length + fact.uses.length, 20),
})

export async function storedClues(store: Store, id: string): Promise<Clues> {
  const { revision, updatedAt } = await getLog(store, id)
  const key = `${id} ${revision} ${updatedAt.getTime()}`
  const clues = remembered.get(key) ?? cluesOf(await loadLog(store, id), await loadSkeleton(store, id))
  remembered.set(key, clues)
  return clues
}

export async function storedDefaults(store: Store, id: string): Promise<RunDefaults> {
  const skeleton = await loadSkeleton(store, id)
  return defaultsOf(skeleton, await pricesOf(store, skeleton))
}

/** All of a stored run but its text, at the project's prices. */
export async function withoutText(store: Store, id: string): Promise<BareLog> {
  const skeleton = await loadSkeleton(store, id)
  const prices = await pricesOf(store, skeleton)
  return { id, skeleton, prices, defaults: defaultsOf(skeleton, prices), ...(await storedClues(store, id)) }
}

export async function* storedRuns(store: Store, selection: Selection): AsyncGenerator<LoadedRun> {
  for (const log of await selectedLogs(store, selection)) {
    yield { ...(await withoutText(store, log.id)), trajectory: await loadLog(store, log.id) }
  }
}
