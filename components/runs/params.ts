import {
  createLoader,
  createParser,
  createSerializer,
  parseAsArrayOf,
  parseAsBoolean,
  parseAsIndex,
  parseAsInteger,
  parseAsNativeArrayOf,
  parseAsString,
  parseAsStringLiteral,
  useQueryStates,
  type inferParserType,
} from 'nuqs'
import {
  FACETS,
  FIGURES,
  forEachKey,
  GROUP_SORTS,
  LARGEST_SAMPLE,
  LONGEST_QUERY,
  RUN_SORTS,
  runFilterSchema,
  type FigureRange,
  type RunFilter,
} from '@/server/runs/shared/run-query'

export const PAGE_SIZE = 100

const numberOf = (text: string): number | undefined =>
  text.trim() === '' || !Number.isFinite(Number(text)) ? undefined : Number(text)

/** `10..50`, `10..` or `..50`. */
const parseAsRange = createParser<FigureRange>({
  parse(text) {
    const [min, max] = text.split('..').map(numberOf)
    return min === undefined && max === undefined ? null : { min, max }
  },
  serialize: ({ min, max }) => `${min ?? ''}..${max ?? ''}`,
  eq: (a, b) => a.min === b.min && a.max === b.max,
})

const parseAsDay = createParser({
  parse: (text) => runFilterSchema.shape.from.safeParse(text).data ?? null,
  serialize: String,
})

const FILTERS = {
  q: parseAsString.withDefault(''),
  ...forEachKey(FACETS, parseAsNativeArrayOf(parseAsString)),
  ...forEachKey(FIGURES, parseAsRange),
  from: parseAsDay,
  to: parseAsDay,
  question: parseAsString,
  answer: parseAsNativeArrayOf(parseAsString),
  sample: parseAsInteger,
  seed: parseAsInteger.withDefault(1),
}

/** What a saved view keeps. */
const VIEW = {
  ...FILTERS,
  deleted: parseAsBoolean.withDefault(false),
  sort: parseAsStringLiteral(RUN_SORTS).withDefault('date'),
  desc: parseAsBoolean.withDefault(true),
  group: parseAsStringLiteral(FACETS),
  groupSort: parseAsStringLiteral(GROUP_SORTS).withDefault('runs'),
  groupDesc: parseAsBoolean.withDefault(true),
  columns: parseAsArrayOf(parseAsString),
}

/** The whole page, so that a link opens the same rows. Defaults stay out of the URL. */
const PARAMS = { project: parseAsString, ...VIEW, page: parseAsIndex.withDefault(0) }

export type RunsParams = inferParserType<typeof PARAMS>
export type RunsParamsPatch = { readonly [Name in keyof RunsParams]?: RunsParams[Name] | null }

export const NO_FILTERS: RunsParamsPatch = forEachKey(Object.keys(FILTERS), null)

const serializeFilters = createSerializer(FILTERS)
export const isFiltered = (params: RunsParams): boolean => serializeFilters(params) !== ''

/** Both give a query string with its `?`, or nothing. */
export const viewSearch = createSerializer(VIEW)
export const pageSearch = createSerializer(PARAMS)

export function filterOf(params: RunsParams): RunFilter {
  const { q, from, to, question, answer, deleted, sample, seed } = params
  const facets = FACETS.filter((facet) => params[facet].length > 0)
  const figures = FIGURES.filter((figure) => params[figure] !== null)
  return {
    ...Object.fromEntries([...facets, ...figures].map((name) => [name, params[name]])),
    ...(q.trim() && { q: q.trim().slice(0, LONGEST_QUERY) }),
    ...(from && { from }),
    ...(to && { to }),
    ...(question && { question, ...(answer.length > 0 && { answer }) }),
    ...(deleted && { deleted }),
    ...(sample !== null && sample > 0 && { sample: { size: Math.min(sample, LARGEST_SAMPLE), seed } }),
  }
}

/** The page's state, and a way to change it. A change leads back to the first page. */
export function useParams(): [RunsParams, (change: RunsParamsPatch) => void] {
  const [params, setParams] = useQueryStates(PARAMS)
  return [
    { ...params, page: Math.max(0, params.page) },
    (change) => void setParams({ page: null, ...change }),
  ]
}

const loadParams = createLoader(PARAMS)

/** The opposite of `filterOf`, but for lists of ids, which no control shows. */
export function paramsOf({ ids, except, sample, ...filter }: RunFilter): RunsParams {
  const given = Object.entries(filter).filter(([, value]) => value !== undefined)
  return {
    ...loadParams(''),
    ...Object.fromEntries(given),
    ...(sample && { sample: sample.size, seed: sample.seed }),
  }
}

/** Opens a view, given as a query string, in a project. The browser's Back returns from it. */
export function useOpenView(): (project: string | null, search?: string) => void {
  const [, setParams] = useQueryStates(PARAMS, { history: 'push' })
  return (project, search = '') => void setParams({ ...loadParams(search), project })
}

/** What each part of the page is given. */
export interface RunsView {
  readonly project: string
  readonly params: RunsParams
  /** It follows the search box once the typing pauses. */
  readonly filter: RunFilter
  readonly change: (change: RunsParamsPatch) => void
}
