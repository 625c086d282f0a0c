import { existsSync } from 'node:fs'
import path from 'node:path'
import { fileURLToPath } from 'node:url'
import envPaths from 'env-paths'
import { UserError } from '@/server/engine/control'

type Env = Readonly<Record<string, string | undefined>>

function findRoot(): string {
  let folder = path.dirname(fileURLToPath(import.meta.url))
  while (!existsSync(path.join(folder, 'prisma', 'migrations'))) {
    if (folder === path.dirname(folder))
      throw new UserError('This copy of Pleat has no prisma/migrations folder.')
    folder = path.dirname(folder)
  }
  return folder
}

// The web app's bundle knows only where it was built, so it takes what the command line found.
const shared = globalThis as { pleatRoot?: string }

/** The folder of Pleat's own package.json, from a source file and from a bundle alike. */
export const packageRoot = (): string => (shared.pleatRoot ??= findRoot())

export const dataFolder = (env: Env = process.env): string =>
  path.resolve(env.PLEAT_DATA_DIR || envPaths('pleat', { suffix: '' }).data)

/** The SQLite file that the settings name. A refusal gives only the URL's scheme, as the rest may hold a password. */
export function databaseFile(env: Env = process.env): string {
  const url = env.DATABASE_URL
  if (!url) return path.join(dataFolder(env), 'pleat.db')
  if (url.startsWith('file://')) return fileURLToPath(url)
  if (url.startsWith('file:')) return path.resolve(url.slice('file:'.length).replace(/\?.*/, ''))
  const scheme = /^[a-z][a-z0-9+.-]*:/i.exec(url)?.[0]
  throw new UserError(
    `DATABASE_URL ${scheme ? `is a ${scheme} URL` : 'is not a URL'}, and Pleat stores its data in SQLite only. ` +
      'Set it to a file: URL, such as file:/data/pleat.db, or unset it to use the data folder.',
  )
}
