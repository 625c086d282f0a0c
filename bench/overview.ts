// Times the overview of 10,000 sessions over HTTP, and apart from it the simulation of the remedies.
// npm run -s bench -- overview FOLDER [--sessions 10000] [--agentsview PROGRAM] [--keep FOLDER]
// FOLDER holds Claude Code sessions. Build the web app first. With --keep, the stores are made once.
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import { median } from 'd3-array'
import { closeStore, openStore } from '@/server/store/open'
import { Server } from './peers/server'
import { measuredPleat } from './support/command'
import { copySessionFiles, copyStoredRuns } from './support/session-copies'

const TRIVIAL = `/api/trpc/table.watch?input=${encodeURIComponent('{}')}`
const TRIES = 7
const LIMIT_MS = 30 * 60_000

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    sessions: { type: 'string', default: '10000' },
    agentsview: { type: 'string' },
    keep: { type: 'string' },
  },
})
const [source] = positionals
if (!source) {
  console.error('Name a folder of Claude Code sessions.')
  process.exit(2)
}
const count = Number(values.sessions)
const folder = path.resolve(values.keep ?? mkdtempSync(path.join(tmpdir(), 'pleat-bench-')))

async function once(name: string, make: () => Promise<void> | void): Promise<void> {
  const mark = path.join(folder, `${name}.done`)
  if (existsSync(mark)) return
  await make()
  writeFileSync(mark, '')
}

/** The first answer after a start, and the median of the next ones. The routes are asked at once, as a page does. */
async function timed({ url }: Server, ...routes: string[]): Promise<{ firstMs: number; medianMs: number }> {
  const times = []
  for (let left = TRIES; left >= 0; left--) {
    const started = performance.now()
    await Promise.all(
      routes.map(async (route) => {
        const response = await fetch(url + route)
        const body = await response.text()
        if (!response.ok) throw new Error(`${route}: ${body}`)
      }),
    )
    times.push(Math.round(performance.now() - started))
  }
  return { firstMs: times[0] ?? NaN, medianMs: median(times.slice(1)) ?? NaN }
}

/** The longest that a trivial request waits while the routes are answered. */
async function longestWait({ url }: Server, ...routes: string[]): Promise<{ longestWaitMs: number }> {
  const get = async (route: string): Promise<string> => (await fetch(url + route)).text()
  await get(TRIVIAL)
  const answers = Promise.all(routes.map(get))
  let longest = 0
  while (!(await Promise.race([answers, sleep(1)]))) {
    const started = performance.now()
    await get(TRIVIAL)
    longest = Math.max(longest, performance.now() - started)
  }
  return { longestWaitMs: Math.round(longest) }
}

async function timePleat(sessions: string): Promise<object> {
  const data = path.join(folder, 'pleat')
  await once('pleat', async () => {
    measuredPleat(data, ['import', sessions])
    const [first, again] = [
      measuredPleat(data, ['usage', '--json']),
      measuredPleat(data, ['usage', '--json']),
    ]
    const { simulatedRuns } = JSON.parse(first.stdout) as { simulatedRuns: number }
    console.log(
      `pleat usage took ${first.seconds} s to simulate ${simulatedRuns} runs, and ${again.seconds} s again.`,
    )
    const store = await openStore(path.join(data, 'pleat.db'))
    await copyStoredRuns(store, count)
    await closeStore(store)
  })
  const routes = (input: object): string[] =>
    ['overview', 'compactions'].map(
      (name) => `/api/trpc/usage.${name}?input=${encodeURIComponent(JSON.stringify(input))}`,
    )
  async function afterStart(port: number, measure: (server: Server) => Promise<object>): Promise<object> {
    const server = new Server(port, LIMIT_MS)
    try {
      server.start(process.execPath, [path.resolve('dist/cli.js'), 'serve', '--port', `${port}`], {
        PLEAT_DATA_DIR: data,
      })
      // The page's other queries have loaded the routes' code by the time that a person sees anything.
      await server.answers(TRIVIAL)
      return await measure(server)
    } finally {
      await server.remove()
    }
  }
  const figure = encodeURIComponent(JSON.stringify({ figure: { kind: 'bill', of: 'expiry' } }))
  return {
    ...(await afterStart(4871, async (server) => ({
      'Pleat, the whole page': await timed(server, ...routes({})),
      'Pleat, by folder': await timed(server, ...routes({ by: 'folder' })),
      'Pleat, the runs behind a number': await timed(server, `/api/trpc/usage.runsBehind?input=${figure}`),
    }))),
    'Pleat, others during the first page': await afterStart(4873, (server) =>
      longestWait(server, ...routes({})),
    ),
  }
}

async function timeAgentsview(program: string, sessions: string): Promise<object> {
  const files = path.join(folder, 'sessions')
  const settings = {
    CLAUDE_PROJECTS_DIR: files,
    AGENTSVIEW_DATA_DIR: path.join(folder, 'agentsview'),
    AGENTSVIEW_TELEMETRY_ENABLED: '0',
    AGENTSVIEW_NO_DAEMON: '1',
  }
  const server = new Server(4872, LIMIT_MS)
  try {
    await once('sessions', () => copySessionFiles(sessions, files, count))
    await once('agentsview', async () => {
      server.start(program, ['sync'], settings)
      await server.output()
    })
    server.start(
      program,
      ['serve', '--port', `${server.port}`, '--no-browser', '--no-sync', '--no-update-check'],
      settings,
    )
    await server.answers('/api/v1/version')
    const query = 'from=2020-01-01&to=2030-01-01&timezone=UTC&include_one_shot=true&include_automated=true'
    const summary = `/api/v1/usage/summary?${query}`
    const times = await timed(server, summary)
    const { sessionCounts } = (await (await fetch(server.url + summary)).json()) as {
      sessionCounts: { total: number }
    }
    return { [`agentsview, its usage summary of ${sessionCounts.total} sessions`]: times }
  } finally {
    await server.remove()
  }
}

try {
  console.table({
    ...(await timePleat(source)),
    ...(values.agentsview && (await timeAgentsview(values.agentsview, source))),
  })
  console.log(`The overview of ${count} sessions (target: 300 ms).`)
} finally {
  if (!values.keep) rmSync(folder, { recursive: true, force: true })
}
