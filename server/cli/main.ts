#!/usr/bin/env node
import { Command, CommanderError } from 'commander'
import { version } from '@/package.json'
import { withNotices } from '@/server/redaction/notices'
import { describeFailure } from '@/server/store/failure'
import { printError } from './output'
import { COMMANDS } from './registry'

function addCommand(parent: Command, command: Command): void {
  const inherit = (from: Command, to: Command): void => {
    to.copyInheritedSettings(from)
    for (const child of to.commands) inherit(to, child)
  }
  inherit(parent, command)
  parent.addCommand(command)
}

/** Says what went wrong, and gives the exit status: 2 for a wrong command line, else 1. */
function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2
  printError(process.env.PLEAT_DEBUG && error instanceof Error ? `${error.stack}` : describeFailure(error))
  return 1
}

const flushed = (stream: NodeJS.WriteStream): Promise<unknown> =>
  new Promise((done) => stream.write('', done))

// It is no failure when the reader of the output closes it early, as `head` does.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  process.exit(error.code === 'EPIPE' ? 0 : report(error)),
)
process.stderr.on('error', () => {})

const program = new Command('pleat')
  .description("A debugger and profiler for an LLM agent's context window")
  .version(version)
  .showHelpAfterError('Add --help to see the options.')
  .commandsGroup('Help:')
  .helpCommand(true)
  .exitOverride()
for (const command of COMMANDS) addCommand(program, command)

let notice = ''
try {
  await withNotices(
    (latest) => (notice = latest),
    () => program.parseAsync(),
  ).finally(() => notice && printError(notice))
} catch (error) {
  process.exitCode = report(error)
  // A command that failed may have left a server listening.
  await Promise.all([flushed(process.stdout), flushed(process.stderr)])
  process.exit()
}
