import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text as bodyOf } from 'node:stream/consumers'
import { afterAll, describe, expect, it, onTestFinished } from 'vitest'
import { startLlamaServer } from '@/scripts/testing/tools'
import { LogBuilder, requestAt, text, type Log } from '@/server/engine/log'
import { delta, streams, type Script } from '@/server/inference/testing/scripted-server'
import { loadLog } from '@/server/store/log-contents'
import type { ShadowResult } from './results'
import {
  compressDraft,
  contextIn,
  foldedRequests,
  looks,
  lookUps,
  replayRig,
  says,
  scriptedRig,
} from './testing/replays'

const shadowOf = (job: { result: { replays: readonly unknown[] } | null; error: string | null }) => {
  expect(job.error).toBeNull()
  return job.result!.replays[0] as ShadowResult
}

const requestsIn = (log: Log) =>
  log.events.flatMap(({ kind }, number) => (kind === 'call' ? [requestAt(log, number)] : []))

it('compares sampled actions where the server cannot score, on the calls that a strategy changes', async () => {
  const model: Script = (response) => {
    const seen = JSON.stringify(rig.requests.at(-1)!.body.messages)
    ;(seen.includes('About a') ? says('It is  42.') : looks('a'))(response)
  }
  const rig = await scriptedRig(lookUps(['a', 'b']), [model])
  const order = {
    mode: 'shadow',
    samples: 2,
    setting: { strategy: 'mask', params: { keep: 1, every: 1 } },
  } as const
  const { measure, calls } = shadowOf(await rig.replay(order))
  expect(measure).toBe('agreement')
  expect(calls.map(({ changed, shift }) => [changed, shift])).toEqual([
    [false, 0],
    [false, 0],
    [true, -1],
  ])
  expect(calls[2]).toMatchObject({
    step: 3,
    edited: { promptTokens: 100, cachedTokens: 64, agreement: 0 },
    control: { agreement: 1 },
  })
  const [masked, whole] = [calls[2]!.edited.simulated!, calls[2]!.control!.simulated!]
  expect(calls[0]!.edited.simulated!.cachedTokens).toBe(0)
  expect(masked.promptTokens).not.toBe(whole.promptTokens)
  expect(whole.cachedTokens).toBeLessThanOrEqual(calls[1]!.control!.simulated!.promptTokens)
  expect(rig.requests.map(({ body }) => body.max_tokens)).toEqual([
    ...Array(6).fill(1),
    ...Array(4).fill(1024),
  ])
  expect((await rig.api.replay.results({ id: rig.runId })).shadow).toMatchObject({
    current: true,
    result: { calls },
  })
})

it('measures the cache alone in one request a call', async () => {
  const rig = await scriptedRig(lookUps(['a', 'b']), [says('x')])
  const setting = { strategy: 'mask', params: { keep: 1, every: 1 } }
  const { calls } = shadowOf(await rig.replay({ mode: 'shadow', actions: false, setting }))
  expect(rig.requests.map(({ body }) => body.max_tokens)).toEqual(Array(6).fill(1))
  expect(calls.map(({ shift }) => shift)).toEqual(Array(3).fill(undefined))
})

it('sends an unedited run once, says that hits are not reported, and stops at a limit', async () => {
  const usage = { prompt_tokens: 100, completion_tokens: 1, prompt_tokens_details: null }
  const run = lookUps(['a', 'b'])
  const { replay, requests } = await scriptedRig(run, [
    streams(delta({ content: 'x' }, 'length'), { choices: [], usage }),
  ])
  const { calls, notes, stopped } = shadowOf(await replay({ mode: 'shadow', limits: { tokens: 500 } }))
  expect(requests.map(({ body }) => contextIn(body))).toEqual(requestsIn(run))
  expect(calls.map(({ edited, control }) => [edited.cachedTokens, control])).toEqual(
    Array(3).fill([undefined, undefined]),
  )
  expect(notes.join()).toContain('--enable-prompt-tokens-details')
  expect(stopped).toBe('token limit')
})

function passwordChat(): Log {
  const log = new LogBuilder()
  const turns = [
    ['Hello.', 'Hello!'],
    ['The password is marmalade.', 'Noted.'],
    ['Is the sky blue?', 'Yes.'],
    ['What is the password?', 'The password is marmalade.'],
  ] as const
  for (const [asked, said] of turns) {
    log.main.message({ role: 'user', parts: [text(asked)] })
    log.main.reply({}, { parts: [text(said)] })
  }
  return log.finish({ name: 'password', format: 'test', fidelity: 'rebuilt' })
}

/** Passes every request on unchanged, and keeps the bodies of the chat requests. */
async function wiretap(target: string) {
  const bodies: Record<string, unknown>[] = []
  const tap = createServer(async (request, response) => {
    const body = await bodyOf(request)
    if (request.url!.endsWith('/chat/completions')) bodies.push(JSON.parse(body))
    const headers = { 'content-type': 'application/json', connection: request.headers.connection! }
    const answer = await fetch(new URL(request.url!, target), {
      method: request.method,
      headers,
      body: body || undefined,
    })
    response
      .writeHead(answer.status, { 'content-type': answer.headers.get('content-type')! })
      .end(await answer.text())
  })
  await once(tap.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => tap.close().closeAllConnections())
  return { baseUrl: `http://127.0.0.1:${(tap.address() as AddressInfo).port}/v1`, bodies }
}

const server = await startLlamaServer({ contextSize: 512 })
afterAll(() => server?.stop())

describe.skipIf(!server)('on llama-server', { timeout: 120_000 }, () => {
  it('sends what the model saw, and finds that a summary dropped a fact', async () => {
    const { baseUrl, bodies } = await wiretap(server!.baseUrl)
    const { api, store, runId, replay } = await replayRig({ baseUrl }, passwordChat())
    const { id } = await api.branches.create({ parent: runId, draft: compressDraft('We said hello.') })
    const { measure, calls } = shadowOf(await replay({ ids: [id], mode: 'shadow' }))

    const logs = [await loadLog(store, id), await loadLog(store, runId)]
    expect(bodies.map(contextIn)).toEqual(logs.flatMap(requestsIn))
    expect(measure).toBe('logprob')
    expect([calls[0]!.edited.cachedTokens, calls[0]!.control!.cachedTokens]).toEqual([0, 0])
    expect(calls[1]!.edited.cachedTokens).toBeGreaterThanOrEqual(calls[0]!.edited.promptTokens! - 1)
    expect(calls.at(-1)!.edited.firstTokenMs).toBeGreaterThan(0)
    expect(calls.at(-1)!.shift).toBeLessThan(-3)
  })

  it('sends what the model saw as it goes on under a strategy, summaries included', async () => {
    const { baseUrl, bodies } = await wiretap(server!.baseUrl)
    const { replay, first } = await replayRig({ baseUrl }, passwordChat())
    const setting = { strategy: 'summarize', params: { threshold: 0.1, keep: 1, summaryMax: 6 } }
    const order = { setting, budget: 400, afterStep: 3, control: false, maxTokens: 24, temperature: 0 }
    const { log } = await first(await replay(order))
    expect(log.lanes.map(({ kind }) => kind)).toEqual(['main', 'auxiliary'])
    expect(bodies.map(contextIn)).toEqual(foldedRequests(log))
  })

  it('takes a real overflow for the outcome', async () => {
    const { replay, first } = await replayRig({ baseUrl: server!.baseUrl }, lookUps(['a'], {}, 600))
    const { log } = await first(await replay({ afterStep: 1 }))
    expect(log.header).toMatchObject({ outcome: 'failure', exitReason: 'overflow' })
    expect(JSON.stringify(log)).not.toContain(server!.baseUrl)
  })
})
