import { LRUCache } from 'lru-cache'
import type { Store } from '@/server/store/store'

/** The logs that a thread follows have at most this many bytes between them. Those that rested longest are let go. */
export const FOLLOWED_BYTES = 128e6
const MOST_FOLLOWED = 32
const REST_MS = 30 * 60 * 1000

/** Gives, for each open database, a cache of what is held in memory for growing runs. Its keys name the project. */
export function heldFor<Held extends object>(): (store: Store) => LRUCache<string, Held> {
  const caches = new WeakMap<Store['db'], LRUCache<string, Held>>()
  return ({ db }) => {
    const cache =
      caches.get(db) ??
      new LRUCache<string, Held>({
        max: MOST_FOLLOWED,
        maxSize: FOLLOWED_BYTES,
        ttl: REST_MS,
        ttlAutopurge: true,
      })
    caches.set(db, cache)
    return cache
  }
}
