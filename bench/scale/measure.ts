import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process'
import { once } from 'node:events'
import { text } from 'node:stream/consumers'
import { measuredCall, usageIn, type Measured } from '../support/command'
import { usageOf } from '../support/processes'

export type CommandUsage = Omit<Measured, 'seconds'>

/** A command that does not end by itself. */
export interface RunningCommand {
  write(input: string): void
  /** Waits until its output matches. */
  prints(pattern: RegExp): Promise<RegExpExecArray>
}

const start = (folder: string, args: readonly string[]): ChildProcessWithoutNullStreams => {
  const call = measuredCall(folder, args)
  return spawn(process.execPath, call.args, { env: call.env })
}

/** As `measuredPleat`, but this thread goes on, since it serves the model. */
export async function measuredCommand(
  folder: string,
  args: readonly string[],
  { input = '', failsInPart }: { readonly input?: string; readonly failsInPart?: RegExp | undefined } = {},
): Promise<CommandUsage> {
  const child = start(folder, args)
  child.stdin.end(input)
  const [stdout, stderr, [status]] = await Promise.all([
    text(child.stdout),
    text(child.stderr),
    once(child, 'close'),
  ])
  if (status !== 0 && !failsInPart?.test(stdout))
    throw new Error(stdout + stderr.replace(/\{"userCPUTime.*/, ''))
  return { stdout, ...usageIn(stderr) }
}

/** What a command and its child processes have used by the time that `use` is done with it. Linux only. */
export async function measuredService(
  folder: string,
  args: readonly string[],
  use: (command: RunningCommand) => Promise<unknown>,
): Promise<CommandUsage> {
  const child = start(folder, args)
  let stdout = ''
  child.stdout.on('data', (chunk) => (stdout += chunk))
  const ended = text(child.stderr)
  async function prints(pattern: RegExp): Promise<RegExpExecArray> {
    for (;;) {
      const found = pattern.exec(stdout)
      if (found) return found
      await once(child.stdout, 'data')
    }
  }
  try {
    const used = use({ write: (input) => child.stdin.write(input), prints }).then(() => undefined)
    const failure = await Promise.race([used, ended])
    if (failure !== undefined) throw new Error(`It stopped. ${failure}`)
    return { stdout, ...usageOf(child.pid ?? NaN) }
  } finally {
    child.kill('SIGKILL')
    await ended
  }
}
