import { valueTitle } from '@/components/runs/titles'
import type { Colour } from '@/server/charts/palette'
import { findingLabel, type FindingKind } from '@/server/engine/findings'
import type { RankedRemedy } from '@/server/usage/rank-remedies'
import {
  CAUSE_WORDS,
  PART_TITLES,
  USAGE_FACETS,
  type BillCause,
  type FillList,
  type WindowPart,
} from '@/server/usage/shared/measures'
import type { BillFigure, ShownFigure } from '@/server/usage/shared/shown-figure'

export const CAUSE_COLOURS: Readonly<Record<BillCause, Colour>> = {
  newInput: 'tool-2',
  rereading: 'observation',
  expiry: 'recomputed',
  otherBreaks: 'tool-4',
  summarising: 'summary',
  output: 'agent',
}

const DAYS = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeZone: 'UTC' })

/** `1 Mar 2026`, or `1–7 Mar 2026`. */
export const daysText = (from: string, to = from): string =>
  from <= to ? DAYS.formatRange(new Date(from), new Date(to)) : `${daysText(from)} to ${daysText(to)}`

export const fillTitle = (list: FillList, name: string): string =>
  list === 'parts' && Object.hasOwn(PART_TITLES, name) ? PART_TITLES[name as WindowPart] : name

function billTitle(figure: BillFigure): string {
  const { of, from, to, except, undated } = figure
  const what =
    of === 'cost' ? 'Cost' : of === 'tokens' ? 'Tokens' : of === 'calls' ? 'Calls' : CAUSE_WORDS[of].title
  const values = USAGE_FACETS.flatMap((facet) => {
    const value = figure[facet]
    return value === undefined ? [] : valueTitle(facet, value)
  })
  const limits = [except && `other ${except.by}s`, from && daysText(from, to), undated && 'no date']
  return [what, ...values, ...limits].filter(Boolean).join(' · ')
}

const LIST_LEADS: Readonly<Record<FillList, string>> = {
  parts: '',
  tools: 'Results of ',
  files: '',
  unused: 'The unused schema of ',
}

const REMEDY_FIGURES = { saving: 'the saving', risk: 'more facts at risk', loss: 'the runs that cost more' }

export function figureTitle(figure: ShownFigure, remedies: readonly RankedRemedy[]): string {
  switch (figure.kind) {
    case 'bill':
      return billTitle(figure)
    case 'fill':
      return `${LIST_LEADS[figure.list]}${fillTitle(figure.list, figure.name)} · tokens sent`
    case 'finding':
      return findingLabel(figure.name as FindingKind)
    case 'remedy':
      return `${remedies.find(({ id }) => id === figure.id)?.title ?? 'A change'} · ${REMEDY_FIGURES[figure.of]}`
  }
}
