import type { Overview } from '../overview'
import { formatOf } from '../shared/figure-text'
import { BILL_CAUSES, FILL_LISTS } from '../shared/measures'
import type { BillFigure, ShownFigure } from '../shared/shown-figure'
import { causeTexts } from '../shared/wording'
import type { UsageTotals } from '../totals'

interface OpenedFigure {
  readonly figure: ShownFigure
  readonly value?: number
  readonly text?: string
  /** Where the page says how many runs it opens. */
  readonly runs?: number
}

const shown = (figure: ShownFigure, value: number, runs?: number): OpenedFigure => ({
  figure,
  value,
  text: formatOf(figure)(value),
  ...(runs !== undefined && { runs }),
})

const ofTotals = (totals: UsageTotals, limits: Omit<BillFigure, 'kind' | 'of'>): OpenedFigure[] => [
  shown({ kind: 'bill', of: 'cost', ...limits }, totals.total ?? 0),
  shown({ kind: 'bill', of: 'tokens', ...limits }, totals.promptTokens + totals.outputTokens),
  shown({ kind: 'bill', of: 'calls', ...limits }, totals.calls, totals.runs),
]

/** Every figure that can be clicked on the overview, with what the page says of it. */
export function openedFigures(overview: Overview): OpenedFigure[] {
  const { by, causes, groups, others, undated, overTime, windows, findings, remedies } = overview
  return [
    ...ofTotals(overview, {}).map(({ runs, ...rest }) => rest),
    ...BILL_CAUSES.map((of) => ({
      ...shown({ kind: 'bill', of }, causes[of]),
      text: causeTexts(causes)[of],
    })),
    ...groups.flatMap((group) => ofTotals(group, { [by]: group.key })),
    ...(others ? ofTotals(others, { except: { by, values: groups.map(({ key }) => key) } }) : []),
    ...ofTotals(undated, { undated: true }),
    ...(overTime?.periods ?? []).flatMap((period) => ofTotals(period, { from: period.from, to: period.to })),
    ...FILL_LISTS.flatMap((list) =>
      windows[list].map(({ name, tokens, runs }) => shown({ kind: 'fill', list, name }, tokens, runs)),
    ),
    ...findings.map(({ kind, count, runs }) => shown({ kind: 'finding', name: kind }, count, runs)),
    ...remedies.flatMap(({ id, saving, risk }): OpenedFigure[] => [
      shown({ kind: 'remedy', id, of: 'saving' }, saving),
      shown({ kind: 'remedy', id, of: 'risk' }, risk.facts),
      { figure: { kind: 'remedy', id, of: 'loss' }, runs: risk.dearerRuns },
    ]),
  ]
}
