import type { RowSelectionState } from '@tanstack/react-table'
import { useState } from 'react'
import type { RunFilter } from '@/server/runs/shared/run-query'

export interface RowSelection {
  readonly checked: RowSelectionState
  readonly count: number
  /** How many runs pass the table's filter. */
  readonly total: number
  /** Picks the selected runs. */
  readonly filter: RunFilter
  readonly check: (checked: RowSelectionState) => void
  /** Everything that matches, on every page. */
  readonly selectAll: () => void
  readonly clear: () => void
}

/** The runs that are listed or, with `isAll`, all that match but those. */
interface Chosen {
  readonly isAll: boolean
  readonly ids: readonly string[]
}

const NOTHING: Chosen = { isAll: false, ids: [] }

const checking = (ids: readonly string[]): RowSelectionState =>
  Object.fromEntries(ids.map((id) => [id, true]))

/** It lasts over pages and sorts, and ends with the filter, so that an action never reaches runs out of sight. */
export function useSelection(
  filter: RunFilter,
  page: { rows: readonly { id: string }[]; total: number } | undefined,
): RowSelection {
  const key = JSON.stringify(filter)
  const [state, setState] = useState({ key, chosen: NOTHING })
  if (state.key !== key) setState({ key, chosen: NOTHING })
  const choose = (chosen: Chosen): void => setState({ key, chosen })
  const { rows = [], total = 0 } = page ?? {}
  const actions = { total, selectAll: () => choose({ isAll: true, ids: [] }), clear: () => choose(NOTHING) }
  const ids = [...state.chosen.ids]
  if (!state.chosen.isAll) {
    return {
      ...actions,
      filter: { ids, deleted: filter.deleted },
      count: ids.length,
      checked: checking(ids),
      check: (checked) => choose({ isAll: false, ids: Object.keys(checked) }),
    }
  }
  const shown = rows.map(({ id }) => id)
  const elsewhere = ids.filter((id) => !shown.includes(id))
  return {
    ...actions,
    filter: ids.length > 0 ? { ...filter, except: ids } : filter,
    count: Math.max(0, total - ids.length),
    checked: checking(shown.filter((id) => !ids.includes(id))),
    check(checked) {
      const except = [...elsewhere, ...shown.filter((id) => !checked[id])]
      choose(except.length < total ? { isAll: true, ids: except } : NOTHING)
    },
  }
}
