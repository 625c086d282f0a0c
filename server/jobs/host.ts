// The process in which `pleat serve` has its jobs run. See on-demand.ts.
import { once } from 'node:events'
import { constants, getPriority, setPriority } from 'node:os'
import type { RunnerScope } from './dispatch'
import type { Queue } from './kind'
import { relayJobNews } from './signal'
import { startJobThreads } from './threads'

export interface HostOrders {
  readonly location: string
  readonly scope: RunnerScope
  readonly first: Queue | undefined
}

/** Against a busy thread of the usual priority, one of these gets a quarter of a core. */
const NICENESS = 5

/** SQLite's driver aborts an ordinary exit if a thread is inside it. */
const end = (): void => void process.kill(process.pid, 'SIGKILL')

// An import uses every core, and a request must not wait for one. Threads that start later inherit this.
setPriority(Math.min(getPriority() + NICENESS, constants.priority.PRIORITY_LOW))
process.on('disconnect', end)
const [{ location, scope, first }] = (await once(process, 'message')) as [HostOrders]
const threads = startJobThreads(location, scope, first)
relayJobNews(process)
process.on('message', (word) => word === 'retire' && void threads.retire().then(end))
