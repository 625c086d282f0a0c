import { Command } from 'commander'
import { parsePort } from '../options'
import type { RecordOptions } from '../record'

export const recordCommand = new Command('record')
  .description("pass an agent's calls on to a model server, and store them as runs")
  .requiredOption('--upstream <url>', 'the base URL that the agent would use, OpenAI- or Anthropic-style')
  .option('--port <number>', 'the port; 0 for any free one', parsePort, 3001)
  .option('--server <url>', "also send the runs to a team's Pleat, with the API token in PLEAT_TOKEN")
  .action(async (options: RecordOptions) => {
    const { record } = await import('../record')
    await record(options)
  })
