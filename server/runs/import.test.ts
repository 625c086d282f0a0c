import { buffer } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import { expect, it } from 'vitest'
import { jsonl, memoryFiles } from '@/server/formats/testing'
import { sourcesOf } from '@/server/store/sources'
import { onPostgres, testStore } from '@/server/store/testing/test-store'
import { importFiles } from './import'
import { runRows, viewRun } from './read'
import { chat, importContent } from './testing/runs'

it('knows a run again under any name or encoding, and keeps the first file byte for byte', async () => {
  const store = await testStore()
  const original = Buffer.from(
    `\uFEFF${JSON.stringify(chat(3), null, 2).replaceAll('\n', '\r\n')}`,
    'utf16le',
  )
  const { imported } = await importContent(store, { 'a.json': original })
  const again = await importContent(store, {
    'b.txt': chat(3),
    'c.gz': gzipSync(jsonl([chat(3)])),
    d: chat(3).messages,
  })
  expect(again.imported).toEqual([])
  expect(again.duplicates.map(({ id }) => id)).toEqual(Array(3).fill(imported[0]!.id))

  const [source] = await sourcesOf(store, imported[0]!.id)
  expect(await buffer(source!.read())).toEqual(original)
  expect(await store.db.source.count()).toBe(1)
})

it('takes each row of a file for its own run, even one that repeats or continues another', async () => {
  const store = await testStore()
  const rows = [chat(2), chat(3), chat(1), chat(3)]
  const first = await importContent(store, { 'rows.jsonl': jsonl(rows) })
  expect(first.imported).toHaveLength(4)
  const second = await importContent(store, { 'rows.jsonl': jsonl([...rows, chat(4)]) })
  expect(second.duplicates.map(({ id }) => id)).toEqual(first.imported.map(({ id }) => id))
  expect([second.imported.length, second.extended.length]).toEqual([1, 0])
})

it('takes an outcome that arrives with a second import', async () => {
  const store = await testStore()
  const log = chat(2, 'a bug', { instance_id: 'shop__shop-12' })
  await importContent(store, { 'runs/one.json': log })
  const report = await importContent(store, { 'runs/one.json': { ...log, resolved: true } })
  expect(report.duplicates).toMatchObject([{ updated: true }])
  expect(await runRows(store)).toMatchObject([{ outcome: 'success' }])
})

it('stores what is sound, and reports the rest', async () => {
  const store = await testStore()
  const report = await importContent(store, {
    'empty.json': '',
    'logs/notes.md': '# Notes',
    'logs/rows.jsonl': `${jsonl([chat(1, 'x')])}{"messages": oops}\n${jsonl([chat(1, 'y')])}`,
  })
  expect(report).toMatchObject({
    imported: [{ path: 'logs/rows.jsonl' }, { path: 'logs/rows.jsonl' }],
    failed: [{ path: 'empty.json', error: expect.stringMatching(/empty/) }],
    skipped: [{ path: 'logs/notes.md' }],
    warnings: [{ path: 'logs/rows.jsonl', line: 2 }],
  })
})

it('shows the warning about a cut-off log on its run, until the log is finished', async () => {
  const store = await testStore()
  const log = jsonl(chat(3).messages)
  const { id } = (await importContent(store, { 'live.jsonl': log.slice(0, -20) })).imported[0]!
  expect((await viewRun(store, id)).warnings).toEqual([expect.stringMatching(/^Line 8: /)])
  expect((await importContent(store, { 'live.jsonl': log })).extended).toMatchObject([{ id }])
  expect(await viewRun(store, id)).toMatchObject({ warnings: [], sources: ['live.jsonl'] })
})

it.skipIf(onPostgres())('says once that the disk is full, and can go on when it is not', async () => {
  const store = await testStore()
  const files = { 'rows.jsonl': jsonl(Array.from({ length: 30 }, (_, row) => chat(8, `bug ${row}`))) }
  const [{ page_count: pages }] = await store.db.$queryRaw<[{ page_count: number }]>`PRAGMA page_count`
  await store.db.$queryRawUnsafe(`PRAGMA max_page_count = ${pages + 4}`)
  const full = await importContent(store, files)
  expect(full.failed).toEqual([
    { path: 'rows.jsonl', error: 'The disk is full. Free some space and try again.' },
  ])
  expect(await runRows(store)).toHaveLength(full.imported.length)

  await store.db.$queryRawUnsafe('PRAGMA max_page_count = 1000000')
  expect((await importContent(store, files)).imported).toHaveLength(30 - full.imported.length)
})

it('stops when it is cancelled', async () => {
  const store = await testStore()
  const cancel = new AbortController()
  const onProgress = (_done: number, _total: number, path: string) => path === 'b' && cancel.abort()
  const files = memoryFiles({ a: chat(1, 'a'), b: chat(1, 'b'), c: chat(1, 'c') })
  const report = await importFiles(store, files, { signal: cancel.signal, onProgress })
  expect(report.imported.map(({ path }) => path)).toEqual(['a'])
})
