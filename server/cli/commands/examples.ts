import { Command } from 'commander'
import { print } from '../output'

export const examplesCommand = new Command('examples')
  .description('write example logs and a small agent, for the walk-throughs')
  .argument('<dir>', 'a new folder')
  .action(async (folder: string) => {
    const { writeExamples } = await import('@/server/examples/write')
    await writeExamples(folder)
    await print(`Wrote the examples to ${folder}. In that folder, open the runs with: pleat serve logs`)
  })
