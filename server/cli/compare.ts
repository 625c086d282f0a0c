import { UserError } from '@/server/common/control'
import {
  comparisonLeads,
  comparisonNotes,
  comparisonTables,
  exportComparison,
} from '@/server/compare/comparison-tables'
import { compareStored, sampleOf } from '@/server/compare/many-runs'
import type { LoadedRun } from '@/server/compare/run'
import {
  compareGroups,
  type GroupComparison,
  type GroupedRun,
  type Grouping,
} from '@/server/compare/shared/groups'
import { NO_HOLDOUT } from '@/server/compare/shared/holdout'
import { liveLeads } from '@/server/compare/shared/live-command'
import { leadsOf, sideBySide, sideBySideTable, type ComparedRun } from '@/server/compare/side-by-side'
import { contentIn } from '@/server/engine/simulation'
import { configure, parseSetting, STRATEGIES } from '@/server/engine/strategies'
import { withStrategyFiles } from '@/server/runs/load-strategy'
import type { PlaceOptions } from './options'
import { printJson, write } from './output'
import type { SimulationOptions, TableOptions } from './simulation-options'
import { loadRuns, withSources, type NamedRuns } from './sources'
import { printTables } from './tables'

export interface CompareCommandOptions extends SimulationOptions, TableOptions, PlaceOptions {
  readonly strategy?: readonly string[]
  readonly optimumKeep: number
  readonly kvBytes?: number
  readonly gpuGb: number
  readonly reservedGb: number
  readonly by?: Grouping
  readonly baseline?: string
  readonly k?: number
}

const MOST_SIDE_BY_SIDE = 6
const NO_RUNS = 'There are no runs to compare. Name some files, or add runs with `pleat import PATH`.'

/** All the runs, or undefined if there are too many to set side by side. */
async function fewRuns(sources: NamedRuns, options: CompareCommandOptions): Promise<LoadedRun[] | undefined> {
  const runs = []
  for await (const run of loadRuns(sources, options)) if (runs.push(run) > MOST_SIDE_BY_SIDE) return undefined
  if (runs.length === 0) throw new UserError(NO_RUNS)
  return runs
}

async function printSideBySide(runs: readonly LoadedRun[], options: CompareCommandOptions): Promise<void> {
  const named = options.strategy ?? (runs.length === 1 ? STRATEGIES.map(({ name }) => name) : [])
  const { settings, known } = await withStrategyFiles(named.map(parseSetting))
  for (const setting of settings) configure(setting, known)
  const { kvBytes, gpuGb, reservedGb } = options
  const hardware = kvBytes === undefined ? undefined : { kvBytesPerToken: kvBytes, gpuGb, reservedGb }
  const withText = (run: LoadedRun): ComparedRun => ({ ...run, content: contentIn(run.trajectory) })
  const compared = known.length > STRATEGIES.length ? runs.map(withText) : runs
  const result = sideBySide(compared, { ...options, settings, known, hardware })
  if (options.json) return printJson(result)
  await printTables([sideBySideTable(result)], result.caveats, options, [
    ...leadsOf(result),
    ...new Set(result.verdicts.flatMap(({ best }) => liveLeads(best, options.budget))),
  ])
}

async function grouped(sources: NamedRuns, options: CompareCommandOptions): Promise<GroupComparison> {
  const { by = 'strategy', baseline, k } = options
  if ('store' in sources) return compareStored(sources.store, { ids: sources.ids, by, baseline, k })
  if (by === 'tag' || by === 'holdout')
    throw new UserError('Only stored runs have tags. Import the files first.')
  const samples: GroupedRun[] = []
  for await (const run of loadRuns(sources, options)) samples.push(sampleOf(run, by))
  return compareGroups(samples, { baseline, k })
}

async function printGroups(sources: NamedRuns, options: CompareCommandOptions): Promise<void> {
  if (options.strategy)
    throw new UserError(
      `That is more than ${MOST_SIDE_BY_SIDE} runs. To simulate strategies on many, use \`pleat sweep\`.`,
    )
  const comparison = await grouped(sources, options)
  if (comparison.groups.length === 0) throw new UserError(comparison.randomised ? NO_HOLDOUT : NO_RUNS)
  if (options.json) return printJson(comparison)
  if (options.format !== 'table') return write(exportComparison(comparison, options.format))
  await printTables(
    comparisonTables(comparison),
    comparisonNotes(comparison),
    options,
    comparisonLeads(comparison),
  )
}

export function compare(names: readonly string[], options: CompareCommandOptions): Promise<void> {
  const { by, baseline, k, strategy } = options
  const wantsGroups =
    !strategy && (names.length === 0 || [by, baseline, k].some((option) => option !== undefined))
  return withSources(names, options, async (sources) => {
    const runs = wantsGroups ? undefined : await fewRuns(sources, options)
    await (runs ? printSideBySide(runs, options) : printGroups(sources, options))
  })
}
