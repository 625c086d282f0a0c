import { describe, expect, it } from 'vitest'
import { measure } from '@/server/engine/log'
import { cluesOf, defaultsOf } from '@/server/engine/simulation'
import { parseSetting } from '@/server/engine/strategies'
import { countWords, sketch, steps } from '@/server/engine/testing/sketch'
import { bestArm, ownOpsArm, recordedArm, simulatedArm } from './arm'
import { groupVerdict } from './group-verdict'
import { compareGroups, type GroupedRun } from './groups'
import { verdictOf, type Contender } from './recommendation'
import { Standings } from './standings'

describe('the sentence on arms', () => {
  const arm = (label: string, cost: number, fits = true, factsAtRisk = 0): Contender => ({
    ...{ label, cost, fits, factsAtRisk },
    maxTokens: fits ? 5 : 100 * cost,
  })
  const own = arm('own ops', 2)
  it.each([
    [
      own,
      [arm('over', 0.5, false), arm('risky', 1, true, 9), arm('safe', 1, true, 1)],
      'safe is best: it saves ~$1.00 (50.0%) against the run’s own ops, and it puts 1 fact at risk.',
    ],
    [
      own,
      [arm('dear', 3)],
      'Keeping the run’s own ops is best, at ~$2.00 with no facts at risk: the cheapest other arm that fits, dear, costs ~$1.00 (50.0%) more.',
    ],
    [own, [arm('same', 2 - 1e-15)], expect.stringMatching(/^Keeping.*same, saves nothing\.$/)],
    [own, [arm('over', 1, false)], expect.stringMatching(/^Keeping.*no other arm fits the budget\.$/)],
    [
      arm('own ops', 2, false),
      [arm('dear', 3)],
      'dear is best: it costs ~$1.00 (50.0%) more than the run’s own ops, which do not fit the budget, and it puts no facts at risk.',
    ],
    [
      arm('own ops', 2, false),
      [arm('over', 1, false)],
      'No arm fits the budget: the smallest peak, under over, is ~100 tokens.',
    ],
  ])('%#', (base, arms, sentence) => {
    expect(verdictOf(base, arms, { limits: 'the budget' }).sentence).toEqual(sentence)
  })
})

it('gives a regret only to a simulated arm that fits, against an optimum that fits', () => {
  const trajectory = sketch(`user ${steps(1, 12, 200, 500)}`)
  const skeleton = measure(trajectory, countWords)
  const log = {
    id: 'one',
    skeleton,
    prices: {},
    defaults: defaultsOf(skeleton),
    ...cluesOf(trajectory, skeleton),
  }
  const regrets = (budget: number, ...settings: string[]) => {
    const arms = settings.map((text) => [text, simulatedArm(log, { budget }, parseSetting(text))] as const)
    const optimum = bestArm(log, { budget }, 1)
    const standings = new Standings(ownOpsArm(log, { budget }), arms, optimum)
    const all = [recordedArm(log, { budget }), ...arms.map(([, arm]) => arm), optimum.arm]
    return [standings.verdict.best, ...all.map((arm) => standings.regretOf(arm) !== null)]
  }
  expect(regrets(4000, 'mask', 'sliding-window')).toEqual(['sliding-window', false, false, true, true])
  expect(regrets(4000, 'mask')).toEqual([null, false, false, false])
  expect(regrets(2000, 'sliding-window')).toEqual(['sliding-window', false, false, false])
})

it('names the group that clearly solves more or, failing that, clearly costs less', () => {
  const group = (name: string, cost: number | null, solved: number): GroupedRun[] =>
    Array.from({ length: 12 }, (_, task) => ({
      ...{ id: `${name}${task}`, group: name, task: `${task}`, steps: 1, tokens: 1, peakTokens: 1, cost },
      outcome: task < solved ? 'success' : 'failure',
    }))
  const verdict = (...others: GroupedRun[][]) =>
    groupVerdict(compareGroups([group('base', 2, 10), ...others].flat(), { baseline: 'base' }))
  expect(verdict(group('cheap', 1, 9), group('broken', 0.1, 1))).toBe(
    'cheap is best: over 12 shared tasks it saves $1.00 a task against base, and it loses 1 task and gains 0.',
  )
  expect(verdict(group('broken', 0.1, 1))).toMatch(/^base is best/)
  expect(verdict(group('twin', 2, 10))).toMatch(/^No group is clearly better than base/)
  expect(verdict()).toBeUndefined()
  expect(groupVerdict(compareGroups([...group('base', null, 0), ...group('local', null, 12)]))).toMatch(
    /^local is best: over 12 shared tasks it solves more than base,/,
  )
})
