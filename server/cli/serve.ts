import type { RequestListener } from 'node:http'
import { withParts } from '@/server/api/http/parts'
import { HOST, listen } from '@/server/api/http/server'
import { startJobThreads } from '@/server/jobs/threads'
import { openStore } from '@/server/store/open'
import { databaseFile } from '@/server/store/paths'
import { provideStore } from '@/server/store/served'
import { sweepSources } from '@/server/store/sources'
import { print } from './output'
import { loadWebApp } from './web-app'

export interface ServeOptions {
  readonly port: number
  readonly watch?: boolean
  readonly dev?: boolean
}

export async function serve(paths: readonly string[], options: ServeOptions): Promise<void> {
  const dev = options.dev ?? false
  const file = databaseFile()
  // The port is taken first, so that a busy one is reported before a long import and not after it.
  let answer: RequestListener = (_, response) =>
    response.writeHead(503, { 'Retry-After': 1 }).end('Pleat is starting.\n')
  const { server, port } = await listen(options.port, (request, response) => answer(request, response), dev)

  const store = await openStore(file)
  provideStore(store)
  await sweepSources(store)
  // Before the import, so that nothing written meanwhile is missed.
  if (options.watch) await (await import('./watch')).follow(store, paths)
  if (paths.length > 0) {
    const { importPaths } = await import('./import')
    await importPaths(store, paths, {})
  }
  startJobThreads(file)
  answer = withParts(store, await loadWebApp({ httpServer: server, hostname: HOST, port, dev }))
  await print(`Pleat is ready at http://${HOST}:${port}`)
}
