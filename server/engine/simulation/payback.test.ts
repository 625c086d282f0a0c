import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { factUses } from '../analysis/facts/uses'
import { REFERENCE_PRICE, type Price } from '../analysis/prices'
import type { Log } from '../log/log'
import { LogBuilder } from '../log/log-builder'
import { measure } from '../log/measure'
import { text } from '../log/message'
import { withRecall } from '../strategies/recall'
import { configure } from '../strategies/registry'
import { parseSetting } from '../strategies/setting'
import { resultNamesOf } from '../strategies/stepper/names'
import { SEEDED, timedLogs } from '../testing/random-log'
import { countWords, sketch, steps, words } from '../testing/sketch'
import { fetchesOf, simulatedFigures } from './fetches'
import type { Simulation } from './result'
import { factsAtRisk } from './risk'
import { simulate } from './simulate'

const CLAUDE = 'claude-sonnet-4-6'

/** The ages that the cases below are drawn for. */
function configured(setting: string) {
  const { strategy, params } = parseSetting(setting)
  return configure({
    strategy,
    params: strategy === 'payback' ? { keep: 20, outdatedShare: 0.3, ...params } : params,
  })
}

const run = (log: Log, setting = 'payback', price: Price = REFERENCE_PRICE) =>
  simulate(measure(log, countWords), configured(setting), {
    keepOps: true,
    prices: { '*': price },
    rules: { messageOverhead: 0 },
    names: resultNamesOf(log),
  })

/** By the id of each call's reply: the recorded items that were masked just before it. */
function masksIn(log: Log, { skeleton }: Simulation) {
  const found: Record<string, string[]> = {}
  let masked: string[] = []
  for (const event of skeleton.events) {
    if (event.kind === 'mask') masked.push(log.events[event.item]!.id)
    if (event.kind !== 'call' || masked.length === 0) continue
    found[log.events[event.reply!]!.id] = masked
    masked = []
  }
  return found
}

const masks = (source: string, setting?: string, model = CLAUDE, price?: Price) => {
  const log = sketch(source, { model })
  return masksIn(log, run(log, setting, price))
}

const costOf = ({ analysis }: Simulation) => analysis.totals.cost!

/** One large result, and then small steps. */
const BIG = 'system:2000 user a1 r1:5000'

describe('when it masks', () => {
  it('leaves a warm cache alone until the rent has paid for the break', () => {
    const source = `${BIG} ${steps(2, 60, 10, 10)}`
    const callOf = (price?: Price) =>
      Number(Object.keys(masks(source, 'payback:stake=1', CLAUDE, price))[0]!.slice(1))
    // Ripe at 14 steps, with 280 tokens after it: the first call's rent pays for that.
    expect(callOf()).toBe(16)
    expect(callOf({ ...REFERENCE_PRICE, cacheRead: 0.02 })).toBe(18)
    expect(masks(source, 'payback:buy=false')).toEqual({})
  })

  it('does not risk more than its stake on a break', () => {
    const source = `${BIG} ${steps(2, 10, 300, 10)} ${steps(11, 50)}`
    expect(masks(source, 'payback:stake=1')).not.toEqual({})
    expect(masks(source, 'payback:stake=0')).toEqual({})
  })

  it.each([
    ['has expired', 'idle(6)', CLAUDE],
    ['has expired on OpenAI', 'idle(11)', 'gpt-4o'],
    ['is broken by a new system prompt', 'system2:2000', CLAUDE],
  ])('masks at once when the cache %s', (_, cause, model) => {
    const source = (between: string) => `${BIG} ${steps(2, 9, 1000, 10)} ${between} a10`
    expect(masks(source(cause), 'payback', model)).toEqual({ a10: ['r1'] })
    expect(masks(source('idle(4)'), 'payback', model)).toEqual({})
  })

  it('masks at once when a request has other settings, which share no cache with the last', () => {
    const log = sketch(`${BIG} ${steps(2, 9, 1000, 10)} a10`, { model: CLAUDE })
    const calls = log.events.filter((event) => event.kind === 'call')
    for (const call of calls)
      call.settings = { output_config: { effort: call === calls.at(-1) ? 'low' : 'high' } }
    expect(masksIn(log, run(log))).toEqual({ a10: ['r1'] })
  })

  it('never masks what the model has yet to see', () => {
    expect(masks(`${BIG} more again still idle(90) a2`, 'payback:keep=1')).toEqual({})
  })

  it('waits for the usual age where the cache breaks at every call', () => {
    const source = `${BIG} ${steps(2, 20, 10, 10)}`.replace(/ a(\d)/g, ' idle(6) a$1')
    expect(masks(source)).toEqual({ a16: ['r1'] })
  })

  it('takes dropped reasoning for a free break, unless the agent has sent the context again without it', () => {
    const log = sketch(`system:2000 user a1:10+50 r1:5000 ${steps(2, 9, 1000, 10)} a10 more a11`, {
      model: CLAUDE,
    })
    const rules = { messageOverhead: 0, reasoning: 'last-turn' } as const
    const masked = () => masksIn(log, simulate(measure(log, countWords), configured('payback'), { rules }))
    expect(masked()).toEqual({ a11: ['r1'] })
    log.events.filter((event) => event.kind === 'call').at(-2)!.resent = true
    expect(masked()).toEqual({})
  })

  it('counts the reasoning that a provider would drop', () => {
    const source = `${BIG} ${steps(2, 8)} a9:10+2000 r9 idle(6) a10`
    expect(masks(source)).toEqual({ a10: ['r1'] })
    expect(masks(source, 'payback', 'claude-fable-5-1')).toEqual({})
  })
})

/** A step for each call, with the result that follows it, and a last call after a long pause. */
function session(...calls: [name: string, fields: object, result: string, failed?: boolean][]): Log {
  const log = new LogBuilder()
  log.main.message({ role: 'user', parts: [text(words('task', 2000))] })
  calls.forEach(([name, fields, result, isError], index) => {
    const id = `t${index + 1}`
    const time = index === calls.length - 1 || name === 'Late' ? 1e7 : 0
    const parts = [{ type: 'tool_call' as const, id, name, arguments: JSON.stringify(fields) }]
    log.main.reply({ time, model: CLAUDE }, { id: `a${index + 1}`, parts })
    log.main.message({
      id: `r${index + 1}`,
      role: 'tool',
      parts: [{ type: 'tool_result', callId: id, isError, content: [text(result)] }],
    })
  })
  return log.finish({ name: 'session', format: 'sketch', fidelity: 'rebuilt' })
}

type Call = Parameters<typeof session>[0]
const FILE = words('line', 1000)
const read = (file_path: string, part = {}): Call => ['Read', { file_path, ...part }, FILE]
const shell = (command: string, result = 'ok'): Call => ['Bash', { command }, result]
const WAIT = [1, 2, 3].map((n) => shell(`sleep ${n}`))

describe('what it takes first', () => {
  it.each<[string, Call, Call, boolean]>([
    ['edited', read('/w/src/a.go'), ['Edit', { file_path: '/w/src/a.go' }, 'ok'], true],
    ['read again', read('/w/src/a.go'), read('src/a.go'), true],
    [
      'changed by sed',
      shell("nl -ba src/a.py | sed -n '1,90p'", FILE),
      shell("sed -i 's/x/y/' src/a.py"),
      true,
    ],
    [
      'patched',
      shell('cat src/a.rs', FILE),
      ['apply_patch', { input: '*** Begin Patch\n*** Update File: src/a.rs\n' }, 'ok'],
      true,
    ],
    ['read again in part', read('/w/src/a.go'), read('/w/src/a.go', { offset: 5 }), false],
    [
      'left as it was by a failed edit',
      read('/w/src/a.go'),
      ['Edit', { file_path: '/w/src/a.go' }, 'no', true],
      false,
    ],
    ['not the one edited', read('/w/src/a.go'), ['Edit', { file_path: '/w/lib/a.go' }, 'ok'], false],
  ])('a file that was %s', (_, first, second, goes) => {
    const log = session(first, second, ...WAIT, shell('ls'))
    expect(masksIn(log, run(log, 'payback:keep=100'))).toEqual(goes ? { a6: ['r1'] } : {})
  })
})

describe('breakpoints and lifetimes', () => {
  const LONG = `system:9000 user ${steps(1, 40, 100, 1500)} idle(20) ${steps(41, 70, 100, 1500)} idle(20) ${steps(71, 100, 100, 1500)} idle(20) ${steps(101, 130, 100, 1500)}`
  const log = sketch(LONG, { model: CLAUDE })

  it('lowers the bill of a long session with pauses', () => {
    const settings = ['append-only', 'payback:lifetime=false', 'payback']
    const costs = settings.map((setting) => costOf(run(log, setting)))
    expect(costs).toEqual([...new Set(costs)].sort((a, b) => b - a))
  })

  it('lets a break fall back to the last masks, and not to the system prompt', () => {
    const busy = sketch(`system:9000 user ${steps(1, 100, 100, 1500).replaceAll(' a', ' idle(1) a')}`, {
      model: CLAUDE,
    })
    const lastHit = (setting: string) =>
      run(busy, setting).analysis.calls.findLast(({ cacheBreak }) => cacheBreak)!.cachedTokens
    expect(lastHit('payback:stake=1,breakpoints=false')).toBeLessThan(9100)
    expect(lastHit('payback:stake=1')).toBeGreaterThan(12_000)
  })

  it('asks for at most four, with the long-lived ones first, and for the hour only after a pause', () => {
    const lists = run(log).analysis.calls.map(({ event }) =>
      event.breakpoints!.map(({ longLived }) => Number(longLived)),
    )
    expect(Math.max(...lists.map((list) => list.length))).toBe(4)
    for (const list of lists) expect(list).toEqual(list.toSorted((a, b) => b - a))
    expect(lists.findIndex((list) => list.includes(1))).toBe(40)
  })

  it("does not count on an entry that the agent's own breakpoints cannot reach", () => {
    const late = sketch(`system:9000 user:40000 ${steps(1, 3, 10, 10)} a4 r4:5000 ${steps(5, 30, 10, 10)}`, {
      model: CLAUDE,
    })
    expect(masksIn(late, run(late, 'payback:breakpoints=false,lifetime=false'))).toEqual({})
    expect(masksIn(late, run(late))).not.toEqual({})
  })

  it('sets none for a provider that needs none', () => {
    const { analysis } = run(sketch(LONG, { model: 'gpt-5' }))
    expect(analysis.calls.filter(({ event }) => event.breakpoints)).toEqual([])
  })
})

it.each([CLAUDE, 'gpt-5', 'qwen3'])(
  'gives a prefix of a log the ops that it gives the whole, on %s',
  (model) => {
    const opsOf = (log: Log) => {
      const { skeleton } = simulate(
        measure(log, (said) => 100 * countWords(said)),
        configure(parseSetting('payback:keep=2,stake=0.2')),
        { keepOps: true },
      )
      return skeleton.events.flatMap((event) => {
        if (event.kind === 'call') return JSON.stringify([event.id, event.breakpoints])
        // What a recorded op inserted has a number that depends on the log's length.
        return event.kind === 'mask' && event.stub.key < 0 ? `mask ${log.events[event.item]?.id}` : []
      })
    }
    let acted = 0
    const law = fc.property(timedLogs(model), fc.nat(), (log, cut) => {
      const events = log.events.slice(
        0,
        1 +
          log.events.findLastIndex(
            (event, index) => index <= cut % log.events.length && event.kind === 'message',
          ),
      )
      const lanes = log.lanes.filter(({ id }) => id === 'main' || events.some(({ lane }) => lane === id))
      const early = opsOf({ ...log, lanes, events })
      expect(opsOf(log).slice(0, early.length)).toEqual(early)
      acted += Number(early.some((op) => op.startsWith('mask')))
    })
    fc.assert(law, { ...SEEDED, numRuns: 60 })
    expect(acted).toBeGreaterThan(10)
  },
)

describe('names in a stub', () => {
  const log = session(
    ['Read', { file_path: '/w/a.go' }, `${FILE} a.go firstName lib/util.go 4711 firstName`],
    ['Read', { file_path: '/w/b.go' }, `${FILE} firstName secondName`],
    ...WAIT,
    ['Late', { pattern: 'firstName secondName 4711' }, 'ok'],
    shell('ls'),
  )
  const stubsOf = ({ skeleton, texts }: Simulation) =>
    skeleton.events.flatMap((event) => (event.kind === 'mask' ? texts.get(event.stub.key)!.text : []))
  const lost = (simulation: Parameters<typeof factsAtRisk>[0], played = log) =>
    factsAtRisk(simulation, factUses(played)).map(({ fact }) => fact.key)

  it('are those that nothing before it holds, and are billed', () => {
    expect(stubsOf(run(log))).toEqual([
      '(1 lines removed, with: firstName lib/util.go) [recall(id=3) shows it]',
      '(1 lines removed, with: secondName) [recall(id=6) shows it]',
    ])
    expect(costOf(run(log))).toBeGreaterThan(costOf(run(log, 'payback:names=false')))
  })

  it('are not at risk', () => {
    expect(lost(run(log))).toEqual(['4711'])
    expect(lost(run(log, 'payback:names=false'))).toEqual(['firstName', 'secondName', '4711'])
  })

  const withOp = (op: object): Log => ({
    ...log,
    events: log.events.toSpliced(4, 0, { id: 'op', lane: 'main', ...op } as Log['events'][number]),
  })

  it('are given again once a compaction has taken their holder', () => {
    const splices = [{ remove: ['a1', 'r1'], insert: [] }]
    expect(stubsOf(run(withOp({ kind: 'replace', cause: 'window', splices })))).toEqual([
      '(1 lines removed, with: firstName secondName) [recall(id=7) shows it]',
    ])
  })

  it('count in a recorded mask too', () => {
    const lostUnder = (stub: string) => {
      const played = withOp({ kind: 'mask', item: 'r1', stub })
      return lost({ skeleton: measure(played, countWords) }, played)
    }
    expect([lostUnder('(gone)'), lostUnder('(gone, but for 4711)')]).toEqual([['4711'], []])
  })
})

describe('fetches', () => {
  const log = session(
    ['Read', { file_path: '/w/a.go' }, `${words('line', 997)} firstName secondName thirdName`],
    ['Edit', { file_path: '/w/a.go' }, 'ok'],
    ...WAIT,
    ['Late', { pattern: 'firstName secondName' }, 'ok'],
    ['Late', { pattern: 'thirdName' }, 'ok'],
  )
  const risksOf = (simulation: Simulation) => factsAtRisk(simulation, factUses(log))

  it('cost a call for each fact, and the text once and then at each call', () => {
    const simulation = run(log, 'payback:names=false')
    const prompt = simulation.analysis.calls[5]!.promptTokens
    const first = prompt * 0.1 + 50 * 4 + 1050 * 1.25
    const second = (prompt + 1050) * 0.1 + 50 * 4 + 50 * 1.25
    const { calls, cost } = fetchesOf(simulation, risksOf(simulation))
    expect([calls, cost * 1e6]).toEqual([2, expect.closeTo(first + second + 1100 * 0.1)])
    expect(simulatedFigures(simulation, risksOf(simulation))).toMatchObject({
      auxiliaryCalls: 2,
      cost: costOf(simulation) + cost,
    })
  })

  it('leave the fetched text in view for later replies', () => {
    const simulation = run(log, 'payback:names=false')
    const keysOf = (played: Parameters<typeof factsAtRisk>[0]) =>
      factsAtRisk(played, factUses(log)).map(({ fact }) => fact.key)
    expect(keysOf(simulation)).toEqual(['firstName', 'secondName'])
    expect(keysOf({ skeleton: simulation.skeleton })).toEqual(['firstName', 'secondName', 'thirdName'])
  })

  it('that the model makes are not masked again, and use up the funds for a break', () => {
    const masksAfter = (tool: string, setting: string) => {
      const more = Array.from({ length: 30 }, (_, n): Call => ['Late', { n }, words('out', 50)])
      const played = session(
        ['Late', {}, 'ok'],
        ...Array<Call>(3).fill([tool, { id: 1 }, FILE]),
        read('a.go'),
        ...more,
      )
      for (const event of played.events) if (event.kind === 'call') event.time = 0
      return Object.values(masksIn(played, run(played, setting))).flat()
    }
    expect(masksAfter('fetch', 'payback:keep=10,stake=0.1')).toContain('r2')
    expect(masksAfter('recall', 'payback:keep=10,stake=0.1')).toEqual([])
    expect(masksAfter('recall', 'payback:keep=10,stake=1')).toEqual(['r5'])
  })

  it('of Scroll are a search for each message that a reply needs', () => {
    const simulation = run(log, 'scroll:ageSteps=1,digest=false')
    const [first, second] = simulation.analysis.calls.slice(5).map(({ promptTokens }) => promptTokens)
    const search = (prompt: number) => prompt * 0.1 + 50 * 4 + 250 * 1.25
    const { auxiliaryCalls, cost } = simulatedFigures(simulation, risksOf(simulation))
    expect([auxiliaryCalls, (cost! - costOf(simulation)) * 1e6]).toEqual([
      2,
      expect.closeTo(search(first!) + search(second! + 250) + 250 * 0.1),
    ])
  })

  it('of ACM are a query and a reading of the range, for what a written summary lost', () => {
    const under = (summaries?: Record<string, { text: string; tokens: number }>) =>
      simulate(measure(log, countWords), configure(parseSetting('acm:gap=50')), {
        budget: 1200,
        prices: { '*': REFERENCE_PRICE },
        summaries,
      })
    const fetchesWith = (text: string) => {
      const simulation = under({ [under().summaries[0]!.key]: { text, tokens: 5 } })
      return fetchesOf(simulation, risksOf(simulation))
    }
    expect(fetchesOf(under(), risksOf(under())).calls).toBe(0)
    const [kept, lost] = ['', 'thirdName'].map((name) =>
      fetchesWith('/w/a.go has firstName secondName thirdName'.replace(name, '')),
    )
    expect([kept!.calls, lost!.calls]).toEqual([0, 2])
    expect(lost!.cost * 1e6).toBeGreaterThan(1000 + 250 * 4)
  })

  it('are charged to another strategy only once it offers recall, which each of its stubs then names', () => {
    const { strategy, params } = configure(parseSetting('mask:keep=1,every=1'))
    const [plain, offering] = [strategy, withRecall(strategy)].map((each) =>
      simulate(measure(log, countWords), { strategy: each, params }, { prices: { '*': REFERENCE_PRICE } }),
    ) as [Simulation, Simulation]
    expect([plain, offering].map((each) => simulatedFigures(each, risksOf(each)).auxiliaryCalls)).toEqual([
      0, 2,
    ])
    const mask = offering.skeleton.events.find((event) => event.kind === 'mask')!
    expect(offering.texts.get(mask.stub.key)!.text).toBe(
      'Old environment output: (1 lines omitted) [recall(id=3) shows it]',
    )
    expect(withRecall(offering.strategy)).toBe(offering.strategy)
  })
})
