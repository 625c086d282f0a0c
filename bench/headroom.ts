// Plays real Claude Code sessions, request by request, through Pleat and through Headroom's proxy.
// npm run -s bench -- headroom FOLDER [bill|long|crowd] [PROXY…]
import { spawnSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { max, median, quantile, range, sum } from 'd3-array'
import { must } from '@/server/common/control'
import { startBillingServer } from './headroom/billing-server'
import { play, type PlayResult, type PlayRoute } from './headroom/play'
import { BenchProxy } from './headroom/proxies'
import { heldOutSessions, type PlayedCall, type PlayedSession } from './headroom/sessions'
import { pythonFor } from './peers/python'

const [folder = '', workload = 'bill', ...named] = process.argv.slice(2)
const PROXIES = named.length > 0 ? named : ['pleat:payback', 'headroom:cache', 'headroom:token']
const SAMPLE = { sessions: 10, fewestCalls: 10 }
const LONG = { tokens: 150_000, calls: 21, pauseMs: 500 }
const CROWD = { sessions: 50, calls: 8, pauseMs: 3000 }

async function firstSessions(
  count: number,
  take: (session: PlayedSession) => PlayedSession | false,
): Promise<PlayedSession[]> {
  const sessions: PlayedSession[] = []
  for await (const session of heldOutSessions(folder)) {
    const taken = take(session)
    if (taken && sessions.push(taken) === count) break
  }
  if (sessions.length === 0) throw new Error('Name a folder of Claude Code sessions.')
  return sessions
}

const sample = (): Promise<PlayedSession[]> =>
  firstSessions(SAMPLE.sessions, (session) => session.calls.length >= SAMPLE.fewestCalls && session)

type Player = (route: PlayRoute, proxy: BenchProxy) => Promise<PlayResult[]>

/** One after another, each with its recorded pauses skipped on the proxy's clock. `pauseMs` is really waited. */
const inTurn =
  (sessions: readonly PlayedSession[], pauseMs = 0): Player =>
  async (route, proxy) => {
    const results = []
    for (const session of sessions) {
      const start = proxy.now() - must(session.calls[0]).at
      const before = ({ at }: PlayedCall): Promise<void> =>
        sleep(pauseMs).then(() => proxy.skipTo(start + at))
      results.push(await play(session, { ...route, before }))
    }
    return results
  }

const WORKLOADS: Record<string, () => Promise<Player>> = {
  bill: async () => inTurn(await sample()),
  long: async () =>
    inTurn(
      await firstSessions(1, (session) => {
        const calls = session.calls
          .filter(({ recordedTokens }) => recordedTokens >= LONG.tokens)
          .slice(0, LONG.calls)
        return calls.length === LONG.calls && { ...session, calls }
      }),
      LONG.pauseMs,
    ),
  async crowd() {
    const sessions = await sample()
    return (route) =>
      Promise.all(
        range(CROWD.sessions).map(async (index) => {
          const session = must(sessions[index % sessions.length])
          await sleep((index / CROWD.sessions) * CROWD.pauseMs)
          return play(
            { ...session, calls: session.calls.slice(0, CROWD.calls) },
            { ...route, before: () => sleep(CROWD.pauseMs) },
          )
        }),
      )
  },
}

interface ProxyTrial {
  readonly results: PlayResult[]
  readonly megabytes: number
  readonly cpuMs: number
}

async function through(name: string, player: Player, python: string): Promise<ProxyTrial> {
  const [tool, setting] = name.split(/:(.*)/)
  const proxy = await BenchProxy.create()
  const server = await startBillingServer(proxy.now)
  try {
    if (tool === 'none')
      return { results: await player({ url: server.url, server }, proxy), megabytes: 0, cpuMs: 0 }
    await (tool === 'pleat'
      ? proxy.startPleat(server.url, setting)
      : proxy.startHeadroom(server.url, python, must(setting)))
    const started = proxy.cpuMs
    const results = await player({ url: proxy.server.url, server }, proxy)
    return { results, megabytes: proxy.peakMegabytes, cpuMs: proxy.cpuMs - started }
  } finally {
    await proxy.server.remove()
    server.stop()
  }
}

async function compare(python: string): Promise<void> {
  const player = await must(WORKLOADS[workload], 'The workload')()
  const { results: direct } = await through('none', player, python)
  const [plainCost, plainDelays] = [sum(direct, ({ cost }) => cost), direct.flatMap(({ delays }) => delays)]
  console.log(
    `${direct.length} sessions and ${plainDelays.length} calls cost $${plainCost.toFixed(2)} with no proxy.`,
  )
  const change = (cost: number, plain = plainCost): number => Math.round((cost / plain - 1) * 1000) / 10
  const tenths = (value = NaN): number => Math.round(value * 10) / 10
  const rows: Record<string, object> = {}
  for (const name of PROXIES) {
    const { results, megabytes, cpuMs } = await through(name, player, python)
    const added = results
      .flatMap(({ delays }) => delays)
      .map((delay, index) => delay - must(plainDelays[index]))
    rows[name] = {
      'bill %': change(sum(results, ({ cost }) => cost)),
      'with fetches %': change(sum(results, ({ cost, fetchCost }) => cost + fetchCost)),
      'worst session %': max(results, ({ cost }, index) => change(cost, must(direct[index]).cost)),
      'facts at risk': sum(results, ({ factsAtRisk }) => factsAtRisk),
      'median ms': tenths(median(added)),
      'p95 ms': tenths(quantile(added, 0.95)),
      'first ms': tenths(added[0]),
      'CPU ms a call': Math.round(cpuMs / added.length),
      'peak MB': Math.round(megabytes),
      failed: sum(results, ({ failed }) => failed),
      refused: sum(results, ({ refused }) => refused),
    }
  }
  console.table(rows)
}

// Once Headroom is installed, everything runs again in a network of its own, from which nothing can call home.
if (process.env.HEADROOM_PYTHON) await compare(process.env.HEADROOM_PYTHON)
else {
  const env = {
    ...process.env,
    HEADROOM_PYTHON: await pythonFor(['headroom-ai[proxy]==0.42.0'], 'headroom')(),
  }
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)]
  const confined = spawnSync(
    'bwrap',
    ['--unshare-net', '--die-with-parent', '--dev-bind', '/', '/', ...again],
    { env, stdio: 'inherit' },
  )
  process.exitCode = confined.status ?? 1
}
