// The store's answers on a run of 5,000 calls and 50 MB, through the API's router and without HTTP.
// npm run -s bench -- large-run
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { appRouter } from '@/server/api/root'
import { must } from '@/server/common/control'
import { openPaths } from '@/server/formats/read'
import { createBranch, editFromDraft } from '@/server/runs/branches'
import { importFiles } from '@/server/runs/import'
import { readPackedPart } from '@/server/store/log-contents'
import { closeStore, openStore } from '@/server/store/open'
import { Chats } from './support/chats'

const rows: Record<string, { medianMs: number; cpuMs: number }> = {}

async function time<T>(name: string, task: (round: number) => Promise<T>, rounds = 1): Promise<T> {
  const times = []
  const cpu = process.cpuUsage()
  let result: T | undefined
  for (let round = 0; round < rounds; round++) {
    const started = performance.now()
    result = await task(round)
    times.push(performance.now() - started)
  }
  const { user, system } = process.cpuUsage(cpu)
  const median = must(times.sort((a, b) => a - b)[rounds >> 1])
  rows[name] = {
    medianMs: Number(median.toFixed(1)),
    cpuMs: Number(((user + system) / 1000 / rounds).toFixed(1)),
  }
  return must(result)
}

const folder = mkdtempSync(path.join(tmpdir(), 'pleat-bench-'))
const store = await openStore(path.join(folder, 'pleat.db'))
try {
  const file = path.join(folder, 'run.jsonl')
  writeFileSync(file, new Chats().row(5000, 9500))
  const { runs } = appRouter.createCaller({ store })
  const { id } = must((await time('import', () => importFiles(store, openPaths([file])))).imported[0])
  const screen = (round: number): number[] => Array.from({ length: 30 }, (_, index) => round * 290 + index)

  await time('runs.get', () => runs.get({ id }), 50)
  const { part: skeleton } = await time('skeleton', () => readPackedPart(store, id, 'skeleton'), 20)
  await time('runs.contents, 1 number', (round) => runs.contents({ id, numbers: [round * 297 + 4] }), 50)
  await time(
    'runs.contents, 30 numbers',
    (round) => runs.contents({ id, numbers: screen(round), limit: 4000 }),
    50,
  )
  await time('runs.find, first', () => runs.find({ id, query: 'Cache(777' }))
  await time('runs.find, again', (round) => runs.find({ id, query: `token_${round}` }), 9)
  await time('a new branch', async () => {
    const draft = {
      kind: 'manage_context',
      lane: 'main',
      afterStep: 2500,
      think: '',
      summary: 'So far.',
    } as const
    return createBranch(store, { parent: id, edits: [await editFromDraft(store, id, draft)] })
  })
  console.table(rows)
  console.log(`The skeleton is sent as ${Math.round(skeleton.length / 1000)} KB.`)
} finally {
  await closeStore(store)
  rmSync(folder, { recursive: true })
}
