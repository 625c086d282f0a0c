import { describe, expect, it } from 'vitest'
import { profileFor, PROFILES } from '../cache/profiles'
import type { CallEvent } from '../log/events'
import { measure } from '../log/measure'
import { countWords, sketch } from '../testing/sketch'
import { analyse } from './analyse'
import { pricesFor } from './list-prices'

/** A sketch whose calls take these fields, in order. */
function callsOf(source: string, model: string, fields: Partial<CallEvent>[] = [], start = '2026-08-01') {
  const log = sketch(source, { model })
  const events = log.events.map((event) =>
    event.kind === 'call' ? { ...event, time: Date.parse(start) + event.time!, ...fields.shift() } : event,
  )
  const skeleton = measure({ ...log, events }, countWords)
  return analyse(skeleton, { prices: pricesFor(skeleton, model) }).calls
}

it('takes an output count far under its reply for a placeholder, and no other', () => {
  const fields = [3, 700, 5000].map((completionTokens) => ({ usage: { completionTokens } }))
  const calls = callsOf('user a1:1000 r1 a2:1000 r2 a3:1000', 'gpt-4o', fields)
  expect(calls.map((call) => [call.completionTokens, call.completionSource])).toEqual([
    [1000, 'estimated'],
    [700, 'recorded'],
    [5000, 'recorded'],
  ])
  expect(calls[0]!.cost).toBeGreaterThan(0.01)
})

it('bills each call at the tier that was reported, or else asked for', () => {
  const usage = { promptTokens: 1000, cachedTokens: 0, completionTokens: 100 }
  const settings = { service_tier: 'priority' }
  const calls = callsOf('user a1 r1 a2 r2 a3 r3 a4', 'gpt-5.4', [
    { usage },
    { usage, settings },
    { usage: { ...usage, serviceTier: 'default' }, settings },
    { usage: { ...usage, serviceTier: 'flex' } },
  ])
  expect(calls.map(({ cost }) => Math.round(cost! * 1e6))).toEqual([4000, 8000, 4000, 2000])
})

describe("OpenAI's cache after three idle hours", () => {
  const IDLE = 'user:4000 a1 r1 idle(180) a2'
  it.each([
    ['gpt-5.4', '2026-08-01', undefined, true],
    ['gpt-5.4', '2026-04-01', undefined, false],
    ['gpt-5.4', '2026-04-01', { prompt_cache_retention: '24h' }, true],
    ['gpt-5.4', '2026-08-01', { prompt_cache_retention: 'in_memory' }, false],
    ['gpt-5.5', '2026-05-01', undefined, true],
    ['gpt-5-mini', '2026-08-01', undefined, false],
    ['gpt-4o', '2026-08-01', undefined, false],
    ['gpt-5.6-sol', '2026-11-01', undefined, false],
    ['gpt-5.6-sol', '2026-11-01', { prompt_cache_options: { ttl: '12h' } }, true],
  ])('%s on %s with %j: kept is %s', (model, day, settings, kept) => {
    const [, call] = callsOf(IDLE, model, [{ settings }, { settings }], day)
    expect([call!.cachedTokens > 0, call!.cacheBreak?.cause]).toEqual([kept, kept ? undefined : 'expiry'])
  })

  it('has expired if the log records a miss, since 24 hours is only the most', () => {
    const fields = [2048, 0].map((cachedTokens) => ({ usage: { promptTokens: 4100, cachedTokens } }))
    expect(callsOf(IDLE, 'gpt-5.5', fields)[1]!.cacheBreak?.cause).toBe('expiry')
  })
})

it.each([
  ['claude-sonnet-5', 1024],
  ['claude-sonnet-5-5', 512],
  ['claude-haiku-5-5', 512],
  ['claude-mythos-5-1', 512],
  ['claude-3-haiku-20240307', 2048],
  ['claude-haiku-4-5-20251001', 4096],
  ['gemini-2.5-pro', 2048],
  ['google/gemini-3-pro-preview', 2048],
  ['gemini-3.5-flash', 4096],
])('%s caches from %i tokens, also when its provider is chosen by hand', (model, minimum) => {
  const { name } = profileFor(model)
  expect(profileFor(model).minimum).toBe(minimum)
  expect(profileFor(model, structuredClone(PROFILES[name as 'gemini'])).minimum).toBe(minimum)
  expect(profileFor(model, PROFILES.vllm)).toBe(PROFILES.vllm)
})

it('a GGUF file is taken to run on llama.cpp, whatever it is named after', () => {
  for (const model of ['smol.gguf', 'ggml-org/Qwen3-Opus-Distill-GGUF:Q8_0'])
    expect(profileFor(model).name).toBe('llama.cpp')
})
