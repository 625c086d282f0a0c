import { counted, dollars, percent, type FigureSource } from '@/server/common/figures'
import type { Saving } from './recommendation'

/** What a live session cost, in US dollars. Plain JSON. null: no price, or no answered call. */
export interface LiveBill {
  /** With the calls that Pleat made. */
  readonly calls: number
  /** The server's own token counts, at the price list. */
  readonly recorded: number | null
  /** `estimated` if the server left the counts of some call out. */
  readonly recordedSource: FigureSource
  /** A simulation of what was sent. It does not see the server's cache counts. */
  readonly predicted: number | null
  /** True if the model has no listed price, so that a reference price stands in. */
  readonly isPriceAssumed: boolean
  /** True if Pleat changed a request. */
  readonly isEdited: boolean
  /** The strategy that did, as in `mask:keep=2`. */
  readonly setting?: string | undefined
  /** The same simulation of the other course: without Pleat for an edited session, and else under `payback`. */
  readonly otherwise: number | null
  /** What Pleat's edits saved, or what `payback` would have. */
  readonly saving: Saving | null
}

export function savingSentence({ saving, isEdited }: LiveBill): string {
  if (!saving) return 'What a strategy saves here is not known.'
  if (saving.dollars === 0)
    return isEdited ? 'Pleat saved nothing.' : 'Pleat changed nothing, and payback would have saved nothing.'
  const amount = `${dollars(Math.abs(saving.dollars), 'estimated')} (${percent(Math.abs(saving.share))})`
  if (isEdited) return saving.dollars > 0 ? `Pleat saved ${amount}.` : `Pleat added ${amount} to the bill.`
  return `Pleat changed nothing. payback would have ${saving.dollars > 0 ? `saved ${amount}` : `added ${amount} to the bill`}.`
}

export function costSentence({
  calls,
  recorded,
  recordedSource,
  predicted,
  isPriceAssumed,
}: LiveBill): string {
  if (calls === 0) return 'The server answered no call.'
  const price = isPriceAssumed ? ', at an assumed price' : ''
  return `${counted(calls, 'call')} cost ${dollars(recorded, recordedSource)}${price}; the prediction was ${dollars(predicted, 'estimated')}.`
}
