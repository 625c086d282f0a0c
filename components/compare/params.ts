import {
  createParser,
  createSerializer,
  parseAsArrayOf,
  parseAsBoolean,
  parseAsIndex,
  parseAsNativeArrayOf,
  parseAsString,
  parseAsStringLiteral,
  throttle,
  useQueryStates,
  type inferParserType,
  type SingleParserBuilder,
} from 'nuqs'
import { parseAsNumber } from '@/components/ui/number-param'
import { GROUPINGS } from '@/server/compare/shared/groups'
import { AXES } from '@/server/compare/shared/pareto'
import { CURVES } from '@/server/compare/shared/readings'
import { parseFlatPrice, type FlatPrice } from '@/server/engine/analysis'
import { PROFILE_NAMES } from '@/server/engine/cache'
import type { Chosen } from '@/server/engine/simulation'

const VIEWS = ['run', 'many', 'sweep', 'tasks'] as const
const DETAILS = ['contexts', 'facts', 'optimum', 'capacity', 'calls', 'limits'] as const

const atLeast = (min: number): SingleParserBuilder<number> => parseAsNumber({ integer: true, min })

const amount = parseAsNumber({ min: 0 })

/** Input, cached input, output and cache write, such as `3,0.3,15,3.75`. */
const parseAsPrice = createParser<FlatPrice>({
  parse: (text) => parseFlatPrice(text) ?? null,
  serialize: ({ input, cacheRead, output, cacheWrite = input }) =>
    [input, cacheRead, output, cacheWrite].join(),
  eq: (a, b) => JSON.stringify(a) === JSON.stringify(b),
})

/** Every choice of the views. Defaults stay out of the URL. */
const PARAMS = {
  view: parseAsStringLiteral(VIEWS),
  budget: atLeast(1),
  profile: parseAsStringLiteral(PROFILE_NAMES),
  price: parseAsPrice,
  keepOps: parseAsBoolean.withDefault(false),

  run: parseAsString,
  arm: parseAsNativeArrayOf(parseAsString),
  /** The groups of runs that are arms, each as `RUN:GROUP`. */
  groupOf: parseAsNativeArrayOf(parseAsString),
  lane: parseAsString,
  /** The cursor, counting the lane's calls from 1. */
  call: atLeast(1),
  curve: parseAsStringLiteral(CURVES).withDefault('context'),
  tab: parseAsStringLiteral(DETAILS).withDefault('contexts'),
  /** The letter of the arm whose facts at risk are open. */
  facts: parseAsString,
  /** The newest observations that the optimum may not mask. */
  spare: atLeast(0).withDefault(1),
  kv: atLeast(1),
  gpu: amount.withDefault(80),
  reserved: amount,

  project: parseAsString,
  ids: parseAsArrayOf(parseAsString),
  q: parseAsString,
  model: parseAsString,
  tag: parseAsString,
  format: parseAsString,
  /** The fewest calls in a run of the set. */
  least: atLeast(1),
  page: parseAsIndex.withDefault(0),

  by: parseAsStringLiteral(GROUPINGS).withDefault('strategy'),
  /** A bank's trial, whose two arms take the place of the set and its groups. */
  trial: parseAsString,
  baseline: parseAsString,
  k: atLeast(1),
  /** The group whose flipped tasks are open. */
  flips: parseAsString,

  /** The job of the view that runs tasks. */
  evaluation: parseAsString,

  grid: parseAsNativeArrayOf(parseAsString),
  job: parseAsString,
  /** A digest of the choices that the job was started with. */
  made: parseAsString,
  against: parseAsStringLiteral(AXES).withDefault('peakTokens'),
  fit: atLeast(1),
  risk: amount,
  sort: parseAsString.withDefault('cost'),
}

export type CompareParams = inferParserType<typeof PARAMS>
export type CompareParamsPatch = { readonly [Name in keyof CompareParams]?: CompareParams[Name] | null }

/** What is not chosen comes from each run. */
export const chosenOf = ({ budget, profile, price, keepOps }: CompareParams): Chosen => ({
  budget: budget ?? undefined,
  profile: profile ?? undefined,
  price: price ?? undefined,
  keepOps,
})

/** The page follows a slider at once, and the address bar a moment later. */
const OPTIONS = { limitUrlUpdates: throttle(250) }

/** With `push`, the browser's Back undoes the change. */
export function useChoices(): [CompareParams, (change: CompareParamsPatch, history?: 'push') => void] {
  const [choices, set] = useQueryStates(PARAMS, OPTIONS)
  return [choices, (change, history) => void set(change, history && { history })]
}

const serialize = createSerializer(PARAMS)

export const compareHref = (change: CompareParamsPatch): string => serialize('/compare', change)
