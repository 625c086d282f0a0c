// One more step in a Claude Code session that `pleat serve --watch` follows, from the start of its job to the end.
// A long session's figures are worked out by a later job. The mean has those jobs in it, and the lag is the longest time
// from the end of a step's job until its figures were stored. Steps follow each other as fast as the watcher takes them.
// npm run build && npm run -s bench -- follow [CALLS[+SUB_AGENTS[+BRANCHES]]…=300 3000 30000 20 20+400 3000+0+1]
import { appendFileSync, mkdirSync, statSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { max, mean, quantile, sum } from 'd3-array'
import { freePort } from '@/scripts/testing/tools'
import { Browser } from '@/server/api/testing/browser'
import { must } from '@/server/common/control'
import { connect, valuesOf, type SqliteConnection } from '@/server/store/sqlite'
import { Server } from './peers/server'
import { GrowingSession } from './support/growing-session'

const SESSION = '11111111-2222-4333-8444-555555555555'
const STEPS = Number(process.env.STEPS ?? 40)
const SUB_AGENT_CALLS = 5
const LIMIT_MS = 20 * 60_000
const POLL_MS = 3

const stepsOf = (session: GrowingSession, calls: number): string =>
  Array.from({ length: calls }, () => session.step()).join('')

interface TimedJob {
  readonly kind: string
  readonly start: number
  readonly leftBehind?: boolean
  end?: number | undefined
}

/** Notes the times of the jobs that are made from now on. A job's first heartbeat is the moment at which it was taken up. */
function timeJobs(db: SqliteConnection): () => TimedJob[] {
  const query = db
    .prepare(
      `SELECT id, kind, createdAt, heartbeatAt, finishedAt, result LIKE '%waitMs%' FROM Job WHERE createdAt >= ?`,
    )
    .raw()
  const jobs = new Map<string, TimedJob>()
  let since = new Date().toISOString().replace('Z', '+00:00')
  return () => {
    const rows = query.all([since]) as [string, string, string, string | null, string | null, number][]
    for (const [id, kind, created, heartbeat, finished, behind] of rows) {
      const start = finished ? created : heartbeat
      const job = jobs.get(id) ?? (start === null ? undefined : { kind, start: Date.parse(start) })
      if (job)
        jobs.set(id, {
          ...job,
          leftBehind: behind === 1,
          end: finished === null ? undefined : Date.parse(finished),
        })
    }
    if (rows.every(([, , , , finished]) => finished !== null))
      since = max(rows, ([, , created]) => created) ?? since
    return [...jobs.values()]
  }
}

const msOf = ({ start, end }: TimedJob): number => must(end) - start

async function follow(calls: number, subAgents: number, branches: number): Promise<Record<string, number>> {
  const server = new Server(await freePort(), LIMIT_MS)
  try {
    let time = Date.UTC(2026, 2, 1)
    const clock = (): number => (time += 700)
    const [logs, data] = [path.join(server.folder, 'logs'), path.join(server.folder, 'data')]
    const agents = path.join(logs, SESSION, 'subagents')
    mkdirSync(agents, { recursive: true })
    const [session, file] = [new GrowingSession(SESSION, clock), path.join(logs, `${SESSION}.jsonl`)]
    writeFileSync(file, stepsOf(session, calls))
    for (let agent = 0; agent < subAgents; agent++) {
      const lines = stepsOf(new GrowingSession(SESSION, clock, agent), SUB_AGENT_CALLS)
      writeFileSync(path.join(agents, `agent-a${agent}.jsonl`), lines)
    }
    const args = [path.resolve('dist/cli.js'), 'serve', logs, '--watch', '--port', `${server.port}`]
    server.start(process.execPath, args, { PLEAT_DATA_DIR: data })
    await server.answers('/api/health')
    const db = connect(path.join(data, 'pleat.db'))
    const count = (sql: string): number => Number(valuesOf(db, sql)[0])
    // The server opens a log that was written lately, which is one more job after the import.
    await server.until(
      async () => count('SELECT count(finishedAt) > 1 AND count(finishedAt) = count(*) FROM Job') > 0,
    )

    const parent = String(valuesOf(db, 'SELECT id FROM Log')[0])
    for (let made = 0; made < branches; made++) {
      const draft = { kind: 'manage_context', afterStep: made + 2, think: '', summary: 'So far.' } as const
      await new Browser(server.url).api.branches.create.mutate({ parent, draft })
    }

    const jobs = timeJobs(db)
    const ended = (kind: string): TimedJob[] =>
      jobs().filter((job) => job.kind === kind && job.end !== undefined)
    const isBehind = (): boolean => count("SELECT count(*) FROM LogPart WHERE name = 'tail'") > 0
    // The steps go on until the figures have next caught up, so that the mean is over whole waits.
    let stepCount = 0
    for (let caughtUp = 0; stepCount < STEPS || (ended('catchUp').length === caughtUp && isBehind());) {
      if (stepCount < STEPS) caughtUp = ended('catchUp').length
      appendFileSync(file, session.step())
      stepCount++
      await server.until(async () => ended('importChanges').length >= stepCount, POLL_MS)
    }
    const [steps, paid] = [ended('importChanges'), ended('catchUp')]
    await server.until(async () => jobs().every(({ end }) => end !== undefined) && !isBehind(), POLL_MS)
    const catchUps = ended('catchUp')
    const lagOf = ({ end = 0 }: TimedJob): number =>
      (catchUps.find((job) => job.start >= end)?.end ?? end) - end
    if (
      count('SELECT modelCalls FROM Log WHERE parentId IS NULL') !==
      calls + stepCount + subAgents * SUB_AGENT_CALLS
    )
      throw new Error('A step was lost.')
    db.close()
    const figures = {
      calls,
      subAgents,
      branches,
      fileMB: statSync(file).size / 1e6,
      steps: stepCount,
      medianStepMs: must(quantile(steps, 0.5, msOf)),
      p95StepMs: must(quantile(steps, 0.95, msOf)),
      catchUpMs: mean(catchUps, msOf) ?? 0,
      meanWithCatchUpsMs: sum([...steps, ...paid], msOf) / stepCount,
      longestLagMs: max(steps, (step) => (step.leftBehind ? lagOf(step) : 0)) ?? 0,
      serverMB: server.megabytes,
    }
    return Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, Math.round(value)]))
  } finally {
    await server.remove()
  }
}

const cases =
  process.argv.length > 2 ? process.argv.slice(2) : ['300', '3000', '30000', '20', '20+400', '3000+0+1']
const rows = []
for (const [calls = 0, subAgents = 0, branches = 0] of cases.map((each) => each.split('+').map(Number)))
  rows.push(await follow(calls, subAgents, branches))
console.table(rows)
console.log('Target: a step in under 100 ms.')
