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

export const isPostgres = (location: string): boolean => /^postgres(ql)?:\/\//i.test(location)

/**
 * The SQLite file or the PostgreSQL URL that the settings name. A refusal gives only the URL's scheme, as the rest
 * may hold a password.
 */
export function databaseLocation(env: Env = process.env): string {
  const url = env.DATABASE_URL
  if (!url) return path.join(dataFolder(env), 'pleat.db')
  if (isPostgres(url)) return url
  if (url.startsWith('file://')) return fileURLToPath(url)
  if (url.startsWith('file:')) return path.resolve(url.slice('file:'.length).replace(/\?.*/, ''))
  const scheme = /^[a-z][a-z0-9+.-]*:/i.exec(url)?.[0]
  throw new UserError(
    `DATABASE_URL ${scheme ? `is a ${scheme} URL` : 'is not a URL'}, and Pleat stores its data in SQLite or PostgreSQL. ` +
      'Set it to postgresql://user:password@host/database or to file:/data/pleat.db, or unset it to use the data folder.',
  )
}

/** Without a URL's user, password and parameters. */
export function describeLocation(location: string): string {
  if (!isPostgres(location)) return location
  const place = /^\w+:\/\/(?:[^/?#]*@)?([^?#@]*)(\?[^@]*)?$/.exec(location)?.[1]
  return place === undefined ? 'that DATABASE_URL names' : `postgresql://${place}`
}

/** An absolute path, or its nearest ancestor that exists. */
export const nearestExisting = (file: string): string =>
  existsSync(file) ? file : nearestExisting(path.dirname(file))
