import { Command, Option } from 'commander'
import type { CompareCommandOptions } from '../compare'
import { projectOption, tagOption } from '../options'
import {
  parseAmount,
  parseCount,
  repeatable,
  tableFormatOption,
  withSimulationOptions,
} from '../simulation-options'

export const compareCommand = withSimulationOptions(
  new Command('compare')
    .description('compare strategies on a run, a few runs side by side, or many runs by group')
    .argument('[run...]', 'ids of stored runs or branches, files or folders; all stored runs by default')
    .addOption(projectOption('take the stored runs from a project other than the default one'))
    .addOption(tagOption('only stored runs with this tag, or with any of several'))
    .addOption(
      repeatable(
        '--strategy <setting>',
        'simulate this, as in mask:keep=4,every=8; all of them for a single run',
      ),
    )
    .option(
      '--optimum-keep <count>',
      'the newest tool results that the hindsight optimum must keep',
      parseCount,
      1,
    )
    .option(
      '--kv-bytes <bytes>',
      "the model's KV cache for one token, to see how many agents fit",
      parseCount,
    )
    .option('--gpu-gb <gb>', "the GPU's memory", parseAmount, 80)
    .option('--reserved-gb <gb>', 'the part of it that weights and activations take', parseAmount, 0)
    .addOption(
      new Option('--by <grouping>', 'group the runs, and pair them by task; or show the arms of --holdout')
        .choices(['strategy', 'model', 'tag', 'holdout'])
        .conflicts('strategy'),
    )
    .option('--baseline <group>', 'the group that the others are paired with; the largest by default')
    .option('-k <attempts>', 'the k of pass@k', parseCount)
    .addOption(tableFormatOption()),
).action(async (sources: string[], options: CompareCommandOptions) => {
  const { compare } = await import('../compare')
  await compare(sources, options)
})
