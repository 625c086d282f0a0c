import { readdirSync, statSync } from 'node:fs'
import path from 'node:path'
import type { Browser } from '@playwright/test'
import { sum } from 'd3-array'
import { freePort } from '@/scripts/testing/tools'
import { messageOf } from '@/server/common/control'
import { Server } from './server'
import { Tab } from './tab'
import type { Serving, Tool } from './tool'
import type { Work } from './workloads'

export const MEASURES = [
  'first step from cold, ms',
  'that, and all runs imported, ms',
  'first step once imported, ms',
  'jump to the last step, ms',
  'find a string, ms',
  'list page, ms',
  'transferred, KB',
  'tab memory, MB',
  'server memory, MB',
  'disk, MB',
] as const

export type Measure = (typeof MEASURES)[number]

export interface Conditions {
  readonly browser: Browser
  readonly repeats: number
  /** For each step in the browser. A start from cold gets five times as long, and no repeat begins later than this. */
  readonly limitMs: number
}

/** Starts from cold are repeated only until they have taken this long in all. */
const COLD_BUDGET_MS = 10_000

export const diskMegabytes = (folder: string): number =>
  sum(
    readdirSync(folder, { recursive: true, encoding: 'utf8' }),
    (name) => statSync(path.join(folder, name)).size,
  ) / 1e6

/** One tool on one workload. A measure that fails once has no figure, and is not tried again. */
export class Trial {
  readonly samples = new Map<Measure, number[]>()
  readonly failures = new Map<Measure, string>()

  constructor(
    private readonly tool: Tool,
    private readonly work: Work,
    private readonly conditions: Conditions,
  ) {}

  async run(input: string): Promise<void> {
    const { repeats, limitMs } = this.conditions
    for (let starts = 1; ; starts++) {
      const server = new Server(await freePort(), 5 * limitMs)
      try {
        const serving = await this.#startFromCold(input, server)
        if (!serving) return
        if (
          starts < repeats &&
          sum(this.samples.get('first step from cold, ms') ?? [Infinity]) < COLD_BUDGET_MS
        )
          continue
        const lastStart = Date.now() + limitMs
        for (let round = 0; round < repeats && Date.now() < lastStart; round++)
          await this.#read(serving, server)
        await this.#take('disk, MB', () => diskMegabytes(serving.data))
        return
      } finally {
        await server.remove()
      }
    }
  }

  async #startFromCold(input: string, server: Server): Promise<Serving | undefined> {
    let serving: Serving | undefined
    await this.#inTab(async (tab) => {
      const started = performance.now()
      const elapsed = (): number => performance.now() - started
      await this.#take('first step from cold, ms', async () => {
        serving = await this.tool.serve(this.work, input, server)
        return elapsed() + (await tab.open(serving.runUrl, this.work.first, this.tool.reading))
      })
      await this.#take('that, and all runs imported, ms', async () => (await serving?.imported, elapsed()))
    })
    return serving
  }

  async #read({ runUrl, listUrl, jump, find }: Serving, server: Server): Promise<void> {
    const { work, tool } = this
    await this.#inTab((tab) => this.#take('list page, ms', () => tab.open(listUrl, work.listed, 'body')))
    await this.#inTab(async (tab) => {
      if (
        !(await this.#take('first step once imported, ms', () => tab.open(runUrl, work.first, tool.reading)))
      )
        return
      await tab.rest()
      if (await this.#take('jump to the last step, ms', () => tab.perform(jump, work.last, tool.reading)))
        await tab.rest()
      if (await this.#take('find a string, ms', () => tab.perform(find, work.needle, tool.reading)))
        await tab.rest()
      await this.#take('transferred, KB', () => tab.kilobytes())
      await this.#take('tab memory, MB', () => tab.megabytes)
    })
    await this.#take('server memory, MB', () => server.megabytes)
  }

  async #inTab(use: (tab: Tab) => Promise<unknown>): Promise<void> {
    const tab = await Tab.blank(this.conditions.browser, this.conditions.limitMs)
    await use(tab).finally(() => tab.close())
  }

  async #take(measure: Measure, get: () => number | Promise<number>): Promise<boolean> {
    if (this.failures.has(measure)) return false
    try {
      const value = await get()
      this.samples.set(measure, [...(this.samples.get(measure) ?? []), value])
      return true
    } catch (error) {
      this.failures.set(measure, messageOf(error))
      this.samples.delete(measure)
      return false
    }
  }
}
