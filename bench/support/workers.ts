import { spawn } from 'node:child_process'
import { once } from 'node:events'

/** Starts `pleat worker`, and gives what stops it. */
export async function startWorker(url: string, ...args: string[]): Promise<() => Promise<unknown>> {
  const child = spawn(process.execPath, ['dist/cli.js', 'worker', ...args], {
    env: { ...process.env, DATABASE_URL: url },
    stdio: ['ignore', 'pipe', 'inherit'],
  })
  const ended = once(child, 'exit')
  const kill = (): void => void child.kill('SIGKILL')
  process.once('exit', kill)
  await Promise.race([once(child.stdout, 'data'), ended])
  if (child.exitCode !== null) throw new Error('A worker did not start.')
  return () => {
    process.off('exit', kill)
    kill()
    return ended
  }
}
