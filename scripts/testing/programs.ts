import { createHash } from 'node:crypto'
import { existsSync } from 'node:fs'
import path from 'node:path'
import { cached, onPath, run } from './cache'

async function condaCreate(dir: string, specs: readonly string[]): Promise<void> {
  const conda = onPath('micromamba', 'mamba', 'conda')
  if (!conda) throw new Error('none of micromamba, mamba and conda is on the PATH')
  await run(conda, ['create', '-y', '-q', '-p', dir, '--override-channels', '-c', 'conda-forge', ...specs])
}

export async function installLlamaServer(): Promise<string> {
  const found = onPath('llama-server')
  if (found) return found
  const dir = await cached('llama.cpp', (dir) => condaCreate(dir, ['llama.cpp=*=cpu*']))
  return path.join(dir, 'bin', 'llama-server')
}

export async function installChromium(): Promise<string> {
  const setting = process.env.PLEAT_CHROMIUM
  if (setting && !existsSync(setting))
    throw new Error(`PLEAT_CHROMIUM names ${setting}, which does not exist`)
  const find = (): string | undefined => setting || onPath('chromium', 'chromium-browser', 'google-chrome')
  if (!find() && process.getuid?.() === 0 && onPath('apt-get')) {
    const apt = (...args: string[]): Promise<string> =>
      run('apt-get', ['-o', 'DPkg::Lock::Timeout=600', ...args])
    await apt('update')
    await apt('install', '-y', '--no-install-recommends', 'chromium', 'fonts-liberation')
  }
  const found = find()
  if (!found) throw new Error('it is not on the PATH')
  return found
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
export async function installTorchPython(name: string, packages: readonly string[]): Promise<string> {
  const key = createHash('sha256').update(JSON.stringify(packages)).digest('hex').slice(0, 12)
  const pythonIn = (dir: string): string => path.join(dir, 'bin', 'python')
  const dir = await cached(`${name}-${key}`, async (dir) => {
    await condaCreate(dir, ['python=3.11', 'pip', 'pytorch=2.13.0=cpu_mkl*'])
    await run(pythonIn(dir), ['-m', 'pip', 'install', '-q', '--no-compile', ...packages])
  })
  return pythonIn(dir)
}
