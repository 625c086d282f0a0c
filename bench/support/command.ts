import { spawnSync } from 'node:child_process'

const USAGE_HOOK = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`

export interface Measured {
  readonly stdout: string
  readonly seconds: number
  readonly cpuSeconds: number
  readonly peakMemoryMB: number
}

/** Runs the bundled command line on a data folder, and throws if it fails. */
export function measuredPleat(folder: string, args: readonly string[], input = ''): Measured {
  const started = performance.now()
  const { status, stdout, stderr } = spawnSync(
    process.execPath,
    ['--import', USAGE_HOOK, 'dist/cli.js', ...args],
    {
      env: { ...process.env, PLEAT_DATA_DIR: folder, DATABASE_URL: '' },
      input,
      encoding: 'utf8',
      maxBuffer: Infinity,
    },
  )
  const seconds = Math.round((performance.now() - started) / 100) / 10
  if (status !== 0) throw new Error(stderr)
  const usage = JSON.parse(stderr.trim().split('\n').at(-1) ?? '') as NodeJS.ResourceUsage
  return {
    stdout,
    seconds,
    cpuSeconds: Math.round((usage.userCPUTime + usage.systemCPUTime) / 1e5) / 10,
    peakMemoryMB: Math.round(usage.maxRSS / 1000),
  }
}
