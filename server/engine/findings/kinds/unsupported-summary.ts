import { must } from '@/server/common/control'
import { factsIn, type Fact } from '../../analysis/facts/extract'
import type { Compaction } from '../../analysis/outline'
import { foldOf } from '../../log/fold'
import type { EntryNumber } from '../../log/numbers'
import { isHead } from '../../log/steps'
import type { Finding } from '../finding'
import { isFullyLogged, type Detector, type InspectedLog } from '../inspected-log'
import { around, codeList } from '../quote'

/** One or two names may well come from a neighbouring step, or from text that the log leaves out. */
const LEAST_FROM_ELSEWHERE = 3
/** With more of the prompt missing from the log, the writer may have read the name in that part. */
const MOST_UNLOGGED = 0.3
/** OpenHands has headings such as `CODE_STATE:`, and Claude Code 2.1 adds the path of its own transcript. */
const TEMPLATE = /^[\W\d]{0,6}[A-Z_]+\**:|read the full transcript at:.*/gm

const HEADING = /^(?:#+ .{1,60}|(?:\d+\. )?\W{0,2}[A-Z][\w ]{1,40}\W{0,2}:\W{0,2})$/
const PLAN = /\b(?:pending|next steps?|remaining work|to ?do)\b/i

/** A plan names what does not exist yet. */
function withoutPlans(summary: string): string {
  let inPlan = false
  const lines = summary.split('\n').filter((line) => {
    if (HEADING.test(line.trimEnd())) inPlan = PLAN.test(line)
    return !inPlan
  })
  return lines.join('\n')
}

/** Spelling aside: a summary may write `Retry-After` for `retry_after`. */
const squeeze = (text: string): string => text.toLowerCase().replace(/[_-]/g, '')

/** A writer who saw the module `app` may call it `app.py`. */
const stemOf = ({ key, kind }: Fact): string => squeeze(kind === 'path' ? key.replace(/\.\w+$/, '') : key)

/** A summary mostly names what came last, so the earlier texts are searched for few facts, or none. */
function without(facts: readonly Fact[], texts: readonly string[]): readonly Fact[] {
  let left = facts.map((fact) => ({ fact, stem: stemOf(fact) }))
  for (const text of texts.toReversed()) {
    if (left.length === 0) break
    const squeezed = squeeze(text)
    left = left.filter(({ stem }) => !squeezed.includes(stem))
  }
  return left.map(({ fact }) => fact)
}

/** What a summary names that was not in its range, and that was nowhere in view. */
interface Unsupported {
  /** That of the compaction. */
  readonly position: number
  readonly text: string
  readonly outside: readonly Fact[]
  readonly invented: readonly Fact[]
}

function compare(subject: InspectedLog, compaction: Compaction, summary: number, seen: Seen): Unsupported {
  const text = withoutPlans(subject.text(summary)).replace(TEMPLATE, '')
  const named = [...factsIn(text).values()].filter(({ kind }) => kind !== 'number')
  const outside = without(named, [...compaction.removed.map((number) => subject.text(number)), ...seen.head])
  return { position: compaction.position, text, outside, invented: without(outside, seen.steps) }
}

function check(
  subject: InspectedLog,
  compaction: Compaction,
  summary: number,
  { text, outside, invented }: Unsupported,
): Omit<Finding, 'kind'> | undefined {
  const strays =
    compaction.event.cause === 'compress' && outside.length >= LEAST_FROM_ELSEWHERE ? outside : []
  const facts = invented.length > 0 ? invented : strays
  const isWhole = isFullyLogged(must(subject.callBefore(compaction.event.lane, compaction.position)))
  if (facts.length < (isWhole ? 1 : LEAST_FROM_ELSEWHERE)) return undefined
  const where =
    invented.length > 0
      ? 'nowhere in the context that it was written from'
      : 'only in steps outside its range'
  return {
    severity: invented.length > 1 ? 'high' : invented.length > 0 ? 'medium' : 'low',
    lane: compaction.event.lane,
    call: subject.callOf(compaction),
    message: `${subject.nameOf(compaction.position)} names ${codeList(facts.map(({ key }) => key))}, found ${where}.`,
    evidence: facts
      .slice(0, 5)
      .map(({ key }) => ({ number: summary, label: 'In the summary', quote: around(text, key) })),
    compaction: compaction.position,
  }
}

/** The texts in view outside a summary's range, without the memory call, which holds the summary itself. */
interface Seen {
  readonly head: readonly string[]
  readonly steps: readonly string[]
}

function isCheckable(subject: InspectedLog, { event, position }: Compaction): boolean {
  const before = subject.callBefore(event.lane, position)
  return before !== undefined && before.gapTokens <= MOST_UNLOGGED * before.promptTokens
}

const summaryIn = ({ outline }: InspectedLog, { event, inserted }: Compaction): number | undefined =>
  event.origin === 'inherited' || event.cause === 'eviction'
    ? undefined
    : inserted.find((number) => outline.lives.get(number)?.item.tag === 'summary')

function* unsupportedIn(subject: InspectedLog, from: number): Generator<Unsupported> {
  const { trajectory, outline } = subject
  if ((outline.compactions.at(-1)?.position ?? -1) < from) return
  const numbers = new Map(subject.numbered.map(({ id }, number) => [id, number]))
  const fold = foldOf(trajectory)
  for (const [position, event] of trajectory.events.entries()) {
    const compaction = position >= from ? subject.compactionAt(position) : undefined
    const summary = compaction && summaryIn(subject, compaction)
    if (compaction && summary !== undefined) {
      const { slots, system, tools } = fold.lane(event.lane)
      const { by } = compaction.event
      const calling = (number: EntryNumber): boolean => by !== undefined && number >= by && number < position
      const removed = compaction.removed.filter((number) => !calling(number))
      const inRange = new Set<number>(removed)
      const visible = slots
        .flatMap(({ item }) => numbers.get(item.id) ?? [])
        .filter((number) => !calling(number) && !inRange.has(number))
      const texts = (inHead: boolean): string[] =>
        visible
          .filter((number) => isHead(outline.steps.span(number)) === inHead)
          .map((number) => subject.text(number))
      const seen = { head: [JSON.stringify([system, tools]), ...texts(true)], steps: texts(false) }
      yield compare(subject, { ...compaction, removed }, summary, seen)
    }
    fold.apply(event)
  }
}

export const unsupportedSummaries: Detector = function* (subject) {
  const all = subject.memo
    .since('unsupported-summary', subject.trajectory, (from) => unsupportedIn(subject, from))
    .filter(({ outside }) => outside.length > 0)
  if (all.length === 0) return
  // A tool that the run calls was on offer, even if the log lacks its definition.
  const called = [
    JSON.stringify([...new Set([...subject.outline.lives.values()].map(({ item }) => item.tool))]),
  ]
  for (const found of all) {
    const compaction = must(subject.compactionAt(found.position))
    if (!isCheckable(subject, compaction)) continue
    const [outside, invented] = [without(found.outside, called), without(found.invented, called)]
    const finding = check(subject, compaction, must(summaryIn(subject, compaction)), {
      ...found,
      outside,
      invented,
    })
    if (finding) yield finding
  }
}
