import { setImmediate as breathe } from 'node:timers/promises'
import {
  analyse,
  listPrice,
  pricesFor,
  type Price,
  type PriceEntry,
  type Prices,
} from '@/server/engine/analysis'
import type { Skeleton } from '@/server/engine/log'
import { isNotFound } from '@/server/store/failure'
import type { JobProgress } from '@/server/store/jobs'
import { loadSkeleton } from '@/server/store/log-contents'
import {
  forgetRemedies,
  modelsInUse,
  readCosts,
  readPrices,
  writeCost,
  type StoredCost,
} from '@/server/store/prices'
import type { Store } from '@/server/store/store'
import { billOf } from '@/server/usage/shared/roll-up'

/** The `prices` setting of `analyse`: the user's own prices, and list prices where there are none. */
export const pricesOf = async (store: Store, skeleton: Skeleton): Promise<Prices> =>
  pricesFor(skeleton, skeleton.lanes[0]?.model, await readPrices(store))

export interface PriceTable {
  readonly own: readonly PriceEntry[]
  /** Today's list price of each model that a run names. */
  readonly listed: readonly { readonly model: string; readonly price: Price | null }[]
}

export async function priceTable(store: Store): Promise<PriceTable> {
  const listed = (await modelsInUse(store)).map((model) => ({
    model,
    price: listPrice(model, Date.now()) ?? null,
  }))
  return { own: await readPrices(store), listed }
}

async function reprice(store: Store, log: StoredCost): Promise<void> {
  const skeleton = await loadSkeleton(store, log.id)
  const analysis = analyse(skeleton, { prices: await pricesOf(store, skeleton) })
  const cost = analysis.totals.cost ?? null
  if (cost !== log.cost) await writeCost(store, { ...log, cost }, billOf(skeleton, analysis))
}

/** Brings the cost that tables show for every run and branch into line with the prices. */
export async function repriceAll(
  store: Store,
  { signal, progress }: { readonly signal: AbortSignal; progress(progress: JobProgress): void },
): Promise<void> {
  await forgetRemedies(store)
  const logs = await readCosts(store)
  for (const [done, log] of logs.entries()) {
    signal.throwIfAborted()
    progress({ done, total: logs.length })
    await reprice(store, log).catch((error: unknown) => {
      if (!isNotFound(error)) throw error
    })
    await breathe()
  }
}
