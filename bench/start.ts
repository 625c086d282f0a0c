// How long the command line takes to answer, and the server to be ready and to send its first page.
// npm run build && npm run -s bench -- start [PATH OF AN INSTALLED pleat]
import { max, median } from 'd3-array'
import { PleatServer } from '@/e2e/pleat-server'
import { run } from '@/scripts/testing/cache'

const REPEATS = 7

const times = new Map<string, number[]>()

async function timed(name: string, work: () => Promise<unknown>): Promise<void> {
  const started = performance.now()
  await work()
  times.set(name, [...(times.get(name) ?? []), performance.now() - started])
}

async function firstPage(url: string): Promise<string> {
  const response = await fetch(url)
  if (!response.ok) throw new Error(`${url} answered ${response.status}`)
  return response.text()
}

for (let repeat = 0; repeat < REPEATS; repeat++) {
  const pleat = new PleatServer(process.argv[2])
  try {
    await timed('Node alone', () => run(process.execPath, ['-e', '0']))
    await timed('pleat --help (target 300)', () => pleat.cli('--help'))
    await timed('pleat serve, making its database (target 3,000)', () => pleat.start())
    await pleat.stop()
    await timed('pleat serve, again (target 3,000)', () => pleat.start())
    await timed('then its first page', () => firstPage(pleat.url))
  } finally {
    await pleat.remove()
  }
}

const whole = (milliseconds = NaN): number => Math.round(milliseconds)
console.table(
  Object.fromEntries(
    [...times].map(([name, all]) => [
      name,
      { 'median, ms': whole(median(all)), 'slowest, ms': whole(max(all)) },
    ]),
  ),
)
