import { spawnSync } from 'node:child_process'

const USAGE_HOOK = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`

export interface Measured {
  readonly stdout: string
  readonly seconds: number
  readonly cpuSeconds: number
  readonly peakMemoryMB: number
}

/** What Node is given to run the bundled command line on a data folder, and to report its usage as it exits. */
export const measuredCall = (
  folder: string,
  args: readonly string[],
): { args: string[]; env: NodeJS.ProcessEnv } => ({
  args: ['--import', USAGE_HOOK, 'dist/cli.js', ...args],
  env: { ...process.env, PLEAT_DATA_DIR: folder, DATABASE_URL: '' },
})

export function usageIn(stderr: string): Pick<Measured, 'cpuSeconds' | 'peakMemoryMB'> {
  const usage = JSON.parse(stderr.trim().split('\n').at(-1) ?? '') as NodeJS.ResourceUsage
  return {
    cpuSeconds: Math.round((usage.userCPUTime + usage.systemCPUTime) / 1e5) / 10,
    peakMemoryMB: Math.round(usage.maxRSS / 1000),
  }
}

/** Runs the bundled command line on a data folder, and throws if it fails. */
export function measuredPleat(folder: string, args: readonly string[]): Measured {
  const [started, call] = [performance.now(), measuredCall(folder, args)]
  const { status, stdout, stderr } = spawnSync(process.execPath, call.args, {
    env: call.env,
    encoding: 'utf8',
    maxBuffer: Infinity,
  })
  const seconds = Math.round((performance.now() - started) / 100) / 10
  if (status !== 0) throw new Error(stderr)
  return { stdout, seconds, ...usageIn(stderr) }
}
