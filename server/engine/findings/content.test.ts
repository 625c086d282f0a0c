import { describe, expect, test } from 'vitest'
import { words } from '../testing/sketch'
import { reviewCompactions } from './harm'
import { findingsOf } from './registry'
import { Script, subjectOf } from './testing/script'

const lines = (name: string) =>
  Array.from({ length: 20 }, (_, line) => `the ${name} file has line ${line} in it`)
const ZONES = ['RETRY_LIMIT = 3', ...lines('zones')].join('\n')
const afterReading = () => new Script().run('cat zones.py', ZONES)

describe('lost-fact', () => {
  test('cites where a fact was, the summary, its return and its use', () => {
    const script = afterReading()
      .summarise('Read zones.py.')
      .run('cat zones.py', ZONES)
      .run('grep RETRY_LIMIT')
    const [finding, ...others] = script.found('lost-fact')
    expect(finding?.message).toBe(
      'Compaction 1 (step 1) dropped `RETRY_LIMIT`. The agent fetched it again at step 2, and used it at step 3.',
    )
    expect(script.cited(finding)).toEqual(['r1', 'summary', 'r2', 'a3'])
    expect(script.log.events[finding!.call]).toMatchObject({ kind: 'call', reply: 'a3' })
    expect(others).toEqual([])
  })

  test('is silent when the summary keeps it, cannot be read, or it is never used', () => {
    const use = (script: Script) =>
      script.run('cat zones.py', ZONES).run('grep RETRY_LIMIT').found('lost-fact')
    expect(use(afterReading().summarise('zones.py sets RETRY_LIMIT.'))).toEqual([])
    expect(use(afterReading().summarise({ type: 'opaque', label: 'encrypted summary' }))).toEqual([])
    expect(afterReading().summarise('Read zones.py.').run('cat zones.py', ZONES).found('lost-fact')).toEqual(
      [],
    )
  })

  test('is silent when an edit only quotes a line that it has just read', () => {
    const line = ZONES.split('\n').find((each) => each.includes('RETRY_LIMIT'))
    const script = afterReading().summarise('Read zones.py.').run('cat zones.py', ZONES)
    expect(script.run(`sed -i 's/${line}//' zones.py`).found('lost-fact')).toEqual([])
  })

  test('reports a use with nothing in view, unless the log leaves out much of the prompt', () => {
    const use = (call = {}) =>
      afterReading().summarise('Read it.').run('grep RETRY_LIMIT', 'ok', call).found('lost-fact')
    expect(use()[0]?.message).toContain('Step 2 uses it, and nothing in view holds it.')
    expect(use({ usage: { promptTokens: 9000 } })).toEqual([])
    expect(use({ usage: { promptTokens: 9000 }, origin: 'carried' })).toHaveLength(1)
  })

  test('blames the summary of a vast range only for what the agent was working with', () => {
    const vast = () => new Script().run('ls', `zones.py\n${words('filler', 40_000)}`)
    const seek = (script: Script) =>
      script.summarise('Looked round.').run('ls', 'zones.py').run('cat zones.py').found('lost-fact')
    expect(seek(vast())).toEqual([])
    expect(seek(vast().run('wc zones.py'))).toHaveLength(1)
    const idle = (script: Script) => Array.from({ length: 15 }).reduce<Script>((at) => at.run('pwd'), script)
    const long = idle(idle(vast().run('wc zones.py')).summarise('Looked round.'))
    expect(long.run('ls', 'zones.py').run('cat zones.py').found('lost-fact')).toEqual([])
  })
})

describe('re-read', () => {
  test('sees the same lines through another viewer', () => {
    const numbered = ZONES.split('\n').map((line, index) => `${index + 1}\t${line}`)
    const script = afterReading().summarise('Read it.').run('nl zones.py', numbered.join('\n'))
    expect(script.found('re-read').map((finding) => script.cited(finding))).toEqual([['r1', 'r2', 'summary']])
  })

  test('follows a mask too, and blames no compaction', () => {
    const script = afterReading().run('ls')
    script.lane.mask({ item: 'r1', stub: 'omitted' })
    expect(script.run('cat zones.py', ZONES).found('re-read')).toMatchObject([
      { message: expect.stringMatching(/^Masking hid/), compaction: undefined },
    ])
  })

  test('is silent for a text still in view, a new text, and a test that is run again', () => {
    expect(
      afterReading()
        .run('cat zones.py', ZONES)
        .summarise('Read it.', 1)
        .run('cat zones.py', ZONES)
        .found('re-read'),
    ).toEqual([])
    expect(
      afterReading().summarise('Read it.').run('cat zones.py', lines('new').join('\n')).found('re-read'),
    ).toEqual([])
    expect(
      new Script().run('pytest', ZONES).summarise('Ran it.').run('pytest', ZONES).found('re-read'),
    ).toEqual([])
  })
})

describe('unsupported-summary', () => {
  test('names what is nowhere in the context', () => {
    const [finding] = afterReading()
      .summarise('zones.py has retry_limit and parse_offset.')
      .found('unsupported-summary')
    expect(finding?.message).toContain('names `parse_offset`, found nowhere')
  })

  test('accepts the task, and the headings of a template', () => {
    const script = new Script('Fix parse_offset.').run('cat zones.py', ZONES)
    expect(
      script.summarise('CODE_STATE: parse_offset is not in zones.py.').found('unsupported-summary'),
    ).toEqual([])
  })

  test('accepts the names in a plan, and checks what follows it', () => {
    const summary = '7. Pending Tasks:\n- Write parse_offset.\n8. Current Work:\nI read load_zones.'
    const [finding] = afterReading().summarise(summary).found('unsupported-summary')
    expect(finding?.message).toContain('names `load_zones`, found nowhere')
  })

  test('tells a compress call that sums up other steps than its range', () => {
    const names = 'first_name second_name third_name'
    const [finding] = afterReading()
      .run('ls', names)
      .summarise(names, 1, 'compress')
      .found('unsupported-summary')
    expect(finding?.message).toContain('found only in steps outside its range')
  })
})

describe('loop', () => {
  const cycle = (times: number, step: (script: Script, round: number) => unknown) => {
    const script = new Script()
    for (let round = 0; round < times; round++) step(script, round)
    return script.found('loop').map(({ message }) => message)
  }

  test('reports the same failure across edits, whatever its timings', () => {
    expect(
      cycle(4, (script, round) => script.run(`edit ${round}`).run('pytest', `FAILED in 0.${round}s`)),
    ).toEqual(['`pytest` failed in the same way 4 times in steps 2–8.'])
  })

  test('reports a cycle once', () => {
    expect(cycle(4, (script) => script.run('ls').run('pwd'))).toEqual([
      '`ls` gave the same result 4 times in steps 1–7.',
    ])
  })

  test('is silent for a passing check between edits, for polling, and for two tries', () => {
    expect(cycle(5, (script, round) => script.run(`edit ${round}`).run('make'))).toEqual([])
    expect(cycle(5, (script) => script.run('sleep 5'))).toEqual([])
    expect(cycle(2, (script) => script.run('pytest', 'FAILED'))).toEqual([])
  })
})

describe('stalled-search', () => {
  const research = (size: number, tool: string, queries: string[], output = words('hit', 200)) =>
    queries
      .reduce((script, query) => script.run(query, output, {}, tool), new Script(words('task', size)))
      .found('stalled-search')
      .map(({ message }) => message.split(', with')[0])
  const alike = ['old', 'new', 'first'].map(
    (word) => `who built the ${word} bridge over the river at Avignon`,
  )

  test('knows the three triggers of ACM', () => {
    expect(research(16_000, 'search', alike)).toEqual(['Three searches asked nearly the same'])
    expect(research(21_000, 'search', ['a', 'b', 'c', 'd'], 'none')).toEqual([
      'Four searches in a row found next to nothing',
    ])
    expect(research(16_000, 'open', ['https://a.example/x', 'https://a.example/x'])).toEqual([
      '`https://a.example/x` was opened again while still in view',
    ])
  })

  test('is silent in a small context, and for a shell', () => {
    expect(research(100, 'search', alike)).toEqual([])
    expect(research(21_000, 'bash', ['a', 'b', 'c', 'd'], 'none')).toEqual([])
  })
})

test('a compaction is ranked by the findings that blame it', () => {
  const script = afterReading().summarise('Read zones.py.').run('cat zones.py', ZONES).run('grep RETRY_LIMIT')
  const subject = subjectOf(script.summarise('zones.py sets RETRY_LIMIT.').run('ls').finish())
  expect(reviewCompactions(subject, findingsOf(subject))).toMatchObject([
    {
      number: 1,
      summary: expect.stringMatching(/^dropped `RETRY_LIMIT`/),
      signs: { 'lost-fact': 1, 're-read': 1 },
      harm: 5,
      budgetUsed: null,
    },
    { number: 2, firstStep: 1, lastStep: 3, signs: {}, harm: 0 },
  ])
})
