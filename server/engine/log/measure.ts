import type { CountTokens } from '@/server/common/tokens'
import { calibrate, calibrateAs } from './calibrate'
import type { Log } from './log'
import { Measurer } from './measurer'
import { LogMemo } from './memo'
import { UNCALIBRATED, type SizedItem, type Skeleton, type SkeletonEvent } from './skeleton'

/** A later version of a log is measured from where it differs, if that is among so many of the last events. */
const REACH = 256

interface MeasuredEvents {
  readonly measurer: Measurer
  /** Before calibration. */
  readonly events: SkeletonEvent[]
  readonly model: string | undefined
}

/** Inserted items are numbered after all the events, so their numbers move when a log grows. */
function renumbered(event: SkeletonEvent, first: number, by: number): SkeletonEvent {
  if (event.kind === 'call' || event.kind === 'preamble') return event
  if (event.kind === 'message' && (event.answers ?? 0) < first) return event
  const moved = (number: number): number => (number < first ? number : number + by)
  const item = <Item extends SizedItem>(sized: Item): Item => ({
    ...sized,
    id: moved(sized.id),
    answers: sized.answers && moved(sized.answers),
  })
  if (event.kind === 'message') return item(event)
  if (event.kind !== 'replace') return event.item < first ? event : { ...event, item: moved(event.item) }
  const splices = event.splices.map(({ remove, insert, before }) => ({
    remove: remove.map(moved),
    insert: insert.map((entry) => ('keep' in entry ? { keep: moved(entry.keep) } : item(entry))),
    before: before && moved(before),
  }))
  return { ...event, splices, by: event.by && moved(event.by) }
}

/** Takes an earlier measuring back to the events that still hold. */
function rewound(
  log: Log,
  shared: number,
  { measurer, events, model }: MeasuredEvents,
): SkeletonEvent[] | undefined {
  // A call is sized by its reply.
  let from = shared
  for (let position = shared - 1; position >= 0; position--) {
    const event = events[position]
    if (event?.kind === 'call' && (event.reply ?? 0) >= from) from = position
  }
  if (model !== log.header.model || !measurer.undo.backTo(from)) return undefined
  const before = measurer.firstModels
  measurer.number(log, from)
  // A lane's first call says how its images count, even those that came before it.
  const changed = log.lanes.filter(({ id }) => before.get(id) !== measurer.firstModels.get(id))
  const kept = events.slice(0, from)
  if (changed.some(({ id }) => kept.some(({ lane }) => lane === id))) return undefined
  return kept.map((event) => renumbered(event, events.length, log.events.length - events.length))
}

function measureEvents(log: Log, count: CountTokens, memo: LogMemo): MeasuredEvents {
  const { model } = log.header
  return memo.resume<MeasuredEvents>('measure', log, (shared, earlier) => {
    const kept = earlier && rewound(log, shared, earlier)
    const measurer = earlier && kept ? earlier.measurer : new Measurer(log, count, model, memo)
    const events = kept ?? []
    for (const event of log.events.slice(events.length)) {
      if (memo.isLasting && (kept || events.length >= log.events.length - REACH))
        measurer.undo.mark(events.length, REACH)
      events.push(measurer.event(event, events.length))
    }
    return { measurer, events, model }
  })
}

/**
 * Reduces a log to its skeleton, whose ids are the numbers of `numbering`. For a branch, pass the skeleton
 * of the recorded run: its calibration still holds, and the branch has fewer recorded calls to fit one to.
 */
export function measure(log: Log, count: CountTokens, recorded?: Skeleton, memo = new LogMemo()): Skeleton {
  const { measurer, events } = measureEvents(log, count, memo)
  const lanes = log.lanes.map((lane) => ({
    id: lane.id,
    kind: lane.kind,
    name: lane.name,
    startedBy: measurer.numberOf(lane.startedBy),
    forkAfter: measurer.numberOf(lane.forkAfter),
    model: measurer.firstModels.get(lane.id) ?? log.header.model,
    calibration: recorded?.lanes.find(({ id }) => id === lane.id)?.calibration ?? UNCALIBRATED,
  }))
  const skeleton = { budget: log.header.budget, lanes, events, nextId: measurer.numbered.length }
  return recorded ? calibrateAs(skeleton, recorded) : calibrate(skeleton)
}
