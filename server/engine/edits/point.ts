import { ok, refuse, type Result } from '@/server/common/control'
import type { Origin } from '../log/events'
import type { LaneEvent, LaneStart } from '../log/fold'
import type { StepNumber } from '../log/numbers'
import type { Stepped, Steps } from '../log/steps'

export type EditableEvent<S extends Stepped> = LaneEvent<S> & { readonly origin?: Origin | undefined }

export interface Editable<S extends Stepped, E extends EditableEvent<S> = EditableEvent<S>> {
  readonly lanes: readonly LaneStart<S>[]
  readonly events: readonly E[]
}

/**
 * The position in the log at which a new step can follow `afterStep`: just before the lane's next call.
 * It refuses a point that would part a tool call from its result.
 */
export function pointAfter<S extends Stepped>(
  log: Editable<S>,
  steps: Steps<S>,
  lane: string,
  afterStep: StepNumber,
): Result<number> {
  const replies = steps.replies(lane)
  const from = log.events.findIndex((event) => event.id === replies[afterStep - 1])
  const reply = log.events[from]
  if (!reply) return refuse(`There is no step ${afterStep}: this lane has ${replies.length}.`)
  if (reply.lane !== lane) return refuse(`Step ${afterStep} comes before this lane forks from its parent.`)

  const later = log.events.slice(from + 1)
  const next = later.findIndex(
    (event) => event.lane === lane && (event.kind === 'call' || event.id === replies[afterStep]),
  )
  if (next < 0) return ok(log.events.length)
  if (later[next]?.origin === 'inherited')
    return refuse(`Step ${afterStep} is inherited: edit the run that it came from.`)
  const late = later.slice(next).find((event) => {
    const { last, loose } = steps.span(event.id)
    return event.kind === 'message' && event.lane === lane && !loose && last <= afterStep
  })
  if (late) {
    return refuse(
      `A result of step ${steps.span(late.id).last} arrives after this point: choose a later step.`,
    )
  }
  return ok(from + 1 + next)
}

/** The positions of the lane's calls that `pointAfter` gives for the step before them, found in one pass. */
export function callsAtPoints<S extends Stepped>(
  { events }: Editable<S>,
  steps: Steps<S>,
  lane: string,
): Set<number> {
  const replies = new Set(steps.replies(lane))
  const points: { position: number; afterStep: StepNumber }[] = []
  let afterStep: StepNumber | undefined
  for (const [position, event] of events.entries()) {
    if (event.lane !== lane) continue
    if (event.kind === 'call') {
      if (afterStep !== undefined && event.origin !== 'inherited') points.push({ position, afterStep })
      afterStep = undefined
    }
    if (event.kind !== 'message') continue
    const { last, loose } = steps.span(event.id)
    if (replies.has(event.id)) afterStep = last
    // A late result rules out the points that it would be parted from its call by.
    else while (!loose && (points.at(-1)?.afterStep ?? -1) >= last) points.pop()
  }
  return new Set(points.map(({ position }) => position))
}
