import { createHash } from 'node:crypto'
import { existsSync, readdirSync, realpathSync } from 'node:fs'
import path from 'node:path'
import pLimit from 'p-limit'
import { cached, onPath, run } from './cache'

export async function condaCreate(dir: string, specs: readonly string[]): Promise<void> {
  const conda = onPath('micromamba', 'mamba', 'conda')
  if (!conda) throw new Error('none of micromamba, mamba and conda is on the PATH')
  await run(conda, ['create', '-y', '-q', '-p', dir, '--override-channels', '-c', 'conda-forge', ...specs])
}

const mayUseApt = (): boolean => process.getuid?.() === 0 && onPath('apt-get') !== undefined

/** `apt-get update` does not wait for another, so these take turns. */
const aptTurn = pLimit(1)

const aptInstall = (...packages: string[]): Promise<void> =>
  aptTurn(async () => {
    const apt = (...args: string[]): Promise<string> =>
      run('apt-get', ['-o', 'DPkg::Lock::Timeout=600', ...args])
    await apt('update')
    await apt('install', '-y', '--no-install-recommends', ...packages)
  })

/** The folder of initdb and postgres. Debian keeps them off the PATH. */
export async function installPostgres(): Promise<string> {
  const debian = '/usr/lib/postgresql'
  const find = (): string | undefined =>
    onPath('initdb') ??
    (existsSync(debian) ? readdirSync(debian) : [])
      .map((version) => path.join(debian, version, 'bin', 'initdb'))
      .findLast(existsSync)
  if (!find() && mayUseApt()) await aptInstall('postgresql')
  const found = find()
  if (found) return path.dirname(realpathSync(found))
  return path.join(await cached('postgresql', (dir) => condaCreate(dir, ['postgresql'])), 'bin')
}

export async function installLlamaServer(): Promise<string> {
  const found = onPath('llama-server')
  if (found) return found
  const dir = await cached('llama.cpp', (dir) => condaCreate(dir, ['llama.cpp=*=cpu*']))
  return path.join(dir, 'bin', 'llama-server')
}

/** For the local sandbox, which sees only the system's own programs. */
export async function installSystemProgram(name: string, debianPackage = name): Promise<string> {
  const program = `/usr/bin/${name}`
  if (!existsSync(program) && mayUseApt()) await aptInstall(debianPackage)
  if (!existsSync(program)) throw new Error('it is not in /usr/bin')
  return program
}

export async function installChromium(): Promise<string> {
  const setting = process.env.PLEAT_CHROMIUM
  if (setting && !existsSync(setting))
    throw new Error(`PLEAT_CHROMIUM names ${setting}, which does not exist`)
  const find = (): string | undefined => setting || onPath('chromium', 'chromium-browser', 'google-chrome')
  if (!find() && mayUseApt()) await aptInstall('chromium', 'fonts-liberation')
  const found = find()
  if (!found) throw new Error('it is not on the PATH')
  return found
}

/** Chromium without its windows, which opens a page for a third of the work. Any Chromium will do in its place. */
export async function installHeadlessChromium(): Promise<string> {
  const shell = 'chromium-headless-shell'
  if (process.env.PLEAT_CHROMIUM) return installChromium()
  // Not every distribution has the package.
  if (!onPath(shell) && mayUseApt()) await aptInstall(shell, 'fonts-liberation').catch(() => undefined)
  return onPath(shell) ?? installChromium()
}

/** A shim can be on the PATH and still not run, so each candidate is asked for its version. */
async function systemPython(version: string | undefined): Promise<string | undefined> {
  for (const name of version ? [`python${version}`, 'python3'] : ['python3', 'python']) {
    const program = onPath(name)
    const probe = 'import sys, ensurepip; print("%d.%d" % sys.version_info[:2])'
    const found = program && (await run(program, ['-c', probe]).catch(() => undefined))
    if (found && (!version || found.trim() === version)) return program
  }
  return undefined
}

export async function installPython(packages: readonly string[], version?: string): Promise<string> {
  const key = createHash('sha256').update(JSON.stringify([packages.toSorted(), version]))
  const pythonIn = (dir: string): string => path.join(dir, 'bin', 'python')
  const dir = await cached(`python-${key.digest('hex').slice(0, 12)}`, async (dir) => {
    const python = await systemPython(version)
    if (python) await run(python, ['-m', 'venv', dir])
    else await condaCreate(dir, [`python=${version ?? '3.12'}`, 'pip'])
    if (packages.length > 0)
      await run(pythonIn(dir), ['-m', 'pip', 'install', '-q', '--no-compile', ...packages])
  })
  return pythonIn(dir)
}

/** PyPI's torch brings gigabytes of CUDA libraries, so it comes from conda-forge's CPU build and the rest from pip. */
export async function installTorchPython(
  torch: readonly string[],
  packages: readonly string[],
): Promise<string> {
  const key = createHash('sha256').update(JSON.stringify([torch, packages]))
  const pythonIn = (dir: string): string => path.join(dir, 'bin', 'python')
  const dir = await cached(`torch-${key.digest('hex').slice(0, 12)}`, async (dir) => {
    await condaCreate(dir, ['python=3.11', 'pip', ...torch])
    await run(pythonIn(dir), ['-m', 'pip', 'install', '-q', '--no-compile', ...packages])
  })
  return pythonIn(dir)
}

/** For such a Python. A wheel that loads the system's older C++ library first would keep torch from loading. */
export const torchEnvironment = (python: string): NodeJS.ProcessEnv => ({
  OMP_NUM_THREADS: '1',
  ...process.env,
  LD_LIBRARY_PATH: path.resolve(python, '../../lib'),
})
