import { lengthWith, type TailedPart } from '../log/tail'
import type { Finding } from './finding'

/** The findings of an earlier version of a log, less those that point at an event which has changed since. */
export function findingsFrom({ part, tail }: TailedPart<readonly Finding[]>): readonly Finding[] {
  if (!tail) return part
  const { length, from } = tail
  const holds = (number = 0): boolean => number < from || number >= length
  const moved = (number: number): number => (number < length ? number : number + lengthWith(tail) - length)
  return part
    .filter(
      ({ call, compaction, evidence }) =>
        holds(call) && holds(compaction) && evidence.every(({ number }) => holds(number)),
    )
    .map((finding) => ({
      ...finding,
      evidence: finding.evidence.map((each) => ({ ...each, number: moved(each.number) })),
    }))
}
