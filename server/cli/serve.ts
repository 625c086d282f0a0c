import { existsSync, statSync } from 'node:fs'
import type { RequestListener } from 'node:http'
import { isIPv6 } from 'node:net'
import { resolve } from 'node:path'
import { setupLink } from '@/server/access/links'
import { accessSettings, type AccessOptions } from '@/server/access/settings'
import { provideAside } from '@/server/api/aside/served'
import { asideThreads } from '@/server/api/aside/threads'
import { openFront } from '@/server/api/http/front'
import { listen } from '@/server/api/http/server'
import { UserError } from '@/server/common/control'
import type { HostProcess } from '@/server/jobs/host-process'
import { queueRefreshes } from '@/server/jobs/kinds/refresh'
import { runJobsOnDemand } from '@/server/jobs/on-demand'
import { chosenFolders, forgetFolders } from '@/server/live/store/watched-folders'
import { provideFolderChoice } from '@/server/live/watch/choice'
import { databaseLocation } from '@/server/store/location'
import { openStore } from '@/server/store/open'
import { hasAccounts } from '@/server/store/people'
import { sweepSources } from '@/server/store/sources'
import type { Store } from '@/server/store/store'
import { print } from './output'
import type { WatchedFolders } from './watch-folders'
import { loadWebApp, warmUp } from './web-app'

export interface ServeOptions extends AccessOptions {
  readonly port: number
  readonly watch?: boolean
  readonly found?: boolean
  /** False leaves jobs to `pleat worker`. */
  readonly jobs?: boolean
}

const NOT_WITH_ACCOUNTS =
  "A server with accounts never reads this machine's session folders, so it takes no --found. Name the folders to share: pleat serve FOLDER --watch"

const starting: RequestListener = (_, response) =>
  response.writeHead(503, { 'Retry-After': 1 }).end('Pleat is starting.\n')

/** Lets the pages list and choose the agents' folders. The code for that is loaded when it is first needed. */
async function offerFolders(store: Store, addsFound: boolean): Promise<void> {
  let loading: Promise<WatchedFolders> | undefined
  const folders = (): Promise<WatchedFolders> =>
    (loading ??= import('./watch-folders').then(({ WatchedFolders }) => new WatchedFolders(store)))
  provideFolderChoice({
    list: async () => (await folders()).list(),
    watch: async (target, paths) => (await folders()).watch(target, paths),
    stop: async (path) => (await folders()).stop(path),
  })
  if (addsFound || (await chosenFolders(store)).size > 0) await (await folders()).resume(addsFound)
}

/** One person's sessions must not go on flowing into a store that has become a team's. */
async function withdrawFolders(store: Store): Promise<void> {
  const paths = [...(await chosenFolders(store)).keys()]
  if (paths.length === 0) return
  await forgetFolders(store, paths)
  await print(`With accounts on, Pleat no longer watches ${paths.join(', ')}. The runs from there stay.`)
}

/**
 * Has a job import some paths, since the memory that an import has used goes only with its process. The function
 * that it gives waits for the import, and prints its report.
 */
async function startImport(
  store: Store,
  paths: readonly string[],
  watches: boolean,
): Promise<() => Promise<void>> {
  const { follow, queueFirstImport } = await import('./watch')
  const [roots, since] = [paths.map((path) => resolve(path)), Date.now()]
  const { ended } = await queueFirstImport(store, roots, [], { restore: !watches })
  const following = watches ? follow(store, roots, { since }) : undefined
  return async () => {
    const [report] = await Promise.all([ended, following])
    if (report) await (await import('./import')).printReport(report)
  }
}

/** One such as `<(ssh host cat log)` is open in this process alone. */
const isPipe = (path: string): boolean => existsSync(path) && statSync(path).isFIFO()

export async function serve(
  paths: readonly string[],
  options: ServeOptions,
  jobHost?: HostProcess,
): Promise<void> {
  const dev = options.dev ?? false
  const settings = accessSettings(options)
  if (options.found && settings.accounts) throw new UserError(NOT_WITH_ACCOUNTS)
  const { host, publicUrl } = settings
  const location = databaseLocation()
  // The port is taken first, so that a busy one is reported before a long import and not after it.
  let answer = starting
  const { server, port } = await listen(options.port, (request, response) => answer(request, response), {
    host,
    publicUrl,
    dev,
  })
  const address = `http://${isIPv6(host) ? `[${host}]` : host}:${port}`
  const origin = publicUrl ?? address

  const store = await openStore(location)
  const { hasSignIn, around } = await openFront(store, origin, settings)
  if (options.found && hasSignIn) throw new UserError(NOT_WITH_ACCOUNTS)
  const scope = options.jobs === false ? ({ only: 'tied' } as const) : {}
  void runJobsOnDemand(store, scope, jobHost)
  provideAside(asideThreads())
  await sweepSources(store)
  const hasPipe = !options.watch && paths.some(isPipe)
  if (hasPipe) await (await import('./import')).importPaths(store, paths, {})
  await queueRefreshes(store)
  const imported =
    paths.length > 0 && !hasPipe ? await startImport(store, paths, options.watch ?? false) : undefined
  await (hasSignIn ? withdrawFolders(store) : offerFolders(store, options.found ?? false))
  const app = around(await loadWebApp({ httpServer: server, hostname: host, port, dev }))
  // A program takes the address, or good health, to mean that the paths are imported. Only a person is let in sooner.
  answer = (request, response) => (request.url?.startsWith('/api/health') ? starting : app)(request, response)
  if (imported) warmUp(address)
  if (imported && process.stdout.isTTY) await print(`Importing. The page at ${origin} fills meanwhile.`)
  await imported?.()
  answer = app
  if (hasSignIn && !(await hasAccounts(store)))
    await print(
      `To make the first admin, open this link within a day: ${(await setupLink(store, origin)).link}`,
    )
  else if (hasSignIn && !settings.accounts)
    await print('This database has accounts, so Pleat asks for a sign-in.')
  await print(`Pleat is ready at ${origin}${origin === address ? '' : `, and listens at ${address}`}`)
}
