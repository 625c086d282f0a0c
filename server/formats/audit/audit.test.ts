import { describe, expect, it } from 'vitest'
import { jsonl, readRuns } from '../testing'

const saying = (n) => `Entry ${n} of the harbour's book lists the boats that came in.`
const asked = (n) => ({ role: 'user', content: saying(n) })
const answered = (n, more = {}) => ({ role: 'assistant', content: saying(-n), ...more })
const times = (length, make) => Array.from({ length }, (_, n) => make(n + 1))

async function faultOf(content, options = {}) {
  const { failures, runs } = await readRuns(content, options)
  const [fault] = failures.map(({ error }) => error)
  expect(runs.length).toBeGreaterThan(0)
  const { header } = runs.at(-1)!.trajectory
  if (fault) expect([header.fidelity, header.caveats?.[0]]).toEqual(['partial', fault])
  return fault
}

describe('the last check of an import', () => {
  it('names text that was only kept as an unread field', async () => {
    const blank = (n) => ({ role: 'assistant', content: '', segments: [{ text: saying(n) }] })
    expect(await faultOf({ messages: [asked(0), ...times(3, blank)] })).toMatch(
      /read as openai, but Pleat did not understand 3 of 4 texts \(at "messages.segments.text"\)\./,
    )
  })

  it('names tool calls that were read as something else', async () => {
    const content = [{ type: 'toolRequest', id: 'c1', name: 'moor', arguments: {} }]
    expect(await faultOf({ messages: [asked(1), { role: 'assistant', content }] })).toMatch(
      /1 of 1 tool calls/,
    )
  })

  it('names token counts that no call has', async () => {
    const messages = [asked(1), answered(1, { metrics: { tokens: { prompt: 9, completion: 4 } } })]
    expect(await faultOf({ messages })).toMatch(
      /token counts of 1 of 1 calls \(at "messages.metrics.tokens"\)/,
    )
  })

  it('judges all of a long file, and marks its runs', async () => {
    const row = (n) => ({
      messages: [n <= 150 ? asked(n) : { role: 'user', content: 'Hi', body: { text: saying(n) } }],
    })
    const { failures, runs } = await readRuns(jsonl(times(1000, row)))
    expect(failures[0]?.error).toMatch(/about [789]0% of the texts/)
    expect(runs.filter(({ trajectory }) => trajectory.header.fidelity === 'partial')).toHaveLength(1000)
  })

  it("passes a row's total usage, a rejected answer and the columns that were not asked for", async () => {
    const total = (n) => ({ messages: [asked(n), answered(n)], usage: { completion_tokens: n } })
    expect(await faultOf(jsonl(times(9, total)))).toBeUndefined()
    const pair = { chosen: [asked(1), answered(1)], rejected: [asked(1), ...times(9, answered)] }
    expect(await faultOf(pair)).toBeUndefined()
    const columns = { short: [asked(1)], long: times(9, answered) }
    expect(await faultOf(columns, { columns: { messages: 'short' } })).toBeUndefined()
  })

  it('expects no usage of calls that failed', async () => {
    const reply = {
      id: 'm',
      role: 'assistant',
      content: 'Aye.',
      usage: { input_tokens: 9, output_tokens: 2 },
    }
    const lines = [
      { type: 'user', message: asked(1) },
      ...times(5, () => ({ type: 'system', subtype: 'api_error', content: 'Overloaded' })),
      ...times(3, () => ({ type: 'assistant', message: reply })),
    ].map((line, n) => ({ ...line, sessionId: 's', uuid: `u${n}`, parentUuid: n ? `u${n - 1}` : null }))
    expect(await faultOf(jsonl(lines))).toBeUndefined()
  })
})
