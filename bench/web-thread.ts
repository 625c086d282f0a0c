// What requests on a large run and on a large project cost the web thread, and the server's memory at rest after them and after an import. Linux only.
// npm run build && npm run -s bench -- web-thread [--calls 5000] [--runs 100000] [--megabytes 100]
import { appendFileSync, openAsBlob, readFileSync, statSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { parseArgs } from 'node:util'
import { PleatServer } from '@/e2e/pleat-server'
import { Browser } from '@/server/api/testing/browser'
import { must } from '@/server/common/control'
import { numbering } from '@/server/engine/log'
import { isFinished } from '@/server/store/jobs'
import { closeStore, openStore } from '@/server/store/open'
import { scaledRun } from './scale/corpus'
import { Chats } from './support/chats'
import { megabytesOf } from './support/processes'
import { addTableRows } from './support/table-rows'

/** Threads end after a minute without work. */
const REST_MS = 90_000
const THREAD_START_MS = 10_000
const PROBE_MS = 200

const { values } = parseArgs({
  options: {
    calls: { type: 'string', default: '5000' },
    runs: { type: 'string', default: '100000' },
    megabytes: { type: 'string', default: '100' },
  },
})
const pleat = new PleatServer()
const stallFile = path.join(pleat.folder, 'stall')
const pid = (): number => must(pleat.pid)
const webThreadMs = (): number =>
  parseInt(readFileSync(`/proc/${pid()}/task/${pid()}/schedstat`, 'utf8')) / 1e6
const noteMemory = (when: string): void => console.log(`${Math.round(megabytesOf(pid()))} MB ${when}`)

async function restAfter(work: string): Promise<void> {
  noteMemory(`right after ${work}`)
  await sleep(REST_MS)
  noteMemory(`at rest after ${work}`)
}

/** The longest that the web thread has been held up since this was last asked. */
async function longestStallMs(): Promise<number> {
  await sleep(PROBE_MS)
  process.kill(pid(), 'SIGUSR2')
  await sleep(PROBE_MS)
  return Math.round(Number(readFileSync(stallFile, 'utf8')))
}

async function timeRequests(requests: Readonly<Record<string, () => Promise<unknown>>>): Promise<void> {
  const rows: Record<string, Record<string, number>> = {}
  for (const [name, ask] of Object.entries(requests)) {
    await longestStallMs()
    const [started, cpu] = [performance.now(), webThreadMs()]
    await ask()
    rows[name] = {
      ms: Math.round(performance.now() - started),
      'web thread, CPU ms': Math.round(webThreadMs() - cpu),
      'its longest stall, ms': await longestStallMs(),
    }
  }
  console.table(rows)
}

try {
  const [chats, large, many] = [
    new Chats(),
    path.join(pleat.folder, 'large.json'),
    path.join(pleat.folder, 'many.jsonl'),
  ]
  const trajectory = scaledRun(chats, 0, Number(values.calls))
  writeFileSync(large, JSON.stringify({ format: 'pleat', version: 1, trajectory }))
  do appendFileSync(many, chats.row(40, 2500))
  while (statSync(many).size < Number(values.megabytes) * 1e6)
  const id = must((await pleat.import(large))[0])
  const short = path.join(pleat.folder, 'short.jsonl')
  writeFileSync(short, chats.row(300, 2500))
  const shortId = must((await pleat.import(short))[0])
  const probe = pathToFileURL(path.join(import.meta.dirname, 'support/stall-probe.js'))
  Object.assign(process.env, { NODE_OPTIONS: `--import=${probe.href}`, STALL_FILE: stallFile })
  await pleat.start()
  const browser = new Browser(pleat.url)
  const { api } = browser
  async function get(address: string): Promise<void> {
    const response = await browser.fetch(address)
    const body = await response.text()
    if (!response.ok) throw new Error(`${address}: ${body}`)
  }
  for (const address of ['/runs', `/runs/${id}`, `/api/runs/${id}/skeleton`, '/api/v1/runs'])
    await get(address)
  await api.table.page.query({})
  noteMemory('with the table and a run opened')

  const entries = numbering(trajectory)
  const [call, target] = [
    entries.findLastIndex(({ kind }) => kind === 'call'),
    entries.findIndex(({ kind }) => kind === 'replace'),
  ]
  const grade = {
    id,
    target,
    rubric: 'compression-quality',
    answers: { moment: 4, range: 3, keeps: 5, plan: 2 },
  }
  let queue = ''
  const requests: Record<string, () => Promise<unknown>> = {
    'the run': () => api.runs.get.query({ id }),
    'its windows': () => api.runs.windows.query({ id }),
    'its prices': () => api.prices.forRun.query({ id }),
    'its findings': () => api.findings.list.query({ id }),
    'a find': () => api.runs.seek.query({ id, query: 'module_4711' }),
    "a call's request": () => api.runs.request.query({ id, call }),
    'a cache break': () => api.cache.explain.query({ id, call }),
    'the clues for a what-if': () => api.compare.clues.query({ id }),
    'the defaults for a what-if': () => api.compare.defaults.query({ id }),
    'a new queue': async () =>
      (queue = await api.queues.create.mutate({ name: 'All', rubric: grade.rubric, overlap: 1 })),
    'an item to grade': () => api.queues.exhibit.query({ id: queue, position: 0, width: 1440 }),
    'a grade': () => api.grades.save.mutate(grade),
    'its grades': () => api.grades.list.query({ id }),
    'its comments': () => api.comments.list.query({ id }),
    'its results of replays': () => api.replay.results.query({ id }),
    'its masks for GRPO': () => api.datasets.credit.query({ id }),
    "the API's report": () => get(`/api/v1/runs/${id}/report`),
    "the API's table of calls": () => get(`/api/v1/runs/${id}/calls`),
    "the API's targets": () => get(`/api/v1/runs/${id}/targets`),
    "the API's simulation": () => get(`/api/v1/runs/${id}/simulation?strategy=mask`),
    "the API's export": () => get(`/api/v1/runs/${id}/export`),
  }
  await timeRequests({
    ...requests,
    'its report': () => get(`/api/runs/${id}/report`),
    "a short run's export": () => get(`/api/runs/${shortId}/export`),
    "a short run's report": () => get(`/api/runs/${shortId}/report`),
  })
  await restAfter('those requests')

  const store = await openStore(path.join(pleat.dataDir, 'pleat.db'))
  await addTableRows(store, Number(values.runs))
  await closeStore(store)
  const tableRequests = {
    'a sort of the table': () => api.table.page.query({ sort: 'name' }),
    'its middle page': () => api.table.page.query({ sort: 'duration', page: Number(values.runs) / 200 }),
    'its groups': () => api.table.groups.query({ by: 'task' }),
    'a search': () => api.table.page.query({ filter: { q: 'module_4711' } }),
    'the overview': () => api.usage.overview.query({}),
  }
  console.log(`With ${values.runs} runs: the first request, and then the others once its thread has started.`)
  await timeRequests({ 'the first sort': tableRequests['a sort of the table'] })
  await sleep(THREAD_START_MS)
  await timeRequests(tableRequests)
  await restAfter('those requests')

  const body = new FormData()
  body.set('file', await openAsBlob(many), path.basename(many))
  const { jobId } = (await (await browser.fetch('/api/uploads', { method: 'POST', body })).json()) as {
    jobId: string
  }
  while (!isFinished((await api.jobs.get.query({ id: jobId })).status)) await sleep(1000)
  await restAfter(`an import of ${values.megabytes} MB`)

  pleat.dataDir = path.join(pleat.folder, 'other')
  await pleat.restart(many)
  await get('/runs')
  await restAfter('`pleat serve FILE` on the same file')
} finally {
  await pleat.remove()
}
