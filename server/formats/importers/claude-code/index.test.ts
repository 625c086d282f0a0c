import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { describe, expect, it, onTestFinished } from 'vitest'
import { countsOf, toolResultOf } from '@/server/engine/log'
import { openFolder } from '../../input/disk'
import { corpusFile, corpusPath, jsonl, memoryFile, memoryFiles, needsCorpus, readRuns } from '../../testing'
import { expectFacts } from '../../testing/facts'
import { callsOf, contextsOf, onlyRun, sample, sampleText } from '../../threads/testing/samples'
import { claudeCode } from './index'

const line = (uuid: string, parentUuid: string | null, fields: object): object => ({
  uuid,
  parentUuid,
  sessionId: 's',
  ...fields,
})
const user = (uuid: string, parent: string | null, content: unknown, fields = {}): object =>
  line(uuid, parent, { type: 'user', message: { role: 'user', content }, ...fields })
const reply = (uuid: string, parent: string, content: unknown, fields = {}): object =>
  line(uuid, parent, {
    type: 'assistant',
    message: { id: `m-${uuid}`, content, usage: { input_tokens: 9 } },
    ...fields,
  })

describe('a 2.1 session', () => {
  it('gives each call the context that it had', async () => {
    const read = 'Fix the parser | Read() Read() | file a | file b'
    const asked = `${read} | Agent() | main does`
    const cleared = asked.replace('file a', '[Old tool result content cleared]')
    expect(contextsOf(await sample('claude-code/2.1.jsonl'))).toEqual([
      'main: Fix the parser',
      `main: ${read}`,
      'subagent: Who calls parse?',
      `error: ${asked}`,
      `main: ${asked}`,
      `rewind: ${asked} | Found it | Delete it`,
      `main: ${cleared} | Found it | Patch it | Use tabs`,
      `auxiliary: ${cleared} | Found it | Patch it | Use tabs | Patched | Summarise`,
      'main: {The story so far} | Patch it | Use tabs | Patched | Test it',
      'main: {The story so far} | Patch it | Use tabs | Patched | Test it | Bash() | passed',
    ])
  })

  it("takes a reply's usage from its last line, and times the call from the line before it", async () => {
    const run = await sample('claude-code/2.1.jsonl')
    expect(callsOf(run)[0]).toMatchObject({
      id: 'm1',
      time: Date.parse('2026-03-01T10:00:01Z'),
      endTime: Date.parse('2026-03-01T10:00:04Z'),
      usage: { promptTokens: 100, cachedTokens: 80, longCacheWriteTokens: 10, completionTokens: 30 },
    })
    expect(countsOf(run)).toMatchObject({ modelCalls: 8, toolCalls: 4, compactions: 1 })
    expect(run.header).toMatchObject({ name: 'Parser fix', sourceId: 's1', fidelity: 'rebuilt' })
    expect(run.events[0]).toMatchObject({
      kind: 'preamble',
      system: 'You fix bugs.',
      tools: [{ name: 'Read' }],
    })
    expect(run.lanes).toContainEqual({ id: 'a77', kind: 'subagent', name: 'Find callers', startedBy: 'a4' })
    const results = run.events.flatMap((event) =>
      event.kind === 'message' ? (toolResultOf(event.parts) ?? []) : [],
    )
    expect(results.map(({ name }) => name)).toEqual(['Read', 'Read', 'Agent', 'Bash'])
  })

  it('says when a sub-agent is missing, and gives one that is read alone its own id', async () => {
    const alone = await onlyRun(sampleText('claude-code/2.1.jsonl'))
    expect(alone.header.caveats).toEqual([expect.stringContaining("sub-agent's file")])
    const agent = await sample('claude-code/s1/subagents/agent-a77.jsonl')
    expect(agent.header.sourceId).toBe('s1/a77')
    expect(contextsOf(agent)).toEqual(['main: Who calls parse?'])
  })

  it('keeps its ids as it grows', async () => {
    const lines = sampleText('claude-code/2.1.jsonl').split('\n')
    const [short, whole] = await Promise.all([
      onlyRun(lines.slice(0, 13).join('\n')),
      onlyRun(lines.join('\n')),
    ])
    const ids = short.events.map(({ id }) => id)
    expect(whole.events.slice(0, ids.length).map(({ id }) => id)).toEqual(ids)
  })
})

it('reads inline sub-agents and the unmarked compaction of 1.0', async () => {
  const run = await sample('claude-code/1.0.jsonl')
  expect(contextsOf(run).slice(1)).toEqual([
    'subagent: Count browser',
    'subagent: Count unit',
    expect.stringMatching(/^overflow: .*No response requested.*Ten \| Two$/),
    'main: {Ten and two}',
    'main: {Ten and two} | Twelve | Thanks',
  ])
  expect(run.lanes.map(({ name }) => name)).toEqual([undefined, 'Browser', 'Unit'])
  expect(run.header.name).toBe('Count the tests')
  expect(countsOf(run).modelCalls).toBe(5)
})

it('reads stream-json', async () => {
  const run = await sample('claude-code/stream.jsonl')
  expect(contextsOf(run)).toEqual(['main: ', 'subagent: Look around', 'main: Task() | Empty'])
  expect(run.header).toMatchObject({ cost: 0.01, budget: 200_000, exitReason: 'success' })
})

it('finds a sub-agent that 2.0 saved beside the session', async () => {
  const version = '2.0.60'
  const session = jsonl([
    user('u', null, 'Go', { version }),
    reply('a', 'u', [{ type: 'tool_use', id: 't', name: 'Task', input: { prompt: 'Look' } }]),
    user('r', 'a', [{ type: 'tool_result', tool_use_id: 't' }], {
      version,
      toolUseResult: { agentId: 'b1' },
    }),
  ])
  const side = { version, isSidechain: true, agentId: 'b1' }
  const agent = jsonl([user('x', null, 'Look', side), reply('y', 'x', 'Seen', side)])
  const run = await onlyRun(memoryFiles({ 'agent-b1.jsonl': agent, 's.jsonl': session }))
  expect(contextsOf(run)).toEqual(['main: Go', 'subagent: Look'])

  // On disk, the session is searched for their names only if its folder has such a file.
  const folder = mkdtempSync(join(tmpdir(), 'pleat-siblings-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  const id = '00000000-0000-4000-8000-000000000000'
  writeFileSync(join(folder, `${id}.jsonl`), session.replaceAll('"s"', `"${id}"`))
  const [file] = await openFolder(folder, () => true)
  expect(await claudeCode.companions!(file!)).toEqual([])
  writeFileSync(join(folder, 'agent-b1.jsonl'), agent)
  expect(await claudeCode.companions!(file!)).toMatchObject([{ path: expect.stringMatching(/agent-b1/) }])
})

it("leaves an earlier session's sub-agents to it", async () => {
  const copied = jsonl([
    user('u', null, 'Go', { version: '2.1.90', sessionId: 's1' }),
    reply('a', 'u', 'Gone'),
  ])
  const neighbours = {
    's1/subagents/agent-a77.jsonl': sampleText('claude-code/s1/subagents/agent-a77.jsonl'),
  }
  const run = await onlyRun(memoryFile('00000000-0000-4000-8000-000000000000.jsonl', copied, neighbours))
  expect(run.lanes).toHaveLength(1)
})

it('rewinds to the start, and back over a compaction', async () => {
  const run = await onlyRun(
    jsonl([
      ...[user('u0', null, 'Zero'), reply('a0', 'u0', '0'), user('u1', null, 'One'), reply('a1', 'u1', '1')],
      line('b', null, { type: 'system', subtype: 'compact_boundary', logicalParentUuid: 'a1' }),
      ...[user('s', 'b', 'Short', { isCompactSummary: true }), reply('a2', 's', '2')],
      ...[user('u3', 'a1', 'Three'), reply('a3', 'u3', '3')],
    ]),
  )
  expect(contextsOf(run)).toEqual(['rewind: Zero', 'main: One', 'rewind: {Short}', 'main: One | 1 | Three'])
})

it('counts neither the history that a fork copied nor a line written twice', async () => {
  const copy = { forkedFrom: { sessionId: 'old' } }
  const own = [user('u2', 'a1', 'Two'), reply('a2', 'u2', '2')]
  const run = await onlyRun(
    jsonl([user('u1', null, 'One', copy), reply('a1', 'u1', '1', copy), ...own, ...own]),
  )
  expect(countsOf(run).modelCalls).toBe(1)
  expect(contextsOf(run).at(-1)).toBe('main: One | 1 | Two')
})

it('reports a bad line, and reads on past the broken link', async () => {
  const lines = [user('u', null, 'Go'), line('x', 'u', { type: 'assistant' }), reply('a', 'x', 'Gone')]
  const { runs, warnings } = await readRuns(jsonl(lines))
  expect(warnings).toMatchObject([{ line: 2, message: expect.stringContaining('no message') }])
  expect(contextsOf(runs[0]!.trajectory)).toEqual(['main: Go'])
})

it('finds the compaction that a real 1.0 log marks by its summary alone', async (context) => {
  needsCorpus(context)
  const run = await onlyRun(corpusFile('claude-code/inline-sidechains-1.0.29.jsonl'))
  expect(countsOf(run)).toMatchObject({ modelCalls: 245, compactions: 1 })
  expect(run.lanes.map(({ kind }) => kind)).toEqual(['main', 'subagent', 'subagent'])
})

describe('ids that are not unique', () => {
  const answer = (uuid: string, parent: string, said: string, input_tokens: number) =>
    reply(uuid, parent, '', { message: { id: 'same', content: said, usage: { input_tokens } } })

  it('gives each reply of a gateway with one message id its own call', async () => {
    const lines = [
      user('u', null, 'One'),
      answer('a', 'u', 'Yes', 9),
      user('v', 'a', 'Two'),
      answer('b', 'v', 'Yes', 15),
    ]
    const run = await onlyRun(jsonl(lines))
    expect(contextsOf(run)).toEqual(['main: One', 'main: One | Yes | Two'])
    expect(countsOf(run).recorded.promptTokens).toBe(24)
  })

  it('keeps lines that share a uuid and say different things', async () => {
    const lines = [
      user('u', null, 'One'),
      answer('a', 'u', '1', 9),
      user('u', 'a', 'Two'),
      answer('a', 'u', '2', 15),
    ]
    expect(contextsOf(await onlyRun(jsonl(lines)))).toEqual(['main: One', 'main: One | 1 | Two'])
  })

  it('counts once a reply that is written again under new uuids', async () => {
    const lines = [
      user('u', null, 'One'),
      answer('a', 'u', '1', 9),
      user('v', null, 'One'),
      answer('b', 'v', '1', 9),
    ]
    const run = await onlyRun(jsonl([...lines, user('w', 'b', 'Two'), reply('c', 'w', '2')]))
    expect(countsOf(run).modelCalls).toBe(2)
    expect(contextsOf(run).at(-1)).toBe('main: One | 1 | Two')
  })
})

it('gives the first call the tools and the opening sentence of the snapshot after it', async () => {
  const snapshot = (uuid: string, parent: string, more = {}) =>
    line(uuid, parent, {
      type: 'attachment',
      attachment: { type: 'prompt_snapshot', systemPrompt: ['A.', 'B.'], ...more },
    })
  const tools = [
    { name: 'Read', description: 'Reads.', schema: { name: 'Read', input_schema: { type: 'object' } } },
  ]
  const lines = [
    user('u', null, 'Go'),
    snapshot('p', 'u'),
    reply('a', 'p', 'Gone'),
    snapshot('q', 'a', { tools, cliPrefix: 'Hi.' }),
  ]
  const { events } = await onlyRun(jsonl(lines))
  expect(events.map(({ kind }) => kind)).toEqual(['message', 'preamble', 'call', 'message'])
  expect(events[1]).toMatchObject({
    system: 'Hi.\nA.\n\nB.',
    tools: [{ name: 'Read', parameters: { type: 'object' } }],
  })
})

describe("stream-json's output counts", () => {
  const said = (id: string, content: string, input_tokens: number) => ({
    type: 'assistant',
    session_id: 's',
    message: { id, content, usage: { input_tokens, output_tokens: 1 } },
  })
  const result = (input_tokens: number, output_tokens: number) => ({
    type: 'result',
    usage: { input_tokens, output_tokens },
  })
  const countsIn = async (...lines: object[]) =>
    callsOf(await onlyRun(jsonl(lines))).map(({ usage }) => usage?.completionTokens)

  it('come from the result line of each turn, by the length of its replies', async () => {
    const turn = [said('a', 'x'.repeat(29), 10), said('b', 'x'.repeat(9), 20), result(30, 42)]
    expect(await countsIn(...turn, said('c', 'x', 40), result(40, 7))).toEqual([31, 11, 7])
  })

  it('stay if the result counts replies that the file lacks', async () => {
    expect(await countsIn(said('b', 'x', 20), result(30, 42))).toEqual([1])
  })
})

it("reads the server's compaction, its cost and the speed", async () => {
  const iterations = [
    { type: 'compaction', input_tokens: 900, output_tokens: 50 },
    { type: 'message', input_tokens: 30, output_tokens: 5 },
  ]
  const usage = { input_tokens: 30, output_tokens: 5, speed: 'fast', iterations }
  const piece = (uuid: string, parent: string, block: object) =>
    reply(uuid, parent, '', { message: { id: 'm', content: [block], usage } })
  const run = await onlyRun(
    jsonl([
      user('u', null, 'Go'),
      piece('a', 'u', { type: 'compaction', content: 'So far' }),
      piece('b', 'a', { type: 'text', text: 'Gone' }),
    ]),
  )
  expect(contextsOf(run)).toEqual(['auxiliary: Go', 'main: {So far}'])
  expect(callsOf(run).map((call) => call.usage)).toMatchObject([
    { promptTokens: 900, serviceTier: 'fast' },
    { promptTokens: 30, serviceTier: 'fast' },
  ])
})

it.for(['recent-2.1.199.jsonl', 'stream-json-2.1.195.jsonl'])(
  'gives the facts of the real %s',
  async (name, { skip }) => {
    const folder = corpusPath('../new-logs')
    skip(
      !existsSync(folder),
      'they read real logs from ../shared/new-logs, which is not part of Pleat and is not here',
    )
    const entries: { file: string; facts: object }[] = JSON.parse(
      readFileSync(`${folder}/manifest.json`, 'utf8'),
    )
    const { file, facts } = entries.find((entry) => entry.file === `claude-code/${name}`)!
    await expectFacts(name, readFileSync(`${folder}/${file}`), 'claude-code', facts)
  },
)

it('places the reminders of 2.1.358 as its requests do, and takes the preamble from them', async () => {
  const run = await sample('claude-code/2.1.358.jsonl')
  expect(contextsOf(run)[0]).toBe(
    'main: <system-reminder>\nSign your commits.\n</system-reminder> | Count the jars | It is Tuesday.',
  )
  expect(run.events.filter(({ kind }) => kind === 'preamble')).toMatchObject([
    {
      system: 'You count.\nBe brief.',
      tools: [{ name: 'Bash' }, { name: 'Later', extra: { defer_loading: true } }],
    },
  ])
  expect(callsOf(run)[0]!.settings).toEqual({ max_tokens: 1000 })
  expect(run.header.name).toBe('Count the jars')
})
