import { setTimeout as sleep } from 'node:timers/promises'
import { hasUnfinishedJob } from '@/server/store/jobs'
import type { Store } from '@/server/store/store'
import type { RunnerScope } from './dispatch'
import { HostProcess } from './host-process'
import type { JobName } from './queue'
import { JobChanges, relayJobNews } from './signal'
import type { RunnerOrders } from './threads'

const POLL_MS = 1000
const IDLE_MS = 60_000
const RESTART_MS = 2000

/** If the table cannot be read, the process starts, and reports the cause. */
const hasJob = (store: Store, except?: JobName): Promise<boolean> =>
  hasUnfinishedJob(store, except).catch(() => true)

/** Keeps one process for as long as it lives and has had work lately. */
async function keep(host: HostProcess, store: Store, scope: RunnerScope, changes: JobChanges): Promise<void> {
  const { child } = host
  // One that has ended takes no message, and its fault is reported below.
  const tell = (word: RunnerOrders | 'widen' | 'retire'): void => void child.send(word, () => undefined)
  // In a message, since a location may hold a password.
  tell({ location: store.location, ...scope })
  const stopRelay = relayJobNews(child)
  let isNarrow = host.isForImport
  for (let neededAt = Date.now(); host.fault === undefined && Date.now() - neededAt < IDLE_MS;) {
    const isNeeded = (await changes.next(POLL_MS)) || (await hasJob(store))
    if (!isNeeded) continue
    neededAt = Date.now()
    if (isNarrow && (await hasJob(store, 'importWatched'))) {
      isNarrow = false
      tell('widen')
    }
  }
  stopRelay()
  if (host.fault === undefined) return tell('retire')
  console.error(`The process that runs jobs stopped (${host.fault}), and will restart.`)
  child.kill('SIGKILL')
  await sleep(RESTART_MS)
}

/**
 * Runs a database's jobs in a process that lives only while there are some, and for a minute after. Threads would
 * not do: the allocator keeps much of what an import has used, even once its threads have ended. `early` is a process
 * that was started for a job that is about to come.
 */
export async function runJobsOnDemand(store: Store, scope: RunnerScope, early?: HostProcess): Promise<never> {
  const changes = new JobChanges()
  for (let host = early; ; host = undefined) {
    while (!(host || (await hasJob(store)) || (await changes.next(POLL_MS))));
    await keep(host ?? new HostProcess(), store, scope, changes)
  }
}
