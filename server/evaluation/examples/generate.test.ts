import { readFileSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { describe, expect, it } from 'vitest'
import { built } from '@/server/datasets/testing/builds'
import { contextsOf } from '@/server/replay/contexts'
import { UNMANAGED } from '@/server/replay/setup'
import { configure } from '@/server/engine/strategies'
import { storeRun } from '@/server/runs/store-run'
import { getLog } from '@/server/store/logs'
import { testFolder, testStore } from '@/server/store/testing/test-store'
import { packageRoot } from '@/server/system/folders'
import { tasksOf } from '../plan'
import { retestRun } from '../retest'
import { writeExampleTasks } from './generate'
import { referenceRun } from './reference'
import { filesOfTrail, TRAIL_BUDGET, trailsOf } from './trail'

async function promptSizes(...[trail, kind]: Parameters<typeof referenceRun>) {
  const configured =
    kind === 'plain' ? UNMANAGED : configure({ strategy: 'swe-mem', params: { scheduler: false } })
  const sizes = []
  for await (const { tokens } of contextsOf(await referenceRun(trail, kind), 'main', {
    configured,
    budget: TRAIL_BUDGET,
  }))
    sizes.push(tokens)
  return sizes
}

describe('the example tasks', () => {
  it.each([2, 8])(
    'of %i pages fit the budget with memory calls, and overflow it before the answer without',
    async (pages) => {
      for (const trail of trailsOf('test', 10, pages, 1)) {
        expect(Math.max(...(await promptSizes(trail, 'managed')))).toBeLessThanOrEqual(TRAIL_BUDGET)
        expect((await promptSizes(trail, 'plain')).at(-2)).toBeGreaterThan(TRAIL_BUDGET)
      }
    },
  )

  it('hold out words and file names that no training task has', () => {
    const [train, test] = (['train', 'test'] as const).map(
      (split) =>
        new Set(
          trailsOf(split, 200, 8, 0).flatMap(({ pages }) => pages.flatMap(({ name, word }) => [name, word])),
        ),
    )
    expect([...test!].filter((word) => train!.has(word))).toEqual([])
  })

  it('that are shipped are the generator’s', () => {
    for (const trail of trailsOf('test', 3, 2, 0))
      for (const [file, content] of Object.entries(filesOfTrail(trail)))
        expect(readFileSync(path.join(packageRoot(), 'examples/tasks', trail.name, file), 'utf8')).toBe(
          content,
        )
  })

  it('have a recipe that takes solved rollouts of training tasks, and none of a held-out task', async () => {
    const [store, folder] = [await testStore(), path.join(testFolder(), 'recipes')]
    await writeExampleTasks(folder, { train: 0, test: 0, pages: 2, seed: 0 })
    for (const split of ['train', 'test'] as const) {
      const log = await referenceRun(trailsOf(split, 1, 2, 0)[0]!, 'managed')
      const header = { ...log.header, agent: 'pleat eval', outcome: 'success' } as const
      await storeRun(store, { trajectory: { ...log, header } })
    }
    const recipe = JSON.parse(readFileSync(path.join(folder, 'with-memory.json'), 'utf8'))
    const { examples } = await built(store, recipe)
    expect(examples.map(({ source }) => source.task)).toEqual(['trail-train-0-001', 'trail-train-0-001'])
  })

  it.skipIf(process.platform !== 'linux')(
    'have generated runs that get their outcome from the tests, and then build',
    async () => {
      const folder = path.join(testFolder(), 'tasks')
      const order = { train: 2, test: 0, pages: 2, seed: 0 }
      await writeExampleTasks(folder, order)
      await expect(writeExampleTasks(folder, order)).rejects.toThrow('is not empty')
      const [store, trails] = [await testStore(), trailsOf('train', 2, 2, 0)]
      writeFileSync(path.join(folder, 'train', trails[1]!.name, 'solution/solve.sh'), 'false\n')
      const source = await tasksOf({ taskFolder: folder })
      const rows = []
      for (const trail of trails) {
        const { id } = await storeRun(store, { trajectory: await referenceRun(trail, 'managed') })
        await retestRun(store, id, source, new AbortController().signal)
        rows.push(await getLog(store, id))
      }
      expect(rows).toMatchObject([
        { model: 'generated', example: true, outcome: 'success', outcomeSource: 'tests' },
        { outcome: null },
      ])
      const { trained } = await built(
        store,
        JSON.parse(readFileSync(path.join(folder, 'with-memory.json'), 'utf8')),
      )
      expect(rows.map(({ id }) => trained(id))).toEqual([
        [
          [1, 2, 3],
          [4, 5, 6],
        ],
        [],
      ])
    },
  )
})
