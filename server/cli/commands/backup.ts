import { Command } from 'commander'
import { jsonOption } from '../options'

export const backupCommand = new Command('backup')
  .description('write the whole store to one file, even while the app runs')
  .argument('<file>', 'a new file, or an earlier backup to write over')
  .addOption(jsonOption())
  .action(async (file: string, options: { json?: boolean }) => {
    const { backUpTo } = await import('../backup')
    await backUpTo(file, options)
  })

export const restoreCommand = new Command('restore')
  .description('load a backup into a new SQLite or PostgreSQL store')
  .argument('<file>', 'a backup, or a pleat.db')
  .option('--replace', 'erase what the store holds')
  .addOption(jsonOption())
  .action(async (file: string, options: { json?: boolean; replace?: boolean }) => {
    const { restoreFrom } = await import('../backup')
    await restoreFrom(file, options)
  })
