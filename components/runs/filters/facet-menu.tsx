import { keepPreviousData, useQuery } from '@tanstack/react-query'
import { useState, type ReactNode } from 'react'
import { useTRPC } from '@/components/trpc'
import { ErrorNotice, Loading } from '@/components/ui/states'
import { whole } from '@/server/common/figures'
import type { Facet } from '@/server/runs/shared/run-query'
import type { RunsView } from '../params'
import { FACET_TITLES, valueTitle } from '../titles'
import { Choice, FilterMenu, toggled } from './controls'
import styles from './filters.module.css'

const MOST_VALUES = 50
const FEW_VALUES = 8

/** The facet's values, with how many runs each has under the other filters. */
function Values({
  view: { project, params, filter, change },
  facet,
}: {
  view: RunsView
  facet: Facet
}): ReactNode {
  const [containing, setContaining] = useState<string>()
  const others = { ...filter, [facet]: undefined, sample: undefined }
  const { data, error } = useQuery(
    useTRPC().table.groups.queryOptions(
      { project, filter: others, by: facet, containing, pageSize: MOST_VALUES },
      { placeholderData: keepPreviousData },
    ),
  )
  if (!data) return error ? <ErrorNotice error={error} /> : <Loading what="values" />
  const counts = new Map(data.rows.map(({ key, runs }) => [key, whole(runs)]))
  const chosen = params[facet]
  const values = [...new Set([...counts.keys(), ...chosen])]
  return (
    <>
      {(containing !== undefined || data.total > FEW_VALUES) && (
        <input
          className={styles.find}
          aria-label={`Find a ${facet}`}
          placeholder="Find"
          maxLength={500}
          value={containing ?? ''}
          onChange={({ target }) => setContaining(target.value)}
        />
      )}
      {values.map((value) => (
        <Choice
          key={value}
          title={valueTitle(facet, value)}
          aside={counts.get(value)}
          checked={chosen.includes(value)}
          onChange={() => change({ [facet]: toggled(chosen, value) })}
        />
      ))}
      {values.length === 0 && <p className={styles.note}>None matches.</p>}
      {data.total > MOST_VALUES && (
        <p className={styles.note}>{whole(data.total - MOST_VALUES)} more. Type to find one.</p>
      )}
    </>
  )
}

export function FacetMenu({ view, facet }: { view: RunsView; facet: Facet }): ReactNode {
  const [first, ...more] = view.params[facet]
  const chosen =
    first === undefined ? undefined : more.length > 0 ? `${more.length + 1} values` : valueTitle(facet, first)
  return (
    <FilterMenu title={FACET_TITLES[facet]} chosen={chosen}>
      <Values view={view} facet={facet} />
    </FilterMenu>
  )
}
