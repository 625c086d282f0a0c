import { expect, test } from 'vitest'
import { contextBefore } from '../log/fold'
import { measure } from '../log/measure'
import type { Bare } from '../log/skeleton'
import { configure } from '../strategies/registry'
import type { WrittenSummary } from '../strategies/stepper/drafts'
import { countWords, sketch, steps } from '../testing/sketch'
import { simulate, wantedSummaries } from './simulate'

test.each(['summarize', 'swe-mem', 'acm'])(
  'one pass under %s wants the summaries that a new simulation after each would',
  (strategy) => {
    const skeleton = measure(sketch(`system user ${steps(1, 60, 20, 300)}`), countWords)
    const configured = configure({ strategy })
    const summaries: Record<string, WrittenSummary> = {}
    const options = { budget: 4000, summaries }
    const unwritten = () => {
      const simulation = simulate(skeleton, configured, options)
      const request = simulation.summaries.find(({ written }) => !written)
      return request && { request, slots: contextBefore<Bare>(simulation.skeleton, request.event).slots }
    }
    let count = 0
    for (const { request, slots } of wantedSummaries(skeleton, configured, options)) {
      expect(unwritten()).toMatchObject({ request, slots })
      const written = { text: `Summary ${++count}`, tokens: 70 * count }
      summaries[request.key] = { ...written, plan: written }
    }
    expect(unwritten()).toBeUndefined()
    expect(count).toBeGreaterThan(3)
  },
)
