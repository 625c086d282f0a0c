// CPU time and peak memory of commands and jobs, at a usual size and at ten times that: in the length of a run, and in the number of runs.
// It fails on a case that grows faster than its work, and on a command or job that scale/cases.ts does not name. Linux only.
// npm run build && npm run -s bench -- scale [--calls 200] [--runs 20] [--axis calls|runs] [--only PATTERN]
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { parseArgs } from 'node:util'
import type { Command } from 'commander'
import { COMMANDS } from '@/server/cli/registry'
import { messageOf } from '@/server/common/control'
import { JOB_KINDS } from '@/server/jobs/registry'
import { Bed, type BedSize } from './scale/bed'
import { CASES, WITHOUT_SIZE, type ScaleCase } from './scale/cases'
import { instantEndpoint } from './scale/endpoint'
import { measuredCommand, measuredService, type CommandUsage } from './scale/measure'

const TIMES = 10
const CALLS_OF_A_SHORT_RUN = 10

const { values } = parseArgs({
  options: {
    calls: { type: 'string', default: '200' },
    runs: { type: 'string', default: '20' },
    axis: { type: 'string' },
    only: { type: 'string', default: '' },
  },
})
const root = mkdtempSync(path.join(tmpdir(), 'pleat-bench-'))
const endpoint = await instantEndpoint()

function fail(message: string): void {
  process.exitCode = 1
  console.log(message)
}

const commandOf = ({ name }: ScaleCase): string => name.replace(/ \(.*/, '')

const namesOf = (command: Command): string[] =>
  command.commands.length === 0
    ? [command.name()]
    : command.commands.flatMap(namesOf).map((name) => `${command.name()} ${name}`)

function checkCoverage(): void {
  const covered = new Set<string>(CASES.flatMap((each) => each.jobs?.map((kind) => `job ${kind}`) ?? []))
  for (const each of CASES) covered.add(`pleat ${commandOf(each)}`)
  const sizeless = Object.values(WITHOUT_SIZE).flat()
  for (const [sort, names] of Object.entries({
    pleat: COMMANDS.flatMap(namesOf),
    job: Object.keys(JOB_KINDS),
  }))
    for (const name of names)
      if (!covered.has(`${sort} ${name}`) && !sizeless.some((each) => `${name} `.startsWith(`${each} `)))
        fail(`${sort} ${name} has no case, and is not listed as having no size.`)
}

async function measured(scaleCase: ScaleCase, shared: Bed): Promise<CommandUsage> {
  const { isAlone, args, use } = scaleCase
  const bed = isAlone ? await Bed.open(root, shared.size, endpoint) : shared
  try {
    if (!isAlone) await bed.ids()
    const words = [
      ...commandOf(scaleCase).split(' '),
      ...(await Promise.all((args?.(bed) ?? []).map(async (each) => each))).flat(),
    ]
    return await (use
      ? measuredService(bed.folder, words, (command) => use(command, bed))
      : measuredCommand(bed.folder, words, scaleCase))
  } finally {
    if (isAlone) await bed.close()
  }
}

const row = (name: string, ...cells: (string | number)[]): void =>
  console.log(name.padEnd(32) + cells.map((cell) => String(cell).padStart(10)).join(''))

async function measureAxis(title: string, axis: keyof BedSize, size: BedSize): Promise<void> {
  console.log(`\n${title}`)
  row('', 'CPU s', `at ${TIMES}x`, 'ratio', 'peak MB', `at ${TIMES}x`)
  const small = await Bed.open(root, size, endpoint)
  const big = await Bed.open(root, { ...size, [axis]: size[axis] * TIMES }, endpoint)
  for (const each of CASES) {
    const { name, only = axis } = each
    if (only !== axis || !new RegExp(values.only).test(name)) continue
    try {
      const [usual, large] = [await measured(each, small), await measured(each, big)]
      const growth = large.cpuSeconds / usual.cpuSeconds
      row(name, usual.cpuSeconds, large.cpuSeconds, growth.toFixed(1), usual.peakMemoryMB, large.peakMemoryMB)
      if (Math.max(growth, large.peakMemoryMB / usual.peakMemoryMB) > TIMES)
        fail(`${name} grows faster than its work.`)
    } catch (error) {
      fail(`${name} failed: ${messageOf(error).slice(-500)}`)
    }
  }
  for (const bed of [small, big]) await bed.close()
}

try {
  checkCoverage()
  const [calls, runs] = [Number(values.calls), Number(values.runs)]
  if (values.axis !== 'runs') await measureAxis(`One run of ${calls} calls`, 'calls', { runs: 1, calls })
  if (values.axis !== 'calls')
    await measureAxis(`${runs} runs of ${CALLS_OF_A_SHORT_RUN} calls`, 'runs', {
      runs,
      calls: CALLS_OF_A_SHORT_RUN,
    })
} finally {
  rmSync(root, { recursive: true })
}
