import type { Event, MessageEvent, ReplaceEvent } from '../log/events'
import type { Full } from '../log/fold'
import type { Log } from '../log/log'
import { isObservation, isSummary, textOf, toolCallsOf, toolResultOf, type Part } from '../log/message'
import { insertedBy } from '../log/numbering'
import type { StepNumber } from '../log/numbers'
import { FULL_PAIRING, Steps } from '../log/steps'
import { readCall } from '../log/syntax/read'

// A step that is added or taken out moves the number of each later step, and a `manage_context` moves the id of each
// later summary. The texts that spell those numbers out must follow. Each pattern captures what stands before a number.

const SUMMARY_ID = /(\bsummary_id\W{1,6})(\d+)/g
const RANGE_START = /(\bstart_(?:step_number|round_number|step)\W{1,6}|^Compressed steps )(\d+)/g
const RANGE_END = /(\bend_(?:step_number|round_number|step)\W{1,6}|^Compressed steps \d+-)(\d+)/g
const STEP_NOTE = /(<NOTE>step )(\d+)/g

type Rewrite = (text: string) => string

const following =
  (pattern: RegExp, next: (number: number) => number): Rewrite =>
  (text) =>
    text.replace(pattern, (_, lead: string, digits: string) => lead + next(Number(digits)))

/** Signed reasoning is bound to its text, and stays. */
function rewritten(part: Part, rewrite: Rewrite): Part {
  if (part.type === 'tool_call') return { ...part, arguments: rewrite(part.arguments) }
  if (part.type === 'text' || (part.type === 'reasoning' && !part.signature))
    return { ...part, text: rewrite(part.text) }
  if (part.type !== 'tool_result') return part
  return {
    ...part,
    content: part.content.map((each) =>
      each.type === 'text' ? { ...each, text: rewrite(each.text) } : each,
    ),
  }
}

const withTexts = <T extends { parts: Part[] }>(item: T, rewrite: Rewrite): T => ({
  ...item,
  parts: item.parts.map((part) => rewritten(part, rewrite)),
})

const NAMES = ['compress', 'manage_context', 'query_memory']

function memoryCallOf({
  role,
  parts,
}: MessageEvent): { name: string; arguments: string; id?: string } | undefined {
  if (role !== 'assistant') return undefined
  const calls = toolCallsOf(parts)
  return calls.length > 0 ? calls.find(({ name }) => NAMES.includes(name)) : readCall(parts, NAMES)
}

const isArchive = (event: Event, lane: string): event is ReplaceEvent =>
  event.kind === 'replace' && event.cause === 'manage_context' && event.lane === lane

const firstSummaryId = (text: string): number | undefined => {
  const [match] = text.matchAll(SUMMARY_ID)
  return match && Number(match[2])
}

/** The id that a `manage_context` gave its summary, or else its place among the lane's. */
const summaryIdOf = ({ splices }: ReplaceEvent, index: number): number =>
  firstSummaryId(textOf(splices.flatMap(insertedBy<Full>).find(isSummary)?.parts ?? []).slice(0, 30)) ??
  index + 1

/**
 * Each summary's new id by its old one. A summary that is gone has none, unless the edit wrote another in its place.
 */
function summaryIds(
  before: readonly Event[],
  after: readonly Event[],
  lane: string,
): Map<number, { id: number; op: string } | undefined> {
  const [old, now] = [
    before.filter((event) => isArchive(event, lane)),
    after.filter((event) => isArchive(event, lane)),
  ]
  const heir = now.findIndex(({ id }) => !old.some((event) => event.id === id))
  return new Map(
    old.map((event, index) => {
      const kept = now.findIndex(({ id }) => id === event.id)
      const id = summaryIdOf(event, index)
      const op = now[kept < 0 ? heir : kept]
      return [id, op && { id: kept < 0 ? heir + 1 : id + kept - index, op: op.id }]
    }),
  )
}

/** The first step, by the numbers of `before`, that would ask for a summary which the edit takes away or moves past it. */
export function strandedQuery(before: Log, after: readonly Event[], lane: string): number | undefined {
  const ids = summaryIds(before.events, after, lane)
  const positions = new Map(after.map(({ id }, position) => [id, position]))
  const stranded = before.events.find((event) => {
    const position = positions.get(event.id)
    if (ids.size === 0 || event.kind !== 'message' || event.lane !== lane || position === undefined)
      return false
    const call = memoryCallOf(event)
    const asked = call?.name === 'query_memory' ? firstSummaryId(call.arguments) : undefined
    return (
      asked !== undefined &&
      ids.has(asked) &&
      (positions.get(ids.get(asked)?.op ?? '') ?? Infinity) > position
    )
  })
  return stranded && Steps.of<Full>(before, FULL_PAIRING).span(stranded.id).last
}

/** What has moved between two versions of a log. */
interface Renumbering {
  readonly old: Steps<Full>
  readonly now: Pick<Steps<Full>, 'span'>
  /** Those of the later version, or any that insert the same summaries. */
  readonly events: readonly Event[]
  readonly summaryId: (old: number) => number
}

/** Gives a function that brings an event's step numbers and summary ids up to date. It takes the events in order. */
export function renumberer(
  { old, now, events, summaryId }: Renumbering,
  lane: string,
): (event: Event) => Event {
  const followIds = following(SUMMARY_ID, summaryId)
  const ops = new Map(
    events.flatMap((event) => (event.kind === 'replace' && event.by ? [[event.by, event]] : [])),
  )

  /** A range names what its summary stands for, which the edit may have widened or cut down. */
  const followRange = (reply: MessageEvent): Rewrite => {
    const summary = ops
      .get(reply.id)
      ?.splices.flatMap(insertedBy<Full>)
      .find(isSummary)?.id
    const spans = summary === undefined ? undefined : ([old.span(summary), now.span(summary)] as const)
    const next = (side: 'first' | 'last') => (step: StepNumber) => {
      if (spans && !spans[0].loose && !spans[1].loose) return step + spans[1][side] - spans[0][side]
      const moved = now.span(old.replies(reply.lane)[step - 1] ?? '').last
      return moved > 0 ? moved : step
    }
    return (text) => following(RANGE_END, next('last'))(following(RANGE_START, next('first'))(text))
  }

  /** For each lane, the memory call of the step that is going on. */
  const open = new Map<string, { id: string | undefined; rewrite: Rewrite } | undefined>()
  return (event) => {
    if (isArchive(event, lane)) {
      const splices = event.splices.map((splice) => ({
        ...splice,
        insert: splice.insert.map((entry) => ('keep' in entry ? entry : withTexts(entry, followIds))),
      }))
      return { ...event, splices }
    }
    if (event.kind !== 'message') return event
    if (event.role === 'assistant') {
      const call = memoryCallOf(event)
      const rewrite =
        call?.name === 'compress' ? followRange(event) : call && event.lane === lane ? followIds : undefined
      open.set(event.lane, rewrite && { id: call?.id, rewrite })
      return rewrite ? withTexts(event, rewrite) : event
    }
    if (event.role !== 'tool' && !isObservation(event)) return event
    const shift = now.span(event.id).last - old.span(event.id).last
    const noted =
      shift === 0
        ? event
        : withTexts(
            event,
            following(STEP_NOTE, (step) => step + shift),
          )
    const call = open.get(event.lane)
    const answers = call && [undefined, call.id].includes(toolResultOf(event.parts)?.callId)
    return answers ? withTexts(noted, call.rewrite) : noted
  }
}

/** The events of an edited log, with the step numbers and summary ids in its later texts brought up to date. */
export function renumber(before: Log, events: readonly Event[], lane: string): Event[] {
  const [old, now] = [
    Steps.of<Full>(before, FULL_PAIRING),
    Steps.of<Full>({ ...before, events }, FULL_PAIRING),
  ]
  const ids = summaryIds(before.events, events, lane)
  const renumbered = renumberer({ old, now, events, summaryId: (id) => ids.get(id)?.id ?? id }, lane)
  const known = new Set(before.events.map(({ id }) => id))
  const first = events.findIndex((event, position) => event !== before.events[position])
  return events.map((event, position) =>
    position < first || !known.has(event.id) ? event : renumbered(event),
  )
}
