import fc from 'fast-check'
import { expect, it } from 'vitest'
import { profileFor, PROFILES, type CacheProfile } from '@/server/engine/cache'
import { LiveSession, type AskedMessage, type LiveTurn } from '@/server/engine/live'
import {
  asksLongLifetime,
  laneRules,
  measure,
  numbering,
  text,
  toolResultOf,
  type Bare,
  type Log,
  type MessageEvent,
} from '@/server/engine/log'
import { Fold } from '@/server/engine/log/fold'
import { contentIn, simulate } from '@/server/engine/simulation'
import {
  configure,
  GrowingLog,
  parseSetting,
  repeatsOf,
  resultNamesOf,
  STRATEGIES,
  TextLane,
  type Configured,
} from '@/server/engine/strategies'
import { SEEDED, timedLogs, wildLogs } from '@/server/engine/testing/random-log'
import { sketch, steps } from '@/server/engine/testing/sketch'
import { countTokens } from '@/server/runs/prepare'
import type { Caller } from './caller'
import { contextsOf } from './contexts'
import { prepareCall } from './prepare'

const SETTINGS = [
  'append-only',
  'sliding-window',
  'sliding-window:keep=2',
  'summarize:keep=2',
  'mask:keep=1,every=2',
  'obsdrop:keep=1',
  'swe-mem:minSteps=2',
  'acm:gap=2',
  'acm:gap=2,dropCall=false',
  'scroll:cap=3,ageChars=20,keepChars=4',
  'payback:keep=1,stake=1',
  'mask+summarize:mask.keep=1,every=1',
  'obsdrop+swe-mem:keep=1,minSteps=2',
]

const SUMMARY = { text: 'All is well so far.', tokens: countTokens('All is well so far.') }
const answer = { outcome: 'answered', parts: [text(SUMMARY.text)], notes: [], time: 0, endTime: 0 }
const summariser = { endpoint: { model: 'm' }, chat: async () => answer } as unknown as Caller
const summaries = new Proxy({}, { get: () => ({ ...SUMMARY, plan: SUMMARY }) })

interface Terms {
  budget: number
  scale: number
  profile?: CacheProfile
}

/** For each call, by its position: the prompt's size, and the recorded items in view, releases and all. */
function simulated(log: Log, configured: Configured, { budget, scale, profile = PROFILES.vllm }: Terms) {
  const measured = measure(log, countTokens)
  const lanes = measured.lanes.map((lane) => ({ ...lane, calibration: { scale, hidden: 0 } }))
  const { skeleton, analysis } = simulate({ ...measured, lanes }, configured, {
    budget,
    summaries,
    keepOps: true,
    profile,
    count: countTokens,
    content: contentIn(log),
    repeats: repeatsOf(log, measured),
    names: resultNamesOf(log),
  })
  const numbered = numbering(log)
  const sizes = new Map(analysis.calls.map(({ event, promptTokens }) => [event.id, promptTokens]))
  const fold = new Fold<Bare>(skeleton.lanes)
  const calls = new Map<number, unknown>()
  for (const event of skeleton.events) {
    fold.apply(event)
    if (event.kind !== 'call' || event.reply === undefined) continue
    const { slots } = fold.lane(event.lane)
    calls.set(event.id, {
      tokens: sizes.get(event.id),
      items: slots.map(({ item }) => numbered[item.id]?.id ?? 'made'),
      released: slots.filter(({ released }) => released).length,
    })
  }
  return calls
}

async function replayed(log: Log, configured: Configured, terms: Terms) {
  const recorded = new Set(numbering(log).map(({ id }) => id))
  const calls = new Map<number, unknown>()
  let rewritten = 0
  for (const { id } of log.lanes) {
    for await (const call of contextsOf(log, id, { configured, ...terms }, summariser)) {
      const items = call.context.messages.flatMap(({ item }) => item ?? [])
      calls.set(call.position, {
        tokens: call.tokens,
        items: items.map((item) => (recorded.has(item) ? item : 'made')),
        released: new Set(call.released.map(({ item }) => item).filter((item) => items.includes(item))).size,
      })
      rewritten += Number(call.isRewritten)
    }
  }
  return { calls, rewritten }
}

/** The log of an agent that only appends, and starts no lane from another's context. */
function appendedOnly(log: Log): Log {
  const lanes = log.lanes.filter(({ forkAfter }) => forkAfter === undefined)
  const kept = log.events.filter(({ lane }) => lanes.some(({ id }) => id === lane))
  const events = kept.flatMap((event): Log['events'] => {
    if (event.kind === 'call') return event.reply === undefined ? [] : [{ ...event, transient: undefined }]
    return event.kind === 'message' || event === kept.find(({ lane }) => lane === event.lane) ? [event] : []
  })
  return { ...log, lanes, events }
}

/** Each lane as a live agent, which sends its whole history. Before every fifth call, Pleat restarts. */
async function live(log: Log, strategy: Configured, { budget, scale }: Terms) {
  const calls = new Map<number, unknown>()
  const tools = { has: () => true, call: async () => ({ text: '' }), settle() {} }
  const helpers = { summarise: async () => ({ ...SUMMARY, plan: SUMMARY }), tools: () => tools }
  const setup = { strategy, budget, scale, count: countTokens }
  let rewritten = 0
  for (const lane of log.lanes) {
    const [turns, messages]: [LiveTurn[], (AskedMessage & { id: string })[]] = [[], []]
    let [session, system] = [new LiveSession(setup), '']
    for (const [position, event] of log.events.entries()) {
      if (event.lane !== lane.id) continue
      if (event.kind === 'preamble') system = event.system ?? system
      if (event.kind === 'message') messages.push(event)
      if (event.kind !== 'call') continue
      if (turns.length % 5 === 4)
        session = new LiveSession({ ...setup, turns: JSON.parse(JSON.stringify(turns)) })
      const { model, time = 0, usage } = event
      const longLived = asksLongLifetime(event)
      const exchange = session.open(
        { model, time, longLived, system, messages: [...messages] },
        { id: event.id, helpers },
      )
      await exchange.start()
      const { lane: stepped } = exchange.conversation
      const shown = exchange.prompt.messages.slice(0, stepped.slots.length)
      calls.set(position, {
        tokens: stepped.tokens,
        items: shown.map(({ asked }) => messages[asked ?? -1]?.id ?? 'made'),
        released: stepped.slots.filter(({ released }) => released).length,
      })
      rewritten += Number(stepped.hasRewritten)
      exchange.answered({ time, usage }, log.events[position + 1] as MessageEvent)
      turns.push(exchange.turn())
      session.keep(turns.at(-1)!, exchange.conversation)
    }
  }
  return { calls, rewritten }
}

it('has a setting for every strategy', () => {
  expect(SETTINGS.map((setting) => parseSetting(setting).strategy)).toEqual(
    expect.arrayContaining(STRATEGIES.map(({ name }) => name)),
  )
})

it.each(SETTINGS)(
  '%s makes the same ops at the same calls in a simulation and in a replay',
  async (setting) => {
    const configured = configure(parseSetting(setting))
    const terms = fc.record({
      budget: fc.integer({ min: 100, max: 700 }),
      scale: fc.constantFrom(...(setting.startsWith('payback') ? [60] : [1, 1.3])),
    })
    let acted = 0
    const law = fc.asyncProperty(wildLogs, terms, async (log, terms) => {
      const { calls, rewritten } = await replayed(log, configured, terms)
      expect(calls).toEqual(simulated(log, configured, terms))
      acted += Math.sign(rewritten)
    })
    await fc.assert(law, { ...SEEDED, numRuns: 30, endOnFailure: true })
    if (setting === 'append-only') expect(acted).toBe(0)
    else expect(acted).toBeGreaterThan(5)
  },
)

it.each(SETTINGS)('%s makes them for a live agent too, through restarts', async (setting) => {
  const configured = configure(parseSetting(setting))
  const isPriced = setting.startsWith('payback')
  const logs = (isPriced ? timedLogs('claude-sonnet-4-6') : wildLogs).map(appendedOnly)
  const terms = fc.record({
    budget: fc.integer({ min: 100, max: 700 }),
    scale: fc.constantFrom(...(isPriced ? [60] : [1, 1.3])),
    profile: fc.constant(isPriced ? profileFor('claude-sonnet-4-6') : PROFILES.vllm),
  })
  let acted = 0
  const law = fc.asyncProperty(logs, terms, async (log, terms) => {
    const { calls, rewritten } = await live(log, configured, terms)
    expect(calls).toEqual(simulated(log, configured, terms))
    acted += Math.sign(rewritten)
  })
  await fc.assert(law, { ...SEEDED, numRuns: 12, endOnFailure: true })
  if (setting === 'append-only') expect(acted).toBe(0)
  else expect(acted).toBeGreaterThan(1)
})

it.each(['anthropic', 'openai'] as const)(
  'payback does so too where the cache of %s expires',
  async (name) => {
    const configured = configure(parseSetting('payback:keep=2,stake=0.1'))
    const terms = { budget: 1e6, scale: 60, profile: PROFILES[name] }
    let acted = 0
    const law = fc.asyncProperty(timedLogs('m'), async (log) => {
      const { calls, rewritten } = await replayed(log, configured, terms)
      expect(calls).toEqual(simulated(log, configured, terms))
      acted += Math.sign(rewritten)
    })
    await fc.assert(law, { ...SEEDED, numRuns: 30, endOnFailure: true })
    expect(acted).toBeGreaterThan(5)
  },
)

it('payback keeps the same names in a simulation, in a replay and for a live agent', async () => {
  const model = 'claude-sonnet-4-6'
  const log = sketch(`system user ${steps(1, 8, 20, 300)} idle(90) ${steps(9, 10)}`, { model })
  for (const [index, event] of log.events.entries()) {
    const result = event.kind === 'message' ? toolResultOf(event.parts) : undefined
    result?.content.push(text(`sharedName ownName${index} src/file${index % 2}.go`))
  }
  const terms = { budget: 1e6, scale: 1, profile: profileFor(model) }
  const configured = configure(parseSetting('payback'))
  const expected = simulated(log, configured, terms)
  expect(expected).not.toEqual(simulated(log, configure(parseSetting('payback:names=false')), terms))
  expect((await replayed(log, configured, terms)).calls).toEqual(expected)
  expect((await live(log, configured, terms)).calls).toEqual(expected)
})

it.each(SETTINGS)('%s starts again from a stored log with the context that it had left', async (setting) => {
  const configured = configure(parseSetting(setting))
  const run = sketch(`system user ${steps(1, 12, 20, 100)}`)
  const open = (log: Log, position: number, prefix: string) =>
    new TextLane(
      new GrowingLog(log, position, 'main', laneRules(run, 'main'), prefix, countTokens),
      configured,
      900,
    )
  const first = open(run, 0, 'first')
  for (const event of run.events) {
    if (event.kind === 'call') await prepareCall(first, { summariser: { backend: summariser } })
    first.play(event)
  }
  await prepareCall(first, { summariser: { backend: summariser } })
  const stored = JSON.parse(JSON.stringify(first.log.asLog)) as Log
  const second = open(stored, stored.events.length, 'second')
  await prepareCall(second, { summariser: { backend: summariser } })
  expect(second.log.render()).toEqual(first.log.render())
})
