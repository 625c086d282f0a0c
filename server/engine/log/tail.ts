import { withCalibration } from './calibrate'
import { unpackSkeleton, type PackedSkeleton } from './pack'
import { renumbered } from './renumbered'
import type { Skeleton } from './skeleton'

/** What a growing log has gained since its skeleton and labels were last made whole. It is plain JSON. */
export interface LogTail {
  /** How many events the log had then, and the position of the first that it no longer has as it was. */
  readonly length: number
  readonly from: number
  /** From `measureTail`. */
  readonly skeleton: PackedSkeleton
  /** Those of its events, and then of the items that they insert. */
  readonly labels: readonly string[]
}

/** A skeleton or labels as they are stored. */
export interface TailedPart<Part> {
  readonly part: Part
  readonly tail?: LogTail | undefined
}

/** How many events the log has now. */
export const lengthWith = ({ from, skeleton }: LogTail): number => from + skeleton.kinds.length

export function skeletonFrom({ part, tail }: TailedPart<PackedSkeleton>): Skeleton {
  const earlier = unpackSkeleton(part)
  if (!tail) return earlier
  const { length, from } = tail
  const added = unpackSkeleton(tail.skeleton, from)
  const kept = earlier.events
    .slice(0, from)
    .map((event) => renumbered(event, length, lengthWith(tail) - length))
  return withCalibration({ ...added, events: kept.concat(added.events) }, from)
}

export function labelsFrom({ part, tail }: TailedPart<readonly string[]>): readonly string[] {
  if (!tail) return part
  const { length, from, skeleton, labels } = tail
  const events = skeleton.kinds.length
  const keptItems = skeleton.nextId - from - labels.length
  return part
    .slice(0, from)
    .concat(labels.slice(0, events), part.slice(length, length + keptItems), labels.slice(events))
}
