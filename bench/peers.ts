// Pleat, Inspect View and Phoenix on the same runs, in one chromium; or, with --sessions, Pleat and agentsview
// on a folder of Claude Code sessions. docs/performance.md has the method.
// npm run build && npm run -s bench -- peers [--json] [--help]
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { chromium as browserType } from '@playwright/test'
import { Command, InvalidArgumentError, Option } from 'commander'
import { extent, median } from 'd3-array'
import { chromium } from '@/scripts/testing/tools'
import { messageOf, must } from '@/server/common/control'
import { UNKNOWN, whole } from '@/server/common/figures'
import { corpusPath } from '@/server/formats/testing/corpus'
import { inspect } from './peers/inspect'
import { MEASURES, Trial, type Conditions } from './peers/measure'
import { phoenix } from './peers/phoenix'
import { pleat } from './peers/pleat'
import { measureSessions, SESSION_MEASURES, SESSION_TOOLS } from './peers/sessions'
import { generatedWork, realWork, type Work } from './peers/workloads'

const TOOLS = { pleat, inspect, phoenix }
const WORKS = {
  real: (folder: string) => realWork(folder, path.resolve(process.env.INIT_CWD ?? '', options.log)),
  '500-calls': (folder: string) => generatedWork(folder, 1, 500, 9500),
  '5000-calls': (folder: string) => generatedWork(folder, 1, 5000, 9500),
  '2000-runs': (folder: string) => generatedWork(folder, 2000, 3, 2500),
}
type ToolName = keyof typeof TOOLS
type WorkName = keyof typeof WORKS
const TOOL_NAMES = Object.keys(TOOLS) as ToolName[]

function positive(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.')
  return Number(text)
}

const someOf = (flags: string, about: string, all: object): Option =>
  new Option(flags, about).choices(Object.keys(all)).default(Object.keys(all), 'all')

const options = new Command('bench -- peers')
  .addOption(someOf('--work <name...>', 'the workloads', WORKS))
  .addOption(someOf('--tool <name...>', 'the tools', TOOLS))
  .option('--repeats <count>', 'how often each measure is taken, if the limit leaves time', positive, 3)
  .option(
    '--limit <seconds>',
    'for each step in the browser; a cold start gets five times this',
    positive,
    45,
  )
  .option('--log <file>', 'the real run', corpusPath('mini-swe-agent/django-13265-deepseek.traj.json'))
  .option('--sessions <folder>', 'compare with agentsview on a folder laid out as ~/.claude/projects')
  .option('--keep <folder>', 'write the inputs there once, and use them again')
  .option('--json', 'print the medians as JSON; the spreads still go to standard error')
  .parse()
  .opts<{
    work: WorkName[]
    tool: ToolName[]
    repeats: number
    limit: number
    log: string
    sessions?: string
    keep?: string
    json?: true
  }>()

const root = options.keep
  ? path.resolve(process.env.INIT_CWD ?? '', options.keep)
  : mkdtempSync(path.join(tmpdir(), 'pleat-bench-'))

/** Fills a folder, unless an earlier run has. */
async function kept<T>(folder: string, fill: (folder: string) => T | Promise<T>): Promise<T> {
  const record = `${folder}.json`
  if (!existsSync(record)) {
    rmSync(folder, { recursive: true, force: true })
    mkdirSync(folder, { recursive: true })
    writeFileSync(record, JSON.stringify(await fill(folder)))
  }
  return JSON.parse(readFileSync(record, 'utf8')) as T
}

type Samples = ReadonlyMap<string, readonly number[]>

async function samplesOf(workName: WorkName, toolName: ToolName, conditions: Conditions): Promise<Samples> {
  const say = (news: string): void => console.error(`${workName}, ${toolName}: ${news}`)
  try {
    const tool = TOOLS[toolName]
    const work = await kept<Work>(path.join(root, workName), WORKS[workName])
    const input = path.join(root, workName, toolName)
    await tool.install?.()
    await kept(input, async () => (await tool.convert?.(work, input)) ?? null)
    const [trial, started] = [new Trial(tool, work, conditions), Date.now()]
    await trial.run(input)
    for (const [measure, cause] of trial.failures) say(`no figure for ${measure}. ${cause}`)
    say(`measured in ${whole((Date.now() - started) / 1000)} s.`)
    return trial.samples
  } catch (error) {
    say(messageOf(error))
    return new Map()
  }
}

const rounded = (value: number): number => Number(value.toFixed(value < 100 ? 1 : 0))

/** The median, then the least, the most and how many there were. */
function cellOf(samples: readonly number[] = []): string {
  const [middle, least, most] = [median(samples), ...extent(samples)].map((value) =>
    value === undefined ? UNKNOWN : rounded(value).toLocaleString('en-US'),
  )
  return samples.length > 1 ? `${middle} (${least}–${most}, of ${samples.length})` : `${middle}`
}

/** Prints a workload's table, with a column for each tool, and gives its medians. */
function report(
  work: string,
  measures: readonly string[],
  tools: readonly string[],
  results: ReadonlyMap<string, Samples>,
): object[] {
  const print = options.json ? console.error : console.log
  print(`\n| ${work} | ${tools.join(' | ')} |\n| --- |${' --: |'.repeat(tools.length)}`)
  return measures.map((measure) => {
    const samples = tools.map((tool) => results.get(tool)?.get(measure))
    print(`| ${measure} | ${samples.map(cellOf).join(' | ')} |`)
    const figures = samples.map((each, index) => [tools[index], each ? rounded(must(median(each))) : null])
    return { work, measure, ...Object.fromEntries(figures) }
  })
}

/** The tools take turns, so that a change in the machine's load falls on both. */
async function compareOnSessions(folder: string): Promise<object[]> {
  const results = new Map(Object.keys(SESSION_TOOLS).map((name) => [name, new Map<string, number[]>()]))
  for (let repeat = 0; repeat < options.repeats; repeat++) {
    for (const [name, tool] of Object.entries(SESSION_TOOLS)) {
      const samples = must(results.get(name))
      await measureSessions(tool, folder, 5000 * options.limit, (measure, value) =>
        samples.set(measure, [...(samples.get(measure) ?? []), value]),
      ).catch((error: unknown) => console.error(`sessions, ${name}: ${messageOf(error)}`))
    }
  }
  return report('sessions', SESSION_MEASURES, [...results.keys()], results)
}

async function compareInBrowser(): Promise<object[]> {
  // Nothing but this machine can be reached, whatever a page asks for.
  const args = ['--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1']
  const browser = await browserType.launch({ executablePath: must(await chromium(), 'chromium'), args })
  try {
    const conditions = { browser, repeats: options.repeats, limitMs: options.limit * 1000 }
    const medians = []
    for (const work of options.work) {
      const results = new Map<ToolName, Samples>()
      for (const tool of options.tool) results.set(tool, await samplesOf(work, tool, conditions))
      medians.push(...report(work, MEASURES, TOOL_NAMES, results))
    }
    return medians
  } finally {
    await browser.close()
  }
}

try {
  const medians = await (options.sessions
    ? compareOnSessions(path.resolve(process.env.INIT_CWD ?? '', options.sessions))
    : compareInBrowser())
  if (options.json) console.log(JSON.stringify(medians, null, 2))
} finally {
  if (!options.keep) rmSync(root, { recursive: true, force: true })
}
