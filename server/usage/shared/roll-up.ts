import { rollups } from 'd3-array'
import type { Analysis, CallAnalysis } from '@/server/engine/analysis'
import type { Finding, FindingKind, InspectedLog } from '@/server/engine/findings'
import type { Skeleton } from '@/server/engine/log'
import { costSplitter } from './causes'
import { BILL_CAUSES } from './measures'
import { windowFillOf, type WindowFill } from './window-fill'

export const DAY_MS = 86_400_000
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

export interface RunContents extends WindowFill {
  readonly findings: readonly (readonly [kind: FindingKind, count: number])[]
}

/** What the overview needs of a run, as the JSON of a `BillSlice[]` and of `RunContents`. */
export interface UsageRollUp {
  readonly bill: string
  readonly contents: string
}

export interface BilledCall {
  readonly call: CallAnalysis
  readonly day: number | null
  readonly model: string | null
}

/** The calls that a run paid for. One with no time is put on the day of the nearest earlier call, or else of the first. */
export function billedCalls({ lanes }: Skeleton, { calls }: Analysis): BilledCall[] {
  const models = new Map(lanes.map(({ id, model }) => [id, model]))
  const dayOf = ({ event: { time } }: CallAnalysis): number | undefined =>
    time !== undefined && time >= 0 && time <= LAST_INSTANT ? Math.floor(time / DAY_MS) : undefined
  const billed = calls.filter(
    ({ event, cost }) => event.origin !== 'inherited' && (event.status === 'ok' || cost !== undefined),
  )
  let day = billed.map(dayOf).find((known) => known !== undefined)
  return billed.map((call) => ({
    call,
    day: (day = dayOf(call) ?? day) ?? null,
    model: call.event.model ?? models.get(call.event.lane) ?? null,
  }))
}

/** The one part of a roll-up that depends on prices. */
export function billOf(skeleton: Skeleton, analysis: Analysis): string {
  const split = costSplitter(skeleton)
  const slices = new Map<string, BillSlice>()
  for (const { call, day, model } of billedCalls(skeleton, analysis)) {
    const key = `${day} ${model}`
    let slice = slices.get(key)
    if (!slice) slices.set(key, (slice = [day, model, 0, 0, 0, 0, BILL_CAUSES.map(() => 0)]))
    slice[2]++
    slice[3] += Number(call.cost === undefined)
    slice[4] += call.promptTokens
    slice[5] += call.completionTokens
    const parts = split(call)
    slice[6] = BILL_CAUSES.map((cause, index) => (slice[6][index] ?? 0) + (parts[cause] ?? 0))
  }
  // Short numbers are quicker to read, and a billionth of a dollar is far less than a token.
  for (const slice of slices.values()) slice[6] = slice[6].map((cost) => Math.round(cost * 1e9) / 1e9)
  return JSON.stringify([...slices.values()])
}

export function rollUp(subject: InspectedLog, analysis: Analysis, findings: readonly Finding[]): UsageRollUp {
  const contents: RunContents = {
    ...windowFillOf(subject, analysis),
    findings: rollups(
      findings,
      (same) => same.length,
      ({ kind }) => kind,
    ),
  }
  return { bill: billOf(subject.skeleton, analysis), contents: JSON.stringify(contents) }
}
