import {
  parseAsJson,
  parseAsStringLiteral,
  useQueryState,
  useQueryStates,
  type UseQueryStatesReturn,
} from 'nuqs'
import { USAGE_FACETS } from '@/server/usage/shared/measures'
import { shownFigureSchema, type ShownFigure } from '@/server/usage/shared/shown-figure'

const CHART = {
  show: parseAsStringLiteral(['cost', 'tokens', 'runs'] as const).withDefault('cost'),
  by: parseAsStringLiteral([...USAGE_FACETS, 'cause'] as const).withDefault('model'),
}

export type UsageChartParams = UseQueryStatesReturn<typeof CHART>[0]

export const useChartParams = (): UseQueryStatesReturn<typeof CHART> => useQueryStates(CHART)

const parseAsFigure = parseAsJson(shownFigureSchema).withOptions({ history: 'push' })

/** The figure whose runs are open. It is in the address, so that Back from a run returns to the list. */
export function useOpenFigure(): [ShownFigure | null, (figure: ShownFigure | null) => void] {
  const [figure, setFigure] = useQueryState('behind', parseAsFigure)
  return [figure, (next) => void setFigure(next)]
}
