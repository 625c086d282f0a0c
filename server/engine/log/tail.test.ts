import fc from 'fast-check'
import { expect, it } from 'vitest'
import { SEEDED, summarisedLogs, upTo, wildLogs } from '../testing/random-log'
import { countWords } from '../testing/sketch'
import { withCalibration } from './calibrate'
import { labelsOf } from './labels'
import type { Log } from './log'
import { measure, measureTail } from './measure'
import { LogMemo } from './memo'
import { packSkeleton } from './pack'
import { commonStart } from './sharing'
import { labelsFrom, skeletonFrom } from './tail'

it('makes a later version’s skeleton and labels from an earlier one’s and a tail', () => {
  const logs = fc.oneof(wildLogs, summarisedLogs)
  const inJson = <T>(value: T): T => JSON.parse(JSON.stringify(value))
  fc.assert(
    fc.property(logs, fc.nat(), fc.nat(), (log, ...cuts) => {
      const [earlier, later] = cuts.map((cut) => upTo(log, 1 + (cut % log.events.length))) as [Log, Log]
      const memo = new LogMemo(true)
      const whole = measure(earlier, countWords, undefined, memo)
      const changed = commonStart(earlier.events, later.events)
      const { from, skeleton } = measureTail(later, countWords, { lanes: whole.lanes, changed }, memo)
      const labels = labelsOf({ ...later, events: later.events.slice(from) })
      const tail = inJson({ length: earlier.events.length, from, skeleton: packSkeleton(skeleton), labels })
      const joined = skeletonFrom({ part: inJson(packSkeleton(whole)), tail })
      // Fitted as the earlier version was, with the gaps worked out again.
      const expected = withCalibration(measure(later, countWords, whole), Infinity)
      expect(inJson(joined)).toEqual(inJson(expected))
      expect(labelsFrom({ part: labelsOf(earlier), tail })).toEqual(labelsOf(later))
    }),
    { ...SEEDED, numRuns: 100 },
  )
})
