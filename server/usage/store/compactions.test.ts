import { expect, test } from 'vitest'
import { sketch } from '@/server/engine/testing/sketch'
import { loadExamples } from '@/server/examples/load'
import type { RunFilter } from '@/server/runs/shared/run-query'
import { storeRun } from '@/server/runs/store-run'
import { loadFindings } from '@/server/store/log-contents'
import { getLog } from '@/server/store/logs'
import type { Store } from '@/server/store/store'
import { testStore } from '@/server/store/testing/test-store'
import { worstCompactions } from './compactions'

const list = (store: Store, filter: RunFilter = {}, page = 0, pageSize = 20) =>
  worstCompactions(store, { filter, sort: 'harm', page, pageSize })

test('compactions are ranked by harm and paged, over the runs that pass a filter', async () => {
  const store = await testStore()
  const [sweMem] = await loadExamples(store)
  const { rows, total } = await list(store)
  expect(total).toBe(5)
  expect(rows[0]).toMatchObject({
    run: { id: sweMem!.id },
    firstStep: 2,
    lastStep: 12,
    signs: { 'lost-fact': 1, 're-read': 1 },
  })
  expect(rows.at(-1)).toMatchObject({ cause: 'manage_context', number: 1, harm: 0 })
  expect(
    (await list(store, { outcome: ['success'] })).rows.map(({ cause, number }) => `${cause} ${number}`),
  ).toEqual(['manage_context 2', 'manage_context 1'])
  expect(await list(store, {}, 2, 2)).toEqual({ rows: rows.slice(4), total: 5, page: 2 })
  expect(await list(store, {}, 9, 2)).toEqual({ rows: rows.slice(0, 2), total: 5, page: 0 })
  for (const [sort, way] of [
    ['removedTokens', -1],
    ['reduction', 1],
    ['budgetUsed', -1],
  ] as const) {
    const sorted = await worstCompactions(store, { filter: {}, sort, page: 0, pageSize: 3 })
    const values = rows.map((row) => row[sort]!).sort((a, b) => way * (a - b))
    expect(sorted.rows.map((row) => row[sort])).toEqual(values.slice(0, 3))
  }
  expect((await list({ ...store, projectId: 'another' })).total).toBe(0)
  expect((await getLog(store, sweMem!.id)).findings).toBe((await loadFindings(store, sweMem!.id)).length)
})

test('a run that grows keeps one row for each compaction, and a deleted one has none', async () => {
  const store = await testStore()
  const grow = (source: string) => storeRun(store, { trajectory: sketch(source, { sourceId: 'one' }) })
  const start = 'user a1 r1:500 replace(a1..r1 -> s1) a2 r2:500'
  await grow(start)
  const { id } = await grow(`${start} replace(s1..r2 -> s2) a3`)
  expect((await list(store)).rows.map(({ run, number }) => [run.id, number]).sort()).toEqual([
    [id, 1],
    [id, 2],
  ])
  await store.db.log.update({ where: { id }, data: { deletedAt: new Date() } })
  expect((await list(store)).total).toBe(0)
})
