import fc from 'fast-check'
import { expect, test } from 'vitest'
import { unwrap } from '@/server/common/control'
import { analyse } from '../analysis/analyse'
import type { Event } from '../log/events'
import { contextAfter, type Full } from '../log/fold'
import type { Log } from '../log/log'
import { measure } from '../log/measure'
import { text } from '../log/message'
import { FULL_PAIRING, Steps } from '../log/steps'
import { SEEDED, summarisedLogs, wildLogs } from '../testing/random-log'
import { countWords, sketch, steps } from '../testing/sketch'
import { anchorEdit, applyEdits } from './apply'
import { checkDraft } from './checks'
import type { EditDraft } from './draft'
import { CompressionSeries } from './series'

const dice = fc.array(fc.tuple(fc.nat(99), fc.nat(99)), { minLength: 12 })
type Dice = readonly (readonly [number, number])[]

const compression = (
  lane: string,
  afterStep: number,
  [a, b]: Dice[number],
): EditDraft & { kind: 'compress' } => {
  const start = Math.max(1, afterStep - (a % 5))
  const end = Math.min(afterStep, start + (b % 5))
  const content = b % 11 ? `It met name_${a % 20}.` : ' '
  return {
    kind: 'compress',
    lane,
    afterStep,
    start,
    end,
    analysis: '',
    content,
    remainingWork: b % 3 ? 'Go on.' : '',
  }
}

/** With recorded sizes, and results that spell out their step and a name. */
function dressed(log: Log): Log {
  const numbers = Steps.of<Full>(log, FULL_PAIRING)
  const events = log.events.map((event, position): Event => {
    if (event.kind === 'call' && position % 4)
      return {
        ...event,
        time: position,
        usage: { promptTokens: 300 + 25 * position, reasoningTokens: position % 30 },
      }
    if (event.kind !== 'message' || event.role !== 'tool') return event
    const step = numbers.span(event.id).last
    return { ...event, parts: [...event.parts, text(`<NOTE>step ${step} name_${step}`)] }
  })
  return { ...log, events }
}

/**
 * The range that an agent's own compress call names is arbitrary once its op stands for no step. The call is out of the
 * context, and an anchor on a carried event goes by its id, so the hash of such a call is left out.
 */
function comparable(edit: unknown, log: Log): unknown {
  const numbers = Steps.of<Full>(log, FULL_PAIRING)
  const isEmptied = (id: string) => id.startsWith('own') && numbers.span(id.replace('reply', 'summary')).loose
  return JSON.parse(JSON.stringify(edit), (_, value) =>
    value?.hash && isEmptied(value.id) ? value.id : value,
  )
}

/** Holds a series to editing and analysing the whole log at each call. Gives the edited log and the count of edits. */
function walk(recorded: Log, lane: string, rolls: Dice, name = 'e') {
  const series = new CompressionSeries(recorded, lane, [], countWords, recorded)
  const calibrated = measure(recorded, countWords)
  let [log, added] = [recorded, 0]
  for (const [index, { call, step }] of series.calls.entries()) {
    const position = log.events.findIndex(({ id }) => id === call.id)
    const { calls } = analyse(added > 0 ? measure(log, countWords, calibrated) : calibrated)
    expect(series.moveTo(call)).toBe(calls.find((each) => each.position === position)!.promptTokens)
    const numbers = Steps.of<Full>(log, FULL_PAIRING)
    expect(step + added).toBe(numbers.span(call.reply!).last)
    const { slots } = contextAfter<Full>(log, lane, position)
    expect(series.slots).toEqual(slots)
    expect(slots.map(({ item }) => series.steps.span(item.id))).toEqual(
      slots.map(({ item }) => numbers.span(item.id)),
    )

    const roll = rolls[index % rolls.length]!
    if (index < 2 || roll[0] % 4 === 0) continue
    const draft = compression(lane, step + added - 1, roll)
    expect(checkDraft(log, draft, recorded)).toMatchObject(series.check(draft))
    const edit = anchorEdit(log, draft, `${name}${index}`)
    expect(comparable(series.add(draft, `${name}${index}`), log)).toEqual(comparable(edit, log))
    if (!edit.ok) continue
    log = unwrap(applyEdits(log, [edit.value]))
    added++
  }
  return { log, added }
}

test.each([
  ['summarised', summarisedLogs],
  ['wild', wildLogs],
])('a series on %s logs has the edits, checks, contexts and sizes of one edit at a time', (_, logs) => {
  let edits = 0
  fc.assert(
    fc.property(logs, dice, dice, (plain, first, second) => {
      const log = dressed(plain)
      for (const { id } of log.lanes) edits += walk(log, id, first).added
      // The first walk's calls are the agent's own for the second, so their ranges must follow.
      const { log: edited } = walk(
        log,
        'main',
        first.map(([a, b]) => [a % 3 ? 0 : a, b]),
        'own',
      )
      edits += walk(
        { ...edited, events: edited.events.map(({ origin, ...event }) => event) },
        'main',
        second,
      ).added
    }),
    { ...SEEDED, numRuns: 15, endOnFailure: true },
  )
  expect(edits).toBeGreaterThan(100)
})

test('no edit goes between a call and a result that comes late', () => {
  const log = sketch(`user ${steps(1, 9)}`)
  const [late] = log.events.splice(
    log.events.findIndex(({ id }) => id === 'r5'),
    1,
  )
  log.events.splice(
    log.events.findIndex(({ id }) => id === 'r7'),
    0,
    late!,
  )
  expect(walk(log, 'main', [[5, 5]]).added).toBe(5)
})

test('the passes over the log do not grow with the edits', () => {
  const readsFor = (calls: number) => {
    let reads = 0
    const log = sketch(`user ${steps(1, calls)}`)
    // Every version of the log shares the task, and a pass over one starts there.
    Object.defineProperty(log.events[0], 'kind', { enumerable: true, get: () => (reads++, 'message') })
    const series = new CompressionSeries(log, 'main', [], countWords)
    for (const [added, { call, step }] of series.calls.slice(2).entries()) {
      series.moveTo(call)
      const draft = { ...compression('main', step + added - 1, [5, 5]), content: 'Done.' }
      unwrap(series.check(draft))
      unwrap(series.add(draft))
    }
    return reads
  }
  expect(readsFor(100)).toBe(readsFor(10))
})
