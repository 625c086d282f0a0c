import { Command, InvalidArgumentError } from 'commander'
import type { WorkerOptions } from '../worker'

function parseSlots(value: string): number {
  if (/^[1-9]\d{0,2}$/.test(value)) return Number(value)
  throw new InvalidArgumentError('Give a whole number from 1 to 999.')
}

export const workerCommand = new Command('worker')
  .description("run the database's jobs; start any number, on any machines")
  .option('--slots <number>', 'the most jobs, or runs of a replay, that wait for a model here', parseSlots)
  .action(async (options: WorkerOptions) => {
    const { work } = await import('../worker')
    await work(options)
  })
