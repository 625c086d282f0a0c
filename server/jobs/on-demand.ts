import { fork } from 'node:child_process'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { hasUnfinishedJob } from '@/server/store/jobs'
import type { Store } from '@/server/store/store'
import { packageRoot } from '@/server/system/folders'
import type { RunnerScope } from './dispatch'
import type { HostOrders } from './host'
import type { Queue } from './kind'
import { announceJobChange, JobChanges, relayJobNews } from './signal'

const POLL_MS = 1000
const IDLE_MS = 60_000
const RESTART_MS = 2000

/** Keeps one process for as long as it lives and `isNeeded` says so. */
async function hostJobs(orders: HostOrders, isNeeded: () => Promise<boolean>): Promise<void> {
  const host = fork(path.join(packageRoot(), 'dist', 'job-host.js'), {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  })
  let fault: string | undefined
  const fail = (cause: string): void => {
    fault = cause
    announceJobChange()
  }
  const onExit = (code: number | null, signal: string | null): void => fail(signal ?? `status ${code}`)
  host.on('error', ({ message }) => fail(message)).on('exit', onExit)
  // In a message, since a location may hold a password.
  host.send(orders)
  const stopRelay = relayJobNews(host)
  while (fault === undefined && (await isNeeded()));
  stopRelay()
  host.off('exit', onExit)
  if (fault === undefined) return void host.send('retire')
  console.error(`The process that runs jobs stopped (${fault}), and will restart.`)
  host.kill('SIGKILL')
  await sleep(RESTART_MS)
}

/**
 * Runs a database's jobs in a process that lives only while there are some, and for a minute after. Threads would
 * not do: the allocator keeps much of what an import has used, even once its threads have ended. With `expects`, a
 * job for that queue is about to come, and the process starts at once.
 */
export async function runJobsOnDemand(store: Store, scope: RunnerScope, expects?: Queue): Promise<never> {
  const changes = new JobChanges()
  // If the table cannot be read, the process starts, and reports the cause.
  const hasJob = (): Promise<boolean> => hasUnfinishedJob(store).catch(() => true)
  for (let first = expects; ; first = undefined) {
    while (!(first || (await hasJob()) || (await changes.next(POLL_MS))));
    await hostJobs(
      { location: store.location, scope, first },
      async () => (await changes.next(IDLE_MS)) || hasJob(),
    )
  }
}
