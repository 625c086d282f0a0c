import { expect, it } from 'vitest'
import { moveJob } from '@/server/jobs/kinds/move'
import { enqueue } from '@/server/jobs/queue'
import { runOne } from '@/server/jobs/runner'
import { memoryFiles } from '@/server/formats/testing'
import { importFiles } from '@/server/runs/import'
import { purgeRuns, purgeSecret } from '@/server/purge/purge'
import { branchOf, chat, importContent, summaryAfter } from '@/server/runs/testing/runs'
import { claimJob, updateJob } from '@/server/store/job-claims'
import { loadLog } from '@/server/store/log-contents'
import { getJob, insertJob } from '@/server/store/jobs'
import { openJournal } from '@/server/store/journal'
import { inProject, saveProject } from '@/server/store/projects'
import { sourcePathsOf } from '@/server/store/sources'
import { matchingRunIds } from '@/server/store/table/filter'
import { tablesWith } from '@/server/store/testing/tables-with'
import { testStore } from '@/server/store/testing/test-store'

const PIECE = 'zq81x'
const SECRET = `${PIECE.repeat(12)}/"end`

it('an import quotes no piece of a purged secret, and still quotes a clean log', async () => {
  const store = await testStore()
  await purgeSecret(store, SECRET)
  const log = (topic: string, ...broken: string[]) =>
    [JSON.stringify(chat(1, topic)), ...broken, JSON.stringify(chat(2, `${topic} again`))].join('\n')
  const report = await importContent(store, {
    'leaky.jsonl': log('one', `export KEY=${SECRET}`, `{"key": ${SECRET}}`, `{"key": "${SECRET}"}`),
    'clean.jsonl': log('two', 'Killed by the harness'),
    'key.txt': SECRET,
    'keys.json': JSON.stringify({ [SECRET]: 1 }),
  })
  expect([report.imported.length, report.failed.length]).toEqual([4, 2])
  expect(report.warnings).toContainEqual({
    path: 'leaky.jsonl',
    line: 2,
    message: expect.stringContaining('Not JSON'),
  })
  expect(JSON.stringify(report)).toContain('Killed by the harness')
  expect(JSON.stringify(report)).not.toContain(PIECE)
  expect(await tablesWith(store, PIECE)).toEqual([])
})

it('an import that is under way stores nothing of a secret that is purged meanwhile', async () => {
  const store = await testStore()
  const [leaky] = memoryFiles({ 'leaky.json': chat(2, SECRET) })
  let purging: Promise<unknown> | undefined
  // The file is first read once the import has seen that nothing was purged.
  async function* raw(start?: number, end?: number) {
    await (purging ??= purgeSecret(store, SECRET))
    yield* leaky!.raw(start, end)
  }
  const { imported } = await importFiles(store, [{ ...leaky!, raw }])
  expect([imported.length, purging !== undefined, await tablesWith(store, PIECE)]).toEqual([1, true, []])
})

it('a job keeps no purged secret in its row or its journal', async () => {
  const store = await testStore()
  await purgeSecret(store, SECRET)
  const id = await insertJob(store, 'any', null)
  const claim = await claimJob(store, { id, kinds: ['any'] })
  expect(await openJournal(store, id).once('reply', () => `It is ${SECRET}.`)).toBe('It is [purged].')
  const news = { progress: { done: 1, message: SECRET }, partial: [SECRET], error: SECRET }
  await updateJob(claim!, { status: 'failed', result: { said: SECRET }, ...news })
  expect([(await getJob(store, id)).result, await tablesWith(store, PIECE)]).toEqual([
    { said: '[purged]' },
    [],
  ])
})

it('a run is not moved into a project that purged its secret, until it is purged where it is', async () => {
  const store = await testStore()
  await saveProject(store, 'Other')
  const other = await inProject(store, 'other')
  await purgeSecret(other, SECRET)
  const add = async (topic: string, rest = '') =>
    (await importContent(store, { [`${topic.length}.jsonl`]: JSON.stringify(chat(3, topic)) + rest }))
      .imported[0]!.id
  const ids = [
    await add(SECRET),
    await add('a branch'),
    await add('a file', `\n${'word '.repeat(20)}${SECRET}`),
    await add('nothing'),
  ]
  await branchOf(store, ids[1]!, summaryAfter(2, `It is ${SECRET}.`))
  async function move() {
    const id = await enqueue(store, 'move', { ids, to: 'other' })
    await runOne(store, { move: moveJob }, id)
    return getJob(store, id)
  }
  expect((await move()).error).toMatch(/^Moved 1 of 4\. A secret that was purged .* is in 3 of them/)
  expect(await matchingRunIds(other, {})).toEqual([ids[3]])
  await purgeSecret(store, SECRET)
  expect((await move()).result).toEqual({ moved: 4, twins: 0 })
})

it.each([
  ['before', [chat(3, PIECE), chat(2, 'other')]],
  ['after', [chat(2, 'other'), chat(3, PIECE)]],
])('a purged run is not left in a file that had its duplicate %s a new run', async (_, rows) => {
  const store = await testStore()
  const first = await importContent(store, {
    'alone.json': JSON.stringify(chat(3, PIECE)),
    'apart.json': JSON.stringify(chat(2, 'apart')),
  })
  const [run, apart] = first.imported.map(({ id }) => id) as [string, string]
  const both = await importContent(store, { 'both.jsonl': rows.map((row) => JSON.stringify(row)).join('\n') })
  expect(both.duplicates.map(({ id }) => id)).toEqual([run])
  expect(await sourcePathsOf(store, run)).toEqual(['alone.json'])

  expect((await purgeRuns(store, [run])).sources).toBe(2)
  expect(await tablesWith(store, PIECE)).toEqual([])
  expect(await sourcePathsOf(store, both.imported[0]!.id)).toEqual([])
  expect(await sourcePathsOf(store, apart)).toEqual(['apart.json'])
})

it('a purged run is not left in a file whose import was cancelled before it', async () => {
  const store = await testStore()
  const lines = (...rows: object[]) => rows.map((row) => JSON.stringify(row)).join('\n')
  const others = Array.from({ length: 20 }, (_, row) => chat(1, `topic ${row}`))
  let looks = 0
  const signal = Object.defineProperty(new AbortController().signal, 'aborted', { get: () => ++looks > 8 })
  const { imported } = await importFiles(
    store,
    memoryFiles({ 'many.jsonl': lines(...others, chat(3, PIECE)) }),
    { signal },
  )
  expect(imported.length).toBeLessThan(20)
  expect(await sourcePathsOf(store, imported[0]!.id)).toEqual(['many.jsonl'])
  const later = await importContent(store, {
    'alone.json': lines(chat(3, PIECE)),
    'twin.json': lines(chat(3, 'another')),
  })

  await purgeRuns(store, [later.imported[0]!.id])
  expect(await tablesWith(store, PIECE)).toEqual([])
  expect(await sourcePathsOf(store, later.imported[1]!.id)).toEqual(['twin.json'])
})

it.each(['first', 'last'])('a watched file is not kept with a purged run as its %s row', async (place) => {
  const store = await testStore()
  const leak = JSON.stringify(chat(3, PIECE))
  await purgeRuns(store, [(await importContent(store, { 'runs.jsonl': leak })).imported[0]!.id])
  const rows = [leak, JSON.stringify(chat(2, 'new'))]
  const grown = memoryFiles({ 'runs.jsonl': (place === 'first' ? rows : rows.reverse()).join('\n') })
  const { imported, skipped, failed } = await importFiles(store, grown, { restore: false })
  expect([imported.length, skipped.length, failed]).toEqual([1, 1, []])
  expect(await tablesWith(store, PIECE)).toEqual([])
})

it('a secret is purged in Base64, at any offset and across a line break, and stays so', async () => {
  const encoded = (offset: number) => Buffer.from(`${'?'.repeat(offset)}${SECRET}\n`).toString('base64')
  const wrapped = (text: string) => text.replace(/.{76}/g, '$&\n')
  const forms = [
    ...[0, 1, 2].map(encoded),
    wrapped(encoded(50)),
    Buffer.from(`???${SECRET}`).toString('base64url'),
  ]
  const store = await testStore()
  const importAll = (round: string) =>
    importContent(
      store,
      Object.fromEntries(
        forms.map((form, at) => [
          `${round}${at}.json`,
          JSON.stringify(chat(1, `${round} ${at}: ${form} ok`)),
        ]),
      ),
    )
  const before = await importAll('before')
  expect((await purgeSecret(store, SECRET)).runs).toHaveLength(forms.length)
  const after = await importAll('after')
  for (const { id } of [...before.imported, ...after.imported]) {
    const text = JSON.stringify(await loadLog(store, id))
    expect(text).toMatch(/Fix \w+ \d: [\w/+=]{0,80}\[purged\][\w=]{0,8} ok\./)
    expect(await sourcePathsOf(store, id)).toEqual([])
  }
  expect(after.imported).toHaveLength(forms.length)
})
