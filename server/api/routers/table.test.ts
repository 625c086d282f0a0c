import { parse } from 'csv-parse/sync'
import { describe, expect, it } from 'vitest'
import { compareStored, runsOfSameTask } from '@/server/compare/many-runs'
import { GROUP_SORTS, NONE, RUN_SORTS, type RunFilter } from '@/server/runs/shared/run-query'
import { chat, importContent } from '@/server/runs/testing/runs'
import { writeCost } from '@/server/store/prices'
import { matchingRunIds } from '@/server/store/table/filter'
import { pageOfRuns } from '@/server/store/table/page'
import { testStore } from '@/server/store/testing/test-store'
import { appRouter } from '../root'

const ROWS = [
  chat(1, 'a', { name: 'alpha', model: 'big', resolved: true, task_id: 'T1' }),
  chat(2, 'b', { name: 'Beta', model: 'big', resolved: false, task_id: 'T1' }),
  chat(3, 'c', { name: 'gamma 100%', model: 'small', resolved: false }),
  chat(4, 'd', { name: '=HYPERLINK("x")', model: '@evil;=1' }),
  chat(5, 'e', { name: 'omega' }),
]

async function served(rows: object[] = ROWS) {
  const store = await testStore()
  const { imported } = await importContent(store, {
    'runs.jsonl': rows.map((row) => JSON.stringify(row)).join('\n'),
  })
  for (const [index, cost] of [2, null, 0.5].entries())
    await writeCost(store, { id: imported[index]?.id ?? '', revision: 1, cost }, '[]')
  const { table } = appRouter.createCaller({ store })
  /** Each of ROWS is known by its number of calls. */
  const calls = async (filter: RunFilter) =>
    (await table.page({ filter, sort: 'modelCalls', descending: false })).rows.map((row) => row.modelCalls)
  return { store, table, calls, ids: imported.map(({ id }) => id) }
}

describe('the table of runs', () => {
  it('totals all that match, and writes groups as CSV', async () => {
    const { table } = await served()
    expect(await table.totals({ filter: {} })).toMatchObject({
      runs: 5,
      modelCalls: 15,
      cost: 2.5,
      costed: 2,
    })
    expect(await table.totals({ filter: { model: ['none'] } })).toBeNull()
    const csv = await table.groupsCsv({ by: 'model', sort: 'modelCalls' })
    expect(parse(csv, { bom: true, columns: true })).toMatchObject([
      { model: NONE, runs: '1', cost: '' },
      { model: "'@evil;=1", modelCalls: '4' },
      { model: 'big', runs: '2', solvedRate: '0.5', cost: '2' },
      { model: 'small' },
    ])
  })

  it('leaves a run out of a sample without drawing another', async () => {
    const { table } = await served()
    const sample = { size: 3, seed: 1 }
    const [first, ...rest] = (await table.page({ filter: { sample } })).rows
    expect((await table.page({ filter: { sample, except: [first!.id] } })).rows).toEqual(rest)
  })

  it('finds a word whether or not its accents are composed', async () => {
    const { calls } = await served([
      chat(1, 'caf\u00e9', { name: 'a' }),
      chat(2, 'cafe\u0301', { name: 'b' }),
    ])
    for (const q of ['caf\u00e9', 'cafe\u0301']) expect(await calls({ q })).toEqual([1, 2])
  })

  it('filters by values, ranges, days and names', async () => {
    const { store, calls, ids } = await served()
    const today = new Date().toISOString().slice(0, 10)
    const cases: [RunFilter, number[]][] = [
      [{ model: ['big', NONE] }, [1, 2, 5]],
      [{ model: ['big'], outcome: ['failure'] }, [2]],
      [{ modelCalls: { min: 2, max: 3 } }, [2, 3]],
      [{ cost: { max: 1 } }, [3]],
      [{ from: '2001-01-01', to: today, task: ['T1'] }, [1, 2]],
      [{ to: '2001-01-01' }, []],
      [{ q: 'ETA' }, [2]],
      [{ q: '%' }, [3]],
      [{ ids: [] }, []],
      [{ model: ['big'], except: [ids[0]!] }, [2]],
      [{ ids: [ids[4]!, 'none'] }, [5]],
    ]
    for (const [filter, expected] of cases) expect([filter, await calls(filter)]).toEqual([filter, expected])
    expect(await matchingRunIds(store, {})).toEqual(ids.toReversed())
  })

  it('finds a bare serial id in every benchmark, and a full one in its own', async () => {
    const { store, calls, ids } = await served([
      chat(1, 'a', { task_id: '4', benchmark: 'airline' }),
      chat(2, 'b', { task_id: '4', benchmark: 'retail' }),
      chat(3, 'c', { task_id: '4' }),
      chat(4, 'd', { task_id: '14', benchmark: 'retail' }),
    ])
    expect(await calls({ task: ['4'] })).toEqual([1, 2, 3])
    expect(await calls({ task: ['retail/4'] })).toEqual([2])
    expect(await runsOfSameTask(store, ids[2]!)).toEqual([])
  })

  it('sorts with unknowns last, in pages that never overlap', async () => {
    const { store, table, ids } = await served()
    for (const descending of [true, false]) {
      const costs = (await table.page({ sort: 'cost', descending })).rows.map(({ cost }) => cost)
      expect(costs).toEqual([...(descending ? [2, 0.5] : [0.5, 2]), null, null, null])
    }
    expect((await table.page({ sort: 'name', descending: false })).rows[2]!.name).toBe('Beta')
    for (const sort of RUN_SORTS) {
      const pages = await Promise.all([0, 1, 2].map((page) => table.page({ sort, page, pageSize: 3 })))
      expect(pages.map(({ total }) => total)).toEqual([5, 5, 5])
      expect(pages.flatMap(({ rows }) => rows.map(({ id }) => id)).sort()).toEqual(ids.toSorted())
      // A page this far-reaching is read another way.
      const all = await pageOfRuns(store, { filter: {}, sort, descending: true, page: 0, pageSize: 5000 })
      expect(all.ids).toEqual(pages.flatMap(({ rows }) => rows.map(({ id }) => id)))
    }
    expect(await table.page({ sort: 'cost', page: 100 })).toEqual({ rows: [], total: 5 })
  })

  it('gives tasks, which are ranked before they are totalled, the groups that any other field would have', async () => {
    const { table } = await served(
      ROWS.map((row) => ({ ...row, task_id: (row as { model?: string }).model })),
    )
    for (const sort of GROUP_SORTS) {
      for (const page of [0, 1, 2]) {
        const query = { sort, page, pageSize: 3, descending: page === 0 }
        expect(await table.groups({ by: 'task', ...query })).toEqual(
          await table.groups({ by: 'model', ...query }),
        )
      }
    }
  })

  it('totals each group over the runs whose figure is known', async () => {
    const { table } = await served()
    const { rows, total } = await table.groups({ by: 'model', sort: 'cost' })
    expect(total).toBe(4)
    expect(rows).toMatchObject([
      {
        key: 'big',
        runs: 2,
        solvedRate: 0.5,
        modelCalls: 3,
        cost: 2,
        costed: 1,
        estimatedCosts: 1,
        estimatedPrompts: 2,
      },
      { key: 'small', solvedRate: 0, cost: 0.5 },
      { key: '@evil;=1', solvedRate: null, cost: null },
      { key: NONE, modelCalls: 5 },
    ])
    expect((await table.groups({ by: 'model', containing: 'MAL' })).rows).toMatchObject([{ key: 'small' }])
  })

  it('tags runs, and groups and compares them by tag', async () => {
    const { store, table, calls } = await served()
    expect(await table.tag({ filter: { model: ['big'] }, add: ['base', 'old'] })).toBe(2)
    expect(await table.tag({ filter: { outcome: ['failure'] }, add: ['baseline'], remove: ['old'] })).toBe(2)
    expect([await calls({ tag: ['base'] }), await calls({ tag: ['old', NONE] })]).toEqual([
      [1, 2],
      [1, 4, 5],
    ])
    const { rows } = await table.groups({ by: 'tag', sort: 'key', descending: false })
    expect(rows.map(({ key, modelCalls }) => `${key} ${modelCalls}`)).toEqual([
      'base 3',
      'baseline 5',
      'old 1',
      `${NONE} 9`,
    ])
    const { groups } = await compareStored(store, { by: 'tag' })
    expect(groups.map(({ name }) => name).sort()).toEqual(['base', 'baseline', 'old', 'untagged'])
    await expect(table.tag({ filter: {}, add: ['a,b'] })).rejects.toThrow('A tag cannot hold a comma')
  })

  it('undoes one deletion and no other, and tells open tables', async () => {
    const { table, calls } = await served()
    const edition = await table.watch({})
    await table.delete({ filter: { model: ['small'] } })
    const { count, at } = await table.delete({ filter: { outcome: ['success', 'failure'] } })
    expect([count, await calls({}), await calls({ deleted: true })]).toEqual([2, [4, 5], [1, 2, 3]])
    expect(await table.watch({})).toBeGreaterThan(edition)
    expect([await table.undoDeletion({ at }), await calls({})]).toEqual([2, [1, 2, 4, 5]])
    expect(await table.restore({ filter: { deleted: true } })).toBe(1)
    await expect(table.delete({ filter: { modle: ['big'] } as RunFilter })).rejects.toThrow('modle')
  })

  it('draws the same sample for a seed, from the runs that match', async () => {
    const { store, ids } = await served(
      Array.from({ length: 24 }, (_, index) => chat(1, `t${index}`, { resolved: index < 20 })),
    )
    const draw = (size: number, seed: number) =>
      matchingRunIds(store, { outcome: ['success'], sample: { size, seed } })
    const sample = await draw(10, 1)
    expect(sample).toHaveLength(10)
    expect(await draw(10, 1)).toEqual(sample)
    expect(await draw(10, 2)).not.toEqual(sample)
    expect(await draw(12, 1)).toEqual(expect.arrayContaining(sample))
    expect((await draw(99, 1)).sort()).toEqual(ids.slice(0, 20).sort())
  })

  it('writes CSV in which no text is a formula, and an unknown is empty', async () => {
    const { table } = await served([...ROWS, chat(6, 'f', { name: '-2+3', reward: -1 })])
    const csv = await table.csv({ filter: { modelCalls: { min: 4 } }, sort: 'modelCalls', descending: false })
    expect(parse(csv, { bom: true, columns: true })).toMatchObject([
      { name: `'=HYPERLINK("x")`, model: "'@evil;=1", cost: '', example: 'false' },
      { name: 'omega', modelCalls: '5' },
      { name: "'-2+3", reward: '-1' },
    ])
    expect(csv).toContain(`"'@evil;=1"`)
  })

  it('keeps one saved view for a name', async () => {
    const { table } = await served([])
    for (const [name, search] of [
      ['a', '?q=1'],
      ['b', ''],
      [' a ', '?q=2'],
    ] as const)
      await table.saveView({ name, search })
    await table.removeView({ name: 'b' })
    expect(await table.views({})).toEqual([{ name: 'a', search: '?q=2' }])
  })
})
