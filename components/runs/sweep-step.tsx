import type { ReactNode } from 'react'
import { NextStep } from '../shell/next-step'
import type { RunsView } from './params'

/** What Compare filters by, with one value each. */
const COMPARE_FILTERS = ['q', 'model', 'tag', 'format']

interface Props {
  readonly view: RunsView
  readonly page?: { readonly rows: readonly { readonly id: string }[]; readonly total: number }
}

/** Leads to a sweep of the table's runs: by its filter where Compare has the same, or else by their ids. */
export function SweepStep({ view: { params, filter }, page }: Props): ReactNode {
  if (params.deleted || page?.total === 0) return null
  const fields = Object.entries(filter)
  const shared = fields.flatMap(([name, value]) => {
    const [only, ...more] = [value].flat()
    return COMPARE_FILTERS.includes(name) && typeof only === 'string' && more.length === 0
      ? [[name, only]]
      : []
  })
  const ids = page && page.rows.length === page.total && [['ids', page.rows.map(({ id }) => id).join()]]
  const set = shared.length === fields.length ? shared : ids
  return (
    <NextStep href={`/compare?${new URLSearchParams([['view', 'sweep'], ...(set || [])])}`}>
      Try strategies on {set ? 'these' : 'all'} runs
    </NextStep>
  )
}
