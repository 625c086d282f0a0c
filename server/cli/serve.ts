import type { RequestListener } from 'node:http'
import { isIPv6 } from 'node:net'
import { setupLink } from '@/server/access/links'
import { accessSettings, type AccessOptions } from '@/server/access/settings'
import { provideAside } from '@/server/api/aside/served'
import { asideThreads } from '@/server/api/aside/threads'
import { openFront } from '@/server/api/http/front'
import { listen } from '@/server/api/http/server'
import { queueRefreshes } from '@/server/jobs/kinds/refresh'
import { startJobThreadsOnDemand } from '@/server/jobs/threads'
import { databaseLocation } from '@/server/store/location'
import { openStore } from '@/server/store/open'
import { hasAccounts } from '@/server/store/people'
import { sweepSources } from '@/server/store/sources'
import { print } from './output'
import { loadWebApp } from './web-app'

export interface ServeOptions extends AccessOptions {
  readonly port: number
  readonly watch?: boolean
  /** False leaves jobs to `pleat worker`. */
  readonly jobs?: boolean
}

export async function serve(paths: readonly string[], options: ServeOptions): Promise<void> {
  const dev = options.dev ?? false
  const settings = accessSettings(options)
  const { host, publicUrl } = settings
  const location = databaseLocation()
  // The port is taken first, so that a busy one is reported before a long import and not after it.
  let answer: RequestListener = (_, response) =>
    response.writeHead(503, { 'Retry-After': 1 }).end('Pleat is starting.\n')
  const { server, port } = await listen(options.port, (request, response) => answer(request, response), {
    host,
    publicUrl,
    dev,
  })
  const address = `http://${isIPv6(host) ? `[${host}]` : host}:${port}`
  const origin = publicUrl ?? address

  const store = await openStore(location)
  const { hasSignIn, around } = await openFront(store, origin, settings)
  provideAside(asideThreads())
  await sweepSources(store)
  // Before the import, so that nothing written meanwhile is missed.
  const openLatest = options.watch ? await (await import('./watch')).follow(store, paths) : undefined
  if (paths.length > 0) {
    const { importPaths } = await import('./import')
    await importPaths(store, paths, { restore: !options.watch })
  }
  await openLatest?.()
  await queueRefreshes(store)
  void startJobThreadsOnDemand(store, options.jobs === false ? { only: 'tied' } : {})
  answer = around(await loadWebApp({ httpServer: server, hostname: host, port, dev }))
  if (hasSignIn && !(await hasAccounts(store)))
    await print(
      `To make the first admin, open this link within a day: ${(await setupLink(store, origin)).link}`,
    )
  else if (hasSignIn && !settings.accounts)
    await print('This database has accounts, so Pleat asks for a sign-in.')
  await print(`Pleat is ready at ${origin}${origin === address ? '' : `, and listens at ${address}`}`)
}
