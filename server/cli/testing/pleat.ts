import { execFileSync, spawn } from 'node:child_process'
import path from 'node:path'
import { text } from 'node:stream/consumers'
import { testLocation, testUrl } from '@/server/store/testing/test-store'
import { packageRoot } from '@/server/system/folders'

const ROOT = packageRoot()
let built = false

/** The path of the bundled command line, brought up to date. */
export function bundledCli(): string {
  if (!built) execFileSync(process.execPath, [path.join(ROOT, 'scripts/build.js'), 'cli'])
  built = true
  return path.join(ROOT, 'dist/cli.js')
}

export const pleatEnv = (folder: string) => ({
  ...process.env,
  PLEAT_DATA_DIR: path.join(folder, 'data'),
  PLEAT_AGENTS_HOME: path.join(folder, 'home'),
  DATABASE_URL: testUrl(path.join(folder, 'data')),
})

/** Starts `pleat` in a folder, with its data in `data` under that folder. */
export const startPleat = (folder: string, args: readonly string[], env: Record<string, string> = {}) =>
  spawn(process.execPath, [bundledCli(), ...args], {
    cwd: folder,
    env: { ...pleatEnv(folder), ...env },
  })

/** Runs it to its end. */
export async function pleat(folder: string, args: readonly string[], env: Record<string, string> = {}) {
  await testLocation(path.join(folder, 'data'))
  const child = startPleat(folder, args, env)
  const exit = new Promise<number | null>((resolve) => child.on('close', resolve))
  const [stdout, stderr, status] = await Promise.all([text(child.stdout), text(child.stderr), exit])
  return { stdout, stderr, status }
}
