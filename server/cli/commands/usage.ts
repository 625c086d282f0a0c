import { Command, InvalidArgumentError, Option } from 'commander'
import { runFilterSchema } from '@/server/runs/shared/run-query'
import { jsonOption, projectOption, tagOption } from '../options'
import type { UsageCommandOptions } from '../usage'

function parseDay(value: string): string {
  if (runFilterSchema.shape.from.safeParse(value).success) return value
  throw new InvalidArgumentError('A day is written as 2026-03-01.')
}

export const usageCommand = new Command('usage')
  .description('say where the money of the stored runs went, and which changes would save most')
  .addOption(
    new Option('--by <grouping>', 'also list the cost and tokens of each group').choices([
      'day',
      'model',
      'agent',
      'folder',
    ]),
  )
  .addOption(projectOption('a project other than the default one'))
  .addOption(tagOption('only runs with this tag, or with any of several'))
  .option('--from <day>', 'only runs that started on this day in UTC, or later', parseDay)
  .option('--to <day>', 'only runs that started on this day in UTC, or earlier', parseDay)
  .option('--no-simulate', 'rank the remedies on the runs that were simulated before, and simulate no others')
  .addOption(jsonOption())
  .action(async (options: UsageCommandOptions) => {
    const { usage } = await import('../usage')
    await usage(options)
  })
