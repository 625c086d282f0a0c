import { request, type IncomingMessage } from 'node:http'
import { gunzipSync, gzipSync } from 'node:zlib'
import { expect, it, onTestFinished, vi } from 'vitest'
import { seededRandom } from '@/server/engine/strategies'
import { lessonBlock } from '@/server/engine/log'
import { eventsOf, shapeOf } from '@/server/formats/requests/testing/wire'
import { listRuns } from '@/server/store/logs'
import { parseTags } from '@/server/store/table/changes'
import { askedLogOf } from '../record/asked'
import { Recorder } from '../record/recorder'
import { liveAgent, liveProxy } from '../testing/live-proxy'
import { AGENT_KEY, SdkAgent } from '../testing/sdk-agent'
import { strictModel } from '../testing/strict-model'

const MASK = 'mask:keep=1,every=2'

it('holds out whole sessions at random, through a restart, and marks each run with its arm', async () => {
  const random = vi.spyOn(Math, 'random').mockImplementation(seededRandom(1))
  onTestFinished(() => random.mockRestore())
  const model = await strictModel()
  const options = { holdout: 0.5, labels: { task: 'tides', tags: ['nightly'] } }
  const first = await liveProxy(model.url, MASK, options)
  const agents = Array.from(
    { length: 8 },
    (_, n) =>
      new SdkAgent(first.url, { api: 'chat', task: `Task ${n}.`, session: n % 2 ? `Task ${n}.` : undefined }),
  )
  await Promise.all(agents.map((agent) => agent.steps(3)))
  const store = await first.stored()
  const second = await liveProxy(model.url, MASK, { ...options, store })
  await Promise.all(agents.map((agent) => ((agent.url = second.url), agent.steps(1))))

  const runs = await second.runs()
  const rows = (await listRuns(store)).reverse()
  const arms = runs.map(({ header }, index) => {
    const sent = model.requests.filter(({ text }) => text.includes(header.name))
    const edited = sent.filter(({ text }) => text.includes('recall')).length
    const arm = edited > 0 ? 'strategy' : 'holdout'
    expect([sent.length, edited % 4]).toEqual([4, 0])
    expect(header).toMatchObject({ task: 'tides', extra: { live: { setting: MASK, arm, holdout: 0.5 } } })
    expect(header.strategy).toBe(edited > 0 ? MASK : undefined)
    expect(parseTags(rows[index]!)).toEqual([`arm:${arm}`, 'nightly', 'strategy:mask:keep=1 every=2'])
    return arm
  })
  expect([arms.length, new Set(arms).size]).toEqual([8, 2])
})

it('keeps apart two attempts at one task that name no session', async () => {
  const { model, proxy, agent } = await liveAgent('summarize:keep=1', { api: 'chat' }, { budget: 1000 })
  const agents = [agent, new SdkAgent(proxy.url, agent.options)]
  for (let step = 0; step < 5; step++) await Promise.all(agents.map((each) => each.steps(1)))
  for (const each of agents) {
    const newest = each.history.at(-1).content
    await each.steps(1)
    expect(model.last().text).toContain(newest)
  }
  expect(model.refusals).toEqual([])
})

it('reads the turns of an agent that names no session once, however often it summarises', async () => {
  const lookUp = vi.spyOn(Recorder.prototype, 'lookUp')
  onTestFinished(() => lookUp.mockRestore())
  const { model, agent, run } = await liveAgent(MASK, { api: 'chat' })
  for (let round = 0; round < 4; round++) {
    await agent.steps(3)
    const summary = `Here is a summary of the conversation so far: round ${round} is over.`
    agent.history.splice(1, agent.history.length - 3, { role: 'user', content: summary })
  }
  await agent.steps(3)
  const answers = await Promise.all(lookUp.mock.results.map(({ value }) => value))
  expect(answers.map((stored) => stored?.turns.length)).toEqual([3, 0, 0, 0])
  expect(model.refusals).toEqual([])
  expect(eventsOf(await run(), 'call')).toHaveLength(15)
})

it.each(['chat', 'responses', 'anthropic'] as const)(
  'ends the system prompt with lessons, on %s',
  async (api) => {
    const block = lessonBlock([{ title: 'Ask the almanac', description: '', content: 'It has the tides.' }])
    const tasks: string[] = []
    const lessons = async (task: string) => (tasks.push(task), block)
    const { model, agent, run } = await liveAgent('append-only', { api }, { lessons })
    await agent.steps(2)
    expect(tasks).toEqual(['Find out when the tide comes in.'])
    for (const { text } of model.requests) expect(text).toMatch(/harbour pilot\..*Ask the almanac/)
    expect(eventsOf(await run(), 'preamble')).toMatchObject([
      { system: `You are a harbour pilot.\n\n${block}` },
    ])
  },
)

it('masks the results of an agent that writes its actions, whose request is compressed', async () => {
  const { model, proxy } = await liveAgent(MASK, { api: 'chat' })
  const step = (n: number) => [
    { role: 'assistant', content: `\`\`\`bash\ncat page${n}\n\`\`\`` },
    { role: 'user', content: `Page ${n}. ${'Tide. '.repeat(50)}` },
  ]
  const body = gzipSync(
    JSON.stringify({ model: 'm', messages: [{ role: 'user', content: 'Go.' }, ...step(1), ...step(2)] }),
  )
  await (
    await fetch(`${proxy.url}/v1/chat/completions`, {
      method: 'POST',
      body,
      headers: { 'content-encoding': 'gzip' },
    })
  ).text()
  expect(model.last().body.messages.map(({ content }: { content: string }) => content.slice(0, 6))).toEqual([
    'Go.',
    '```bas',
    'Old en',
    '```bas',
    'Page 2',
  ])
  expect(model.last().body.tools).toMatchObject([{ function: { name: 'recall' } }])
})

it("offers its tools where Codex has its own, and keeps Codex's settings through a window", async () => {
  const { model, proxy } = await liveAgent('mask+sliding-window:sliding-window.keep=1', { api: 'responses' })
  const tools = (...names: string[]) => ({
    type: 'additional_tools',
    role: 'developer',
    tools: [
      { type: 'namespace', name: 'functions', tools: names.map((name) => ({ type: 'function', name })) },
    ],
  })
  const step = (id: string) => [
    { type: 'function_call', call_id: id, name: 'exec', arguments: '{}' },
    { type: 'function_call_output', call_id: id, output: 'Done.' },
  ]
  const head = [
    { role: 'developer', content: 'Be brief.' },
    { role: 'user', content: 'Go.' },
  ]
  const update = { type: 'configuration_update', reasoning: { effort: 'high' } }
  const input = [tools('exec'), ...head, ...step('a'), update, ...step('b'), ...step('c')]
  await (
    await fetch(`${proxy.url}/v1/responses`, {
      method: 'POST',
      body: JSON.stringify({ model: 'gpt-5', input }),
    })
  ).text()
  expect(model.last().body).not.toHaveProperty('tools')
  expect(model.last().body.input).toMatchObject([tools('exec', 'recall'), ...head, update, ...step('c')])
})

it('stores a session in room that grows linearly, with no key, and can give it as it was asked', async () => {
  const { agent, proxy } = await liveAgent(MASK, {
    api: 'anthropic',
    stream: true,
    task: `My key is ${AGENT_KEY}.`,
  })
  await agent.steps(30)
  const store = await proxy.stored()
  const records = await store.db.liveRecord.findMany({ orderBy: { position: 'asc' } })
  const texts = records.map(({ bytes }) => gunzipSync(bytes).toString())
  expect(texts[29]!.length).toBeLessThan(1.1 * texts[5]!.length)
  expect(texts.join()).not.toContain(AGENT_KEY)
  const asked = await askedLogOf(store, (await listRuns(store))[0]!.id)
  expect(shapeOf(asked!)).toBe(`preamble user ${'call assistant tool '.repeat(29)}call assistant`)
})

it('answers a WebSocket upgrade with 426', async () => {
  const { model, proxy } = await liveAgent(MASK, { api: 'responses' })
  const headers = { connection: 'Upgrade', upgrade: 'websocket' }
  const answer = await new Promise<IncomingMessage>((resolve) =>
    request(`${proxy.url}/v1/responses`, { headers }, resolve).end(),
  )
  expect([answer.statusCode, model.requests]).toEqual([426, []])
})
