// Times the table's procedures: every sort, filter and grouping on 100,000 runs, and searches on 10,000 runs of 100 KB.
// npm run -s bench -- table [--only table|search] [--scale 1] [--keep FOLDER]
// Indexing a gigabyte takes minutes. With --keep, the databases are built once and later runs only measure.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { parseArgs } from 'node:util'
import { range } from 'd3-array'
import { randomLcg } from 'd3-random'
import { appRouter } from '@/server/api/root'
import { text } from '@/server/engine/log'
import {
  FACETS,
  FIGURES,
  GROUP_SORTS,
  NONE,
  RUN_SORTS,
  runQuerySchema,
  type RunFilter,
} from '@/server/runs/shared/run-query'
import { batches, insertRows } from '@/server/store/bulk'
import { pack } from '@/server/store/codec'
import { PAGE_LENGTH } from '@/server/store/log-packing'
import { closeStore, openStore } from '@/server/store/open'
import { projectEdition, touchProject } from '@/server/store/projects'
import { searchTextsOf } from '@/server/store/search/hashed-texts'
import { searchIndex } from '@/server/store/search/search'
import type { Store } from '@/server/store/store'
import { pageOfRuns } from '@/server/store/table/page'
import { TextWriter } from '@/server/store/texts'
import { addTableRows, runIdOf } from './support/table-rows'

const { values } = parseArgs({
  options: { only: { type: 'string' }, scale: { type: 'string', default: '1' }, keep: { type: 'string' } },
})
const folder = values.keep ?? mkdtempSync(path.join(tmpdir(), 'pleat-bench-'))

type Case = readonly [kind: string, name: string, ask: () => Promise<{ total: number }>]

/** The median of three for each case, with its answer made into JSON. Prints the slowest of each kind. */
async function measure(
  title: string,
  cases: readonly Case[],
  targetMs: number,
  before?: () => Promise<void>,
): Promise<void> {
  const slowest = new Map<string, { case: string; total: number; ms: number; cpuMs: number }>()
  for (const [kind, name, ask] of cases) {
    const tries = []
    for (let left = 3; left > 0; left--) {
      await before?.()
      const [started, cpu] = [performance.now(), process.cpuUsage()]
      const answer = await ask()
      JSON.stringify(answer)
      const { user, system } = process.cpuUsage(cpu)
      tries.push({
        case: name,
        total: answer.total,
        ms: Math.round(performance.now() - started),
        cpuMs: Math.round((user + system) / 1000),
      })
    }
    const median = tries.sort((a, b) => a.ms - b.ms)[1]
    if (median && median.ms >= (slowest.get(kind)?.ms ?? 0)) slowest.set(kind, median)
  }
  console.table(Object.fromEntries(slowest))
  const worst = Math.max(...[...slowest.values()].map(({ ms }) => ms))
  console.log(`${title}: the slowest of ${cases.length} queries took ${worst} ms (target: ${targetMs}).`)
}

async function withDatabase(
  name: string,
  build: (store: Store) => Promise<void>,
  use: (store: Store) => Promise<void>,
): Promise<void> {
  const store = await openStore(path.join(folder, `${name}.db`))
  if ((await projectEdition(store)) === 0) {
    const started = performance.now()
    await store.db.$executeRawUnsafe('PRAGMA synchronous=OFF')
    await build(store)
    await touchProject(store, store.db)
    console.log(`Set-up took ${Math.round((performance.now() - started) / 1000)} s.`)
  }
  await use(store)
  await closeStore(store)
}

const FILTERS: RunFilter[] = [
  { outcome: ['failure', NONE] },
  { model: ['provider/model-3-instruct', 'provider/model-4-instruct'] },
  { tag: ['reviewed', 'batch-7'] },
  { format: ['format-1'] },
  { agent: ['agent-2'] },
  { task: ['repository-7__project-7'] },
  ...FIGURES.map((figure) => ({ [figure]: { min: 0.5, max: 1e6 } })),
  { from: '2025-03-01', to: '2025-09-01' },
  { q: 'project-77' },
  { sample: { size: 500, seed: 7 } },
  { deleted: true },
]

function tableCases(store: Store, runs: number): Case[] {
  const { page, groups } = appRouter.createCaller({ store }).table
  const middle = Math.floor(runs / 200)
  return [
    ...RUN_SORTS.flatMap((sort): Case[] => [
      ['sort', `${sort} down`, () => page({ sort })],
      ['sort', `${sort} up`, () => page({ sort, descending: false })],
      ['middle page', sort, () => page({ sort, page: middle })],
    ]),
    ...FILTERS.map((filter): Case => [
      'filter and sort',
      Object.keys(filter).join(),
      () => page({ filter, sort: 'peakTokens' }),
    ]),
    ...FACETS.map((by): Case => [`group by ${by}`, 'runs', () => groups({ by })]),
    ...GROUP_SORTS.map((sort): Case => ['group by task', sort, () => groups({ by: 'task', sort })]),
  ]
}

/** Words follow Zipf's law, as in prose and code: the first is in nearly every message, the last in very few. */
const wordOf = (rank: number): string => `w${(rank * 7919).toString(36)}`
const DRAWS = Array.from({ length: 2 ** 20 }, (_, index) => wordOf(Math.floor(200_000 ** (index / 2 ** 20))))

/** Forty calls and 100 KB. Only the system prompt is shared with other runs. */
function textsOf(run: number): string[] {
  const random = randomLcg(run + 1)
  const words = (count: number): string => {
    let made = ''
    for (let left = count; left > 0; left--) made += `${DRAWS[Math.floor(random() * DRAWS.length)]} `
    return made
  }
  return [
    'You are a careful engineer.',
    `${words(160)} needle_${run}`,
    ...Array.from({ length: 80 }, (_, index) => words(index % 2 ? 345 : 60)),
  ]
}

/** As an import writes them. */
const RUNS_PER_BATCH = 160

/** Every text goes through the real index. Nothing is tokenized for a model or analysed, which no search reads. */
async function indexRuns(store: Store, runs: number): Promise<void> {
  await addTableRows(store, runs)
  for (const batch of batches(range(runs), RUNS_PER_BATCH)) {
    const entries = await searchIndex.prepareAll(
      store,
      batch.map((run) => searchTextsOf(textsOf(run))),
    )
    await store.db.$transaction(async (tx) => {
      for (const [index, run] of batch.entries())
        await searchIndex.link(store, tx, runIdOf(run), entries[index] ?? '')
    })
  }
}

/** Snippets are read from stored messages, which only the runs on the first page need. */
async function storeMessages(store: Store, filter: RunFilter): Promise<void> {
  for (const logId of (await pageOfRuns(store, runQuerySchema.parse({ filter }))).ids) {
    const writer = new TextWriter()
    const messages = textsOf(parseInt(logId.slice(8), 16)).map((body, index) => ({
      kind: 'message',
      id: `m${index}`,
      lane: 'main',
      role: 'user',
      parts: [text(body)],
    }))
    const pages = [...batches(messages, PAGE_LENGTH)].map((page, position) => ({
      logId,
      position,
      bytes: pack(JSON.parse(writer.stringify(page))),
    }))
    await writer.flush(store)
    await insertRows(store.db, 'LogPage', pages)
  }
}

const SEARCHES = {
  'one message': 'needle_7',
  'no message': 'absent',
  'rare word': wordOf(20_001),
  'usual word': wordOf(300),
  'commonest word': wordOf(1),
  'shared text': 'careful engineer',
  'three words': `${wordOf(2)} ${wordOf(40)} ${wordOf(900)}`,
  'usual phrase': `"${wordOf(30)} ${wordOf(200)}"`,
  'commonest phrase': `"${wordOf(1)} ${wordOf(2)}"`,
  prefix: `${wordOf(300).slice(0, 4)}*`,
}

const scaled = (count: number): number => Math.round(count * Number(values.scale))
try {
  if (values.only !== 'search') {
    const runs = scaled(100_000)
    await withDatabase(
      `table-${runs}`,
      (store) => addTableRows(store, runs),
      (store) => measure(`A page with ${runs} runs`, tableCases(store, runs), 200),
    )
  }
  if (values.only !== 'table') {
    const runs = scaled(10_000)
    const build = async (store: Store): Promise<void> => {
      await indexRuns(store, runs)
      for (const q of Object.values(SEARCHES)) await storeMessages(store, { q })
    }
    await withDatabase(`search-${runs}`, build, async (store) => {
      const { page } = appRouter.createCaller({ store }).table
      const cases = Object.entries(SEARCHES).map(([kind, q]): Case => [
        kind,
        q,
        () => page({ filter: { q } }),
      ])
      // A change to the project ends what is kept of a search.
      await measure(`A first search with ${runs} runs`, cases, 150, () => touchProject(store, store.db))
      await measure('The same search again, as for another page or sort', cases, 150)
    })
  }
} finally {
  if (!values.keep) rmSync(folder, { recursive: true })
}
