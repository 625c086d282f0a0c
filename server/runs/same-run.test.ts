import { readFileSync } from 'node:fs'
import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { hashText } from '@/server/common/hash'
import { anchorOf, findAnchor, findPlace } from '@/server/engine/edits/anchor'
import { text } from '@/server/engine/log'
import { sketch } from '@/server/engine/testing/sketch'
import { jsonl, memoryFiles } from '@/server/formats/testing'
import { claudeSession } from '@/server/formats/testing/sessions'
import { purgeRuns } from '@/server/purge/purge'
import { loadLog } from '@/server/store/log-contents'
import type { Store } from '@/server/store/store'
import { deleteRuns } from '@/server/store/table/changes'
import { testStore } from '@/server/store/testing/test-store'
import { importFiles } from './import'
import { marksOf } from './marks'
import { runRows } from './read'
import { emptyProject, storedLogs } from './testing/projects'
import { chat, importContent } from './testing/runs'
import { trailOf } from './trail'

const fixture = (name: string) =>
  readFileSync(new URL(`../formats/importers/fixtures/${name}`, import.meta.url), 'utf8')

const writing = (args: string, columns: object = {}) => ({
  messages: [
    { role: 'user', content: 'Write it.' },
    { role: 'assistant', tool_calls: [{ id: 'c', function: { name: 'write', arguments: args } }] },
  ],
  ...columns,
})
const saying = (...replies: string[]) => ({
  messages: replies.flatMap((content) => [
    { role: 'user', content: 'Go on.' },
    { role: 'assistant', content },
  ]),
})
const [failed, solved] = [{ outcome: 'failure' }, { outcome: 'success' }]
const START = ['cat a', 'cat b', 'cat c', 'cat d']

describe('two logs', () => {
  it.each<[string, object | string, object | string, number]>([
    ['whose code differs in indentation', writing('{"text":"  x\\n"}'), writing('{"text":"    x\\n"}'), 2],
    ['whose commands differ in a space', writing('rm -rf /tmp'), writing('rm -rf / tmp'), 2],
    ['whose arguments differ in layout', writing('{"a":"\\"","b":1}'), writing('{"a": "\\"",\n "b": 1}'), 1],
    ['alike but for their outcomes', chat(2, 'x', failed), chat(2, 'x', solved), 2],
    ['of which the shorter has an outcome', chat(2, 'x', failed), chat(4, 'x', solved), 2],
    ['of which the shorter hit a limit', chat(2, 'x', { exit_status: 'step limit' }), chat(4, 'x'), 2],
    ['of which the shorter gave its answer', saying('One.'), saying('One.', 'Two.'), 2],
    ['of which the shorter is still at work', chat(2, 'x'), chat(4, 'x', solved), 1],
    ['of one session that part ways', claudeSession([...START, 'x']), claudeSession([...START, 'y', 'z']), 2],
    ['of one session that differ early', claudeSession(['x', ...START]), claudeSession(['y', ...START]), 2],
    ['of one session, early and late', claudeSession(START), claudeSession([...START, 'x']), 1],
  ])('%s', async (_, a, b, runs) => {
    const store = await testStore()
    for (const [first, second] of [
      [a, b],
      [b, a],
    ] as const) {
      const project = emptyProject(store)
      await importContent(project, { 'a/log': first })
      const [before] = await storedLogs(project)
      await importContent(project, { 'b/log': second })
      const logs = await storedLogs(project)
      expect(logs).toHaveLength(runs)
      if (runs === 2) expect(logs.map((log) => marksOf(log))).toContain(marksOf(before!))
      const again = await importContent(project, { 'a/log': first, 'b/log': second })
      expect([again.imported, again.extended]).toEqual([[], []])
    }
  })

  it('are both kept when the shorter has a verdict from tests, or the second took the first one’s place', async () => {
    const store = await testStore()
    const task = { instance_id: 'shop__shop-1' }
    await importContent(store, {
      'a/log': chat(2, 'x', task),
      'a/report': { resolved_ids: [], error_ids: ['shop__shop-1'] },
    })
    await importContent(store, { 'b/log': chat(4, 'x', task) })
    await importContent(store, { 's.jsonl': claudeSession([...START, 'x']) })
    await importContent(store, { 's.jsonl': claudeSession([...START, 'y', 'z']) })
    // The two sessions share their first four calls.
    expect((await runRows(store)).map(({ modelCalls }) => modelCalls).sort()).toEqual([2, 2, 4, 5])
  })
})

describe('a growing log', () => {
  const LOGS = [
    ...['claude-code/1.0.jsonl', 'claude-code/2.1.jsonl', 'claude-code/stream.jsonl'],
    ...['codex/0.20.jsonl', 'codex/0.46.jsonl', 'codex/0.140.jsonl'],
    ...['gemini-cli/checkpoints.jsonl', 'gemini-cli/patches.jsonl', 'openhands/sdk.jsonl'],
    ...['atif/2.0.atif.jsonl', 'atif/2.0.atif-e.jsonl', 'otel/genai.jsonl', 'requests/anthropic.jsonl'],
    ...['scroll/run/call_messages.jsonl', 'openai/rows.jsonl'],
  ].map((name) => [name, fixture(name)] as const)
  const system = { role: 'system', content: 'Be brief.' }
  const loose = jsonl([system, ...chat(2).messages, ...saying('One.', 'Two.').messages])

  it.each([...LOGS, ['a message on each line', loose]])('is stored as by one import: %s', async (_, log) => {
    const store = await testStore()
    const storedAfter = async (ends: readonly number[]) => {
      const project = emptyProject(store)
      for (const end of [...ends, log.length])
        await importContent(project, { 'log.jsonl': log.slice(0, end) })
      return storedLogs(project)
    }
    const once = await storedAfter([])
    const lineEnds = [...log.matchAll(/\n/g)].map(({ index }) => index + 1)
    expect(once.length).toBeGreaterThan(0)
    expect(JSON.stringify(await storedAfter(lineEnds), null, 1)).toBe(JSON.stringify(once, null, 1))
    // Also inside a line, and with an older copy arriving after a newer one.
    const cuts = fc.array(fc.integer({ min: 1, max: log.length }), { minLength: 4, maxLength: 4 })
    for (const ends of fc.sample(cuts, { seed: 16, numRuns: 1 }))
      expect(await storedAfter(ends)).toEqual(once)
  })

  it('stays deleted or purged unless the import was asked for', async () => {
    const store = await testStore()
    const files = (commands: string[]) => memoryFiles({ log: claudeSession(commands) })
    const { id } = (await importFiles(store, files(['a']))).imported[0]!
    await deleteRuns(store, [id])
    for (const commands of [['a'], ['a', 'b']])
      expect((await importFiles(store, files(commands), { restore: false })).imported).toEqual([])
    expect(await runRows(store)).toEqual([])
    await importFiles(store, files(['a']))
    expect(await runRows(store)).toMatchObject([{ id, modelCalls: 2 }])

    await purgeRuns(store, [id])
    expect((await importFiles(store, files(['a', 'b', 'c']), { restore: false })).skipped).toHaveLength(1)
    await importFiles(store, files(['a']))
    await importFiles(store, files(['a', 'b']), { restore: false })
    expect(await runRows(store)).toMatchObject([{ modelCalls: 2 }])
  })
})

describe('a run that the first release stored', () => {
  /** Its identity held a trail and no marks. */
  async function storedEarlier(store: Store, files: Parameters<typeof importContent>[1]) {
    for (const { id } of (await importContent(store, files)).imported) {
      const detail = JSON.stringify({ marks: trailOf(await loadLog(store, id)).join('') })
      await store.db.logIdentity.update({ where: { logId: id }, data: { detail, fingerprint: hashText(id) } })
    }
  }

  it('is known again, grows, and is not overwritten', async () => {
    const store = await testStore()
    const files = { rows: jsonl([chat(2), chat(2), writing('{"text":" x"}')]), session: claudeSession(START) }
    await storedEarlier(store, files)
    const before = await storedLogs(store)
    expect((await importContent(store, files)).duplicates).toHaveLength(4)
    expect((await importContent(store, { renamed: `\uFEFF${files.rows}` })).duplicates).toHaveLength(3)
    const others = { a: writing('{"text":"  x"}'), b: claudeSession([...START.slice(0, 3), 'x', 'y']) }
    expect((await importContent(store, others)).imported).toHaveLength(2)
    expect(await storedLogs(store)).toEqual(expect.arrayContaining(before))
    expect((await importContent(store, { session: claudeSession([...START, 'z']) })).extended).toHaveLength(1)
  })
})

it('finds an anchor by its content, and never on other content', () => {
  const log = sketch('user a1 r1 a2')
  const position = log.events.findLastIndex(({ kind }) => kind === 'message')
  const reply = log.events[position]!
  if (reply.kind !== 'message') throw new Error('Not a message')
  const among = (...events: (typeof reply)[]) => findAnchor({ events }, anchorOf(reply))
  const other = { ...reply, parts: [text('rm -rf tests')] }
  expect(among(other)).toBeUndefined()
  expect(findPlace({ events: [other] }, anchorOf(reply))).toBe(0)
  expect(findAnchor({ events: [other] }, { id: reply.id, hash: '' })).toBe(0)
  expect(among(other, { ...reply, id: 'moved' })).toBe(1)
  expect(among({ ...reply, id: 'x' }, { ...reply, id: 'y' })).toBeUndefined()
  expect(among({ ...reply, parts: [...reply.parts, text('And more.')] })).toBe(0)
})
