// The process in which `pleat serve` has its jobs run. See on-demand.ts.
import { once } from 'node:events'
import { relayJobNews } from './signal'
import { startJobThreads, type RunnerOrders } from './threads'

/** SQLite's driver aborts an ordinary exit if a thread is inside it. */
const end = (): void => void process.kill(process.pid, 'SIGKILL')

process.on('disconnect', end)
// The server may have ended while this process was starting.
if (!process.connected) end()
const orders = once(process, 'message').then(([first]) => first as RunnerOrders)
const threads = startJobThreads(orders, process.argv[2] === 'import')
relayJobNews(process)
process.on('message', (word) => {
  if (word === 'widen') threads.widen()
  if (word === 'retire') void threads.retire().then(end)
})
