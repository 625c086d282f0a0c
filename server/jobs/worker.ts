import { once } from 'node:events'
import { parentPort, workerData } from 'node:worker_threads'
import { must } from '@/server/common/control'
import { closeStore, openStore } from '@/server/store/open'
import { runQueues } from './dispatch'
import { JOB_KINDS } from './registry'
import { handBackJobs } from './runner'
import type { RunnerOrders, ThreadSetup } from './threads'

const { queues, isForImport } = workerData as ThreadSetup
const port = must(parentPort)
if (isForImport) await import('@/server/live/watch/first-import')
const [{ location, ...scope }] = (await once(port, 'message')) as [RunnerOrders]
const stop = new AbortController()
const store = await openStore(location)

const working = runQueues(store, JOB_KINDS, { ...scope, queues }, stop.signal)
port.postMessage('ready')
const order = await Promise.race([working, once(port, 'message').then(([word]) => String(word))])
stop.abort()
if (order === 'retire') {
  await working
  await closeStore(store)
  process.exit()
}
await handBackJobs()
port.postMessage('stopped')

// A job that was handed back is still running here, and SQLite's driver aborts the process if a thread is ended inside it.
await once(port, 'message')
port.postMessage('halted')
Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)
