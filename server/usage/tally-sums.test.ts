import { rollups, sum } from 'd3-array'
import { randomLcg } from 'd3-random'
import { expect, test } from 'vitest'
import { tallyKey } from './shared/tallies'
import { TallySums } from './tally-sums'

test('sums by key are those of a plain grouping, however the table has grown', () => {
  const random = randomLcg(1)
  const below = (limit: number) => Math.floor(random() * limit)
  const runs = Array.from({ length: 800 }, (_, run) =>
    [...new Set(Array.from({ length: below(30) }, () => below(1 + below(20_000))))].map((name) => {
      const list = below(3) ? ('files' as const) : ('tools' as const)
      return { run, list, key: tallyKey(list, `name ${name}`), count: 1 + below(50) }
    }),
  )
  const sums = new TallySums()
  for (const run of runs) sums.addRun(new Float64Array(run.flatMap(({ key, count }) => [key, count])))
  for (const list of ['files', 'tools', 'unused'] as const) {
    const expected = rollups(
      runs.flat().filter((entry) => entry.list === list),
      (same) => ({ count: sum(same, ({ count }) => count), runs: same.length, firstRun: same[0]!.run }),
      ({ key }) => key,
    )
      .map(([key, totals]) => ({ key, ...totals }))
      .sort((a, b) => b.count - a.count || a.key - b.key)
    expect(expected.map(({ key }) => sums.of(key))).toEqual(expected)
    expect(sums.largest(list, 10)).toEqual(expected.slice(0, 10))
  }
  expect(sums.of(tallyKey('files', 'absent'))).toMatchObject({ count: 0, runs: 0 })
})
