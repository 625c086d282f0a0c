import type { Command } from 'commander'
import { bankCommand } from './commands/bank'
import { mcpCommand } from './commands/mcp'
import { importCommand } from './commands/import'
import { listCommand } from './commands/list'
import { inspectCommand } from './commands/inspect'
import { convertCommand } from './commands/convert'
import { doctorCommand } from './commands/doctor'
import { datasetCommand } from './commands/dataset'
import { endpointCommand } from './commands/endpoint'
import { evalCommand } from './commands/eval'
import { rewardsCommand } from './commands/rewards'
import { exampleTasksCommand } from './commands/example-tasks'
import { examplesCommand } from './commands/examples'
import { exportCommand } from './commands/export'
import { outcomeCommand } from './commands/outcome'
import { purgeCommand } from './commands/purge'
import { recordCommand } from './commands/record'
import { replayCommand } from './commands/replay'
import { retryCommand } from './commands/retry'
import { reportCommand } from './commands/report'
import { runCommand } from './commands/run'
import { serveCommand } from './commands/serve'
import { compareCommand } from './commands/compare'
import { simulateCommand } from './commands/simulate'
import { strategiesCommand } from './commands/strategies'
import { sweepCommand } from './commands/sweep'
import { backupCommand, restoreCommand } from './commands/backup'
import { workerCommand } from './commands/worker'
import { teachCommand } from './commands/teach'
import { verifyCommand } from './commands/verify'
import { usageCommand } from './commands/usage'
import { userCommand } from './commands/user'

/**
 * The commands, by what they are for. To add one, write a file in `commands/` and list it here. Its action imports
 * the code that it needs, so that no command is slowed by loading another's code.
 */
const GROUPS: Readonly<Record<string, readonly Command[]>> = {
  'See where the tokens and the money go': [
    serveCommand,
    examplesCommand,
    importCommand,
    listCommand,
    usageCommand,
    inspectCommand,
    reportCommand,
    outcomeCommand,
    exportCommand,
    convertCommand,
  ],
  'Try a strategy, an edit or lessons': [
    strategiesCommand,
    simulateCommand,
    compareCommand,
    sweepCommand,
    teachCommand,
    bankCommand,
  ],
  'Prove it on a real model': [
    endpointCommand,
    replayCommand,
    evalCommand,
    verifyCommand,
    rewardsCommand,
    exampleTasksCommand,
  ],
  'Use it on a live agent, or as training data': [runCommand, recordCommand, mcpCommand, datasetCommand],
  'Look after an installation': [
    doctorCommand,
    retryCommand,
    workerCommand,
    userCommand,
    backupCommand,
    restoreCommand,
    purgeCommand,
  ],
}

export const COMMANDS: readonly Command[] = Object.entries(GROUPS).flatMap(([purpose, commands]) =>
  commands.map((command) => command.helpGroup(`${purpose}:`)),
)
