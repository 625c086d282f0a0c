// CPU time and peak memory of commands and jobs, at a usual size and at ten times that: in the length of a run, and in the number of runs.
// npm run -s bench -- scale [--calls 300] [--runs 50] [--axis calls|runs] [--only PATTERN]
import { appendFileSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { parseArgs } from 'node:util'
import { COMMANDS } from '@/server/cli/registry'
import { messageOf } from '@/server/common/control'
import { JOB_KINDS } from '@/server/jobs/registry'
import { listRuns } from '@/server/store/logs'
import { closeStore, openStore } from '@/server/store/open'
import { scaledRun } from './scale/corpus'
import { instantEndpoint } from './scale/endpoint'
import { IMPORT, TASKS, type Bed, type ScaleTask } from './scale/tasks'
import { Chats } from './support/chats'
import { measuredPleat, type Measured } from './support/command'

const TIMES = 10
const CALLS_OF_A_SHORT_RUN = 10

const { values } = parseArgs({
  options: {
    calls: { type: 'string', default: '300' },
    runs: { type: 'string', default: '50' },
    axis: { type: 'string' },
    only: { type: 'string', default: '' },
  },
})
const root = mkdtempSync(path.join(tmpdir(), 'pleat-bench-'))
const endpoint = await instantEndpoint()

async function measured(task: ScaleTask, bed: Bed): Promise<Measured> {
  return measuredPleat(bed.folder, await task.args(bed), task.input)
}

async function makeBed(runs: number, calls: number): Promise<{ bed: Bed; imported: Measured }> {
  const folder = mkdtempSync(path.join(root, 'data-'))
  const [file, chats] = [path.join(folder, 'runs.jsonl'), new Chats()]
  for (let run = 0; run < runs; run++)
    appendFileSync(
      file,
      `${JSON.stringify({ format: 'pleat', version: 1, trajectory: scaledRun(chats, run, calls) })}\n`,
    )
  const store = await openStore(path.join(folder, 'pleat.db'))
  const empty = { folder, file, endpoint, store, ids: [], id: '' }
  const imported = await measured(IMPORT, empty)
  const ids = (await listRuns(store)).map(({ id }) => id)
  return { bed: { ...empty, ids, id: ids.at(-1) ?? '' }, imported }
}

const row = (name: string, ...cells: (string | number)[]): void =>
  console.log(name.padEnd(24) + cells.map((cell) => String(cell).padStart(10)).join(''))

function report(name: string, usual: Measured, large: Measured): void {
  const growth = (large.cpuSeconds / usual.cpuSeconds).toFixed(1)
  row(name, usual.cpuSeconds, large.cpuSeconds, growth, usual.peakMemoryMB, large.peakMemoryMB)
}

async function measureAxis(
  title: string,
  tasks: readonly ScaleTask[],
  make: (times: number) => ReturnType<typeof makeBed>,
): Promise<void> {
  console.log(`\n${title}`)
  row('', 'CPU s', `at ${TIMES}x`, 'ratio', 'peak MB', `at ${TIMES}x`)
  const [usual, large] = [await make(1), await make(TIMES)]
  report(IMPORT.name, usual.imported, large.imported)
  for (const task of tasks.filter(({ name }) => new RegExp(values.only).test(name))) {
    try {
      report(task.name, await measured(task, usual.bed), await measured(task, large.bed))
    } catch (error) {
      process.exitCode = 1
      console.log(`${task.name} failed: ${messageOf(error).slice(0, 300)}`)
    }
  }
  for (const { bed } of [usual, large]) await closeStore(bed.store)
}

try {
  const [calls, runs] = [Number(values.calls), Number(values.runs)]
  if (values.axis !== 'runs')
    await measureAxis(`One run of ${calls} calls`, TASKS, (times) => makeBed(1, calls * times))
  if (values.axis !== 'calls')
    await measureAxis(
      `${runs} runs of ${CALLS_OF_A_SHORT_RUN} calls`,
      TASKS.filter(({ isOnOneRun }) => !isOnOneRun),
      (times) => makeBed(runs * times, CALLS_OF_A_SHORT_RUN),
    )
  const all = [IMPORT, ...TASKS]
  const commands = new Set(all.map(({ name }) => name.split(' ')[0]))
  const jobs = new Set<string>(all.flatMap((task) => task.jobs ?? []))
  console.log(
    `\nCommands not covered: ${COMMANDS.map((each) => each.name())
      .filter((name) => !commands.has(name))
      .join(', ')}.`,
  )
  console.log(
    `Jobs not covered: ${Object.keys(JOB_KINDS)
      .filter((kind) => !jobs.has(kind))
      .join(', ')}.`,
  )
} finally {
  rmSync(root, { recursive: true })
}
