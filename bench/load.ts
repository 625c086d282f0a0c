// 50 teachers grade in one queue, over HTTP and signed in, while 100 MB of runs are uploaded and imported. Then all save in one instant:
// on an idle server, and during a second such import.
// npm run build && npm run -s bench -- load [--only sqlite|postgres] [--seconds 30] [--pause 5] [--teachers 50] [--megabytes 100]
import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { appendFileSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { Agent, request, type IncomingMessage, type OutgoingHttpHeaders } from 'node:http'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs, promisify } from 'node:util'
import { createTRPCClient, httpLink, type TRPCClient } from '@trpc/client'
import { max, quantile } from 'd3-array'
import { randomLcg } from 'd3-random'
import { PleatServer } from '@/e2e/pleat-server'
import { Postgres } from '@/scripts/testing/postgres'
import type { AppRouter } from '@/server/api/root'
import { Browser } from '@/server/api/testing/browser'
import { messageOf, must } from '@/server/common/control'
import { readGradedSubjects } from '@/server/store/grades'
import { isFinished, type JobStatus } from '@/server/store/jobs'
import { listRuns } from '@/server/store/logs'
import { closeStore, openStore } from '@/server/store/open'
import { Chats } from './support/chats'
import { SUMMARIES, summarisedRun } from './support/summarised-runs'
import { startWorker } from './support/workers'

process.env.PLEAT_SECRET ??= 'a secret that only this benchmark uses'

const OVERLAP = 5
const BURSTS = 3
const BURSTS_IN_IMPORT = 5
const PASSWORD = 'correct horse battery'
const RUBRIC = { id: 'compression-quality', version: 1 }
const ANSWERS = { moment: 4, range: 3, keeps: 5, plan: 2 }

const { values } = parseArgs({
  options: {
    only: { type: 'string' },
    seconds: { type: 'string', default: '30' },
    teachers: { type: 'string', default: '50' },
    megabytes: { type: 'string', default: '100' },
    pause: { type: 'string', default: '5' },
  },
})
const [TEACHERS, MEGABYTES] = [Number(values.teachers), Number(values.megabytes)]
const [lengthMs, pauseMs] = [Number(values.seconds) * 1000, Number(values.pause) * 1000]
/** Enough that nobody runs out of items. */
const RUNS = Math.ceil(
  (TEACHERS * (lengthMs / pauseMs + 2 * BURSTS + BURSTS_IN_IMPORT + 4)) / OVERLAP / SUMMARIES,
)

/** As a page, which names its project. The agent holds its browser's connections. */
function clientOf(
  url: string,
  cookie: string,
  agent = new Agent({ keepAlive: true }),
): TRPCClient<AppRouter> {
  const link = httpLink<AppRouter>({
    url: `${url}/api/trpc?project=default`,
    headers: { cookie },
    async fetch(address, init) {
      const { method, headers, body } = init as {
        method: string
        headers: OutgoingHttpHeaders
        body?: string
      }
      const sent = request(String(address), { method, headers, agent }).end(body)
      const [response] = (await once(sent, 'response')) as [IncomingMessage]
      return { ok: response.statusCode === 200, json: () => json(response) }
    },
  })
  return createTRPCClient({ links: [link] })
}

/** Makes an account from a link, and gives its session's cookie. */
async function join(url: string, link: string, name: string): Promise<string> {
  const browser = new Browser(url)
  const secret = /#(\S+)/.exec(link)?.[1]
  const { status, error } = await browser.auth('join', {
    secret,
    name,
    email: `${name}@example.com`,
    password: PASSWORD,
  })
  if (status !== 200) throw new Error(error)
  return [...browser.cookies].map((pair) => pair.join('=')).join('; ')
}

class Tally {
  readonly saves: number[] = []
  /** For each instant in which all saved: how long the slowest waited. */
  readonly bursts = { open: [] as number[], closed: [] as number[], importing: [] as number[] }
  readonly pings: number[] = []
  readonly acknowledged: string[] = []
  readonly errors: string[] = []
  endsAt = Infinity

  async timed(times: number[], request: () => Promise<unknown>): Promise<void> {
    const started = performance.now()
    await request()
    times.push(performance.now() - started)
  }

  /** Repeats a step until the end, and notes its failures. */
  async repeat(step: () => Promise<unknown>): Promise<void> {
    while (Date.now() < this.endsAt)
      await step().catch((error: unknown) => this.errors.push(messageOf(error)))
  }
}

/** Saves one grade, notes how long that took, and asks for what the page needs next. */
type Teacher = (times: number[]) => Promise<void>

/** Opens the grading page. */
async function teacher(
  api: TRPCClient<AppRouter>,
  id: string,
  index: number,
  tally: Tally,
): Promise<Teacher> {
  const shown = new Set<number>()
  let positions: number[] = []
  async function refresh(): Promise<void> {
    ;[positions] = await Promise.all([api.queues.lease.mutate({ id }), api.queues.get.query({ id })])
    for (const position of positions.filter((each) => !shown.has(each))) {
      shown.add(position)
      await api.queues.exhibit.query({ id, position, width: 1440 })
    }
  }
  await refresh()
  return async (times) => {
    const position = must(positions[0], 'An item to grade')
    const note = `${index} on ${position}`
    await tally.timed(times, () => api.queues.grade.mutate({ id, position, answers: ANSWERS, note }))
    tally.acknowledged.push(note)
    await refresh()
  }
}

/** By another process, so that sending it does not delay the teachers' clocks. */
async function upload(url: string, cookie: string, file: string): Promise<string> {
  const { stdout } = await promisify(execFile)('curl', [
    '-sSf',
    '--noproxy',
    '*',
    '-b',
    cookie,
    '-F',
    `file=@${file}`,
    `${url}/api/uploads`,
  ])
  return (JSON.parse(stdout) as { jobId: string }).jobId
}

async function measure(
  files: Record<'graded' | 'large' | 'second', string>,
  databaseUrl?: string,
): Promise<Record<string, unknown>> {
  const pleat = Object.assign(new PleatServer(), { databaseUrl })
  const tally = new Tally()
  let stopWorker: (() => Promise<unknown>) | undefined
  try {
    await pleat.import(files.graded)
    await pleat.start('--accounts', ...(databaseUrl ? ['--no-jobs'] : []))
    if (databaseUrl) stopWorker = await startWorker(databaseUrl)
    const admin = await join(pleat.url, pleat.output, 'admin')
    const api = clientOf(pleat.url, admin)
    const id = await api.queues.create.mutate({ name: 'Load', rubric: RUBRIC.id, overlap: OVERLAP })
    const teachers: Teacher[] = []
    const agents = Array.from({ length: TEACHERS }, () => new Agent({ keepAlive: true }))
    for (const [index, agent] of agents.entries()) {
      const { link } = await api.access.invite.mutate({ role: 'teacher' })
      const cookie = await join(pleat.url, link, `teacher-${index}`)
      teachers.push(await teacher(clientOf(pleat.url, cookie, agent), id, index, tally))
    }
    // One stream for all, since those of neighbouring seeds move in step.
    const random = randomLcg(1)
    const steps = teachers.map((grade) => async () => {
      await sleep(Math.min(2 * pauseMs * random(), tally.endsAt - Date.now() + 1))
      if (Date.now() < tally.endsAt) await grade(tally.saves)
    })

    tally.endsAt = Date.now() + lengthMs
    const health = async (): Promise<string> => (await fetch(`${pleat.url}/api/health`)).text()
    const ping = async (): Promise<void> => {
      await sleep(100)
      await tally.timed(tally.pings, health)
    }
    const [jobId] = await Promise.all([
      upload(pleat.url, admin, files.large),
      ...[ping, ...steps].map((step) => tally.repeat(step)),
    ])
    const statusOf = async (id: string): Promise<JobStatus> => (await api.jobs.get.query({ id })).status
    const endOf = async (id: string): Promise<string> => {
      while (!isFinished(await statusOf(id))) await sleep(500)
      return statusOf(id)
    }
    const slowestOfAll = async (): Promise<number> => {
      const times: number[] = []
      await Promise.all(
        teachers.map((grade) => grade(times).catch((error: unknown) => tally.errors.push(messageOf(error)))),
      )
      return max(times) ?? NaN
    }
    const ends = [await endOf(jobId)]
    for (let round = 0; round < BURSTS; round++) {
      for (const connections of ['open', 'closed'] as const) {
        if (connections === 'closed') for (const agent of agents) agent.destroy()
        await sleep(200)
        tally.bursts[connections].push(await slowestOfAll())
      }
    }

    const runs = async (): Promise<number> => (await api.table.page.query({ pageSize: 1 })).total
    const [before, secondId] = [await runs(), await upload(pleat.url, admin, files.second)]
    const isImporting = async (): Promise<boolean> => !isFinished(await statusOf(secondId))
    // From its first runs on, the import is writing.
    while ((await runs()) === before && (await isImporting())) await sleep(200)
    while (tally.bursts.importing.length < BURSTS_IN_IMPORT && (await isImporting())) {
      tally.bursts.importing.push(await slowestOfAll())
      await sleep(500)
    }
    ends.push(await endOf(secondId))
    await pleat.stop()
    await stopWorker?.()

    const store = await openStore(databaseUrl ?? path.join(pleat.dataDir, 'pleat.db'))
    const stored = new Set(
      (await readGradedSubjects(store, RUBRIC)).flatMap(({ grades }) => grades.map(({ note }) => note)),
    )
    const imported = (await listRuns(store)).length - RUNS
    await closeStore(store)
    for (const error of new Set(tally.errors)) console.error(error)
    const ms = (value: number | undefined): number => Math.round(value ?? NaN)
    return {
      'grades saved': tally.acknowledged.length,
      'errors (target 0)': tally.errors.length,
      'grades lost, after kill -9 (target 0)': tally.acknowledged.filter((note) => !stored.has(note)).length,
      'a save, median, ms': ms(quantile(tally.saves, 0.5)),
      'a save, 95th percentile, ms (target 200)': ms(quantile(tally.saves, 0.95)),
      'a save, slowest, ms': ms(max(tally.saves)),
      'all in one instant, the slowest, ms (target 300)': tally.bursts.open.map(ms).join(', '),
      'the same during an import': tally.bursts.importing.map(ms).join(', '),
      'the same on new connections': tally.bursts.closed.map(ms).join(', '),
      '/api/health, slowest, ms': ms(max(tally.pings)),
      'runs imported meanwhile': imported,
      'the imports at the end': ends.join(', '),
    }
  } finally {
    await stopWorker?.()
    await pleat.remove()
  }
}

const folder = mkdtempSync(path.join(tmpdir(), 'pleat-bench-'))
const files = {
  graded: path.join(folder, 'graded.jsonl'),
  large: path.join(folder, 'large.jsonl'),
  second: path.join(folder, 'second.jsonl'),
}
const results: Record<string, Record<string, unknown>> = {}
const note = (database: string, figures: Record<string, unknown>): void => {
  for (const [name, value] of Object.entries(figures)) (results[name] ??= {})[database] = value
}
try {
  writeFileSync(files.graded, Array.from({ length: RUNS }, (_, index) => summarisedRun(index)).join('\n'))
  const chats = new Chats()
  for (const file of [files.large, files.second]) {
    do appendFileSync(file, chats.row(40, 2500))
    while (statSync(file).size < MEGABYTES * 1e6)
  }

  if (values.only !== 'postgres') note('SQLite', await measure(files))
  if (values.only !== 'sqlite') {
    const server = must(await Postgres.start({ durable: true }), 'PostgreSQL')
    note('PostgreSQL', await measure(files, await server.create('bench')).finally(() => server.remove()))
  }
  console.table(results)
} finally {
  rmSync(folder, { recursive: true })
}
