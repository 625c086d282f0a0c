import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { sum } from 'd3-array'
import { smallTokenizer } from '@/scripts/testing/tools'
import { must } from '@/server/common/control'
import { numbering } from '@/server/engine/log'
import { EXPORTERS } from '@/server/formats/exporters/registry'
import { enqueue, type JobInput, type JobName } from '@/server/jobs/queue'
import { receiveExport } from '@/server/live/traces/receive'
import { questionId } from '@/server/questions/questions'
import { questionRubric } from '@/server/questions/shared/question'
import { hasUnfinishedJob } from '@/server/store/jobs'
import { loadLog } from '@/server/store/log-contents'
import { TAIL_PART } from '@/server/store/log-packing'
import { listRuns } from '@/server/store/logs'
import { writePrice } from '@/server/store/prices'
import { saveProject } from '@/server/store/projects'
import { saveRubric } from '@/server/store/rubrics'
import { newId } from '@/server/store/store'
import { TEACHING_METHODS } from '@/server/teaching/shared/proposal'
import type { Bed, BedSize } from './bed'
import { MODEL, SECRET } from './corpus'
import {
  bankRecords,
  emptyBank,
  exampleTasks,
  fullBank,
  harborJob,
  projectWithPurge,
  runBeside,
  savedEndpoint,
  servedBy,
  traceExport,
  uploaded,
} from './inputs'
import type { RunningCommand } from './measure'

/** A word of a command line, or several. */
type Words = string | readonly string[]

export interface ScaleCase {
  /** The command, and in brackets what sets the case apart. */
  readonly name: string
  /** What follows the command. Making it is not measured. */
  readonly args?: (bed: Bed) => readonly (Words | Promise<Words>)[]
  /** The one measure of size that it depends on. Without it, both. */
  readonly only?: keyof BedSize
  /** It starts from an empty store, where the others share one that holds the runs. */
  readonly isAlone?: boolean
  readonly input?: string
  /** What it prints if it did its work, and its status is 1 only since a scripted answer was refused. */
  readonly failsInPart?: RegExp
  /** For a command that does not end by itself: gives it work, and waits until that is done. */
  readonly use?: (command: RunningCommand, bed: Bed) => Promise<unknown>
  /** The kinds of job whose work it does. */
  readonly jobs?: readonly JobName[]
}

/** `pleat retry` runs a queued job in its own process. */
const job = <Name extends JobName>(
  kind: Name,
  input: (bed: Bed) => Promise<JobInput<Name>>,
  rest?: Partial<ScaleCase>,
): ScaleCase => ({
  name: `retry (${kind})`,
  jobs: [kind],
  args: (bed) => [input(bed).then((given) => enqueue(bed.store, kind, given)), '--json'],
  ...rest,
})

const first = async (bed: Bed): Promise<string> => must((await bed.ids())[0])
const agent = ({ size }: Bed): string[] => [
  '--import',
  'tsx',
  'bench/scale/agent.ts',
  `${size.runs}`,
  `${size.calls}`,
]
const backup = (bed: Bed): Promise<string> =>
  bed.pleat('backup', bed.at('kept.db')).then(() => bed.at('kept.db'))
const inSandbox = (bed: Bed): string[] => [...servedBy(bed), '--sandbox', 'local', '--samples', '1']
const learning = (bed: Bed, bank: string): (Words | Promise<Words>)[] => [
  '--all',
  servedBy(bed),
  emptyBank(bed, bank),
]
const PRICE = { input: 1, output: 5, cacheRead: 0.1, cacheWrite: 1.25, longCacheWrite: 2 }
const QUESTION = 'Did it read the tests?'

async function untilIdle({ store }: Bed): Promise<void> {
  while (await hasUnfinishedJob(store)) await sleep(100)
}

/** Until the store holds all the agent's calls. */
async function untilStored({ store, size }: Bed): Promise<void> {
  while (sum(await listRuns(store), ({ modelCalls }) => modelCalls) < size.runs * size.calls) await sleep(100)
}

async function askOverMcp({ write, prints }: RunningCommand, bed: Bed): Promise<void> {
  const id = await first(bed)
  const greeting = {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'bench', version: '1' },
  }
  const tools = {
    search_runs: { query: 'module_1' },
    get_run: { id },
    get_findings: { id },
    query_bank: { text: QUESTION },
  }
  const calls = Object.entries(tools).map(
    ([name, given]) => ['tools/call', { name, arguments: given }] as const,
  )
  for (const [number, [method, params]] of [['initialize', greeting] as const, ...calls].entries()) {
    write(`${JSON.stringify({ jsonrpc: '2.0', id: number, method, params })}\n`)
    const [answer] = await prints(new RegExp(`^.*"id":${number}[,}].*$`, 'm'))
    if (/"isError":true|"error":\{/.test(answer)) throw new Error(answer)
  }
}

/** Branches of the example runs, each with one summary rewritten. */
async function editedExamples(bed: Bed): Promise<string[]> {
  await bed.pleat('import', `${await exampleTasks(bed)}/runs`)
  const ids = []
  for (const run of (await listRuns(bed.store)).filter(({ compactions }) => compactions > 0)) {
    const edit = await rewriteIn(bed, run.id)
    await bed.pleat('retry', await enqueue(bed.store, 'edit', edit))
    ids.push(edit.id)
  }
  return ids
}

async function rewriteIn({ store }: Bed, parent: string): Promise<JobInput<'edit'> & { id: string }> {
  const replaces = numbering(await loadLog(store, parent)).findIndex(({ kind }) => kind === 'replace')
  const draft = { kind: 'rewrite', lane: 'main', replaces, summary: 'Some files were read.' } as const
  return { action: 'create', parent, id: newId(), editId: newId(), draft }
}

/** Those that add to the shared store come after those that read it, and those that take from it come last. */
export const CASES: readonly ScaleCase[] = [
  { name: 'import', isAlone: true, args: (bed) => [bed.file()] },
  job(
    'import',
    async (bed) => ({ uploadId: await uploaded(bed, 'runs.jsonl', readFileSync(await bed.file(), 'utf8')) }),
    { isAlone: true },
  ),
  {
    name: 'serve',
    isAlone: true,
    args: (bed) => [bed.file(), '--port', '0'],
    use: ({ prints }) => prints(/is ready/),
    jobs: ['importWatched'],
  },
  job(
    'importChanges',
    async (bed) => ({
      roots: [await bed.file()],
      paths: [await bed.file()],
      ignoredFile: bed.store.location,
    }),
    { isAlone: true },
  ),
  job(
    'receiveTraces',
    async (bed) => ({ uploadId: await uploaded(bed, 'spans', traceExport(bed)), isJson: true }),
    { isAlone: true },
  ),
  job(
    'buildTraces',
    async (bed) =>
      receiveExport(bed.store, await uploaded(bed, 'spans', traceExport(bed)), true).then(() => null),
    { isAlone: true },
  ),
  {
    name: 'run',
    isAlone: true,
    args: (bed) => ['--upstream', bed.endpoint, '--', process.execPath, agent(bed)],
  },
  {
    name: 'record',
    isAlone: true,
    args: (bed) => ['--upstream', bed.endpoint, '--port', '0', '--strategy', 'mask'],
    async use({ prints }, bed) {
      const [, OPENAI_BASE_URL] = await prints(/base URL: (\S+)\n/)
      await promisify(execFile)(process.execPath, agent(bed), { env: { ...process.env, OPENAI_BASE_URL } })
      await untilStored(bed)
    },
  },
  {
    name: 'worker',
    only: 'runs',
    isAlone: true,
    async use({ prints }, bed) {
      await prints(/is ready/)
      for (let left = 5 * bed.size.runs; left > 0; left--) await enqueue(bed.store, 'buildTraces', null)
      await untilIdle(bed)
    },
  },
  { name: 'purge runs (reading kept files)', isAlone: true, args: (bed) => [runBeside(bed), '--yes'] },
  job('move', async (bed) => ({ ids: await bed.ids(), to: await projectWithPurge(bed) }), {
    name: 'retry (move, past a purge)',
    isAlone: true,
  }),
  { name: 'rewards', isAlone: true, args: (bed) => [harborJob(bed)] },
  {
    name: 'example-tasks',
    only: 'runs',
    isAlone: true,
    args: (bed) => [bed.at('tasks'), '--train', `${bed.size.runs}`],
  },
  {
    name: 'eval',
    only: 'runs',
    isAlone: true,
    args: (bed) => [exampleTasks(bed).then((tasks) => `${tasks}/test`), inSandbox(bed)],
    jobs: ['evaluate'],
  },
  {
    name: 'verify',
    only: 'runs',
    isAlone: true,
    args: (bed) => [editedExamples(bed), '--tasks', bed.at('tasks', 'train'), inSandbox(bed)],
    jobs: ['verify'],
  },

  { name: 'list', only: 'runs' },
  { name: 'usage', jobs: ['remedies'] },
  { name: 'inspect', args: (bed) => [bed.file()] },
  { name: 'convert', args: (bed) => [bed.file(), '--to', 'atif'] },
  { name: 'simulate', args: (bed) => [bed.file(), '--strategy', 'mask'] },
  { name: 'report', only: 'calls', args: (bed) => [first(bed)], jobs: ['download'] },
  ...Object.keys(EXPORTERS).map((to): ScaleCase => ({
    name: `export (${to})`,
    only: 'calls',
    args: (bed) => [first(bed), '--to', to],
  })),
  { name: 'compare (strategies)', only: 'calls', args: (bed) => [first(bed)] },
  { name: 'compare (groups)', only: 'runs', args: () => ['--by', 'model'] },
  { name: 'sweep', args: () => ['--strategy', 'mask', '--set', 'keep=4,8,16'], jobs: ['sweep'] },
  {
    name: 'dataset build',
    args: (bed) => ['swe-mem-1', '--set', 'strategy=append-only', '--out', bed.at('set')],
    jobs: ['dataset'],
  },
  { name: 'doctor' },
  { name: 'backup', args: (bed) => [bed.at('backup.db')] },
  job(
    'exact',
    async (bed) => ({ id: await first(bed), tokenizer: must(await smallTokenizer(), 'The tokenizer') }),
    { only: 'calls' },
  ),
  job(
    'summaries',
    async (bed) => ({
      id: await first(bed),
      budget: 16_000,
      setting: { strategy: 'summarize' },
      endpoint: await savedEndpoint(bed),
    }),
    { only: 'calls' },
  ),
  job('question', async (bed) => {
    const { id: rubric } = await saveRubric(
      bed.store,
      questionRubric(questionId(bed.store, QUESTION), QUESTION),
    )
    return { rubric, ids: await bed.ids(), endpoint: await savedEndpoint(bed) }
  }),
  ...TEACHING_METHODS.filter((method) => method !== 'summary').map((method): ScaleCase => ({
    name: `teach (${method})`,
    args: (bed) => [bed.ids(), '--method', method, servedBy(bed)],
    failsInPart: /Review them on the Proposals page/,
    jobs: ['teach'],
  })),
  {
    name: 'teach (grade, each step)',
    only: 'calls',
    args: (bed) => [first(bed), '--method', 'grade', '--rubric', 'step-quality', servedBy(bed)],
  },

  {
    name: 'bank import',
    only: 'runs',
    args: (bed) => [bankRecords(bed), emptyBank(bed, 'imported')],
    jobs: ['importBank'],
  },
  {
    name: 'bank embed',
    only: 'runs',
    args: (bed) => [fullBank(bed), servedBy(bed, 'other')],
    jobs: ['embedBank'],
  },
  ...['items', 'duplicates', 'export'].map((name): ScaleCase => ({
    name: `bank ${name}`,
    only: 'runs',
    args: (bed) => [fullBank(bed)],
  })),
  ...['query', 'theme'].map((name): ScaleCase => ({
    name: `bank ${name}`,
    only: 'runs',
    args: (bed) => [QUESTION, fullBank(bed)],
  })),
  { name: 'bank list', only: 'runs', args: (bed) => [fullBank(bed).then(() => [])] },
  { name: 'mcp', args: (bed) => [fullBank(bed)], use: askOverMcp },
  { name: 'bank delete', only: 'runs', args: (bed) => [fullBank(bed).then(() => 'full')] },
  { name: 'bank judge', args: (bed) => ['--all', servedBy(bed)], jobs: ['judge'] },
  { name: 'bank extract', args: (bed) => learning(bed, 'extracted'), jobs: ['extract'] },
  { name: 'bank contrast', only: 'runs', args: (bed) => [...learning(bed, 'contrasted'), '-k', '2'] },
  { name: 'bank stream', only: 'runs', args: (bed) => learning(bed, 'streamed'), jobs: ['trial'] },
  { name: 'bank trials', only: 'runs', args: (bed) => [emptyBank(bed, 'streamed')] },
  {
    name: 'bank matts',
    only: 'runs',
    args: (bed) => [bed.ids(), servedBy(bed), emptyBank(bed, 'matts'), '-k', '2'],
  },

  { name: 'outcome', args: (bed) => [bed.ids(), 'failure'] },
  job('edit', async (bed) => rewriteIn(bed, await first(bed)), { only: 'calls' }),
  job('reprice', ({ store }) =>
    writePrice(store, { model: MODEL, since: '2020-01-01', ...PRICE }).then(() => null),
  ),
  job('refresh', ({ store }) =>
    store.db.runVersion.updateMany({ data: { analysisVersion: 0 } }).then(() => null),
  ),
  job(
    'catchUp',
    async (bed) => {
      const [id, bytes] = [await first(bed), new Uint8Array()]
      // As a watch leaves a run when it is killed. Only that there is a tail matters.
      await bed.store.db.logPart.create({ data: { logId: id, name: TAIL_PART, bytes } })
      return { id }
    },
    { only: 'calls' },
  ),
  job(
    'replay',
    async (bed) => ({
      id: await first(bed),
      lane: 'main',
      endpointId: await savedEndpoint(bed),
      maxTokens: 100,
      afterStep: bed.size.calls,
    }),
    { only: 'calls' },
  ),
  {
    name: 'replay (shadow)',
    only: 'calls',
    args: (bed) => [first(bed), '--mode', 'shadow', '--no-actions', servedBy(bed)],
    jobs: ['replaySet'],
  },
  {
    name: 'replay (continue)',
    args: (bed) => [bed.ids(), '--mode', 'continue', '--after', '8', servedBy(bed)],
  },
  { name: 'restore', args: (bed) => [backup(bed), '--replace'] },
  { name: 'purge secret (search)', input: SECRET, jobs: ['findSecret'] },
  { name: 'purge secret', args: () => ['--yes'], input: SECRET, jobs: ['purge'] },
  job('move', async (bed) => ({ ids: await bed.ids(), to: (await saveProject(bed.store, 'Other')).id })),
  { name: 'purge runs', args: (bed) => [bed.ids(), '--yes'] },
]

/** Commands, with those under them, and kinds of job whose work is the same whatever the store and the input hold. */
export const WITHOUT_SIZE: Readonly<Record<string, readonly string[]>> = {
  'Fixed content': ['strategies', 'examples'],
  'One row, or a list of the few that people made by hand': [
    ...['user', 'endpoint add', 'endpoint list', 'endpoint remove', 'dataset list'],
    ...['overrule', 'show', 'edit', 'merge', 'split', 'disable', 'enable', 'grade'].map(
      (name) => `bank ${name}`,
    ),
  ],
  'A fixed set of requests to a server': ['endpoint check', 'checkEndpoint'],
  'A download, which goes straight to a file': ['endpoint download', 'downloadModel'],
}
