import { cpSync, mkdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { buffer } from 'node:stream/consumers'
import { expect, it, onTestFinished } from 'vitest'
import { bundledCli } from '@/server/cli/testing/pleat'
import { sketch } from '@/server/engine/testing/sketch'
import type { SourceFile } from '@/server/formats/importer'
import { openPaths } from '@/server/formats/read'
import { jsonl, memoryFiles } from '@/server/formats/testing'
import { claudeSession, SESSION } from '@/server/formats/testing/sessions'
import { importFiles, type ImportOptions } from '@/server/runs/import'
import { ImportThreads } from '@/server/runs/importing/threads'
import { chat, importContent } from '@/server/runs/testing/runs'
import { addErased } from './erased'
import { loadLog } from './log-contents'
import { sourcesOf } from './sources'
import type { Store } from './store'
import { deleteRuns } from './table/changes'
import { testFolder, testStore } from './testing/test-store'

const FIXTURES = path.join(import.meta.dirname, '../formats/importers/fixtures')

/** Every row that an import writes for a run, less what depends on the time or on chance. */
async function rowsIn(store: Store) {
  const words = new Map((await store.db.searchText.findMany()).map(({ id, hash }) => [`${id}`, hash]))
  const related = { identity: true, made: true, search: true, usage: true }
  const lists = { ties: true, callKeys: true, parts: true, pages: true, reviews: true }
  const runs = await store.db.log.findMany({
    include: { ...related, ...lists },
    orderBy: { createdAt: 'asc' },
  })
  const plain = (value: unknown) =>
    JSON.stringify(value, (key, field) => {
      if (/^(id|logId|runId|createdAt|updatedAt|revision|edition)$/.test(key)) return undefined
      if (key === 'textIds') return field.split(',').map((id: string) => words.get(id))
      return field instanceof Uint8Array ? Buffer.from(field).toString('base64') : field
    })
  const all = []
  for (const run of runs) {
    const sources = []
    for (const source of await sourcesOf(store, run.id))
      sources.push(`${source.path} ${await buffer(source.read())}`)
    const columns = Object.entries(run).map(([key, value]) =>
      Array.isArray(value) ? [key, value.map(plain).sort()] : [key, plain({ [key]: value })],
    )
    all.push({ ...Object.fromEntries(columns), sources: sources.sort(), log: await loadLog(store, run.id) })
  }
  return all.sort((a, b) => (a.identity < b.identity ? -1 : 1))
}

it('stores the same rows in batches and from threads as it does run by run', async () => {
  bundledCli()
  const folder = testFolder()
  for (const format of ['claude-code', 'codex', 'atif', 'openai'])
    cpSync(`${FIXTURES}/${format}`, `${folder}/${format}`, { recursive: true })
  // Versions of one run, a copy, and a session that repeats another's calls, all close enough to share a batch.
  const files = {
    'v1.json': JSON.stringify(chat(1)),
    'v2.json': JSON.stringify(chat(3)),
    'v3.json': JSON.stringify(chat(3)),
    'w-rows.jsonl': jsonl([chat(2, 'x'), chat(2, 'x'), chat(3, 'x')]),
    'x.jsonl': claudeSession(['ls', 'make']),
    'y.jsonl': claudeSession(['ls', 'make', 'test']).replaceAll(SESSION, SESSION.replace(/^1/, '9')),
  }
  for (const [name, content] of Object.entries(files)) writeFileSync(`${folder}/${name}`, content)

  const results = []
  for (const threads of [undefined, 0, 2]) {
    const store = await testStore()
    // Where a run was purged, a watched folder's runs are looked at one by one.
    if (threads === undefined) await addErased(store, ['a key'])
    const report = await importFiles(store, openPaths([folder]), { threads, restore: false })
    const paths = Object.values(report).map((entries) =>
      entries.map(({ path }: { path: string }) => path).sort(),
    )
    results.push({ paths, rows: await rowsIn(store) })
  }
  expect(results[0]!.rows.length).toBeGreaterThan(10)
  expect(results[1]).toEqual(results[0])
  expect(results[2]).toEqual(results[0])
})

it('has a thread read a log by itself, and give back one that needs its neighbours', async () => {
  bundledCli()
  const threads = new ImportThreads(1)
  onTestFinished(() => threads.close())
  const logOf = (format: string, content: string | Buffer) => ({
    format,
    files: [
      {
        path: 'logs/a.json',
        foundIn: undefined,
        size: content.length,
        content: new Uint8Array(Buffer.from(content)),
      },
    ],
  })
  const logs = [
    logOf('openai', JSON.stringify(chat(2))),
    logOf('openai', JSON.stringify(chat(2, 'x', { task_id: 't' }))),
  ]
  expect(await threads.read({ logs, columns: {}, prices: [] })).toMatchObject([
    { outcomes: [{ kind: 'packed', run: { log: { summary: { modelCalls: 2 } } } }] },
    undefined,
  ])
  const runs = [{ log: sketch('user a1'), warnings: [] }]
  expect(await threads.pack({ runs, prices: [] })).toMatchObject([{ log: { summary: { modelCalls: 1 } } }])
})

it('leaves no run of a batch whose transaction fails, and says so for each file', async () => {
  const store = await testStore()
  await store.db.$executeRawUnsafe('ALTER TABLE "LogSource" RENAME TO "Away"')
  const files = { 'a.json': chat(1, 'a'), 'b.json': chat(1, 'b') }
  const { imported, failed } = await importContent(store, files)
  expect([imported.length, failed.length, await store.db.log.count()]).toEqual([0, 2, 0])
  await store.db.$executeRawUnsafe('ALTER TABLE "Away" RENAME TO "LogSource"')
  expect((await importContent(store, files)).imported).toHaveLength(2)
})

it('stores each run once when two imports of the same files race', async () => {
  const store = await testStore()
  const files = Object.fromEntries(
    Array.from({ length: 12 }, (_, index) => [`${index}.json`, chat(1, `${index}`)]),
  )
  const reports = await Promise.all([1, 2].map(() => importFiles(store, memoryFiles(files))))
  expect(reports.flatMap(({ imported }) => imported)).toHaveLength(12)
  expect([reports.flatMap(({ failed }) => failed), await store.db.log.count()]).toEqual([[], 12])
})

it('reads a file in a folder again only if something about it has changed', async () => {
  const [store, folder] = [await testStore(), testFolder()]
  const write = (name: string, content: string) => {
    mkdirSync(path.dirname(`${folder}/${name}`), { recursive: true })
    writeFileSync(`${folder}/${name}`, content)
    // The same time each time, as a program that restores times would leave it.
    utimesSync(`${folder}/${name}`, 1e9, 1e9)
  }
  const again = async (options?: ImportOptions) => {
    const read = new Set<string>()
    const files: SourceFile[] = []
    for await (const file of openPaths([folder]))
      files.push({ ...file, raw: (...range) => (read.add(path.basename(file.path)), file.raw(...range)) })
    const { imported, extended, duplicates } = await importFiles(store, files, options)
    return {
      read: [...read].filter((name) => !name.startsWith('agent-')).sort(),
      counts: [imported.length, extended.length, duplicates.length],
      duplicates,
    }
  }
  write('a.json', JSON.stringify(chat(2, 'one', { instance_id: 'shop-1' })))
  write(`${SESSION}.jsonl`, claudeSession(['ls']))
  expect(await again()).toMatchObject({ counts: [2, 0, 0] })
  const { duplicates, ...unchanged } = await again()
  expect(unchanged).toEqual({ read: [], counts: [0, 0, 2] })

  write(`${SESSION}/subagents/agent-a1.jsonl`, claudeSession(['pwd'], 'a1'))
  expect(await again()).toMatchObject({ read: [`${SESSION}.jsonl`], counts: [0, 1, 1] })

  await deleteRuns(store, [duplicates.find(({ path }) => path.endsWith('a.json'))!.id])
  expect(await again()).toMatchObject({ read: ['a.json'], counts: [1, 0, 1] })

  write('a.json', readFileSync(`${folder}/a.json`, 'utf8').replaceAll('on one', 'on two'))
  expect(await again()).toMatchObject({ read: ['a.json'], counts: [1, 0, 1] })

  expect((await again({ columns: { model: 'engine' } })).read).toHaveLength(2)
  write('results.json', JSON.stringify({ resolved_ids: ['shop-1'] }))
  await again({ columns: { model: 'engine' } })
  expect(await store.db.log.count({ where: { outcome: 'success' } })).toBe(1)
})
