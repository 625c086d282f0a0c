import { groups } from 'd3-array'
import type { Analysis, CallAnalysis } from '@/server/engine/analysis'
import type { Finding, InspectedLog } from '@/server/engine/findings'
import type { Skeleton } from '@/server/engine/log'
import { summariserLanes } from '@/server/engine/simulation'
import { costSplitter } from './causes'
import { DAY_MS } from './days'
import { BILL_CAUSES, FILL_LISTS } from './measures'
import { storedDollars } from './stored-dollars'
import { packTallies, tallyKey } from './tallies'
import { windowFillOf } from './window-fill'

/** A later time is in the wrong unit. */
const LAST_INSTANT = Date.UTC(9999, 11, 31)

/**
 * A run's calls to one model on one day, which counts from 1970 in UTC. A tuple, since the overview reads those of
 * every run. `costs` are US dollars, in the order of `BILL_CAUSES`.
 */
export type BillSlice = [
  day: number | null,
  model: string | null,
  calls: number,
  unpricedCalls: number,
  promptTokens: number,
  outputTokens: number,
  costs: number[],
]

/** What the overview needs of a run: the JSON of a `BillSlice[]` and of a `WindowFill`, and its tallies. */
export interface UsageRollUp {
  readonly bill: string
  readonly contents: string
  readonly tallies: Uint8Array
}

/**
 * Each call that a run paid for, as a slice of its own. One with no time is put on the day of the nearest earlier
 * call that has one, or else of the first.
 */
export function* billedCalls(skeleton: Skeleton, { calls }: Analysis): Generator<[CallAnalysis, BillSlice]> {
  const split = costSplitter(skeleton)
  const models = new Map(skeleton.lanes.map(({ id, model }) => [id, model]))
  const dayOf = ({ event: { time } }: CallAnalysis): number | undefined =>
    time !== undefined && time >= 0 && time <= LAST_INSTANT ? Math.floor(time / DAY_MS) : undefined
  const billed = calls.filter(
    ({ event, cost }) => event.origin !== 'inherited' && (event.status === 'ok' || cost !== undefined),
  )
  let day = billed.map(dayOf).find((known) => known !== undefined) ?? null
  for (const call of billed) {
    const { event, cost, promptTokens, completionTokens } = call
    const model = event.model ?? models.get(event.lane) ?? null
    const parts = split(call)
    const costs = BILL_CAUSES.map((cause) => parts[cause] ?? 0)
    day = dayOf(call) ?? day
    yield [call, [day, model, 1, Number(cost === undefined), promptTokens, completionTokens, costs]]
  }
}

const COUNTS = [2, 3, 4, 5] as const

/** The one part of a roll-up that depends on prices. */
export function billOf(skeleton: Skeleton, analysis: Analysis): string {
  const slices = new Map<string, BillSlice>()
  let total: BillSlice | undefined
  for (const [, slice] of billedCalls(skeleton, analysis)) {
    const isAlike = total?.[0] === slice[0] && total[1] === slice[1]
    total = isAlike ? total : slices.get(`${slice[0]} ${slice[1]}`)
    if (!total) slices.set(`${slice[0]} ${slice[1]}`, (total = slice))
    else {
      for (const count of COUNTS) total[count] += slice[count]
      const costs = total[6]
      slice[6].forEach((cost, cause) => (costs[cause] = (costs[cause] ?? 0) + cost))
    }
  }
  for (const slice of slices.values()) slice[6] = slice[6].map(storedDollars)
  return JSON.stringify([...slices.values()])
}

function unbilledSummariesOf({ skeleton, compactions }: InspectedLog, { calls }: Analysis): number {
  const summarisers = summariserLanes(skeleton)
  if (calls.some(({ event }) => summarisers.has(event.lane))) return 0
  // A summary that the agent wrote in a memory call is part of its own output.
  return compactions.filter(({ event }) => event.cause === 'summary' && event.by === undefined).length
}

export function rollUp(subject: InspectedLog, analysis: Analysis, findings: readonly Finding[]): UsageRollUp {
  const fill = windowFillOf(subject, analysis)
  const counts = [
    ...FILL_LISTS.flatMap((list) =>
      fill[list].map(([name, tokens]) => [tallyKey(list, name), tokens] as const),
    ),
    ...groups(findings, ({ kind }) => kind).flatMap(([kind, same]) => [
      [tallyKey('findings', kind), same.length] as const,
      [tallyKey('severeFindings', kind), same.filter(({ severity }) => severity === 'high').length] as const,
    ]),
    [tallyKey('unbilledSummaries'), unbilledSummariesOf(subject, analysis)] as const,
  ]
  return {
    bill: billOf(subject.skeleton, analysis),
    contents: JSON.stringify(fill),
    tallies: packTallies(counts.filter(([, count]) => count > 0)),
  }
}
