import { UserError } from '@/server/common/control'
import { liveLeads } from '@/server/compare/shared/live-command'
import type { ParetoAxis } from '@/server/compare/shared/pareto'
import { DEFAULT_GRID, type Grid } from '@/server/compare/shared/sweep'
import type { ComparedRun } from '@/server/compare/side-by-side'
import { sweepRuns } from '@/server/compare/sweep-runs'
import { sweepReport, sweepTable } from '@/server/compare/sweep-table'
import { contentIn } from '@/server/engine/simulation'
import {
  parseSetting,
  parseValue,
  splitAssignment,
  STRATEGIES,
  strategyNamed,
  type Setting,
  type Strategy,
} from '@/server/engine/strategies'
import { withStrategyFiles } from '@/server/runs/load-strategy'
import type { PlaceOptions } from './options'
import { printJson } from './output'
import type { SimulationOptions, TableOptions } from './simulation-options'
import { loadRuns, withSources, type NamedRuns } from './sources'
import { printTables } from './tables'

export interface SweepCommandOptions extends SimulationOptions, TableOptions, PlaceOptions {
  readonly strategy?: readonly string[]
  readonly set?: readonly string[]
  readonly against: ParetoAxis
  readonly maxRisk?: number
}

const takes = ({ params }: Strategy, name: string): boolean =>
  Object.keys(params.shape).some((known) => known === name || known.endsWith(`.${name}`))

function gridOf(settings: readonly Setting[], sets: readonly string[], known: readonly Strategy[]): Grid {
  if (settings.length === 0 && sets.length > 0) throw new UserError('--set needs a --strategy.')
  const lists = sets
    .map(splitAssignment)
    .map(([name, values]) => [name, values.split(',').map(parseValue)] as const)
  const strategies = settings.map(({ strategy }) => strategyNamed(strategy, known))
  const unused = lists.find(([name]) => !strategies.some((strategy) => takes(strategy, name)))
  if (unused)
    throw new UserError(
      `None of these strategies has a parameter "${unused[0]}". \`pleat strategies\` lists them.`,
    )
  const grid = settings.map(({ strategy, params = {} }) => {
    const fixed = Object.entries(params).flatMap(([name, value]) =>
      value === undefined ? [] : [[name, [value]] as const],
    )
    const varied = lists.filter(([name]) => takes(strategyNamed(strategy, known), name))
    return {
      strategy,
      values: Object.fromEntries([...varied, ...fixed].map(([name, values]) => [name, [...values]])),
    }
  })
  return grid.length > 0 ? grid : DEFAULT_GRID
}

async function* runsOf(
  sources: NamedRuns,
  options: SweepCommandOptions,
  withText: boolean,
): AsyncGenerator<ComparedRun> {
  for await (const run of loadRuns(sources, options))
    yield withText ? { ...run, content: contentIn(run.trajectory) } : run
}

export async function sweep(names: readonly string[], options: SweepCommandOptions): Promise<void> {
  const { settings, known } = await withStrategyFiles((options.strategy ?? []).map(parseSetting))
  const grid = gridOf(settings, options.set ?? [], known)
  const order = { ...options, grid }
  const result = await withSources(names, options, (sources) =>
    sweepRuns(runsOf(sources, options, known.length > STRATEGIES.length), order, {}, known),
  )
  const report = sweepReport(result, options.against, options.maxRisk)
  await (options.json
    ? printJson(report)
    : printTables([sweepTable(report)], report.caveats, options, [
        report.verdict.sentence,
        ...liveLeads(report.best, options.budget),
      ]))
}
