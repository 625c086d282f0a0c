import { calcPrice } from '@pydantic/genai-prices'
import { greatest, rollups } from 'd3-array'
import { analyse } from '../analysis/analyse'
import type { CallAnalysis } from '../analysis/analysis'
import { pricesFor } from '../analysis/list-prices'
import { priceOf, type Price, type Prices } from '../analysis/prices'
import { PROFILE_NAMES, profileFor } from '../cache/profiles'
import type { Skeleton } from '../log/skeleton'
import { billedPrice } from './billed-price'
import { withReferencePrice } from './reference-price'
import type { RunDefaults } from './terms'
import { windowAmong, type Window } from './window'

/** For models that the list does not hold, or holds with no window. */
const FAMILY_WINDOWS: readonly (readonly [RegExp, number])[] = [
  [/claude/i, 200_000],
  [/gemini-(1\.5|[2-9])/i, 1_048_576],
  [/gpt-5/i, 400_000],
]

function listedWindow(model: string): number | undefined {
  // Gateways put their own names in front of a model's.
  const name = model.replace(/^.*\/|^(\w+\.)?anthropic\./g, '')
  const listed = name === '' ? undefined : calcPrice({}, name)?.model.context_window
  return listed ?? FAMILY_WINDOWS.find(([pattern]) => pattern.test(name))?.[1]
}

/** By model, for those of a log that are listed. */
export function listedWindows({ lanes, events }: Skeleton): Record<string, number> {
  const models = new Set(lanes.map(({ model }) => model))
  for (const event of events) if (event.kind === 'call') models.add(event.model)
  return Object.fromEntries(
    [...models].flatMap((model = '') => {
      const listed = listedWindow(model)
      return listed === undefined ? [] : [[model, listed]]
    }),
  )
}

/** The budget that a simulation, a replay, a teacher and a build take where none is given. */
export const windowOf = (skeleton: Skeleton, analysed?: readonly CallAnalysis[]): Window =>
  windowAmong(skeleton, listedWindow, analysed)

/** A user's own price comes first, then the one that the log was billed at, then the maker's list price. */
function runPrices(
  skeleton: Skeleton,
  calls: readonly CallAnalysis[],
  modelOf: (call: CallAnalysis) => string,
  project: Prices | undefined,
): Pick<RunDefaults, 'prices' | 'pricesFrom'> {
  const listed = pricesFor(skeleton, skeleton.lanes[0]?.model)
  const known = project ?? listed
  const billed: [string, Price][] = []
  let isUnpriced = false
  for (const model of new Set(calls.map(modelOf))) {
    const price = priceOf(known, model)
    const isOwn = JSON.stringify(price) !== JSON.stringify(priceOf(listed, model))
    const events = calls.filter((call) => modelOf(call) === model).map(({ event }) => event)
    const fitted = isOwn ? undefined : billedPrice(events, price)
    if (fitted) billed.push([model, fitted])
    isUnpriced ||= !fitted && !price
  }
  return {
    prices: withReferencePrice({ ...known, ...Object.fromEntries(billed) }),
    pricesFrom: isUnpriced ? 'constant' : billed.length > 0 ? 'log' : 'list',
  }
}

/**
 * The window, cache profile and prices that a what-if starts from, each with where it is known from. `project` is
 * the project's price list; without it, makers' list prices stand in. Pages ask the server, which has the model list.
 */
export function defaultsOf(skeleton: Skeleton, project?: Prices): RunDefaults {
  const models = new Map(skeleton.lanes.map(({ id, model }) => [id, model]))
  const modelOf = ({ event }: CallAnalysis): string => event.model ?? models.get(event.lane) ?? ''
  const answered = analyse(skeleton).calls.filter(({ event }) => event.status === 'ok')
  const own = answered.filter((call) => call.own)
  const callsByModel = rollups(own, (calls) => calls.length, modelOf)
  const usual = greatest(callsByModel, ([, calls]) => calls)?.[0] ?? skeleton.lanes[0]?.model ?? ''
  const { name } = profileFor(usual)
  return {
    ...windowOf(skeleton, own),
    profile: PROFILE_NAMES.find((each) => each === name) ?? 'vllm',
    profileFrom: name === 'vllm' ? 'constant' : 'model',
    ...runPrices(skeleton, answered, modelOf, project),
  }
}
