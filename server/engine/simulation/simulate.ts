import { must } from '@/server/common/control'
import type { Analysis, Settings } from '../analysis/analysis'
import { profileFor, type CacheProfile } from '../cache/profiles'
import { Sizer } from '../log/sizer'
import {
  UNCALIBRATED,
  type Sized,
  type Skeleton,
  type SkeletonEvent,
  type SkeletonLane,
} from '../log/skeleton'
import type { Configured } from '../strategies/registry'
import type { Strategy } from '../strategies/strategy'
import { simulationInputOf } from './input'
import { roughTokens, type MadeTexts } from './made-text'
import { DEFAULT_BUDGET, SUMMARISER_LANE, type SimulateOptions, type Simulation } from './result'
import { SimulatedLane, type SummaryWait } from './simulated-lane'
import { SimulatedLog } from './simulated-log'

export const CANNOT_KNOW =
  'A simulation keeps the recorded actions, so it cannot say whether the task would still be solved. Facts at risk are the nearest proxy.'

const SUMMARISER: SkeletonLane = {
  id: SUMMARISER_LANE,
  kind: 'auxiliary',
  name: 'summariser',
  startedBy: undefined,
  forkAfter: undefined,
  model: undefined,
  calibration: UNCALIBRATED,
}

const toolSizes = new WeakMap<Strategy, Sized>()

function toolsOf(strategy: Strategy, count: SimulateOptions['count']): Sized | undefined {
  if (!strategy.tools?.length) return undefined
  if (count) return new Sizer(count, -1).tools(strategy.tools)
  if (!toolSizes.has(strategy)) toolSizes.set(strategy, new Sizer(roughTokens, -1).tools(strategy.tools))
  return toolSizes.get(strategy)
}

/** Gives a function that plays the input's next event. */
function playerOf(
  log: SimulatedLog,
  configured: Configured,
  budget: number,
  waits: boolean,
): (event: SkeletonEvent) => SummaryWait | undefined {
  const tools = toolsOf(configured.strategy, log.options.count)
  /** Null for an auxiliary lane, which no strategy manages. */
  const lanes = new Map<string, SimulatedLane | null>()
  const start = (id: string): SimulatedLane | null => {
    const source = must(log.lanes.find((candidate) => candidate.id === id))
    const lane =
      source.kind === 'auxiliary' ? null : new SimulatedLane(log, source, configured, budget, tools, waits)
    lanes.set(id, lane)
    return lane
  }
  let id: string | undefined
  let lane: SimulatedLane | null = null
  return (event) => {
    if (event.lane !== id) {
      id = event.lane
      const known = lanes.get(id)
      lane = known === undefined ? start(id) : known
    }
    if (lane) return lane.play(event)
    log.push(event)
    return undefined
  }
}

function reportOverflow(log: SimulatedLog, { calls }: Analysis, budget: number): void {
  const over = calls.filter((call) => call.own && call.promptTokens > budget)
  const [first] = over
  if (!first) return
  const others =
    over.length > 1 ? `, as ${over.length - 1} later ${over.length > 2 ? 'ones do' : 'one does'}` : ''
  const message = `This prompt of ${first.promptTokens} tokens overflows the budget of ${budget}${others}.`
  log.report('overflow', first.event.id, message)
}

function caveatsOf(log: SimulatedLog, strategy: Strategy): string[] {
  const caveats = [CANNOT_KNOW, ...(strategy.caveats ?? [])]
  if (log.summaries.some((summary) => !summary.written)) {
    caveats.push('Summaries are placeholders of a set size, so what they would keep is unknown.')
  }
  if (log.input.undone) {
    caveats.push(
      "The run's own ops were undone, but its actions were taken under them, and its memory calls stay as steps.",
    )
  }
  if (log.input.earlier.size > 0) {
    caveats.push(
      'The log starts in the middle of its history. What came before is one message of an estimated size, which can be summarised or dropped but not masked, and whose facts are unknown.',
    )
  }
  return caveats
}

/** A self-hosted server's blocks decide what a release frees, and an analysis knows them only from a fixed profile. */
function selfHostedProfile({ lanes }: Skeleton): CacheProfile | undefined {
  const profiles = lanes.map(({ model }) => profileFor(model))
  return profiles.every(({ selfHosted }) => selfHosted) ? profiles[0] : undefined
}

function emptyLog(recorded: Skeleton, options: SimulateOptions): SimulatedLog {
  const { profile = selfHostedProfile(recorded), rules, prices } = options
  const settings: Settings = { profile, rules, prices, ignoreRecorded: true }
  const input = simulationInputOf(recorded, options.keepOps, options.partial)
  return new SimulatedLog(input, [...input.lanes, SUMMARISER], settings, options)
}

/** A summary to write, with the context that it is of. That changes once the simulation goes on. */
export interface WantedSummary extends Omit<SummaryWait, 'goOn'> {
  readonly texts: MadeTexts
}

/** Simulates in one pass, and stops at each summary that `options.summaries` lacks, until it has been put there. */
export function* wantedSummaries(
  recorded: Skeleton,
  configured: Configured,
  options: SimulateOptions,
): Generator<WantedSummary> {
  const log = emptyLog(recorded, options)
  const play = playerOf(log, configured, options.budget ?? recorded.budget ?? DEFAULT_BUDGET, true)
  for (const event of log.input.events)
    for (let wait = play(event); wait; wait = wait.goOn())
      yield { request: wait.request, slots: wait.slots, texts: log.maker.texts }
}

/** Applies a strategy to the recorded actions of every lane but the auxiliary ones. It is linear in the events. */
export function simulate(
  recorded: Skeleton,
  configured: Configured,
  options: SimulateOptions = {},
): Simulation {
  const { strategy, params } = configured
  const stated = options.budget ?? recorded.budget
  const budget = stated ?? DEFAULT_BUDGET
  const log = emptyLog(recorded, options)
  const { input, settings } = log
  const play = playerOf(log, configured, budget, false)
  for (const event of input.events) play(event)

  const analysis = log.analyser.finish()
  if (stated !== undefined || strategy.usesBudget) reportOverflow(log, analysis, budget)
  const { events, nextId, transients, summaries, findings } = log
  const lanes = summaries.some(({ cause }) => cause !== 'compress') ? log.lanes : input.lanes
  return {
    strategy,
    params,
    budget,
    skeleton: { budget, lanes, events, nextId },
    settings,
    analysis,
    texts: log.maker.texts,
    transients,
    summaries,
    findings,
    caveats: caveatsOf(log, strategy),
  }
}
