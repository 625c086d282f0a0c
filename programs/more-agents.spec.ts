/** Runs OpenCode and Pi under `pleat run`, and holds what Pleat reads from their own logs against what it recorded. */
import { mkdirSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { expect, test } from '@playwright/test'
import { countsOf, isOwnCall, renderedAt, textOf, type EntryNumber, type Log } from '@/server/engine/log'
import { readSources } from '@/server/formats/read'
import { findSessionFolders, openSessions } from '@/server/formats/session-folders'
import { AgentHome, type AgentCommand } from '../scripts/testing/agents/home'
import { installOpenCode, installPi } from '../scripts/testing/agents/install'
import {
  startScriptedModel,
  type ModelScript,
  type ScriptedModel,
} from '../scripts/testing/agents/model-server'
import { printedLogs, runThrough } from './live/through-pleat'

const cleanUps: (() => unknown)[] = []
test.afterEach(() => Promise.all(cleanUps.splice(0).map((cleanUp) => cleanUp())))

async function start(script: ModelScript, settings: (url: string) => Record<string, object>) {
  const model = await startScriptedModel(script)
  const home = new AgentHome(model.port)
  cleanUps.push(model.stop, () => home.remove())
  for (const [name, content] of Object.entries(settings(model.url))) {
    mkdirSync(path.dirname(path.join(home.folder, name)), { recursive: true })
    writeFileSync(path.join(home.folder, name), JSON.stringify(content))
  }
  const record = async (command: AgentCommand) => {
    const exit = await runThrough(home, [], command)
    expect(exit.status, exit.stderr).toBe(0)
    return printedLogs(home, exit.stderr)
  }
  return { model, home, record }
}

/** The one run in the agent's usual folder. */
async function foundLog({ folder: home }: AgentHome): Promise<Log> {
  const folders = await findSessionFolders({ home, env: {}, platform: process.platform })
  const logs = []
  for await (const outcome of readSources((await Promise.all(folders.map(openSessions))).flat())) {
    expect(['file', 'run', 'done'], JSON.stringify(outcome.kind === 'run' || outcome)).toContain(outcome.kind)
    if (outcome.kind === 'run') logs.push(outcome.run.trajectory)
  }
  expect(logs).toHaveLength(1)
  return logs[0]!
}

/** Each of the agent's calls has the prompt size, and the texts in order, of a request that it sent. */
function expectSent(log: Log, { requests }: ScriptedModel) {
  const textsIn = (content: unknown): string[] =>
    typeof content === 'string'
      ? [content]
      : [content ?? []].flat().map((part: { text?: string }) => part.text ?? '')
  const sent = requests.map(({ body }) =>
    (body.messages as { role: string; content: unknown }[])
      .filter(({ role }) => role !== 'system' && role !== 'developer')
      .map(({ content }) => textsIn(content).join('')),
  )
  log.events.forEach((event, number) => {
    if (
      event.kind !== 'call' ||
      !isOwnCall(
        event,
        log.lanes.find(({ id }) => id === event.lane),
      )
    )
      return
    const read = renderedAt(log, number as EntryNumber).messages.map(({ parts }) =>
      parts
        .map((part) =>
          part.type === 'tool_result' ? textOf(part.content) : part.type === 'text' ? part.text : '',
        )
        .join(''),
    )
    expect(sent).toContainEqual(read)
  })
}

/** A session that is resumed extends its run, which is then printed twice. */
function expectRecorded(logs: readonly Log[], { requests }: ScriptedModel) {
  const ids = logs.flatMap(({ events }) => events.flatMap(({ kind, id }) => (kind === 'call' ? id : [])))
  expect([...new Set(ids)].sort()).toEqual(requests.map(({ replyId }) => replyId).sort())
}

const bash = (word: string) => ({
  text: `Now ${word}.`,
  calls: [{ name: 'bash', input: { command: `echo ${word}`, description: word } }],
})
const hasTools = (body: Record<string, unknown>) => Array.isArray(body.tools) && body.tools.length > 0
/** Requests with no tools are for a title or a summary. */
const scripted =
  (...turns: ReturnType<Exclude<ModelScript, readonly unknown[]>>[]): ModelScript =>
  ({ body }) =>
    hasTools(body) ? (turns.shift() ?? { text: 'Done.' }) : { text: 'There are nine beans.' }

test('OpenCode, with a sub-agent and a compaction', async () => {
  const program = await installOpenCode()
  test.skip(!program, 'OpenCode is not installed')
  const task = { description: 'Count', prompt: 'Count the beans', subagent_type: 'general' }
  const { model, home, record } = await start(
    scripted(
      bash('peas'),
      { calls: [{ name: 'task', input: task }] },
      bash('beans'),
      { text: 'Nine.' },
      { ...bash('kale'), promptTokens: 99_000 },
    ),
    (url) => ({
      '.config/opencode/opencode.json': {
        model: 'local/m1',
        share: 'disabled',
        enabled_providers: ['local'],
        provider: {
          local: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: 'made-up' },
            models: { m1: { limit: { context: 100_000, output: 4000 } } },
          },
        },
      },
    }),
  )
  const env = {
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
  }
  const recorded = await record({ program: program!, args: ['run', '--title', 'Beans', 'Look around'], env })
  expectRecorded(recorded, model)

  const log = await foundLog(home)
  expect(countsOf(log)).toMatchObject({ modelCalls: 6, toolCalls: 4, compactions: 1 })
  expect(log.lanes.map(({ kind }) => kind).sort()).toEqual(['auxiliary', 'main', 'subagent'])
  expectSent(log, model)
})

test('Pi, with a compaction and a resume', async () => {
  const program = await installPi()
  test.skip(!program, 'Pi is not installed')
  const { model, home, record } = await start(
    scripted(bash('peas'), bash('kale'), { text: 'Nine.', promptTokens: 99_000 }),
    (url) => ({
      '.pi/agent/settings.json': { enableInstallTelemetry: false, compaction: { keepRecentTokens: 20 } },
      '.pi/agent/models.json': {
        providers: {
          local: {
            baseUrl: `${url}/v1`,
            api: 'openai-completions',
            apiKey: 'made-up',
            models: [{ id: 'm1', contextWindow: 100_000 }],
          },
        },
      },
    }),
  )
  const env = { PI_OFFLINE: '1', PATH: `${path.dirname(program!)}${path.delimiter}${process.env.PATH}` }
  const recorded = [
    ...(await record({ program: program!, args: ['-p', 'Look around'], env })),
    ...(await record({ program: program!, args: ['-p', '--continue', 'Again'], env })),
  ]
  expectRecorded(recorded, model)

  const log = await foundLog(home)
  expect(countsOf(log)).toMatchObject({ modelCalls: 4, toolCalls: 2, compactions: 1 })
  expectSent(log, model)
  const { system } = renderedAt(log, log.events.findIndex(({ kind }) => kind === 'call') as EntryNumber)
  expect((model.requests[0]!.body.messages as { content: string }[])[0]!.content).toBe(system)
})
