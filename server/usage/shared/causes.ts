import { costOf, REFERENCE_PRICE, splitOf, type CallAnalysis } from '@/server/engine/analysis'
import type { Skeleton } from '@/server/engine/log'
import { summariserLanes } from '@/server/engine/simulation'
import type { BillCause } from './measures'

export type CostByCause = Record<BillCause, number>

/** A recorded cost that no price explains is shared out in the usual proportions. */
function withSomePrice(call: CallAnalysis): CallAnalysis {
  if (call.pricedCost) return call
  const pricedCost = costOf({ ...call, cacheWriteTokens: 0, longCacheWriteTokens: 0 }, REFERENCE_PRICE)
  return { ...call, price: REFERENCE_PRICE, pricedCost }
}

/** Gives the cost of each call of a log by cause. The parts add up to the call's cost, and a call with none has none. */
export function costSplitter(skeleton: Skeleton): (call: CallAnalysis) => Partial<CostByCause> {
  const summarisers = summariserLanes(skeleton)
  return (call) => {
    const { cost, event, cacheBreak } = call
    if (cost === undefined) return {}
    if (summarisers.has(event.lane)) return { summarising: cost }
    const { fresh, reread, broken, output, unsplit } = splitOf(withSomePrice(call))
    const [isExpiry, lost] = [cacheBreak?.cause === 'expiry', broken?.cost ?? 0]
    return {
      newInput: (fresh ?? unsplit)?.cost ?? 0,
      rereading: reread?.cost ?? 0,
      expiry: isExpiry ? lost : 0,
      otherBreaks: isExpiry ? 0 : lost,
      output: output?.cost ?? 0,
    }
  }
}
