import type { CountTokens } from '@/server/common/tokens'
import { calibrate, calibrateAs } from './calibrate'
import type { Log } from './log'
import { Measurer } from './measurer'
import { LogMemo } from './memo'
import { renumbered } from './renumbered'
import { UNCALIBRATED, type Skeleton, type SkeletonEvent, type SkeletonLane } from './skeleton'

/** A later version of a log is measured from where it differs, if that is among so many of the last events. */
const REACH = 256

interface MeasuredEvent {
  /** Before calibration. */
  readonly sized: SkeletonEvent
  /** How many events the log had, which is the number that its first inserted item had. */
  readonly firstItem: number
  /** The last reply that this event or an earlier one names. */
  readonly lastReply: number
}

interface MeasuredEvents {
  readonly measurer: Measurer
  readonly events: MeasuredEvent[]
  readonly model: string | undefined
}

/** A call is sized by its reply, so a change from some position on reaches back to the calls of the replies there. */
function firstAffected(events: readonly MeasuredEvent[], changed: number): number {
  let from = changed
  while ((events[from - 1]?.lastReply ?? -1) >= from) from--
  return from
}

/** Takes an earlier measuring back to the events that still hold. False if that is too far. */
function rewind(log: Log, shared: number, { measurer, events, model }: MeasuredEvents): boolean {
  if (model !== log.header.model) return false
  const before = measurer.firstModels
  measurer.number(log, shared)
  // A lane's first call says how its images count, even those that came before it.
  const changed = new Set(
    log.lanes.flatMap(({ id }) => (before.get(id)?.model === measurer.firstModels.get(id)?.model ? [] : id)),
  )
  const opening = changed.size > 0 ? log.events.findIndex(({ lane }) => changed.has(lane)) : -1
  const from = firstAffected(events, opening < 0 ? shared : Math.min(shared, opening))
  events.length = from
  return measurer.undo.backTo(from)
}

function measureEvents(log: Log, count: CountTokens, memo: LogMemo): MeasuredEvents {
  const { model } = log.header
  const { length } = log.events
  return memo.resume<MeasuredEvents>('measure', log, (shared, earlier) => {
    const kept = earlier && rewind(log, shared, earlier) ? earlier : undefined
    const { measurer = new Measurer(log, count, model, memo), events = [] } = kept ?? {}
    for (const event of log.events.slice(events.length)) {
      if (memo.isLasting && (kept || events.length >= length - REACH))
        measurer.undo.mark(events.length, REACH)
      const sized = measurer.event(event, events.length)
      const lastReply = Math.max(
        events.at(-1)?.lastReply ?? -1,
        sized.kind === 'call' ? (sized.reply ?? -1) : -1,
      )
      events.push({ sized, firstItem: length, lastReply })
    }
    return { measurer, events, model }
  })
}

/** With the events from a position on. A lane has the calibration that it has among the `fitted`, or none. */
function skeletonOf(
  log: Log,
  { measurer, events }: MeasuredEvents,
  from: number,
  fitted: readonly SkeletonLane[] = [],
): Skeleton {
  const calibrations = new Map(fitted.map(({ id, calibration }) => [id, calibration]))
  const lanes = log.lanes.map((lane) => ({
    id: lane.id,
    kind: lane.kind,
    name: lane.name,
    startedBy: measurer.numberOf(lane.startedBy),
    forkAfter: measurer.numberOf(lane.forkAfter),
    model: measurer.firstModels.get(lane.id)?.model ?? log.header.model,
    calibration: calibrations.get(lane.id) ?? UNCALIBRATED,
  }))
  return {
    budget: log.header.budget,
    lanes,
    events: events
      .slice(from)
      .map(({ sized, firstItem }) => renumbered(sized, firstItem, events.length - firstItem)),
    nextId: measurer.numbered.length,
  }
}

/**
 * Reduces a log to its skeleton, whose ids are the numbers of `numbering`. For a branch, pass the skeleton
 * of the recorded run: its calibration still holds, and the branch has fewer recorded calls to fit one to.
 */
export function measure(log: Log, count: CountTokens, recorded?: Skeleton, memo = new LogMemo()): Skeleton {
  const skeleton = skeletonOf(log, measureEvents(log, count, memo), 0, recorded?.lanes)
  return recorded ? calibrateAs(skeleton, recorded) : calibrate(skeleton)
}

/**
 * What a log's skeleton has in place of an earlier version's events from `from` on, for a `LogTail`. Of that version
 * it needs the lanes, whose calibration it keeps, and the position of the first event that has changed.
 */
export function measureTail(
  log: Log,
  count: CountTokens,
  { lanes, changed }: { readonly lanes: readonly SkeletonLane[]; readonly changed: number },
  memo: LogMemo,
): { from: number; skeleton: Skeleton } {
  const measured = measureEvents(log, count, memo)
  const from = firstAffected(measured.events, changed)
  return { from, skeleton: skeletonOf(log, measured, from, lanes) }
}
