// The speed of simulation once tokens are counted: a sweep, growth with a run's length, and a slider's redraw.
// npm run -s bench -- simulate [RUNS] [--only sweep|growth]
import { parseArgs } from 'node:util'
import { median, range, sum } from 'd3-array'
import { settingsOf, type Grid } from '@/server/compare/shared/sweep'
import { sweepRuns } from '@/server/compare/sweep-runs'
import { compose, outline } from '@/server/engine/analysis'
import { defaultsOf, factsAtRisk, figuresOf, simulate, withReferencePrice } from '@/server/engine/simulation'
import { configure, parseSetting, STRATEGIES } from '@/server/engine/strategies'
import { agentRun } from './support/agent-runs'
import { cpuMs } from './support/cpu'

const { values, positionals } = parseArgs({ options: { only: { type: 'string' } }, allowPositionals: true })
const RUNS = Number(positionals[0] ?? 1000)
const OPTIONS = { budget: 32_768, prices: withReferencePrice({}) }

/** Fifty settings, over every strategy. */
const GRID: Grid = [
  { strategy: 'append-only', values: {} },
  { strategy: 'sliding-window', values: {} },
  { strategy: 'summarize', values: { threshold: [0.5, 0.65, 0.8], keep: [4, 10] } },
  { strategy: 'mask', values: { keep: [2, 4, 8, 12, 16], every: [1, 4, 8, 16] } },
  { strategy: 'obsdrop', values: { keep: [2, 4, 8, 16] } },
  { strategy: 'swe-mem', values: { rangeShare: [0.3, 0.6], pressureStart: [0.2, 0.4] } },
  { strategy: 'acm', values: { threshold: [0.5, 0.8], patterns: [true, false] } },
  { strategy: 'scroll', values: { target: [0.5, 0.75, 1], age: [true, false] } },
  { strategy: 'mask+summarize', values: { 'mask.keep': [4, 8], threshold: [0.5, 0.8] } },
]

const [WARM_UPS, ROUNDS] = [3, 21]

async function sweep(): Promise<void> {
  const runs = Array.from({ length: RUNS }, (_, seed) => {
    const run = agentRun(seed, 100)
    return {
      ...run,
      id: `${seed}`,
      prices: {},
      defaults: defaultsOf(run.skeleton),
      repeats: [],
      names: {},
      partial: false,
    }
  })
  const [started, cpu] = [performance.now(), process.cpuUsage()]
  const result = await sweepRuns(runs, { grid: GRID, profile: 'vllm', budget: OPTIONS.budget })
  const { user, system } = process.cpuUsage(cpu)
  const seconds = ((performance.now() - started) / 1000).toFixed(1)
  console.log(
    `${result.runs} runs × 100 calls × ${settingsOf(GRID).length} settings, with facts at risk: ${seconds} s ` +
      `(${((user + system) / 1e6).toFixed(1)} s of CPU). Target for 1,000 runs: 10 s.`,
  )
}

/**
 * Ten runs of 1,000 calls take turns with one of 10,000. Both sides then read as much input, hold as many results and
 * meet the same compiled code and the same neighbours. CPU time counts the collector's threads, and none is forced.
 */
function oneRun(): void {
  const [drawn, long] = [agentRun(1, 500), agentRun(1, 10_000)]
  const short = range(10).map((seed) => agentRun(seed, 1000))
  const rows = [...STRATEGIES.map(({ name }) => name), 'mask:every=1'].map((name) => {
    const configured = configure(parseSetting(name))
    const rounds = range(WARM_UPS + ROUNDS)
      .map(() => ({
        shortMs:
          cpuMs(() => short.map(({ skeleton }) => simulate(skeleton, configured, OPTIONS))) / short.length,
        longMs: cpuMs(() => simulate(long.skeleton, configured, OPTIONS)),
        redrawMs: cpuMs(() => {
          const simulation = simulate(drawn.skeleton, configure(parseSetting(name)), OPTIONS)
          const { skeleton, settings, analysis } = simulation
          return [
            figuresOf(analysis),
            factsAtRisk(simulation, drawn.facts),
            compose(skeleton, [], settings),
            outline(skeleton, settings),
          ]
        }),
      }))
      .slice(WARM_UPS)
    const row = {
      '1,000 calls, ms': median(rounds, ({ shortMs }) => shortMs),
      '10,000 calls, ms': median(rounds, ({ longMs }) => longMs),
      'ratio (≤ 12)': median(rounds, ({ shortMs, longMs }) => longMs / shortMs),
      'ratio of sums': sum(rounds, ({ longMs }) => longMs) / sum(rounds, ({ shortMs }) => shortMs),
      'redraw, ms (≤ 50)': median(rounds, ({ redrawMs }) => redrawMs),
    }
    return [
      name,
      Object.fromEntries(Object.entries(row).map(([title, value]) => [title, Number(value?.toFixed(1))])),
    ]
  })
  console.log(
    'A redraw is the computing for 500 calls: simulation, figures, facts at risk, bands and outline.',
  )
  console.table(Object.fromEntries(rows))
}

if (values.only !== 'sweep') oneRun()
if (values.only !== 'growth') await sweep()
