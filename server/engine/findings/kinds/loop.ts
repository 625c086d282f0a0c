import { must } from '@/server/common/control'
import { hashText } from '@/server/common/hash'
import { textOf, type Part } from '../../log/message'
import type { Exchange } from '../exchanges'
import type { Finding } from '../finding'
import type { Detector, InspectedLog } from '../inspected-log'
import { code, opening } from '../quote'

const LEAST_REPEATS = 3
/** The most actions from one repeat to the next. */
const LONGEST_PERIOD = 4
/** Waiting for a process is repetition by design. */
const POLLING = /stdin|wait|sleep|poll|output$/i
const FAILURE =
  /<returncode>[1-9-]|exit(?:ed with)? code:? [1-9]|^\W*error\b|Traceback \(most|\bFAIL(?:ED)?\b|\w+Error\b/im
/** Timings, addresses and process ids differ between two runs of one command. */
const VOLATILE = /\d+\.\d+|0x[\da-f]+|Chunk ID: \w+/g

interface Streak {
  readonly repeats: Exchange[]
  last: number
  /** Whether the agent did something new between two repeats. */
  varied: boolean
}

function describe(
  subject: InspectedLog,
  lane: string,
  { repeats }: Streak,
  failing: boolean,
): Omit<Finding, 'kind'> {
  const [first, last] = [must(repeats[0]), must(repeats.at(-1))]
  return {
    severity: repeats.length >= 5 ? 'high' : 'medium',
    lane,
    call: must(repeats[LEAST_REPEATS - 1]).call,
    message:
      `${code(first.action.command)} ${failing ? 'failed in the same way' : 'gave the same result'} ` +
      `${repeats.length} times in steps ${subject.step(first.reply)}–${subject.step(last.reply)}.`,
    evidence: repeats.slice(0, 8).map(({ result }, index) => ({
      number: result,
      label: `Try ${index + 1}`,
      quote: index === 0 ? opening(subject.text(result)) : undefined,
    })),
  }
}

const resultDigest = (parts: readonly Part[]): string =>
  hashText(textOf(parts).slice(-4000).replace(VOLATILE, ''))

/** Few commands come again so soon, and the results of the others need not be read. */
function recurs(exchanges: readonly Exchange[], index: number): boolean {
  const { command } = must(exchanges[index]).action
  for (let other = index - LONGEST_PERIOD; other <= index + LONGEST_PERIOD; other++)
    if (other >= 0 && other !== index && exchanges[other]?.action.command === command) return true
  return false
}

function streaksOf(subject: InspectedLog, exchanges: readonly Exchange[]): Streak[] {
  const streaks: Streak[] = []
  const open = new Map<string, Streak>()
  let lastNovel = -1
  for (const [index, exchange] of exchanges.entries()) {
    const { action, result, reply } = exchange
    if (POLLING.test(action.tool)) continue
    if (!recurs(exchanges, index)) {
      lastNovel = index
      continue
    }
    const key = subject.memo.of(resultDigest, subject.parts(result)) + action.command
    const streak = open.get(key)
    if (!streak || index - streak.last > LONGEST_PERIOD) {
      open.set(key, { repeats: [exchange], last: index, varied: false })
      lastNovel = index
    } else if (streak.repeats.at(-1)?.reply !== reply) {
      // The first time round, every action of a cycle is new.
      streak.varied ||= streak.repeats.length > 1 && lastNovel > streak.last
      streak.last = index
      if (streak.repeats.push(exchange) === LEAST_REPEATS) streaks.push(streak)
    }
  }
  return streaks
}

/** A check that passes after each edit is no loop: it takes a repeated failure, or nothing new in between. */
export const loops: Detector = function* (subject) {
  for (const [lane, exchanges] of subject.exchanges) {
    let reportedUntil = -1
    for (const streak of streaksOf(subject, exchanges)) {
      const { failed, result, reply } = must(streak.repeats[0])
      const text = subject.text(result)
      const failing = failed || FAILURE.test(`${text.slice(0, 300)}\n${text.slice(-300)}`)
      const isBackToBack = subject.step(must(streak.repeats[2]).reply) - subject.step(reply) === 2
      const isStuck = !streak.varied && (isBackToBack || streak.repeats.length > LEAST_REPEATS)
      if (!(failing || isStuck) || reply < reportedUntil) continue
      reportedUntil = must(streak.repeats.at(-1)).reply
      yield describe(subject, lane, streak, failing)
    }
  }
}
