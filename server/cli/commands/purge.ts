import { Command } from 'commander'
import { jsonOption, projectOption } from '../options'
import type { PurgeOptions } from '../purge'

export const purgeCommand = new Command('purge').description('erase a leaked secret, or runs, for good')

purgeCommand
  .command('secret')
  .description('put [purged] in place of a secret, which is read from standard input')
  .addOption(projectOption('only this project, and not all of them'))
  .option('--yes', 'do it; without this, only say where the secret is')
  .addOption(jsonOption())
  .action(async (options: PurgeOptions) => (await import('../purge')).purgeGivenSecret(options))

purgeCommand
  .command('runs')
  .description('erase runs with their branches, grades and source files')
  .argument('<id...>', 'from `pleat list`')
  .requiredOption('--yes', 'confirm that this cannot be undone')
  .addOption(jsonOption())
  .action(async (ids: string[], options: PurgeOptions) =>
    (await import('../purge')).purgeNamedRuns(ids, options),
  )
