import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer, request, type IncomingMessage } from 'node:http'
import type { AddressInfo } from 'node:net'
import { buffer } from 'node:stream/consumers'
import { gunzipSync, gzipSync } from 'node:zlib'
import OpenAI from 'openai'
import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest'
import { freePort, startLlamaServer } from '@/scripts/testing/tools'
import { listen } from '@/server/api/http/server'
import { textOf } from '@/server/engine/log'
import { fixturePath } from '@/server/formats/requests/testing/samples'
import {
  act,
  eventsOf,
  say,
  sentTo,
  shapeOf,
  steps,
  user,
  type Message,
} from '@/server/formats/requests/testing/wire'
import {
  answers,
  delta,
  scriptedServer,
  writeEvents,
  type Script,
} from '@/server/inference/testing/scripted-server'
import type { Store } from '@/server/store/store'
import { testStore } from '@/server/store/testing/test-store'
import { eventually, runsWithCalls } from '../testing/runs'
import { parseUpstream, recordingProxy } from './proxy'
import { Recorder, type Notice } from './recorder'

const KEY = 'sk-test-0123456789abcdef'

async function startProxy(upstream: string, given?: Store) {
  const store = given ?? (await testStore())
  const notices: Notice[] = []
  const recorder = new Recorder(store, (notice) => notices.push(notice))
  const { server, port } = await listen(
    0,
    recordingProxy(parseUpstream(upstream), (capture) => recorder.add(capture)),
  )
  onTestFinished(async () => {
    server.close().closeAllConnections()
    await recorder.flush()
  })
  const origin = `http://127.0.0.1:${port}`
  const post = (path: string, body: object, init: RequestInit = {}) =>
    fetch(origin + path, { method: 'POST', body: JSON.stringify(body), ...init })
  const chat = async (messages: Message[], init?: RequestInit) =>
    (await post('/v1/chat/completions', { model: 'm', messages }, init)).text()
  return { store, notices, origin, post, chat }
}

const replies = (message: Message): Script => answers(200, { choices: [{ message }] })

const storedCalls = (store: Store, count: number) =>
  eventually(async () => {
    const [stream] = await store.db.liveStream.findMany()
    expect(stream?.built).toBe(count)
  })

const llama = await startLlamaServer({ contextSize: 512 })
afterAll(() => llama?.stop())

describe.skipIf(!llama)('the openai client and llama-server', () => {
  const system = 'You are a harbour pilot.'
  const settings = { model: llama?.model ?? '', temperature: 0 }

  it('records a chat, plain and streamed, with what was sent and what the server counted', async () => {
    const { store, origin } = await startProxy(llama!.baseUrl)
    const { chat } = new OpenAI({ baseURL: `${origin}/v1`, apiKey: KEY, maxRetries: 0 })
    const tools = [{ type: 'function' as const, function: { name: 'read', parameters: { type: 'object' } } }]
    const messages: OpenAI.ChatCompletionMessageParam[] = [
      { role: 'system', content: system },
      { role: 'user', content: 'Say hello.' },
    ]
    const body = { ...settings, tools, tool_choice: 'none' as const, max_tokens: 6 }
    const first = await chat.completions.create({ ...body, messages })
    messages.push(first.choices[0]!.message, { role: 'user', content: 'Again.' })
    const second = await chat.completions
      .stream({ ...body, messages, stream_options: { include_usage: true } })
      .finalChatCompletion()

    const [run] = await runsWithCalls(store, 2)
    expect(run!.header).toMatchObject({ name: 'Say hello.', fidelity: 'captured', model: llama!.model })
    expect(shapeOf(run!)).toBe('preamble user call assistant user call assistant')
    expect(run!.events[0]).toMatchObject({ system, tools: [{ name: 'read' }] })
    expect(textOf(eventsOf(run!, 'message').at(-1)!.parts)).toBe(second.choices[0]!.message.content)
    const usages = eventsOf(run!, 'call').map(({ usage }) => usage!)
    expect(usages).toMatchObject(
      [first, second].map(({ usage }) => ({
        promptTokens: usage!.prompt_tokens,
        completionTokens: usage!.completion_tokens,
      })),
    )
    expect(usages[1]!.cachedTokens).toBeGreaterThanOrEqual(usages[0]!.promptTokens!)
  })

  it('passes on every request that follows a stream at once', async () => {
    const { post } = await startProxy(llama!.baseUrl)
    const body = { ...settings, messages: [user('Hi.')], max_tokens: 1, stream: true }
    for (let round = 0; round < 60; round++) {
      const answer = await post('/v1/chat/completions', body)
      expect([answer.status, await answer.text()]).toEqual([200, expect.stringContaining('[DONE]')])
    }
  })

  it('records streamed Responses, and an overflow', async () => {
    const { store, origin } = await startProxy(llama!.baseUrl)
    const client = new OpenAI({ baseURL: `${origin}/v1`, apiKey: KEY, maxRetries: 0 })
    const body = { ...settings, instructions: system, max_output_tokens: 6 }
    let said = ''
    for await (const event of await client.responses.create({ ...body, input: 'Say hello.', stream: true })) {
      if (event.type === 'response.output_text.delta') said += event.delta
    }
    const input = [
      user('Say hello.'),
      { type: 'message', role: 'assistant', content: [{ type: 'output_text', text: said }] },
      user('tide '.repeat(600)),
    ]
    await expect(client.responses.create({ ...body, input: input as never })).rejects.toMatchObject({
      status: 400,
    })
    expect((await client.models.list()).data[0]?.id).toBe(llama!.model)

    await storedCalls(store, 2)
    const [run] = await runsWithCalls(store, 1)
    expect(shapeOf(run!)).toBe('preamble user call assistant user call!')
    expect(textOf(eventsOf(run!, 'message')[1]!.parts)).toBe(said)
    expect(eventsOf(run!, 'call').map(({ status }) => status)).toEqual(['ok', 'overflow'])
  })
})

describe('passing calls on', () => {
  it("hands over each chunk of Anthropic's stream before the next exists, byte for byte", async () => {
    const [first, , , last] = readFileSync(fixturePath('requests/anthropic.jsonl'), 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
    const chunks: string[] = first.response.body_raw.match(/[^]{1,150}/g)
    let sendNext = () => {}
    const upstream = await scriptedServer(
      (response) => {
        const waiting = [...chunks]
        sendNext = () => (waiting.length > 0 ? response.write(waiting.shift()) : response.end())
        response.writeHead(200, { 'content-type': 'text/event-stream', 'request-id': 'r1' }).flushHeaders()
      },
      answers(200, last.response.body),
    )
    const { store, post } = await startProxy(upstream.baseUrl.replace('/v1', ''))

    const answer = await post('/v1/messages?beta=true', first.request.body, {
      headers: { 'x-api-key': KEY, 'anthropic-version': '2023-06-01' },
    })
    expect([answer.headers.get('request-id'), answer.headers.get('content-security-policy')]).toEqual([
      'r1',
      null,
    ])
    const reader = answer.body!.getReader()
    for (const chunk of [...chunks, '']) {
      sendNext()
      expect(Buffer.from((await reader.read()).value ?? '').toString()).toBe(chunk)
    }
    await (await post('/v1/messages', last.request.body)).text()
    expect(upstream.requests[0]).toMatchObject({
      url: '/v1/messages?beta=true',
      headers: { 'x-api-key': KEY, 'anthropic-version': '2023-06-01' },
      body: first.request.body,
    })

    const [run] = await runsWithCalls(store, 2)
    expect(shapeOf(run!)).toBe('preamble user call assistant tool call assistant')
    expect(eventsOf(run!, 'call')[1]?.usage).toMatchObject({ promptTokens: 2050, cachedTokens: 2000 })
  })

  it('leaves a compressed answer as it is, and still reads it', async () => {
    const packed = gzipSync(JSON.stringify({ choices: [{ message: say('Noon.') }] }))
    const upstream = await scriptedServer((response) =>
      response.writeHead(200, { 'content-encoding': 'gzip' }).end(packed),
    )
    const { store, origin } = await startProxy(upstream.baseUrl)
    const answer = await new Promise<IncomingMessage>((resolve) =>
      request(`${origin}/chat/completions`, { method: 'POST' }, resolve).end(
        JSON.stringify({ messages: [user('Tide?')] }),
      ),
    )
    expect(await buffer(answer)).toEqual(packed)
    expect(upstream.requests[0]?.url).toBe('/v1/chat/completions')
    expect(textOf(eventsOf((await runsWithCalls(store, 1))[0]!, 'message')[1]!.parts)).toBe('Noon.')
  })

  it('does not record other paths', async () => {
    const upstream = await scriptedServer(answers(201, { input_tokens: 5 }), replies(say('Noon.')))
    const { store, post, chat, notices } = await startProxy(upstream.baseUrl)
    const answer = await post('/v1/messages/count_tokens', { messages: [user('Count me.')] })
    expect([answer.status, await answer.json()]).toEqual([201, { input_tokens: 5 }])
    await chat([user('Tide?')])
    await storedCalls(store, 1)
    await eventually(() => expect(notices).toMatchObject([{ kind: 'run', name: 'Tide?' }]))
  })
})

describe('faults', () => {
  it('records an error, a broken stream and an abort, and goes on', async () => {
    let upstreamClosed = false
    const upstream = await scriptedServer(
      answers(500, { error: { message: 'Out of memory' } }),
      (response) => writeEvents(response, [delta({ content: 'No' })], () => response.destroy()),
      (response) =>
        writeEvents(
          response.on('close', () => (upstreamClosed = true)),
          [delta({ content: 'Noo' })],
        ),
      replies(say('Noon.')),
    )
    const { store, post, chat } = await startProxy(upstream.baseUrl)
    const messages = [user('Tide?')]
    expect(await chat(messages)).toContain('Out of memory')
    await expect(chat(messages)).rejects.toThrow()
    const reader = (await post('/v1/chat/completions', { messages })).body!.getReader()
    await reader.read()
    await reader.cancel()
    await eventually(() => expect(upstreamClosed).toBe(true))
    await chat(messages)

    const [run] = await runsWithCalls(store, 1)
    expect(eventsOf(run!, 'call').map(({ error, discarded }) => [error, textOf(discarded ?? [])])).toEqual([
      ['HTTP 500: Out of memory', ''],
      ['The upstream server broke off its answer.', 'No'],
      ['The client closed the connection before the answer ended.', 'Noo'],
      [undefined, ''],
    ])
  })

  it('answers 502 with the cause when the upstream is down', async () => {
    const { store, post } = await startProxy(`http://127.0.0.1:${await freePort()}/v1?key=${KEY}`)
    const answer = await post('/v1/chat/completions', { messages: [user('Tide?')] })
    expect([answer.status, (await answer.json()).error.message]).toEqual([
      502,
      expect.stringMatching(/^Pleat could not reach [^?]* \(ECONNREFUSED\)\.$/),
    ])
    const [run] = await runsWithCalls(store, 0)
    expect(eventsOf(run!, 'call')).toMatchObject([
      { status: 'error', error: expect.stringContaining('ECONNREFUSED') },
    ])
  })

  it('stores no key, even one that the server or the prompt repeats', async () => {
    const keys = [KEY, 'query/key+0123456789', 'upstream-key-0123456789', 'body-key', 'mcp-token']
    const upstream = await scriptedServer(
      answers(401, { error: { message: `Wrong keys: ${keys.slice(0, 3).join(' ')}` } }),
    )
    const { store, post, notices } = await startProxy(`${upstream.baseUrl}?api-key=${keys[2]}`)
    const body = {
      messages: [user(`export KEY=${KEY}`)],
      api_key: keys[3],
      tools: [{ type: 'mcp', authorization: keys[4] }],
    }
    await (
      await post(`/v1/chat/completions?key=${encodeURIComponent(keys[1]!)}`, body, {
        headers: { authorization: `Bearer ${KEY}` },
      })
    ).text()
    expect(upstream.requests[0]).toMatchObject({ url: expect.stringContaining(`&api-key=${keys[2]}`), body })

    const runs = await runsWithCalls(store, 0)
    const records = (await store.db.liveRecord.findMany()).map(({ bytes }) => gunzipSync(bytes).toString())
    const kept = JSON.stringify([runs, records, notices])
    expect(kept).toContain('Wrong keys: [key removed]')
    for (const key of keys) expect(kept).not.toContain(key)
  })
})

describe('runs', () => {
  it('keeps two agents apart, and goes on with both after a restart', async () => {
    const upstream = await scriptedServer(
      replies(act(1)),
      replies(act(7)),
      replies(say('A done.')),
      replies(say('B done.')),
    )
    const [a, b] = [user('Task A'), user('Task B')]
    const { store, chat } = await startProxy(upstream.baseUrl)
    await chat([a])
    await chat([b])
    await runsWithCalls(store, 1, 1)

    const restarted = await startProxy(upstream.baseUrl, store)
    await restarted.chat([a, ...steps(1)])
    await restarted.chat([b, ...steps(7)])
    const runs = await runsWithCalls(store, 2, 2)
    expect(runs.map((run) => [run.header.name, [...sentTo(run).values()][1]?.lines.length])).toEqual([
      ['Task A', 3],
      ['Task B', 3],
    ])
  })

  it('names a run after its task, also if its first request is past a tool call', async () => {
    const upstream = await scriptedServer(replies(say('Done.')))
    const { store, chat } = await startProxy(upstream.baseUrl)
    await chat([user('Notes of the harness'), user('The task'), ...steps(1), user('Go on.')])
    expect((await runsWithCalls(store, 1))[0]?.header.name).toBe('The task')
  })

  it('puts calls in the run that a header names, and does not pass the header on', async () => {
    const upstream = await scriptedServer(replies(say('Done.')))
    const { store, chat } = await startProxy(upstream.baseUrl)
    for (const task of ['A', 'B']) await chat([user(task)], { headers: { 'X-Pleat-Run': 'nightly 7' } })
    expect((await runsWithCalls(store, 2))[0]?.header.name).toBe('nightly 7')
    expect(upstream.requests[0]?.headers).not.toHaveProperty('x-pleat-run')
  })
})

describe('behind a company’s HTTP proxy', () => {
  async function gateway() {
    const seen: string[] = []
    const server = createServer(({ url, headers }, response) => {
      seen.push(`${url} ${headers.authorization} ${headers['proxy-authorization']}`)
      response.end('{}')
    })
    server.on('connect', ({ url, headers }, socket) => {
      seen.push(`CONNECT ${url} ${headers.authorization}`)
      socket.end('HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\n\r\n')
    })
    await once(server.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => server.close().closeAllConnections())
    const address = `http://ada:word@127.0.0.1:${(server.address() as AddressInfo).port}`
    for (const name of ['http_proxy', 'https_proxy']) vi.stubEnv(name, address)
    for (const name of ['no_proxy', 'NO_PROXY']) vi.stubEnv(name, '')
    return seen
  }
  const call = async (upstream: string) =>
    (await startProxy(upstream)).post('/v1/embeddings', {}, { headers: { authorization: 'key' } })

  it('goes through it, and shows it no key of an https upstream', async () => {
    const seen = await gateway()
    expect([
      (await call('http://model.invalid')).status,
      (await call('https://model.invalid')).status,
    ]).toEqual([200, 403])
    expect(seen).toEqual([
      `http://model.invalid/v1/embeddings key Basic ${btoa('ada:word')}`,
      'CONNECT model.invalid:443 undefined',
    ])
  })

  it('reaches a server on loopback directly', async () => {
    const seen = await gateway()
    const { baseUrl } = await scriptedServer(answers(201, {}))
    expect([(await call(baseUrl)).status, seen]).toEqual([201, []])
  })
})
