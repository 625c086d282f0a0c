import { must } from '@/server/common/control'
import { Prompts } from './prompts'
import { UNCALIBRATED, type Calibration, type Skeleton, type SkeletonCall } from './skeleton'

interface Point {
  readonly counted: number
  readonly recorded: number
  readonly hasTools?: boolean
}

/** Smaller growth between two calls is mostly template overhead, and says little about the tokenizer. */
const LEAST_GROWTH = 50

/** No tokenizer differs from the stand-in by more; a fit beyond this is measuring something else. */
const SCALES = { least: 0.6, most: 1.8 }

const MOST_BIAS = 0.08

/** Measured keys stay far below this. */
const FIRST_UNREAD_KEY = 2 ** 29

const growthsOf = (points: readonly Point[]): Point[] =>
  points.slice(1).map((point, index) => ({
    counted: point.counted - must(points[index]).counted,
    recorded: point.recorded - must(points[index]).recorded,
  }))

/** The median ratio of recorded to counted growth, weighted by size, so that unlogged text does not skew it. */
function scaleOf(points: readonly Point[]): number {
  const growths = growthsOf(points).filter(({ counted, recorded }) => counted >= LEAST_GROWTH && recorded > 0)
  const weights = new Map<number, number>()
  let weight = 0
  for (const { counted, recorded } of growths) {
    weights.set(recorded / counted, (weights.get(recorded / counted) ?? 0) + counted)
    weight += counted / 2
  }
  const median = Float64Array.from(weights.keys())
    .sort()
    .find((ratio) => (weight -= must(weights.get(ratio))) <= 0)
  return median ? Math.min(SCALES.most, Math.max(SCALES.least, median)) : 1
}

/**
 * The median leaves a small bias that adds up over a run, and a least-squares line from the first call does not.
 * Where the two disagree, though, the line is following text that is not in the log.
 */
function refined(scale: number, first: Point, points: readonly Point[]): number {
  let [covariance, variance] = [0, 0]
  for (const { counted, recorded } of points) {
    covariance += (counted - first.counted) * (recorded - first.recorded)
    variance += (counted - first.counted) ** 2
  }
  const slope = covariance / variance
  return Math.abs(slope / scale - 1) <= MOST_BIAS ? slope : scale
}

/** `error` is the recorded growth that the calibration does not account for, in tokens. */
function fit(points: readonly Point[] = []): { calibration: Calibration; error: number } {
  const [first] = points
  if (!first) return { calibration: UNCALIBRATED, error: 0 }
  // A chat template adds text of its own with the first tool, which would be taken for the tokenizer's doing.
  const withTools = points.filter(({ hasTools }) => hasTools)
  const alike = withTools.length > 1 ? withTools : points
  const scale = refined(scaleOf(alike), must(alike[0]), alike)
  return {
    calibration: { scale, hidden: Math.max(0, Math.round(first.recorded - scale * first.counted)) },
    error: growthsOf(points).reduce(
      (sum, { counted, recorded }) => sum + Math.abs(recorded - scale * counted),
      0,
    ),
  }
}

function pointsOf(skeleton: Skeleton): Map<string, Point[]> {
  const points = new Map(skeleton.lanes.map((lane): [string, Point[]] => [lane.id, []]))
  const prompts = new Prompts(skeleton.lanes)
  for (const event of skeleton.events) {
    prompts.apply(event)
    if (event.kind !== 'call' || event.origin === 'carried' || event.origin === 'replayed') continue
    const recorded = event.usage?.promptTokens
    if (!recorded) continue
    const prompt = prompts.lane(event.lane).sync(event)
    points.get(event.lane)?.push({
      counted: prompt.tokens + prompt.transientTokens(event),
      recorded,
      hasTools: Boolean(prompt.context.tools?.tokens),
    })
  }
  return points
}

/** Gives each reply in some lanes the size of reasoning that its call records, where that is more than the log holds. */
function withRecordedReasoning(
  skeleton: Skeleton,
  lanes: Skeleton['lanes'] = skeleton.lanes.filter((lane) => lane.calibration.recordedReasoning),
): Skeleton {
  const wanted = new Set(lanes.map((lane) => lane.id))
  const events = [...skeleton.events]
  let changed = false
  for (const call of skeleton.events) {
    if (call.kind !== 'call' || call.origin === 'replayed' || !wanted.has(call.lane)) continue
    const reasoningTokens = call.usage?.reasoningTokens ?? 0
    const reply = events[call.reply ?? -1]
    if (reply?.kind !== 'message' || reasoningTokens <= reply.reasoningTokens) continue
    events[reply.id] = { ...reply, reasoningTokens, keyWithReasoning: FIRST_UNREAD_KEY + reply.id }
    changed = true
  }
  return changed ? { ...skeleton, events } : skeleton
}

/** A lane's scale corrects the tokenizer and will multiply every size, so it is first taken out of images. */
function withTrueImages(skeleton: Skeleton, from = 0): Skeleton {
  const scales = new Map(skeleton.lanes.map(({ id, calibration }) => [id, calibration.scale]))
  const events = skeleton.events.map((event) => {
    if (event.kind !== 'message' || !event.imageTokens || event.id < from) return event
    const imageTokens = Math.round(event.imageTokens / must(scales.get(event.lane)))
    return { ...event, imageTokens, tokens: event.tokens - event.imageTokens + imageTokens }
  })
  return { ...skeleton, events }
}

/**
 * Fits each lane of an uncalibrated skeleton to the prompt sizes that its log records. Some APIs send reasoning
 * back to the model and some do not, and a log may not show it, so both are tried.
 */
export function calibrate(skeleton: Skeleton): Skeleton {
  const asLogged = pointsOf(skeleton)
  const fuller = withRecordedReasoning(skeleton, skeleton.lanes)
  const asRecorded = fuller === skeleton ? asLogged : pointsOf(fuller)
  const lanes = skeleton.lanes.map((lane) => {
    const plain = fit(asLogged.get(lane.id))
    const other = asRecorded === asLogged ? plain : fit(asRecorded.get(lane.id))
    const calibration =
      other.error < plain.error ? { ...other.calibration, recordedReasoning: true } : plain.calibration
    return { ...lane, calibration }
  })
  return withCalibration({ ...skeleton, lanes })
}

/** Applies each lane's calibration to its events. Those before `from` have had it applied. */
export const withCalibration = (skeleton: Skeleton, from = 0): Skeleton =>
  withGaps(withTrueImages(withRecordedReasoning(skeleton), from))

function withGaps(skeleton: Skeleton): Skeleton {
  const prompts = new Prompts(skeleton.lanes)
  const events = skeleton.events.map((event) => {
    prompts.apply(event)
    if (event.kind !== 'call') return event
    const prompt = prompts.lane(event.lane).sync(event)
    const recorded = event.usage?.promptTokens
    return {
      ...event,
      gap: recorded ? Math.max(0, recorded - prompt.tokens - prompt.transientTokens(event)) : undefined,
    }
  })
  return { ...skeleton, events }
}

/** Fits a branch as its recorded run was. A call keeps its usage when it is carried over, and is known again by it. */
export function calibrateAs(branch: Skeleton, recorded: Skeleton): Skeleton {
  const keyOf = ({ lane, time, usage }: SkeletonCall): string =>
    [lane, time, usage?.promptTokens, usage?.completionTokens].join()
  const gaps = new Map(
    recorded.events.flatMap((event) => (event.kind === 'call' ? [[keyOf(event), event.gap]] : [])),
  )
  const events = branch.events.map((event) =>
    event.kind === 'call' ? { ...event, gap: gaps.get(keyOf(event)) } : event,
  )
  return withTrueImages(withRecordedReasoning({ ...branch, events }))
}
