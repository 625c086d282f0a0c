import { mkdtempSync, rmSync } from 'node:fs'
import { homedir, tmpdir } from 'node:os'
import path from 'node:path'
import { HOST } from '@/server/api/http/server'
import { must } from '@/server/common/control'
import { costSentence, savingSentence } from '@/server/compare/shared/live-bill'
import type { RunningProxy } from '@/server/live/proxy/start'
import { parseUpstream } from '@/server/live/record/proxy'
import { launch, type CommandEnd } from '@/server/live/run/launch'
import { routeOf } from '@/server/live/run/registry'
import type { AgentRoute } from '@/server/live/run/route'
import { describeFailure } from '@/server/store/failure'
import { withStore } from '@/server/store/open'
import { storeHolding } from '@/server/store/projects'
import type { Store } from '@/server/store/store'
import type { LiveOptions } from './live-options'
import { proxyStarter } from './live-proxy'
import { oneLine, printError } from './output'
import { appOrigin } from './app-origin'

export interface RunCommandOptions extends LiveOptions {
  readonly upstream?: string
  readonly publicUrl?: string
}

type ProxyTally = Awaited<ReturnType<RunningProxy['stop']>>

const NO_REQUEST =
  'No request came through Pleat. If the command called a model, it took the address from a setting that Pleat does not know: give that setting the base URL of `pleat record`.'

/** Standard output is the command's. */
const say = (text: string): void => printError(oneLine(`pleat: ${text}`))

async function launchThrough(
  program: string,
  route: AgentRoute,
  proxies: ReadonlyMap<URL, RunningProxy>,
): Promise<CommandEnd> {
  const scratch = mkdtempSync(path.join(tmpdir(), 'pleat-run-'))
  try {
    const { args, env } = route.redirect(
      (upstream) => `http://${HOST}:${must(proxies.get(upstream)).port}`,
      scratch,
    )
    return await launch(program, args, { ...process.env, ...env })
  } finally {
    rmSync(scratch, { recursive: true, force: true })
  }
}

async function printBills(store: Store, runs: ProxyTally['runs'], origin: string): Promise<void> {
  const { storedBill } = await import('@/server/compare/stored-bill')
  for (const { id, name, arm } of runs) {
    const bill = await storedBill(await storeHolding(store, id), id)
    say(`${name}${arm === 'holdout' ? ' (held out)' : ''}`)
    say(`${costSentence(bill)}${bill.calls > 0 ? ` ${savingSentence(bill)}` : ''}`)
    say(`${origin}/runs/${id} shows it while \`pleat serve\` runs.`)
  }
}

/** Ends with the command's own exit status, whatever becomes of the report. */
export async function run(
  program: string,
  args: readonly string[],
  options: RunCommandOptions,
): Promise<void> {
  const origin = appOrigin(options)
  const upstream = options.upstream === undefined ? undefined : parseUpstream(options.upstream)
  const route = routeOf(program, { args, env: process.env, cwd: process.cwd(), home: homedir(), upstream })
  // The command draws on the terminal, so these wait until it has ended.
  const problems = new Set<string>()
  const start = await proxyStarter(
    options,
    (notice) => void (notice.kind !== 'run' && problems.add(notice.message)),
  )
  const proxies = new Map<URL, RunningProxy>()
  for (const each of route.upstreams) proxies.set(each, await start(each, 0))
  say(
    `calls go to ${route.upstreams.map((each) => each.origin).join(' and ')}, ${options.strategy ? `under ${options.strategy}` : 'unchanged'}.`,
  )

  const { status, failure } = await launchThrough(program, route, proxies)
  process.exitCode = status
  try {
    const tallies = await Promise.all([...proxies.values()].map((proxy) => proxy.stop()))
    for (const problem of problems) say(problem)
    if (tallies.every(({ requests }) => requests === 0)) return say(failure ?? NO_REQUEST)
    const runs = tallies.flatMap((tally) => tally.runs)
    if (runs.length > 0) await withStore((store) => printBills(store, runs, origin))
  } catch (error) {
    say(`The session's bill is not known. ${describeFailure(error)}`)
  }
}
