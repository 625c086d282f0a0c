import { compact, whole } from '@/server/common/figures'
import type { CostByCause } from './causes'
import { BILL_CAUSES } from './measures'
import type { ShownFigure } from './shown-figure'
import { billText, causeTexts } from './wording'

/** For a figure's part in one run or one call. */
export function formatOf(figure: ShownFigure): (value: number) => string {
  const of = 'of' in figure ? figure.of : figure.kind
  if (of === 'fill') return (tokens) => compact(tokens, 'estimated')
  if (of === 'tokens') return compact
  return of === 'calls' || of === 'finding' || of === 'risk' ? whole : billText
}

/** The sum of the runs behind a figure, rounded as the overview rounds it. `causes` are the overview's. */
export function totalText(figure: ShownFigure, value: number, causes: CostByCause): string {
  if (figure.kind !== 'bill') return formatOf(figure)(value)
  const { kind, of, ...limits } = figure
  const cause = BILL_CAUSES.find((each) => each === of)
  return cause && Object.keys(limits).length === 0
    ? causeTexts({ ...causes, [cause]: value })[cause]
    : formatOf(figure)(value)
}
