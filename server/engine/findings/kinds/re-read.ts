import { bisectLeft, group, sort } from 'd3-array'
import { must } from '@/server/common/control'
import { compact, counted, percent } from '@/server/common/figures'
import { inBoth } from '../../analysis/facts/uses'
import { textOf, type Part } from '../../log/message'
import type { Exchange } from '../exchanges'
import type { Finding } from '../finding'
import type { Detector, InspectedLog } from '../inspected-log'
import { bareLine, code, opening } from '../quote'

/** Running a test or a build again tells the agent something new, even when it prints the same. */
const READER =
  /read|view|open|fetch|visit|search|grep|glob|editor|^get|^(?:cat|sed|nl|head|tail|less|rg|ls|find|curl)$/i
const SHORTEST_LINE = 16
const LEAST_SHARE = 0.6
/** A smaller look at an old file is how an agent should work after a compaction. */
const LEAST_TOKENS = 1500
const SHARE_OF_PROMPT = 0.02
const CALLS_AFTER_LOSS = 25

/** Of the results that hold a line, the one that stays in view longest. */
interface Holder {
  readonly exchange: Exchange
  readonly hiddenAt: number
}

interface Repeat {
  /** That of the new result. */
  readonly position: number
  readonly lane: string
  readonly first: Holder
  readonly again: Exchange
  /** Of the new result's text, how much the agent had read before. */
  readonly share: number
}

interface ReRead extends Repeat {
  readonly tokens: number
}

const linesOf = (parts: readonly Part[]): Set<string> =>
  new Set(
    textOf(parts)
      .split(/\n|\\n/)
      .map(bareLine)
      .filter((line) => line.length >= SHORTEST_LINE),
  )

/** The exchanges from a position on that come soon enough after a result was hidden. */
function soonAfterLoss(subject: InspectedLog, lane: string, reads: Exchange[], from: number): Set<Exchange> {
  const later = reads.filter(({ result }) => result >= from)
  const ops = later.length > 0 ? sort(new Set(reads.map(({ result }) => subject.hiddenAt(result)))) : []
  return new Set(
    later.filter(({ call }) => {
      const op = ops[bisectLeft(ops, call) - 1]
      return op !== undefined && subject.callsBetween(lane, op, call) < CALLS_AFTER_LOSS
    }),
  )
}

/** Compares results line by line, so it sees through another command, viewer or line range. */
function* repeatsIn(subject: InspectedLog, lane: string, from: number): Generator<Repeat> {
  const reads = must(subject.exchanges.get(lane)).filter(
    ({ failed, action }) => !failed && READER.test(action.tool),
  )
  const suspects = soonAfterLoss(subject, lane, reads, from)
  const linesIn = ({ result }: Exchange): Set<string> => subject.memo.of(linesOf, subject.parts(result))
  const wanted = new Set([...suspects].flatMap((read) => [...linesIn(read)]))
  const holders = new Map<string, Holder>()
  for (const again of reads) {
    if (suspects.size === 0) return
    const own = { exchange: again, hiddenAt: subject.hiddenAt(again.result) }
    const repeated = new Map<Holder, number>()
    const isSuspect = suspects.delete(again)
    let [size, known] = [0, 0]
    for (const line of isSuspect ? linesIn(again) : inBoth(linesIn(again), wanted)) {
      const holder = holders.get(line)
      size += line.length
      if (isSuspect && holder && holder.hiddenAt < again.call) {
        known += line.length
        repeated.set(holder, (repeated.get(holder) ?? 0) + line.length)
      }
      if (!holder || own.hiddenAt >= holder.hiddenAt) holders.set(line, own)
    }
    if (known / size < LEAST_SHARE) continue
    const first = [...repeated].sort((a, b) => b[1] - a[1])[0]?.[0]
    if (first && subject.callsBetween(lane, first.hiddenAt, again.call) < CALLS_AFTER_LOSS)
      yield { position: again.result, lane, first, again, share: known / size }
  }
}

function describe(
  subject: InspectedLog,
  lane: string,
  reads: ReRead[],
  tokens: number,
): Omit<Finding, 'kind'> {
  const { first, again } = must(reads.sort((a, b) => b.tokens - a.tokens)[0])
  const others = reads.length > 1 ? ` and ${counted(reads.length - 1, 'other read')}` : ''
  return {
    severity: tokens >= 2000 ? 'medium' : 'low',
    lane,
    call: again.call,
    message:
      `${subject.nameOf(first.hiddenAt)} hid what step ${subject.step(first.exchange.result)} had read. Step ` +
      `${subject.step(again.result)} fetched ${compact(tokens, 'estimated')} tokens again, with ${code(again.action.command)}${others}.`,
    evidence: [
      ...reads.slice(0, 3).flatMap((read) => [
        {
          number: read.first.exchange.result,
          label: 'First read',
          quote: opening(read.first.exchange.action.command),
        },
        {
          number: read.again.result,
          label: `Read again, ${percent(read.share, undefined, 0)} the same`,
          quote: opening(read.again.action.command),
        },
      ]),
      subject.evidenceOf(first.hiddenAt),
    ],
    compaction: subject.compactionAt(first.hiddenAt)?.position,
  }
}

/** The reads of one reply make one finding. */
export const reReads: Detector = function* (subject) {
  const repeats = subject.memo.since('re-read', subject.trajectory, (from) =>
    [...subject.exchanges.keys()].flatMap((lane) => [...repeatsIn(subject, lane, from)]),
  )
  const sized = repeats.map((read) => ({ ...read, tokens: subject.tokens(read.again.result) * read.share }))
  const byLane = group(
    sized,
    ({ lane }) => lane,
    ({ again }) => again.call,
  )
  for (const lane of subject.exchanges.keys()) {
    for (const reads of byLane.get(lane)?.values() ?? []) {
      const tokens = reads.reduce((sum, read) => sum + read.tokens, 0)
      const before = subject.callBefore(lane, must(reads[0]).first.hiddenAt)?.promptTokens ?? Infinity
      if (tokens >= Math.min(LEAST_TOKENS, SHARE_OF_PROMPT * before))
        yield describe(subject, lane, reads, tokens)
    }
  }
}
