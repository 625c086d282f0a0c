// One more step in a watched Claude Code session, from the start of its import until all of it is stored.
// npm run -s bench -- follow [CALLS[+SUB_AGENTS]…=300 3000 30000 20 20+400]
import { appendFileSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'
import { quantile } from 'd3-array'
import { must } from '@/server/common/control'
import { importChanges } from '@/server/live/watch/changes'
import { listRuns } from '@/server/store/logs'
import { closeStore, openStore } from '@/server/store/open'
import { GrowingSession } from './support/growing-session'

const SESSION = '11111111-2222-4333-8444-555555555555'
const STEPS = Number(process.env.STEPS ?? 40)
const SUB_AGENT_CALLS = 5

setFlagsFromString('--expose-gc')
const collectGarbage = runInNewContext('gc') as () => void

function heapMB(): number {
  collectGarbage()
  return process.memoryUsage().heapUsed / 1e6
}

const stepsOf = (session: GrowingSession, calls: number): string =>
  Array.from({ length: calls }, () => session.step()).join('')

async function follow(calls: number, subAgents: number): Promise<Record<string, number>> {
  const folder = mkdtempSync(path.join(tmpdir(), 'pleat-bench-'))
  const ignoredFile = path.join(folder, 'pleat.db')
  const store = await openStore(ignoredFile)
  try {
    let time = Date.UTC(2026, 2, 1)
    const clock = (): number => (time += 700)
    const [session, file] = [new GrowingSession(SESSION, clock), path.join(folder, `${SESSION}.jsonl`)]
    writeFileSync(file, stepsOf(session, calls))
    const agents = path.join(folder, SESSION, 'subagents')
    mkdirSync(agents, { recursive: true })
    for (let agent = 0; agent < subAgents; agent++) {
      const lines = stepsOf(new GrowingSession(SESSION, clock, agent), SUB_AGENT_CALLS)
      writeFileSync(path.join(agents, `agent-a${agent}.jsonl`), lines)
    }
    const timedImport = async (): Promise<number> => {
      const started = performance.now()
      await importChanges(store, { roots: [folder], paths: [file], ignoredFile })
      return performance.now() - started
    }
    const step = (): Promise<number> => (appendFileSync(file, session.step()), timedImport())

    const firstImportMs = await timedImport()
    const heap = heapMB()
    const openingMs = await step()
    const times = []
    for (let count = 0; count < STEPS; count++) times.push(await step())
    const heldMB = heapMB() - heap
    const [run] = await listRuns(store)
    if (run?.modelCalls !== calls + STEPS + 1 + subAgents * SUB_AGENT_CALLS)
      throw new Error('A step was lost.')
    const figures = {
      calls,
      subAgents,
      fileMB: statSync(file).size / 1e6,
      firstImportMs,
      openingMs,
      medianStepMs: must(quantile(times, 0.5)),
      p95StepMs: must(quantile(times, 0.95)),
      heldMB,
    }
    return Object.fromEntries(Object.entries(figures).map(([name, value]) => [name, Math.round(value)]))
  } finally {
    await closeStore(store)
    rmSync(folder, { recursive: true })
  }
}

const cases = process.argv.length > 2 ? process.argv.slice(2) : ['300', '3000', '30000', '20', '20+400']
const rows = []
for (const [calls = 0, subAgents = 0] of cases.map((each) => each.split('+').map(Number)))
  rows.push(await follow(calls, subAgents))
console.table(rows)
console.log('Target: a step in under 100 ms. `openingMs` is the first step, which reads the log whole.')
