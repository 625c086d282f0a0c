import { Command, Option } from 'commander'
import { AXES } from '@/server/compare/shared/pareto'
import { projectOption, tagOption } from '../options'
import { parseAmount, repeatable, tableFormatOption, withSimulationOptions } from '../simulation-options'
import type { SweepCommandOptions } from '../sweep'

export const sweepCommand = withSimulationOptions(
  new Command('sweep')
    .description('simulate a grid of settings on many runs, and find the best for a budget')
    .argument('[run...]', 'ids of stored runs or branches, files or folders; all stored runs by default')
    .addOption(projectOption('take the stored runs from a project other than the default one'))
    .addOption(tagOption('only stored runs with this tag, or with any of several'))
    .addOption(repeatable('--strategy <name>', 'a strategy to try; without one, a grid over all of them'))
    .addOption(
      repeatable(
        '--set <name=values>',
        'values to try in each strategy that has the parameter, as in keep=4,8,16',
      ),
    )
    .addOption(
      new Option('--against <figure>', 'what the Pareto front sets against cost')
        .choices(AXES)
        .default('peakTokens'),
    )
    .option('--max-risk <facts>', 'the most facts at risk in the mean run, for the best setting', parseAmount)
    .addOption(tableFormatOption()),
).action(async (sources: string[], options: SweepCommandOptions) => {
  const { sweep } = await import('../sweep')
  await sweep(sources, options)
})
