import { createHash } from 'node:crypto'
import { copyFileSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from 'node:fs'
import { readdir, rename, rm, stat } from 'node:fs/promises'
import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { messageOf, must, UserError } from '@/server/common/control'
import { dataFolder, packageRoot } from '@/server/system/folders'
import type { Addon } from './catalogue'
import { npmInstall } from './npm'

const LOCKFILE = 'server/system/addons/lock/package-lock.json'
const DRAFT = '.draft-'
const DRAFT_LIFETIME_MS = 24 * 60 * 60 * 1000

/** Through `getBuiltinModule`, so that no bundler tries to follow it. */
const requireFrom = (home: string): NodeJS.Require =>
  process.getBuiltinModule('node:module').createRequire(path.join(home, 'package.json'))

function versionIn(folder: string): string | undefined {
  try {
    return JSON.parse(readFileSync(path.join(folder, 'package.json'), 'utf8')).version
  } catch {
    return undefined
  }
}

/** The folder that an import of the package from `home` would reach. */
function findPackage(home: string, name: string): string | undefined {
  const folder = path.join(home, 'node_modules', name)
  if (versionIn(folder)) return realpathSync(folder)
  return home === path.dirname(home) ? undefined : findPackage(path.dirname(home), name)
}

export const packageFolder = (home: string, name: string): string => must(findPackage(home, name))

/** Named by its versions, so that two versions of Pleat can share a data folder. */
function ownFolder({ name, packages }: Addon): string {
  const key = createHash('sha256').update(JSON.stringify(packages)).digest('hex').slice(0, 8)
  return path.join(dataFolder(), 'addons', `${name}-${key}`)
}

/** Where a checkout keeps the add-on that cannot be a development dependency. See scripts/install-llama.ts. */
export const checkoutFolder = (): string => path.join(packageRoot(), 'node_modules', '.cache', 'llama')

const isIn = (home: string, { packages }: Addon): boolean =>
  Object.entries(packages).every(([name, version]) => {
    const folder = findPackage(home, name)
    return folder !== undefined && versionIn(folder) === version
  })

/** The folder from which its packages resolve: a checkout's own if it has them, else the one fetched. */
export const findAddon = (addon: Addon): string | undefined =>
  [packageRoot(), checkoutFolder(), ownFolder(addon)].find((home) => isIn(home, addon))

const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true, maxRetries: 5 })

/** A process that was killed leaves its draft behind. */
async function sweepDrafts(parent: string): Promise<void> {
  for (const name of (await readdir(parent)).filter((each) => each.startsWith(DRAFT))) {
    const draft = await stat(path.join(parent, name)).catch(() => undefined)
    if (draft && draft.mtimeMs < Date.now() - DRAFT_LIFETIME_MS) await remove(path.join(parent, name))
  }
}

/** Filled under another name and then renamed, so an add-on is whole or absent, whoever else is fetching it. */
export async function fetchAddon(addon: Addon, home: string, signal?: AbortSignal): Promise<string> {
  mkdirSync(path.dirname(home), { recursive: true, mode: 0o700 })
  await sweepDrafts(path.dirname(home))
  const draft = mkdtempSync(path.join(path.dirname(home), DRAFT))
  try {
    writeFileSync(path.join(draft, 'package.json'), JSON.stringify({ dependencies: addon.packages }))
    copyFileSync(addon.lockfile ?? path.join(packageRoot(), LOCKFILE), path.join(draft, 'package-lock.json'))
    await npmInstall(draft, signal)
    await rename(draft, home).catch(async () => {
      if (isIn(home, addon)) return
      await remove(home)
      await rename(draft, home)
    })
    return home
  } finally {
    await remove(draft)
  }
}

/** By folder. A second caller waits for the first, and fetches only if that one failed or was cancelled. */
const fetches = new Map<string, Promise<string>>()

/** As `findAddon`, but fetches it with npm if it is not here. */
export async function ensureAddon(addon: Addon, signal?: AbortSignal): Promise<string> {
  const home = ownFolder(addon)
  const findOrFetch = async (): Promise<string> => findAddon(addon) ?? fetchAddon(addon, home, signal)
  const fetching = fetches.get(home)?.then(findOrFetch, findOrFetch) ?? findOrFetch()
  fetches.set(home, fetching)
  try {
    return await fetching
  } catch (error) {
    signal?.throwIfAborted()
    const specs = Object.entries(addon.packages).map(([name, version]) => `${name}@${version}`)
    throw new UserError(
      `${addon.purpose} needs ${specs.join(', ')}, which npm could not fetch: ${messageOf(error)}. ` +
        `Check the network, or copy ${home} from a machine that has it.`,
      { cause: error },
    )
  }
}

/** Loads one of an add-on's modules, fetching the add-on if need be. */
export async function importAddon<Module>(addon: Addon, name: string, signal?: AbortSignal): Promise<Module> {
  const entry = requireFrom(await ensureAddon(addon, signal)).resolve(name)
  return import(/* turbopackIgnore: true */ /* @vite-ignore */ pathToFileURL(entry).href)
}
