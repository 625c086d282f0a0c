import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { countsOf, textOf, type Log } from '@/server/engine/log'
import type { JsonRecord } from '../../chat/json'
import { readMessages } from '../../chat/message'
import { collect } from '../../input/bytes'
import { cleanRuns, fixturePath, fixtureRuns } from '../../requests/testing/samples'
import { eventsOf, lineOf, sentTo, shapeOf } from '../../requests/testing/wire'
import { memoryFile, readRuns } from '../../testing'

const fixture = (name: string) => readFileSync(fixturePath(`scroll/${name}`))

describe('call_messages.jsonl', () => {
  it('is one run with its trajectory.json, and folds back to every prompt', async () => {
    const runs = await fixtureRuns('scroll/run')
    expect(runs.map(({ header }) => header)).toMatchObject([
      { task: 'tides', exitReason: 'success', fidelity: 'captured' },
    ])
    expect(countsOf(runs[0]!)).toEqual({
      modelCalls: 8,
      toolCalls: 8,
      compactions: 2,
      recorded: { promptTokens: 3600, cachedTokens: null, completionTokens: 160 },
    })
    const [{ system }, ...calls] = fixture('run/call_messages.jsonl')
      .toString()
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
    const sent = sentTo(runs[0]!)
    for (const { step, messages } of calls) {
      expect(sent.get(`step:${step}`)?.lines).toEqual(
        readMessages([system, ...messages]).map(({ role, parts }) => lineOf(role, parts)),
      )
    }
  })

  it('gives each message the seq that the index calls it by', async () => {
    const [run] = await fixtureRuns('scroll/run')
    const messages = eventsOf(run!, 'message')
    expect(messages.map(({ extra }) => extra?.seq)).toEqual(messages.map((_, index) => index + 1))
  })

  it('has ageing as masks, sweeps as evictions and the digest as transient text', async () => {
    const [run] = await fixtureRuns('scroll/run')
    expect(eventsOf(run!, 'mask').filter(({ stub }) => stub.includes('aged out'))).toHaveLength(2)
    const sweeps = eventsOf(run!, 'replace')
    expect(sweeps).toMatchObject(
      Array(2).fill({ cause: 'eviction', splices: [{ insert: [{ tag: 'placeholder' }] }] }),
    )
    expect(sweeps.map(({ splices }) => splices[0]?.remove.length)).toEqual([4, 5])
    expect(
      eventsOf(run!, 'call').filter(({ transient }) => transient?.[0]?.text.startsWith('[working memory]')),
    ).toHaveLength(7)
    expect(JSON.stringify(eventsOf(run!, 'message'))).toContain('The table is long.')
  })

  it('imports alone, and says what is missing', async () => {
    const [run] = await cleanRuns(fixture('run/call_messages.jsonl'))
    expect(run!.header.caveats).toContainEqual(expect.stringContaining('trajectory.json'))
    expect(countsOf(run!)).toMatchObject({
      modelCalls: 8,
      toolCalls: 7,
      compactions: 2,
      recorded: { promptTokens: null },
    })
  })
})

it('reads trajectory.json alone as a partial run', async () => {
  const [run] = await cleanRuns(fixture('run/trajectory.json'))
  expect(run!.header.fidelity).toBe('partial')
  expect(countsOf(run!)).toMatchObject({
    modelCalls: 8,
    toolCalls: 8,
    compactions: 0,
    recorded: { promptTokens: 3600 },
  })
})

describe('a history database', () => {
  async function sessionsIn(content: Buffer, neighbours = {}): Promise<Log[]> {
    const { runs, files, failures, warnings } = await readRuns(memoryFile('history.db', content, neighbours))
    if (failures[0]) throw new Error(failures[0].error)
    expect(warnings).toEqual([])
    // Only a session's own rows are its source.
    expect(files.flatMap(({ companions }) => companions)).toEqual([])
    for (const [index, { file }] of files.entries()) {
      const rows = JSON.parse(String(await collect(file.raw()))).conversation_history
      expect(new Set(rows.map(({ session_id }: JsonRecord) => session_id))).toEqual(
        new Set([runs[index]!.trajectory.header.sourceId]),
      )
    }
    return runs.map(({ trajectory }) => trajectory)
  }

  it("gives Scroll's session with its seq numbers, and unknown evictions", async () => {
    const [run] = await sessionsIn(fixture('history.db'))
    expect(run!.header).toMatchObject({ sourceId: 'local:tides', task: 'tides', fidelity: 'partial' })
    expect(countsOf(run!)).toMatchObject({ modelCalls: 8, toolCalls: 8, compactions: 0 })
    const reply = eventsOf(run!, 'message').find(({ extra }) => extra?.seq === 4)
    expect(textOf(reply!.parts)).toMatch(/^The table is long\.\n⟦ page 1 ⟧/)
  })

  it("splits QwenPaw's turns into steps, and reads rows that are still in the write-ahead log", async () => {
    const runs = await sessionsIn(fixture('qwenpaw.db'), { 'history.db-wal': fixture('qwenpaw.db-wal') })
    expect(runs.map((run) => shapeOf(run))).toEqual([
      'user call assistant tool tool call assistant tool call assistant',
      'user call assistant',
    ])
    expect(await sessionsIn(fixture('qwenpaw.db'))).toHaveLength(1)
  })

  it('names the cause when it is damaged', async () => {
    await expect(sessionsIn(fixture('history.db').subarray(0, 5000))).rejects.toThrow(
      'The database cannot be read',
    )
  })
})
