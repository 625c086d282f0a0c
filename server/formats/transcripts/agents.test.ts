import { readFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'
import { expect, it } from 'vitest'
import { contextAfter, countsOf, textOf, toolCallsOf, type Full, type Log } from '@/server/engine/log'
import { openPaths } from '../read'
import { jsonl, readRuns } from '../testing'

async function read(path: string): Promise<Log> {
  const { runs, failures, warnings, skipped } = await readRuns(
    openPaths([fileURLToPath(new URL(`../importers/fixtures/${path}`, import.meta.url))]),
  )
  expect([...failures, ...warnings, ...skipped]).toEqual([])
  expect(runs).toHaveLength(1)
  return runs[0]!.trajectory
}

/** The main lane's last context. `*` marks a summary, `~` reasoning, `[]` a mask; a producer's framing is cut. */
function seen(log: Log): string {
  const { slots } = contextAfter<Full>(log, 'main', log.events.length)
  return slots
    .map(({ item, stub }) => {
      if (stub !== undefined) return `[${stub}]`
      const said = item.parts.map((part) => {
        if (part.type === 'tool_call') return `${part.name}()`
        if (part.type === 'tool_result') return `${part.name}→${textOf(part.content)}`
        return part.type === 'reasoning' ? `~${part.text}` : textOf([part])
      })
      const words = said
        .join(' ')
        .replace(/^.*(<summary>|summary:)|<\/summary>|<environment_details>.*/gs, '')
      return (item.tag === 'summary' ? '*' : '') + words.replace(/\s+/g, ' ').trim()
    })
    .join(' | ')
}

/** Each other lane. A sub-agent has the tool that started it. */
const lanesOf = ({ lanes, events }: Log): string[] =>
  lanes.slice(1).map(({ kind, startedBy }) => {
    const start = events.find(({ id }) => id === startedBy)
    const call = start?.kind === 'message' && start.parts.find((part) => part.type === 'tool_call')
    return kind === 'subagent' && call ? `${kind}:${call.name}` : kind
  })

it.each([
  [
    'pi/tree.jsonl',
    '*So far | ~Hm read() | [gone] | Ran `ls` ``` clock.py ``` | Fixed',
    ['auxiliary', 'rewind'],
  ],
  ['pi/version-1.jsonl', '*So far | Two | Own', []],
  [
    'openclaw-telemetry',
    '*So far | sessions_spawn() | sessions_spawn→accepted | It rains',
    ['subagent:sessions_spawn'],
  ],
  [
    'opencode/export.json',
    'What did we do so far? | *So far | Go on | read() | [[Old tool result content cleared]] | Fixed',
    ['auxiliary', 'rewind', 'subagent:task'],
  ],
  ['opencode/run.jsonl', 'read() Reading | read→def noon(): | Fixed', []],
  ['qwen-code', '*So far | read() | read→def noon(): | Fixed', ['rewind']],
  ['copilot-cli', '*So far | Go on | Fixed', ['auxiliary', 'rewind', 'subagent:task']],
  [
    'codex-exec',
    'Looking shell() shell() | shell→b.py | shell→a.py | apply_patch() | apply_patch→completed | Fixed',
    [],
  ],
  ['droid/compacted.jsonl', '*So far | read() | read→def noon(): | Fixed', []],
  ['droid/stream.jsonl', 'Fix the clock | read() | read→def noon(): | Fixed', []],
  ['cursor/c1', '<user_query>Fix the clock</user_query> | Task() | Fixed', ['subagent:Task']],
  ['cursor/stream.jsonl', 'Fix the clock | read() | read→def noon(): | Fixed', []],
  ['kimi/agents', 'Fix the clock | *So far | Fixed', ['auxiliary', 'rewind', 'subagent:Agent']],
  ['kimi/context.jsonl', 'Fix the clock | ~Hm Fixed', []],
  ['goose/export.json', '*So far | Your context was compacted. | Go on | Fixed', []],
  ['goose/earlier.jsonl', 'Fix the clock | read() | read→def noon(): | Fixed', []],
  ['continue', '*So far | Go on | ~Hm read() | read→def noon(): | Fixed', []],
  ['amp', 'Fix the clock | read() | read→def noon(): | Fixed', []],
  ['cline/cline', "<task>Fix the clock</task> | read() | [read for 'b'] Result: b | Fixed", []],
  ['cline/roo', 'Fix the clock | 2 hidden | Three | Four | Fixed', []],
  ['cline/s1', '*So far | read() | read→def noon(): | Fixed', []],
  ['aider', 'Fix the clock today | ~Hm #### Plan > A quote | Lint failed: line 3 | Fixed', []],
  ['nemo-gym', 'Fix the clock | read() | read→def noon(): | Fixed', []],
  ['langfuse', 'Fix the clock | read() | read→def noon(): | Fixed', []],
])('%s ends with what the model saw, and has its lanes', async (path, context, lanes) => {
  const log = await read(path)
  expect(seen(log)).toBe(context)
  expect(lanesOf(log).sort()).toEqual(lanes)
})

it.each([
  ['pi/version-1.jsonl', 1, 130, 5],
  ['opencode/run.jsonl', 2, 240, 16],
  ['kimi/context.jsonl', 1, 100, 8],
  ['cline/cline', 3, 300, 24],
  ['cline/roo', 3, 300, 24],
  ['langfuse', 2, 200, 16],
])('%s counts its own calls and their tokens', async (path, modelCalls, promptTokens, completionTokens) => {
  expect(countsOf(await read(path))).toMatchObject({
    modelCalls,
    recorded: { promptTokens, completionTokens },
  })
})

it('drops Roo Code’s messages when it did, and not where it left its marker', async () => {
  const { events, header } = await read('cline/roo')
  expect(events.slice(-4).map(({ kind }) => kind)).toEqual(['message', 'replace', 'call', 'message'])
  expect(header.agent).toBe('Roo Code')
})

it('reads an Aider history the same after it was trimmed, coloured, copied from a page or noted in', async () => {
  const whole = readFileSync(new URL('../importers/fixtures/aider/history.md', import.meta.url), 'utf8')
  for (const edited of [
    whole.replaceAll(/^(####.*?|> Main.*?) +$/gm, '$1'),
    `A note\n${whole}`,
    whole.replaceAll('\n', '\r\n'),
    whole.replaceAll(/^(# aider|> Tokens|> Main).*/gm, (line) => line.replaceAll(' ', '\u00a0')),
    whole.replaceAll(/^(# aider|> Tokens|> Main|#### [/F]).*/gm, '\u001b[32m$&\u001b[0m'),
    whole.replace('11:00:00\n', '11:00:00\nA note\n'),
  ]) {
    const { runs } = await readRuns(edited)
    expect(runs.map(({ trajectory }) => seen(trajectory))).toEqual([seen(await read('aider'))])
  }
})

it.each([
  [
    'a command’s output',
    '#### /test  \n> FAILURES\n\n    a = 1\n    \n>       assert b\n\nE  \n1 failed  \n\nOops\n\n',
    'Oops',
  ],
  ['a request that got no reply', '#### /ask Why  \n> ^C again to exit  \n', 'Why'],
  ['a request of which nothing is logged', '> ^C again to exit  \n', ''],
])('gives Aider’s token line one call, after %s', async (_, chat, context) => {
  const { runs } = await readRuns(
    `# aider chat started at 2026-01-02 11:00:00\n\n${chat}> Tokens: 70 sent, 0 received.  \n`,
  )
  expect(countsOf(runs[0]!.trajectory)).toMatchObject({ modelCalls: 1, recorded: { promptTokens: 70 } })
  expect(seen(runs[0]!.trajectory)).toBe(context)
})

it.each([['So far'], [{ type: 'message', summary: 'So far' }]])(
  'puts Amp’s summary in place of all before it: %j',
  async (summary) => {
    const thread = JSON.parse(
      readFileSync(new URL('../importers/fixtures/amp/thread.json', import.meta.url), 'utf8'),
    )
    thread.messages.splice(3, 0, { role: 'info', content: [{ type: 'summary', summary }] })
    const log = (await readRuns(thread)).runs[0]!.trajectory
    expect(seen(log)).toBe('*So far | Fixed')
    expect(countsOf(log)).toMatchObject({ modelCalls: 2, compactions: 1 })
  },
)

it('starts each sub-agent’s session at the call that its logs name', async () => {
  for (const folder of ['droid/family', 'pi/openclaw']) {
    const log = await read(folder)
    const starts = log.lanes.slice(1).map(({ id, startedBy }) => {
      const start = log.events.find((event) => event.id === startedBy)
      return [id, start?.kind === 'message' && toolCallsOf(start.parts)[0]?.id]
    })
    expect(starts).toEqual([
      ['child', 't2'],
      ['grandchild', 't3'],
    ])
    expect(countsOf(log).modelCalls).toBe(4)
  }
})

it('counts an OpenCode reply once, in whatever order its parts are', async () => {
  const parts = [
    { type: 'step-finish' },
    { type: 'text', text: 'A' },
    { type: 'step-start' },
    { type: 'text', text: 'B' },
  ]
  const { runs } = await readRuns({ info: {}, messages: [{ info: { role: 'assistant' }, parts }] })
  expect(countsOf(runs[0]!.trajectory).modelCalls).toBe(1)
})

it('gives a reply of Copilot CLI the usage that was recorded ahead of it', async () => {
  const usage = { apiCallId: 'x', inputTokens: 100, outputTokens: 8 }
  const { runs } = await readRuns(
    jsonl([
      { id: 'a', type: 'session.usage_record', data: { usage } },
      { id: 'b', type: 'assistant.message', data: { apiCallId: 'x', content: 'Hi' } },
    ]),
  )
  expect(countsOf(runs[0]!.trajectory).recorded).toMatchObject({ promptTokens: 100, completionTokens: 8 })
})

it('names a run by what the user typed', async () => {
  for (const path of ['copilot-cli', 'cursor/c1', 'cline/cline'])
    expect((await read(path)).header.name).toBe('Fix the clock')
})

it.each([
  [[{ ts: 1, type: 'say', say: 'text', text: 'Hi' }], /chat panel of Cline.*api_conversation_history/],
  [[{ id: 'msg_1', sessionID: 'ses_1', role: 'user', text: 'Hi' }], /OpenCode’s earlier.*opencode export/],
  [[{ timestamp: 1, message: { type: 'TurnBegin', payload: {} } }], /Kimi CLI.*context\.jsonl/],
  [[{ id: '0', msg: { type: 'task_started' } }], /codex exec.*rollout/],
  [[{ kind: 'request', parts: [{ part_kind: 'user-prompt', content: 'Hi' }] }], /Pydantic AI.*OpenTelemetry/],
  [[{ responderUsername: 'GitHub Copilot', requests: [] }], /Copilot in VS Code/],
  ['user:\n<user_query>\nHi\n</user_query>\n', /plain-text transcript of Cursor/],
])('refuses a known producer’s file by name, with what to import instead: %#', async (content, message) => {
  const { runs, failures } = await readRuns(typeof content === 'string' ? content : jsonl(content))
  expect(runs).toEqual([])
  expect(failures.map(({ error }) => error)).toEqual([expect.stringMatching(message)])
})
