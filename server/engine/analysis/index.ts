// The tokens, cache hits and cost of each call, and the views that are drawn from them.
export { analyse } from './analyse'
export {
  fitOf,
  hitRate,
  totalsOf,
  type Analysis,
  type CallAnalysis,
  type ExactCounts,
  type Settings,
} from './analysis'
export { callRow, callRows, type CallRow } from './call-rows'
export { reductionOf, sizesText, unloggedText } from './compaction-sizes'
export { compose, KIND_LABELS, kindOf, largestTools, type ContentKind } from './composition'
export { explainBreak, type Explanation } from './explain-break'
export { findLeaks, type Leak } from './facts/leaks'
export { factUses, type FactUses } from './facts/uses'
export { flatPrices, parseFlatPrice, PRICE_FORM, type FlatPrice } from './flat-price'
export { headlineOf } from './headline'
export { listPrice, priceEntrySchema, pricesFor, type PriceEntry } from './list-prices'
export { callFor, positionOf, stepOf } from './locate'
export { outline, type Compaction, type Outline } from './outline'
export { paybackOf, type Payback } from './payback'
export {
  ANY_MODEL,
  atServiceTier,
  costOf,
  priceOf,
  REFERENCE_PRICE,
  type Billed,
  type Price,
  type Prices,
} from './prices'
export { profiled, type Profiled } from './profiled'
export { recallsOf, type Recall } from './recalls'
export { seenBy, type Seen, type SeenEntry } from './seen'
export { spendingOf, splitOf } from './spending'
export { callName, compactionName, inLane, itemTitle, laneTitle, makerOf, sentenceCase } from './titles'
export { staysOf, traceOf, type VisibleSpan } from './trace'
export { rowSize, scaled, sizeOf, transcriptOf, visibilityOf, type TranscriptLine } from './transcript'
