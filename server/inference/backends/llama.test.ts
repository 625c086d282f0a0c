/** The two back ends that run on a CPU, for real and against each other. */
import { pathToFileURL } from 'node:url'
import { afterAll, describe, expect, it, vi } from 'vitest'
import { randomModel, startLlamaServer } from '@/scripts/testing/tools'
import { bundledCli } from '@/server/cli/testing/pleat'
import { text, toChatRequest } from '@/server/engine/log'
import { answered, type Backend, type ReplyScore } from '../backend'
import { backendOf, BASH, call, contextOf, HELLO, result } from '../testing/contexts'

vi.stubEnv('PLEAT_THREADS', '1').stubEnv('PLEAT_KV_CELLS', '1024')
bundledCli()
const server = await startLlamaServer({ model: 'random', contextSize: 1024 })
afterAll(() => server?.stop())

const OUTPUT = 'alpha beta gamma delta '.repeat(10).trim()
const CONTEXT = contextOf(
  [
    ['user', text('Go')],
    ['assistant', call('a')],
    ['tool', result('a', OUTPUT)],
    ['assistant', call('b', 'pwd')],
    ['tool', result('b', '/')],
  ],
  [BASH],
)

describe.skipIf(!server)('a real model', async () => {
  if (!server) return
  const backends = {
    'llama.cpp': backendOf('llama.cpp', server.baseUrl),
    embedded: backendOf('embedded', pathToFileURL((await randomModel())!).href, { concurrency: 1 }),
  }
  const chat = async (backend: Backend, options: object, context = CONTEXT) =>
    answered(await backend.chat(context, { maxTokens: 4, ...options }))

  describe.each(Object.entries(backends))('on %s', (_, backend) => {
    it('shares no cache between scopes, even when they take turns on one slot', async () => {
      const replies = []
      for (const scope of 'aaba') replies.push(await chat(backend, { scope }))
      const promptTokens = await backend.countTokens(CONTEXT)
      expect(replies.map(({ usage }) => usage!.cachedTokens)).toEqual([0, promptTokens - 1, 0, 0])
      expect(replies.at(-1)!.notes).toEqual([expect.stringContaining('cache was dropped')])
    })

    it('repeats a seeded sample', async () => {
      const sample = async (seed: number) => (await chat(backend, { seed, temperature: 1 }, HELLO)).parts
      const first = await sample(1)
      expect(await sample(1)).toEqual(first)
      expect(await sample(2)).not.toEqual(first)
    })

    it('gives an overflow as an outcome, and can be cancelled', async () => {
      const long = contextOf([['user', text('word '.repeat(1100))]])
      expect((await backend.chat(long, { maxTokens: 4 })).outcome).toBe('overflow')
      const controller = new AbortController()
      const options = { maxTokens: 900, signal: controller.signal, onParts: () => controller.abort() }
      await expect(chat(backend, options, HELLO)).rejects.toThrow('aborted')
      expect((await chat(backend, {}, HELLO)).finishReason).toBe('length')
    })

    it('scores a reply whose characters span several tokens', async () => {
      const { logprob } = (await backend.score(HELLO, [text('𓀀 ok')])) as ReplyScore
      expect(logprob).toBeLessThan(-20)
    })
  })

  it('answers every request that follows a stream at once', async () => {
    const backend = backends['llama.cpp']
    const generic = backendOf('openai', server.baseUrl)
    const counts = new Set<number>()
    for (let round = 0; round < 60; round++) {
      await chat(round % 2 ? backend : generic, { scope: 'quick', maxTokens: 1 }, HELLO)
      counts.add(await backend.countTokens(HELLO))
    }
    expect(counts.size).toBe(1)
  })

  it('takes no hit from what another process left in its slot, and says that its own was lost', async () => {
    await chat(backends['llama.cpp'], { scope: 'ours' })
    const body = JSON.stringify({ ...toChatRequest(CONTEXT), max_tokens: 1 })
    await (await fetch(`${server.baseUrl}/chat/completions`, { method: 'POST', body })).json()
    const { usage, notes } = await chat(backends['llama.cpp'], { scope: 'ours' })
    expect([usage!.cachedTokens, notes]).toEqual([0, [expect.stringContaining('cache was dropped')]])
  })

  it('gives a tool call the same score on both', async () => {
    const [served, embedded] = (await Promise.all(
      Object.values(backends).map((backend) => backend.score(CONTEXT, [call('c')])),
    )) as ReplyScore[]
    expect(served!.tokens).toBeGreaterThan(15)
    expect(embedded!.tokens).toBe(served!.tokens)
    expect(embedded!.logprob).toBeCloseTo(served!.logprob, 0)
  })

  it("frees an observation's cells in Qwen3's template, and computes nothing again", async () => {
    const whole = await chat(
      backends.embedded,
      { scope: 'drop' },
      { ...CONTEXT, messages: CONTEXT.messages.slice(0, 3) },
    )
    const { usage, kvCells } = await chat(backends.embedded, {
      scope: 'drop',
      released: [{ item: 'm2', after: 'm3' }],
    })
    expect(usage!.cachedTokens).toBeGreaterThanOrEqual(whole.usage!.promptTokens!)
    expect(usage!.promptTokens! - kvCells!).toBe(40)
  })

  it('writes a required call in the embedded back end', async () => {
    const { parts, finishReason } = await chat(backends.embedded, {
      toolChoice: { name: 'bash' },
      maxTokens: 200,
      seed: 1,
    })
    expect(finishReason).toBe('tool_calls')
    expect(parts).toMatchObject([
      { name: 'bash', arguments: expect.stringMatching(/"command":\s*"(ls|pwd)"/) },
    ])
  })
})
