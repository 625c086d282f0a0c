import type { Browser } from '@playwright/test'
import { sum } from 'd3-array'
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'

const childrenOf = (pid: number): number[] =>
  (readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? []).map(Number)

/** The proportional set size of a process and its children, which divides shared libraries among their users. Linux only. */
export const megabytesOf = (pid: number): number =>
  (Number(/^Pss:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, 'utf8'))?.[1]) || 0) / 1024 +
  sum(childrenOf(pid), megabytesOf)

const TICKS_PER_SECOND = 100

/** Of a running process and its children, whose peaks are added up. Linux only. */
export function usageOf(pid: number): { cpuSeconds: number; peakMemoryMB: number } {
  // The user and system times of the process, and of its children that have ended.
  const ticks = readFileSync(`/proc/${pid}/stat`, 'utf8').replace(/.*\) /, '').split(' ').slice(11, 15)
  const peakKB = Number(/^VmHWM:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1])
  const all = [
    { cpuSeconds: sum(ticks, Number) / TICKS_PER_SECOND, peakMemoryMB: peakKB / 1000 },
    ...childrenOf(pid).map(usageOf),
  ]
  return {
    cpuSeconds: Math.round(10 * sum(all, ({ cpuSeconds }) => cpuSeconds)) / 10,
    peakMemoryMB: Math.round(sum(all, ({ peakMemoryMB }) => peakMemoryMB)),
  }
}

async function processesOf(browser: Browser): Promise<{ id: number; type: string; cpuTime: number }[]> {
  const session = await browser.newBrowserCDPSession()
  const { processInfo } = await session.send('SystemInfo.getProcessInfo')
  await session.detach()
  return processInfo
}

/** That of the largest renderer, which is the open tab's. */
export async function tabMegabytes(browser: Browser): Promise<number> {
  const renderers = (await processesOf(browser)).filter(({ type }) => type === 'renderer')
  return Math.max(...renderers.map(({ id }) => megabytesOf(id)))
}

const QUIET = { everyMs: 250, cpuSeconds: 0.03, mostMs: 3000 }

/** Waits until the browser is idle. A new window keeps a core busy for a while, which is no page's doing. */
export async function settle(browser: Browser): Promise<void> {
  const used = async (): Promise<number> => sum(await processesOf(browser), ({ cpuTime }) => cpuTime)
  const deadline = Date.now() + QUIET.mostMs
  for (let before = await used(); Date.now() < deadline;) {
    await sleep(QUIET.everyMs)
    const now = await used()
    if (Math.abs(now - before) <= QUIET.cpuSeconds) return
    before = now
  }
}
