// Preloaded into a server. At each SIGUSR2 it writes the longest gap between two turns of its event loop, in ms, and starts anew.
import { writeFileSync } from 'node:fs'
import { monitorEventLoopDelay } from 'node:perf_hooks'
import process from 'node:process'
import { isMainThread } from 'node:worker_threads'

if (isMainThread && process.argv.includes('serve')) {
  const gaps = monitorEventLoopDelay({ resolution: 5 })
  gaps.enable()
  process.on('SIGUSR2', () => {
    writeFileSync(process.env.STALL_FILE, `${gaps.max / 1e6}`)
    gaps.reset()
  })
}
