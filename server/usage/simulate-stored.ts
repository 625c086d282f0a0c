import { setImmediate as breathe } from 'node:timers/promises'
import { cluesOf, defaultsOf } from '@/server/engine/simulation'
import { pricesOf } from '@/server/runs/prices'
import { describeFailure, isNotFound, isOutage } from '@/server/store/failure'
import type { JobProgress } from '@/server/store/jobs'
import { readOnce } from '@/server/store/log-contents'
import type { Store } from '@/server/store/store'
import type { RunRemedies } from './remedies'
import { NO_REMEDIES, remediesOf } from './simulate-remedies'
import { rollUpToSimulate, writeRemedies } from './store/remedy-work'

async function storedRemedies(store: Store, id: string): Promise<RunRemedies> {
  const { trajectory, skeleton } = await readOnce(store, id)
  const prices = await pricesOf(store, skeleton)
  const run = {
    id,
    skeleton,
    prices,
    defaults: defaultsOf(skeleton, prices),
    ...cluesOf(trajectory, skeleton),
  }
  return remediesOf(run, trajectory)
}

interface SimulatingOptions {
  readonly signal?: AbortSignal
  readonly progress?: (progress: JobProgress) => void
  /** No run is started after this time, in milliseconds since 1970. */
  readonly until?: number
}

/**
 * Simulates the remedies of stored runs and keeps each result. It is not for the web thread. A run that fails is left
 * out of the remedies, so that it is not tried for ever, and the answer says why.
 */
export async function simulateStored(
  store: Store,
  ids: readonly string[],
  { signal, progress, until = Infinity }: SimulatingOptions = {},
): Promise<{ id: string; error: string }[]> {
  const failed: { id: string; error: string }[] = []
  for (const [done, id] of ids.entries()) {
    signal?.throwIfAborted()
    if (Date.now() > until) break
    progress?.({ done, total: ids.length })
    const rollUp = await rollUpToSimulate(store, id)
    if (!rollUp) continue
    const remedies = await storedRemedies(store, id).catch((error: unknown) => {
      if (isOutage(error)) throw error
      if (isNotFound(error)) return undefined
      failed.push({ id, error: describeFailure(error) })
      return NO_REMEDIES
    })
    if (remedies) await writeRemedies(store, id, rollUp, remedies)
    await breathe()
  }
  return failed
}
