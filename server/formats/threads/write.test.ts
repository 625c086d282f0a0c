import { readdirSync, readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { text, type Header } from '@/server/engine/log'
import { isRecord } from '../chat/json'
import { detect } from '../detect'
import { memoryFile } from '../testing'
import { corpusPath, needsCorpus } from '../testing/corpus'
import { samplePath } from './testing/samples'
import { Thread } from './thread'
import { ThreadWriter } from './write'

const HEADER: Header = { name: '', format: 'test', fidelity: 'rebuilt' }

/** Holds what one writer makes of a log after each line to what a new one does. False if it is not read by the line. */
async function expectSameWritings(path: string, reach: number, every = 1) {
  const file = memoryFile('log.jsonl', readFileSync(path))
  const found = await detect(file)
  const open = () =>
    found.kind === 'log' && found.importer.follow?.(file, { warn() {}, columns: {}, companions: [] })
  const [resumed, whole] = [await open(), await open()]
  if (!resumed || !whole) return false
  let writer = new ThreadWriter(reach)
  const finished = async (reader: typeof whole, writer?: ThreadWriter) => {
    try {
      return await reader.finish(writer)
    } catch (error) {
      return String(error)
    }
  }
  for await (const { value, line } of file.records(() => undefined)) {
    if (!isRecord(value)) continue
    for (const reader of [resumed, whole]) await reader.add(value, line)
    const run = await finished(resumed, writer)
    if (typeof run === 'string') writer = new ThreadWriter(reach)
    if (line % every === 0) expect(run, `${path}:${line}`).toEqual(await finished(whole))
  }
  return true
}

it('goes on from its last entries to the log that a new writer gives', async () => {
  let logs = 0
  for (const name of readdirSync(samplePath(''), { recursive: true, encoding: 'utf8' }))
    if (name.endsWith('.jsonl')) logs += Number(await expectSameWritings(samplePath(name), 8))
  expect(logs).toBeGreaterThan(20)
})

it.for(['claude-code/two-compactions-2.1.14.jsonl', 'codex/compacted-0.118.jsonl'])(
  'does so in the real %s',
  { timeout: 60_000 },
  async (name, context) => {
    needsCorpus(context)
    expect(await expectSameWritings(corpusPath(name), 16, 50)).toBe(true)
  },
)

it('writes only the last entries again, until a thread is rewound or gains an entry from long before', () => {
  const [main, agent, late] = [new Thread(''), new Thread('a', 'subagent'), new Thread('b', 'subagent')]
  const writer = new ThreadWriter(2)
  let written: number[] = []
  const say = (thread: Thread, time: number) =>
    thread.add(time, (lane) => {
      written.push(time)
      lane.message({ role: 'user', parts: [text(`${time}`)] })
    })
  const write = () => {
    written = []
    writer.write([main, agent, late], HEADER)
    return written
  }
  const first = say(main, 1)
  for (const time of [2, 3, 4]) agent.start = say(main, time)
  expect(write()).toEqual([1, 2, 3, 4])
  say(agent, 6)
  say(main, 5)
  expect(write()).toEqual([3, 4, 5, 6])
  say(agent, 7)
  expect(write()).toEqual([5, 6, 7])
  say(late, 2.5)
  expect(write()).toEqual([1, 2, 2.5, 3, 4, 5, 6, 7])
  main.head = first
  say(main, 8)
  expect(write()).toHaveLength(9)
  say(main, 9)
  expect(write()).toEqual([7, 8, 9])
})
