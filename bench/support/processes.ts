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
