// One more step in a Claude Code session that `pleat serve --watch` follows, from the start of its job to the end.
// npm run build && npm run -s bench -- follow [CALLS[+SUB_AGENTS]…=300 3000 30000 20 20+400]
import { appendFileSync, mkdirSync, statSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { quantile } from 'd3-array'
import { freePort } from '@/scripts/testing/tools'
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

/** Waits for the next job. Its first heartbeat is the moment at which it was taken up. */
async function nextJobMs(server: Server, db: SqliteConnection, since: Date): Promise<number> {
  const query = db.prepare('SELECT createdAt, heartbeatAt, finishedAt FROM Job WHERE createdAt >= ?').raw()
  const times: { start?: string | undefined; end?: string | undefined } = {}
  await server.until(async () => {
    const [job = []] = query.all([since.toISOString().replace('Z', '+00:00')]) as (string | null)[][]
    const [created, heartbeat, finished] = job
    times.start ??= (finished ? created : heartbeat) ?? undefined
    times.end = finished ?? undefined
    return times.end !== undefined
  }, POLL_MS)
  return Date.parse(must(times.end)) - Date.parse(must(times.start))
}

async function follow(calls: number, subAgents: number): Promise<Record<string, number>> {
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

    const times = []
    for (let step = 0; step < STEPS; step++) {
      const since = new Date()
      appendFileSync(file, session.step())
      times.push(await nextJobMs(server, db, since))
    }
    if (count('SELECT modelCalls FROM Log') !== calls + STEPS + subAgents * SUB_AGENT_CALLS)
      throw new Error('A step was lost.')
    db.close()
    const figures = {
      calls,
      subAgents,
      fileMB: statSync(file).size / 1e6,
      medianStepMs: must(quantile(times, 0.5)),
      p95StepMs: must(quantile(times, 0.95)),
      serverMB: server.megabytes,
    }
    return Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, Math.round(value)]))
  } finally {
    await server.remove()
  }
}

const cases = process.argv.length > 2 ? process.argv.slice(2) : ['300', '3000', '30000', '20', '20+400']
const rows = []
for (const [calls = 0, subAgents = 0] of cases.map((each) => each.split('+').map(Number)))
  rows.push(await follow(calls, subAgents))
console.table(rows)
console.log('Target: a step in under 100 ms.')
