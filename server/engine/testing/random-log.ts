import fc from 'fast-check'
import type { Transient } from '../log/events'
import type { Log } from '../log/log'
import { LogBuilder, type LaneWriter } from '../log/log-builder'
import { text, toolResultOf, type Part } from '../log/message'
import { words } from './sketch'

/** One move of the generator. The numbers are its dice. */
type Move = readonly [kind: string, a: number, b: number, c: number]

const die = fc.nat(1000)

const movesOf = (kinds: readonly string[]) =>
  fc.array(fc.tuple(fc.constantFrom(...kinds), die, die, die), { minLength: 8, maxLength: 60, size: 'max' })

/** Few distinct texts, so that prefixes often meet again across ops and lanes. */
const saying = (name: string, roll: number) => words(`${name}${roll % 3}`, 1 + (roll % 3) * 9)

function step(lane: LaneWriter, [, a, b, c]: Move, serial: number) {
  const calls = Array.from({ length: a % 3 }, (_, index) => `t${serial}.${index}`)
  const parts: Part[] = [
    ...(b % 2 ? [{ type: 'reasoning' as const, text: saying('think', b) }] : []),
    text(saying('say', c)),
    ...calls.map((id) => ({ type: 'tool_call' as const, id, name: 'run', arguments: saying('arg', c) })),
  ]
  const transient: Transient[] =
    c % 7 < 2 ? [{ text: `hint${serial}`, placement: c % 7 ? 'message' : 'suffix' }] : []
  lane.reply({ transient }, { parts })
  for (const callId of calls) {
    lane.message({
      role: 'tool',
      parts: [{ type: 'tool_result', callId, content: [text(saying('out', b))] }],
    })
  }
}

/** Widens a range of slots to whole steps. */
function wholeSteps(lane: LaneWriter, a: number, b: number) {
  const { slots } = lane.context
  const isResult = (index: number) => toolResultOf(slots[index]?.item.parts ?? [])?.callId !== undefined
  let start = 1 + (a % slots.length)
  let end = start + 1 + (b % 6)
  while (isResult(start)) start--
  while (isResult(end)) end++
  return lane.visible.slice(start, end)
}

function play(moves: readonly Move[]): Log {
  const log = new LogBuilder()
  const open = (lane: LaneWriter, roll: number) => {
    lane.preamble({ system: saying('system', roll) })
    lane.message({ role: 'user', parts: [text('the task')] })
    return lane
  }
  const lanes = [open(log.main, 0)]
  moves.forEach((move, serial) => {
    const [kind, a, b, c] = move
    const lane = c % 4 ? log.main : lanes[a % lanes.length]!
    const some = lane.visible[a % lane.visible.length]!
    const summary = () =>
      b % 2
        ? log.item({ role: 'user', tag: 'summary', parts: [text(saying('summary', c))] })
        : log.item({
            role: 'tool',
            tag: 'summary',
            parts: [{ type: 'tool_result', content: [text(saying('memo', c))] }],
          })
    const range = wholeSteps(lane, a, b)
    if (kind === 'step') step(lane, move, serial)
    if (kind === 'user') lane.message({ role: 'user', parts: [text(saying('ask', a))] })
    if (kind === 'failure') lane.call({ status: 'error' })
    if (kind === 'mask') lane.mask({ item: some, stub: saying('stub', b) })
    if (kind === 'release') lane.release({ item: some })
    if (kind === 'preamble')
      lane.preamble(a % 2 ? { system: saying('system', b) } : { tools: [{ name: `tool${b % 2}` }] })
    if (kind === 'summarise' && range.length > 0)
      lane.replace({ cause: 'summary', splices: [{ remove: range, insert: [summary()] }] })
    if (kind === 'drop' && range.length > 0)
      lane.replace({ cause: 'window', splices: [{ remove: range, insert: [] }] })
    if (kind === 'shuffle') {
      const remove = lane.visible.filter((_, index) => index > 0 && (index * b + a) % 3 === 0)
      const keep = remove
        .slice(0, 2)
        .reverse()
        .map((id) => ({ keep: id }))
      const splices = [
        { remove, insert: [summary(), ...keep] },
        { remove: [], insert: [summary()], before: some },
      ]
      lane.replace({ cause: 'inferred', splices })
    }
    if (kind === 'lane') lanes.push(open(log.addLane({ id: `sub${serial}`, kind: 'subagent' }), a))
    if (kind === 'fork') {
      const forkAfter = log.events[1 + (a % (log.events.length - 1))]!.id
      const fork = log.addLane({ id: `fork${serial}`, kind: 'rewind', forkAfter })
      fork.message({ role: 'user', parts: [text(saying('again', b))] })
      lanes.push(fork)
    }
  })
  return log.finish({ name: 'random', format: 'sketch', fidelity: 'rebuilt' })
}

const STEPS = Array.from({ length: 8 }, () => 'step')

/** Logs whose ops only ever put a summary in place of whole steps. */
export const summarisedLogs = movesOf([
  ...STEPS,
  'user',
  'summarise',
  'summarise',
  'mask',
  'release',
  'lane',
]).map(play)

/** Logs with every kind of event, and ops as untidy as those of real producers. */
export const wildLogs = movesOf([
  ...STEPS,
  ...['user', 'failure', 'mask', 'release', 'preamble', 'summarise', 'drop', 'shuffle', 'lane', 'fork'],
]).map(play)

export const SEEDED = { seed: 20261225, numRuns: 150 }

const MINUTES = [0.1, 0.1, 0.1, 0.1, 0.1, 0.1, 7, 70]

/** Wild logs on one model, whose calls have times, with pauses that outlast one or both of its cache's lifetimes. */
export const timedLogs = (model: string) =>
  fc
    .tuple(wildLogs, fc.array(fc.constantFrom(...MINUTES), { minLength: 7 }), fc.boolean())
    .map(([log, pauses, isLong]): Log => {
      let time = 0
      const usage = { cacheWriteTokens: 1, longCacheWriteTokens: Number(isLong) }
      const events = log.events.map((event, index) =>
        event.kind === 'call'
          ? { ...event, model, usage, time: (time += 60_000 * pauses[index % pauses.length]!) }
          : event,
      )
      return { ...log, events }
    })

/** The log as it stood after some events. A call keeps its reply. */
export function upTo(log: Log, length: number): Log {
  const last = log.events[length - 1]
  const events = log.events.slice(0, length + Number(last?.kind === 'call' && last.reply !== undefined))
  const used = new Set(['main', ...events.map(({ lane }) => lane)])
  return { ...log, events, lanes: log.lanes.filter(({ id }) => used.has(id)) }
}
