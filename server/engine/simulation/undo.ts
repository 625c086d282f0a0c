import { isSummary } from '../log/message'
import { insertedBy } from '../log/numbering'
import { asMessage } from '../log/numbers'
import {
  isOp,
  type Bare,
  type Skeleton,
  type SkeletonCall,
  type SkeletonEvent,
  type SkeletonLane,
  type SkeletonMessage,
  type SkeletonReplace,
} from '../log/skeleton'
import { isAnswered } from '../strategies/stepper/recorded'
import { copyOfCall, copyOfMessage, interner } from './copies'

type Intern = ReturnType<typeof interner>

const SUMMARISER = /summar|compact|condens|manage_context|query_memory/i

/** The auxiliary lanes that serve the recorded ops, or tried to write a summary. */
export function summariserLanes({ lanes, events }: Skeleton): Set<string> {
  if (lanes.every(({ kind }) => kind !== 'auxiliary')) return new Set()
  const starters = new Set(
    events.filter((event) => event.kind === 'replace').flatMap(({ id, by }) => [id, by ?? -1]),
  )
  const served = ({ kind, id, name, startedBy }: SkeletonLane): boolean =>
    kind === 'auxiliary' &&
    (SUMMARISER.test(`${id} ${name}`) || (startedBy !== undefined && starters.has(startedBy)))
  return new Set(lanes.filter(served).map((lane) => lane.id))
}

/** The size of the reply stays, since a log may count reasoning that it does not show. */
function withoutUsage(call: SkeletonCall, intern: Intern, keepOps: boolean): SkeletonCall {
  const completionTokens = call.usage?.completionTokens
  const copy = copyOfCall(call)
  copy.usage = completionTokens === undefined ? undefined : { completionTokens }
  copy.cost = copy.gap = undefined
  if (!keepOps) copy.breakpoints = undefined
  copy.lane = intern(call.lane)
  copy.origin = intern(call.origin)
  copy.model = intern(call.model)
  copy.status = intern(call.status)
  return copy
}

function played(message: SkeletonMessage, intern: Intern): SkeletonMessage {
  const copy = copyOfMessage(message)
  copy.lane = intern(message.lane)
  copy.origin = intern(message.origin)
  copy.role = intern(message.role)
  copy.tag = intern(message.tag)
  copy.tool = intern(message.tool)
  return copy
}

/** What a `replace` brought that is history in its own right, and no stand-in for what it removed. */
function newHistory(event: SkeletonReplace, answered: ReadonlySet<number | undefined>): SkeletonEvent[] {
  const { lane, origin, splices } = event
  const removes = splices.some((splice) => splice.remove.length > 0)
  return splices
    .flatMap((splice) => insertedBy<Bare>(splice))
    .filter((item) => !removes || (!isSummary(item) && answered.has(item.id)))
    .map((item) => copyOfMessage({ kind: 'message', lane, origin, ...item, id: asMessage(item.id) }))
}

/**
 * The actions of a run, for a strategy to work on: without its recorded prompt sizes and costs, without the
 * calls that failed, and, unless `keepOps`, without its ops and their summariser calls.
 */
export function recordedActions(skeleton: Skeleton, keepOps: boolean): Skeleton {
  const undoes = !keepOps && skeleton.events.some(({ kind }) => kind === 'replace')
  const dropped = undoes ? summariserLanes(skeleton) : new Set<string>()
  const auxiliary = new Set(skeleton.lanes.filter((lane) => lane.kind === 'auxiliary').map((lane) => lane.id))
  const answered = new Set(
    skeleton.events.map((event) => (event.kind === 'message' ? event.answers : undefined)),
  )
  const forkPoints = new Set(skeleton.lanes.map((lane) => lane.forkAfter))
  /** For each lane, the last event that stays; for each fork point, the one that takes its place. */
  const lastKept = new Map<string, number | undefined>()
  const moved = new Map<number | undefined, number | undefined>()
  const events: SkeletonEvent[] = []
  const intern = interner()

  for (const event of skeleton.events) {
    const before = events.length
    if (dropped.has(event.lane)) continue
    if (event.kind === 'call') {
      if (isAnswered(event)) events.push(withoutUsage(event, intern, keepOps))
    } else if (event.kind === 'message') events.push(played(event, intern))
    else if (keepOps || !isOp(event) || auxiliary.has(event.lane)) events.push(event)
    else if (event.kind === 'replace') events.push(...newHistory(event, answered))

    if (events.length > before) lastKept.set(event.lane, events.at(-1)?.id)
    if (!forkPoints.has(event.id)) continue
    const point = lastKept.get(event.lane)
    moved.set(event.id, point)
    for (const lane of skeleton.lanes) if (lane.forkAfter === event.id) lastKept.set(lane.id, point)
  }
  const lanes = skeleton.lanes
    .filter((lane) => !dropped.has(lane.id))
    .map((lane) => ({
      id: intern(lane.id),
      kind: intern(lane.kind),
      name: lane.name,
      startedBy: lane.startedBy,
      forkAfter: moved.get(lane.forkAfter),
      model: intern(lane.model),
      calibration: lane.calibration,
    }))
  return { budget: skeleton.budget, lanes, events, nextId: skeleton.nextId }
}
