// The process in which `pleat serve` has its jobs run. See on-demand.ts.
import { once } from 'node:events'
import type { RunnerScope } from './dispatch'
import type { Queue } from './kind'
import { relayJobNews } from './signal'
import { startJobThreads } from './threads'

export interface HostOrders {
  readonly location: string
  readonly scope: RunnerScope
  readonly first: Queue | undefined
}

/** SQLite's driver aborts an ordinary exit if a thread is inside it. */
const end = (): void => void process.kill(process.pid, 'SIGKILL')

process.on('disconnect', end)
const [{ location, scope, first }] = (await once(process, 'message')) as [HostOrders]
const threads = startJobThreads(location, scope, first)
relayJobNews(process)
process.on('message', (word) => word === 'retire' && void threads.retire().then(end))
