import { setImmediate as breathe } from 'node:timers/promises'
import { must } from '@/server/common/control'
import type { FigureSource } from '@/server/common/figures'
import { FINDING_KINDS, type FindingKind } from '@/server/engine/findings'
import type { RunFilter } from '@/server/runs/shared/run-query'
import type { Store } from '@/server/store/store'
import { matchingRunIds } from '@/server/store/table/filter'
import { RemedyRanking, simulatedRun, type RankedRemedy } from './rank-remedies'
import { FILL_LISTS, type FillList } from './shared/measures'
import { tallyKey } from './shared/tallies'
import { eachRolledUp, readWindowFills } from './store/roll-ups'
import { TallySums, type TallySum } from './tally-sums'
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

/** Each name is read from one run that has it. If that run has changed meanwhile, so has the project's edition. */
async function namedFills(
  store: Store,
  sums: TallySums,
  ids: readonly string[],
): Promise<UsageSummary['windows']> {
  const lists = FILL_LISTS.map((list) => [list, sums.largest(list, LONGEST_LIST)] as const)
  const holderOf = ({ firstRun }: TallySum): string => must(ids[firstRun])
  const fills = await readWindowFills(
    store,
    lists.flatMap(([, largest]) => largest.map(holderOf)),
  )
  const named = lists.map(([list, largest]) => [
    list,
    largest.flatMap((sum): FillTotal[] => {
      const entry = fills.get(holderOf(sum))?.[list].find(([name]) => tallyKey(list, name) === sum.key)
      return entry ? [{ name: entry[0], tokens: sum.count, runs: sum.runs }] : []
    }),
  ])
  return Object.fromEntries(named) as UsageSummary['windows']
}

function findingTotals(sums: TallySums): FindingTotal[] {
  const totals = FINDING_KINDS.map((kind) => {
    const { count, runs } = sums.of(tallyKey('findings', kind))
    return { kind, count, severe: sums.of(tallyKey('severeFindings', kind)).count, runs }
  })
  return totals.filter(({ count }) => count > 0).sort((a, b) => b.severe - a.severe)
}

/** One pass over the roll-ups of the runs that pass a filter. The slices are for grouping. */
export async function gatherUsage(
  store: Store,
  filter: RunFilter,
): Promise<{ summary: UsageSummary; slices: RunSlice[] }> {
  const ids = await matchingRunIds(store, filter)
  const slices: RunSlice[] = []
  const ranking = new RemedyRanking()
  const sums = new TallySums()
  const rolledUp: string[] = []
  const sources: Record<'costSource' | 'tokenSource', FigureSource> = {
    costSource: 'recorded',
    tokenSource: 'recorded',
  }
  let pendingRuns = 0

  await eachRolledUp(
    store,
    ids,
    ({ id, format, folder, agent, bill, tallies, remedies, costSource, promptSource }) => {
      const run = { id, folder, agent }
      rolledUp.push(id)
      sums.addRun(tallies)
      for (const slice of bill) slices.push({ run, slice })
      const hasCost = bill.some((slice) => slice[2] > slice[3])
      if (hasCost && costSource === 'estimated') sources.costSource = 'estimated'
      if (promptSource === 'estimated') sources.tokenSource = 'estimated'
      if (!remedies && hasCost) pendingRuns++
      if (remedies?.base) ranking.add(simulatedRun(id, format, remedies))
    },
  )

  const windows = await namedFills(store, sums, rolledUp)
  await breathe()
  const summary: UsageSummary = {
    ...usageTotalsOf(slices),
    runs: rolledUp.length,
    ...sources,
    unbilledSummaries: sums.of(tallyKey('unbilledSummaries')).count,
    staleRuns: ids.length - rolledUp.length,
    windows,
    findings: findingTotals(sums),
    remedies: ranking.ranked(),
    simulatedRuns: ranking.runs,
    pendingRuns,
  }
  return { summary, slices }
}
