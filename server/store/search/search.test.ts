import { range } from 'd3-array'
import fc from 'fast-check'
import { expect, it } from 'vitest'
import { contentsOf } from '@/server/runs/contents'
import { findInRun } from '@/server/runs/find'
import { runQuerySchema } from '@/server/runs/shared/run-query'
import { tablePage } from '@/server/runs/table'
import { chat, importContent, storeSketch } from '@/server/runs/testing/runs'
import { phrasesOf } from '../shared/search/words'
import type { Store } from '../store'
import { onPostgres, testStore } from '../testing/test-store'
import { searchIndex } from './search'
import { wordsIn } from './word-index'

const search = async (store: Store, q: string) =>
  (await tablePage(store, runQuerySchema.parse({ filter: { q } }))).rows

const MESSAGES = [
  { role: 'user', content: 'Why does parse_offset("+05:30") fail? Спасибо. 解析时区出错了' },
  {
    role: 'assistant',
    tool_calls: [
      { id: 'c', type: 'function', function: { name: 'bash', arguments: '{"cmd":"cd src\\npytest"}' } },
    ],
  },
  {
    role: 'tool',
    tool_call_id: 'c',
    content: `${'filler '.repeat(99)}\0 \u001b[31mValueError\u001b[0m: NOT a zone`,
  },
  { role: 'assistant', content: 'The zone has a colon.' },
]

async function stored() {
  const store = await testStore()
  await importContent(store, {
    'a.json': JSON.stringify({ name: 'a', messages: MESSAGES }),
    'b.json': JSON.stringify(chat(2)),
  })
  return store
}

it('lands on the message, with words that the run’s own find marks', async () => {
  const store = await stored()
  const matches = {
    valueerror: 'ValueError',
    parse_offset: 'parse_offset',
    '+05:30': '05:30',
    спасибо: 'Спасибо',
    时区: '时区',
    pytest: 'pytest',
    'NOT a zone': 'NOT a zone',
    'colon zone': 'colon',
    'value*': 'Value',
  }
  for (const [q, match] of Object.entries(matches)) {
    const rows = await search(store, q)
    expect(rows, q).toMatchObject([{ name: 'a', hit: { match, count: 1 } }])
    expect((await findInRun(store, rows[0]!.id, match)).map(({ number }) => number)).toContain(
      rows[0]!.hit!.first,
    )
  }
  expect(await search(store, 'zone')).toMatchObject([{ hit: { count: 2, after: '' } }])
  for (const q of ['"colon zone"', 'value', 'pytest colon', 'zone OR bug'])
    expect(await search(store, q), q).toEqual([])
})

it('finds words and phrases anywhere in a long text that repeats itself', async () => {
  const store = await testStore()
  const numbers = Array.from({ length: 17_000 }, (_, index) => `n${index}`).join(' ')
  const long = 'Q'.repeat(3000)
  const content = `opening ${'again '.repeat(600)}enough ${numbers} ${long}a ΟΔΟΣ`
  await importContent(store, {
    'a.json': JSON.stringify({ messages: [{ role: 'user', content }, MESSAGES[3]] }),
  })
  const across = Array.from({ length: 30 }, (_, index) => `"n${15_700 + index * 10} n${15_701 + index * 10}"`)
  for (const q of [
    '"again again enough"',
    'opening n16999',
    '"n16998 n16999"',
    across.slice(0, 15).join(' '),
    across.slice(15).join(' '),
    'qqq*',
    'οδοσ',
  ])
    expect(await search(store, q), q).toHaveLength(1)
  for (const q of ['"enough again"', '"n16999 n16998"', 'Q'.repeat(200)])
    expect(await search(store, q), q).toEqual([])
})

it('finds a summary', async () => {
  const store = await testStore()
  const { id } = await storeSketch(store, 'user a1 r1 replace(a1..r1 -> s1) a2')
  const [row] = await search(store, 's1')
  expect(await contentsOf(store, id, [row!.hit!.first])).toMatchObject([{ tag: 'summary' }])
})

it('indexes a text once, for every run that has it, and follows a run that grows', async () => {
  const store = await testStore()
  const importChat = (steps: number, columns: object) =>
    importContent(store, { 'a.json': JSON.stringify(chat(steps, 'x', columns)) })
  await importChat(2, { task_id: 'one' })
  const texts = await store.db.searchText.count()
  await importChat(2, { task_id: 'two' })
  expect(await store.db.searchText.count()).toBe(texts)
  expect(await search(store, '"Output 1"')).toHaveLength(2)
  expect((await importChat(3, { task_id: 'two' })).extended).toHaveLength(1)
  expect(await search(store, '"Output 2"')).toMatchObject([{ task: 'two' }])
})

it('takes any text as a query', async () => {
  const store = await stored()
  const pieces = [
    '"',
    '*',
    '(',
    ')',
    ' ',
    'AND',
    'NEAR',
    '-',
    '^',
    ':',
    '\\',
    "'",
    '%',
    '\0',
    '\ud800',
    '\u0301',
    'zone',
    '区',
    '😀',
  ]
  const query = fc.array(fc.constantFrom(...pieces), { maxLength: 8 }).map((parts) => parts.join(''))
  let hits = 0
  const property = fc.asyncProperty(query, async (q) => {
    for (const { hit } of await search(store, q)) if (hit && ++hits) expect(hit.match).not.toBe('')
  })
  await fc.assert(property, { seed: 1, numRuns: 200 })
  expect(hits).toBeGreaterThan(0)
})

it('finds every run, and counts every match, of a phrase so common that a sample is searched first', async () => {
  const store = await testStore()
  // The first runs have the phrase in many messages, and the others in one or in none.
  const step = (run: number) => (run < 30 ? 3 : 700)
  const hasPhrase = (run: number, number: number) => run % 7 !== 6 && number % step(run) === run % step(run)
  const [runs, numbers] = [range(60), range(700)]
  const ids = []
  for (const run of runs) {
    const { id } = await storeSketch(store, `user a1:${run + 1}`, { task: `${run}` })
    const texts = numbers.map(
      (number) => `${hasPhrase(run, number) ? 'red fox' : 'fox red'} ${run} ${number}`,
    )
    await searchIndex.link(store, store.db, id, await searchIndex.prepare(store, texts))
    ids.push(id)
  }
  const phrases = phrasesOf('"red fox"')
  expect('complete' in (await wordsIn(store).match(store, phrases))).toBe(!onPostgres())
  const expected = ids.flatMap((id, run) => {
    const held = numbers.filter((number) => hasPhrase(run, number))
    return held.length > 0 ? [[id, { first: held[0], count: held.length }] as const] : []
  })
  const found = (await searchIndex.find(store, phrases))!
  expect(JSON.parse(found.runIds).sort()).toEqual(expected.map(([id]) => id).sort())
  expect(await found.matchesOf([ids[20]!, ids[21]!])).toEqual(new Map([[ids[21], { first: 0, count: 234 }]]))
  expect(await found.matchesOf(ids)).toEqual(new Map(expected))
})

it('stores and finds a run of thousands of different messages', async () => {
  const store = await testStore()
  const messages = Array.from({ length: 2000 }, (_, index) => ({
    role: index % 2 ? 'assistant' : 'user',
    content: `word${index}`,
  }))
  expect((await importContent(store, { 'long.json': JSON.stringify({ messages }) })).failed).toEqual([])
  expect(await search(store, 'word1999')).toMatchObject([{ hit: { count: 1, match: 'word1999' } }])
})
