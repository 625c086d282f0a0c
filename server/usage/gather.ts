import { sort } from 'd3-array'
import type { FigureSource } from '@/server/common/figures'
import { FINDING_KINDS, type FindingKind } from '@/server/engine/findings'
import type { RunFilter } from '@/server/runs/shared/run-query'
import type { Store } from '@/server/store/store'
import { matchingRunIds } from '@/server/store/table/filter'
import { rankRemedies, type RankedRemedy, type SimulatedRun } from './rank-remedies'
import { FILL_LISTS, type FillList } from './shared/measures'
import { eachRolledUp } from './store/roll-ups'
import { usageTotalsOf, type RunSlice, type UsageTotals } from './totals'

const LONGEST_LIST = 10

interface FillTotal {
  readonly name: string
  /** Summed over every prompt that held them. */
  readonly tokens: number
  readonly runs: number
}

interface FindingTotal {
  readonly kind: FindingKind
  readonly count: number
  readonly severe: number
  readonly runs: number
}

/** What a set of runs used, and what would have made it less. */
export interface UsageSummary extends UsageTotals {
  readonly costSource: FigureSource
  readonly tokenSource: FigureSource
  /** The summaries whose calls the logs lack. Their cost is not known, and is not in `causes`. */
  readonly unbilledSummaries: number
  /** Runs that an earlier version stored. They are in no other figure until they have been refreshed. */
  readonly staleRuns: number
  /** The largest of each list. `parts` is whole. */
  readonly windows: Readonly<Record<FillList, readonly FillTotal[]>>
  /** The most severe first, and then the most telling kinds. */
  readonly findings: readonly FindingTotal[]
  readonly remedies: readonly RankedRemedy[]
  /** The runs that `remedies` rest on, and those that are still to be simulated. The rest have no price. */
  readonly simulatedRuns: number
  readonly pendingRuns: number
}

type Mutable<T> = { -readonly [Field in keyof T]: T[Field] }

/** One pass over the roll-ups of the runs that pass a filter. The slices are for grouping. */
export async function gatherUsage(
  store: Store,
  filter: RunFilter,
): Promise<{ summary: UsageSummary; slices: RunSlice[] }> {
  const ids = await matchingRunIds(store, filter)
  const slices: RunSlice[] = []
  const simulated: SimulatedRun[] = []
  const fills = FILL_LISTS.map((list) => [list, new Map<string, Mutable<FillTotal>>()] as const)
  const findings = new Map<FindingKind, Mutable<FindingTotal>>()
  const sources: Record<'costSource' | 'tokenSource', FigureSource> = {
    costSource: 'recorded',
    tokenSource: 'recorded',
  }
  let [runs, pendingRuns, unbilledSummaries] = [0, 0, 0]

  await eachRolledUp(store, ids, (rolledUp) => {
    const { id, format, folder, agent } = rolledUp
    const [run, bill, contents] = [{ id, folder, agent }, rolledUp.bill(), rolledUp.contents()]
    runs++
    unbilledSummaries += contents.unbilledSummaries ?? 0
    for (const slice of bill) slices.push({ run, slice })
    const hasCost = bill.some(([, , calls, unpriced]) => calls > unpriced)
    if (hasCost && rolledUp.costSource === 'estimated') sources.costSource = 'estimated'
    if (rolledUp.promptSource === 'estimated') sources.tokenSource = 'estimated'
    for (const [list, totals] of fills) {
      // By index: destructuring a quarter of a million entries takes much longer.
      for (const entry of contents[list]) {
        const name = entry[0]
        let total = totals.get(name)
        if (!total) totals.set(name, (total = { name, tokens: 0, runs: 0 }))
        total.tokens += entry[1]
        total.runs++
      }
    }
    for (const [kind, count, severe] of contents.findings) {
      let total = findings.get(kind)
      if (!total) findings.set(kind, (total = { kind, count: 0, severe: 0, runs: 0 }))
      total.count += count
      total.severe += severe
      total.runs++
    }
    const remedies = rolledUp.remedies()
    if (!remedies && hasCost) pendingRuns++
    if (remedies?.base) simulated.push({ id, format, ...remedies })
  })

  const windows = fills.map(([list, totals]) => [
    list,
    [...totals.values()].sort((a, b) => b.tokens - a.tokens).slice(0, LONGEST_LIST),
  ])
  const summary: UsageSummary = {
    ...usageTotalsOf(slices),
    runs,
    ...sources,
    unbilledSummaries,
    staleRuns: ids.length - runs,
    windows: Object.fromEntries(windows) as UsageSummary['windows'],
    findings: sort(
      findings.values(),
      ({ severe }) => -severe,
      ({ kind }) => FINDING_KINDS.indexOf(kind),
    ),
    remedies: rankRemedies(simulated),
    simulatedRuns: simulated.length,
    pendingRuns,
  }
  return { summary, slices }
}
