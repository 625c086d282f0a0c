import { estimateTokens } from '@/server/common/tokens'
import { pricesFor, type PriceEntry } from '@/server/engine/analysis'
import { LogMemo, measure, type Log } from '@/server/engine/log'
import { packDerived } from '@/server/store/log-packing'
import { callKeysOf } from '../paid-once'
import { deriveFrom } from '../prepare'
import type { PackedAnalysis } from './packed-run'

/** `prices` are the project's own. It tokenizes. */
export function packAnalysis(log: Log, prices: readonly PriceEntry[]): PackedAnalysis {
  const memo = new LogMemo()
  const skeleton = measure(log, estimateTokens, undefined, memo)
  const { labels, findings, ...figures } = deriveFrom(
    log,
    skeleton,
    pricesFor(skeleton, skeleton.lanes[0]?.model, prices),
    memo,
  )
  return { ...figures, parts: packDerived({ skeleton, labels, findings }), callKeys: callKeysOf(log) ?? [] }
}
