import type { CountTokens } from '@/server/common/tokens'
import { pricesFor, type PriceEntry } from '../analysis/list-prices'
import type { Prices } from '../analysis/prices'
import { MAIN_LANE } from '../log/log'
import { UNCALIBRATED } from '../log/skeleton'
import { windowOf } from '../simulation/defaults'
import type { Window } from '../simulation/window'
import { withReferencePrice } from '../simulation/reference-price'
import { withRecall } from '../strategies/recall'
import { STRATEGIES, type Configured } from '../strategies/registry'

export interface LiveSetup {
  /** Wrap it in `forLiveUse`, for the model to be able to fetch what is masked. */
  readonly strategy: Configured
  readonly count: CountTokens
  /** The default is the model's window. */
  readonly budget?: number | undefined
  /** The model's tokens for each that `count` gives, until a call's usage tells. */
  readonly scale?: number | undefined
  /** Prices that come before the makers' own. */
  readonly prices?: readonly PriceEntry[] | undefined
}

/** The strategy as it runs on a live agent: if it may mask, its stubs name the `recall` tool. */
export function forLiveUse({ strategy, params }: Configured): Configured {
  const neverMasks = STRATEGIES.includes(strategy) && (!strategy.inPlace || strategy.name === 'obsdrop')
  return { strategy: neverMasks ? strategy : withRecall(strategy), params }
}

export function windowOfModel(model: string | undefined): Window {
  const lane = { id: MAIN_LANE, kind: 'main', model, calibration: UNCALIBRATED } as const
  const lanes = [{ ...lane, name: undefined, startedBy: undefined, forkAfter: undefined }]
  return windowOf({ budget: undefined, lanes, events: [], nextId: 0 }, [])
}

export const pricesOfModel = ({ prices }: LiveSetup, model: string | undefined, time: number): Prices =>
  withReferencePrice(pricesFor({ events: [{ kind: 'call', time }] }, model, prices))
