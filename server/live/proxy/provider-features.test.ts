import type { ServerResponse } from 'node:http'
import { describe, expect, it } from 'vitest'
import { MAIN_LANE, type Log } from '@/server/engine/log'
import { eventsOf } from '@/server/formats/requests/testing/wire'
import { liveAgent } from '../testing/live-proxy'
import type { AnyJson } from '../testing/strict-model'

const json = (body: object) => (response: ServerResponse) =>
  void response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(body))

const NOTES = 'So far, three pages were read.'
const pass = (type: string, input_tokens: number) => ({ type, input_tokens, output_tokens: 30 })

/** A reply in the course of which the server compacted, as each provider documents it. */
const COMPACTED = {
  anthropic: json({
    ...{
      id: 'msg_c',
      type: 'message',
      role: 'assistant',
      model: 'claude-sonnet-4-6',
      stop_reason: 'tool_use',
    },
    content: [
      { type: 'compaction', content: NOTES },
      { type: 'tool_use', id: 'toolu_compacted', name: 'read', input: { page: 40 } },
    ],
    usage: {
      input_tokens: 120,
      output_tokens: 30,
      iterations: [pass('compaction', 9000), pass('message', 120)],
    },
  }),
  responses: json({
    ...{ id: 'resp_c', object: 'response', status: 'completed', model: 'gpt-5' },
    output: [
      { type: 'compaction', id: 'cmp_1', encrypted_content: NOTES },
      { type: 'function_call', call_id: 'call_compacted', name: 'read', arguments: '{"page":40}' },
    ],
    usage: { input_tokens: 120, output_tokens: 30 },
  }),
}

const mainCalls = (log: Log) => eventsOf(log, 'call').filter(({ lane }) => lane === MAIN_LANE)

describe.each(['anthropic', 'responses'] as const)('the server compacts, on %s', (api) => {
  it.each(['sliding-window:keep=2', 'mask:keep=1,every=2'])(
    'and under %s its summary stays in every request, and is one op of the run',
    async (setting) => {
      const { model, agent, run } = await liveAgent(setting, { api, session: 'tides' })
      await agent.steps(3)
      model.plan.push(COMPACTED[api])
      await agent.steps(7)
      expect(model.refusals).toEqual([])
      expect(model.requests.slice(4).map(({ text }) => text.includes(NOTES))).toEqual(Array(6).fill(true))
      expect(model.last().text).not.toContain('Page 40 opens')

      const log = await run()
      expect(log.header.caveats).toBeUndefined()
      expect(mainCalls(log)).toHaveLength(10)
      const replaces = eventsOf(log, 'replace')
      expect(replaces.filter(({ extra }) => !extra?.pleat)).toMatchObject([
        { cause: 'summary', trigger: 'server' },
      ])
      expect(eventsOf(log, 'mask').filter(({ extra }) => !extra?.pleat)).toEqual([])
      expect(eventsOf(log, 'message').filter(({ role }) => role === 'assistant')).toHaveLength(10)
      const others = eventsOf(log, 'call').filter(({ lane }) => lane !== MAIN_LANE)
      expect(others.map(({ usage }) => usage?.promptTokens)).toEqual(api === 'anthropic' ? [9000] : [])
    },
  )

  it('and no summary is paid for of what it has dropped', async () => {
    const { model, agent } = await liveAgent('summarize:keep=1', { api }, { budget: 1900 })
    await agent.steps(3)
    model.plan.push(COMPACTED[api])
    await agent.steps(4)
    expect(model.requests.filter(({ isSide }) => isSide)).toEqual([])
  })
})

describe('the tools that the Responses API defines', () => {
  const LONG = 'The tide comes in twice a day.\n'.repeat(40)
  const SCREEN = { type: 'computer_screenshot', image_url: `data:image/png;base64,${'QUJD'.repeat(300)}` }
  const exit = (exit_code: number) => ({ type: 'exit', exit_code })
  const STEPS = [
    [
      'shell',
      { action: { commands: ['a', 'b'] } },
      [1, 0].map((code) => ({ stdout: LONG, stderr: LONG, outcome: exit(code) })),
    ],
    ['apply_patch', { operation: { type: 'delete_file', path: 'a' } }, LONG],
    ['computer', { action: { type: 'screenshot' } }, SCREEN],
    ['apply_patch', { operation: { type: 'delete_file', path: 'b' } }, 'Done.'],
  ] as const

  it('have their outputs masked in their own forms, and a screenshot can be recalled', async () => {
    const { model, agent, run } = await liveAgent('mask:keep=1,every=1', { api: 'responses' })
    for (const [index, [tool, fields, output]] of STEPS.entries()) {
      const call_id = `call_${index}`
      agent.history.push(
        { type: `${tool}_call`, call_id, ...fields },
        { type: `${tool}_call_output`, call_id, output },
      )
    }
    await agent.steps(1)
    const { text, body } = model.last()
    const outputs = body.input.filter(({ output }: AnyJson) => output).map(({ output }: AnyJson) => output)
    const stub = expect.stringContaining('recall(id=')
    expect(outputs).toEqual([
      [
        { stdout: '', stderr: '', outcome: exit(1) },
        { stdout: stub, stderr: '', outcome: exit(0) },
      ],
      stub,
      { type: 'computer_screenshot', image_url: expect.not.stringContaining('QUJD') },
      'Done.',
    ])
    const ids = [...text.matchAll(/recall\(id=(\d+)\)/g)].map(([, id]) => Number(id))
    expect(eventsOf(await run(), 'mask')).toHaveLength(ids.length)

    model.plan.push({ calls: [{ name: 'recall', input: { id: ids[2] } }] })
    await agent.steps(1)
    expect(model.last().body.input.at(-1).output).toEqual([
      { type: 'input_image', image_url: SCREEN.image_url },
    ])
  })
})

it("takes Claude Code's request for a title, which comes first, for neither the run's name nor its main lane", async () => {
  const session = crypto.randomUUID()
  const { model, proxy, agent, run } = await liveAgent('mask', { api: 'anthropic', session })
  model.plan.push({ text: 'Tides' })
  const title = {
    system: 'You are naming a coding session.',
    messages: [{ role: 'user', content: '<session>' }],
  }
  const order = { method: 'POST', headers: { 'x-session-id': session }, body: JSON.stringify(title) }
  await (await fetch(`${proxy.url}/v1/messages`, order)).text()
  await run()
  await agent.steps(1)
  const log = await run()
  expect([log.header.name, log.lanes.map(({ kind }) => kind), mainCalls(log)[0]?.model]).toEqual([
    'Find out when the tide comes in.',
    ['main', 'auxiliary'],
    'claude-sonnet-4-6',
  ])
})
