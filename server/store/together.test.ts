import { setImmediate as breathe } from 'node:timers/promises'
import { expect, it } from 'vitest'
import { steps } from '@/server/engine/testing/sketch'
import { recordGrade } from '@/server/grading/grades'
import { GRADE, storeSketch } from '@/server/runs/testing/runs'
import { readGrades } from './grades'
import { asPerson } from './people'
import { inProject, saveProject } from './projects'
import { getRubric } from './rubrics'
import type { Store } from './store'
import { testStore } from './testing/test-store'
import { sharedRead, together } from './together'

const endsOf = async (tasks: Promise<unknown>[]) =>
  (await Promise.allSettled(tasks)).map((end) =>
    end.status === 'fulfilled' ? end.value : end.reason.message,
  )

it('does the asks of one turn as one, and each alone after a failure', async () => {
  const store = await testStore()
  const groups: number[][] = []
  const double = together(async (_, asks: readonly number[]) => {
    groups.push([...asks])
    if (asks.includes(0)) throw new Error('Zero')
    return asks.map((ask) => 2 * ask)
  })
  expect(await endsOf([1, 2].map((ask) => double(store, ask)))).toEqual([2, 4])
  expect(await endsOf([3, 0].map((ask) => double(store, ask)))).toEqual([6, 'Zero'])
  expect(groups).toEqual([[1, 2], [3, 0], [3], [0]])
})

it('repeats nothing after a lost connection', async () => {
  const store = await testStore()
  let tries = 0
  const write = together(async () => {
    tries++
    throw new Error('Connection terminated unexpectedly')
  })
  await endsOf([write(store, 1), write(store, 2)])
  expect(tries).toBe(1)
})

it('shares a reading only with those who asked for the same before it began', async () => {
  const store = await testStore()
  let readings = 0
  const ask = (key: string) =>
    sharedRead(store, [key], async () => {
      const reading = ++readings
      await breathe()
      return reading
    })
  const early = [ask('a'), ask('a'), ask('b')]
  await breathe()
  expect(await Promise.all([...early, ask('a')])).toEqual([1, 1, 2, 3])
})

it('gives grades that are saved together the ends that they would have in turn', async () => {
  const store = await testStore()
  const [first, second] = [
    await storeSketch(store, `user ${steps(1, 2, 5, 5)}`),
    await storeSketch(store, `user ${steps(1, 3, 6, 6)}`, { task: 'other' }),
  ]
  const [ann, rubric] = [await asPerson(store, 'Ann'), await getRubric(store, GRADE.rubric)]
  const outsider = await inProject(store, (await saveProject(store, 'Other')).id)
  const save = async (by: Store, runId: string, note: string, base: number, id = runId) =>
    (await recordGrade(by, { id, runId }, rubric, {}, { answers: GRADE.answers, note, base })).note
  const saves = (turn: number) => [
    save(ann, first.id, `${turn} a`, 2 * turn),
    save(ann, first.id, 'stale', 2 * turn),
    save(outsider, first.id, 'outside', 0),
    save(ann, first.id, `${turn} b`, 2 * turn + 1),
    save(store, second.id, `${turn} c`, turn),
  ]
  const [conflict, missing] = [expect.stringMatching(/changed elsewhere/), expect.stringMatching(/no run/)]
  expect(await endsOf(saves(0))).toEqual(['0 a', conflict, missing, '0 b', '0 c'])
  // The database itself refuses a grade on a branch that is gone.
  const ends = await endsOf([save(ann, second.id, 'lost', 0, 'gone'), ...saves(1)])
  expect(ends).toEqual([expect.stringMatching(/foreign key/i), '1 a', conflict, missing, '1 b', '1 c'])
  expect(await readGrades(store, [first.id])).toMatchObject([{ note: '1 b', history: { length: 3 } }])
  expect(await readGrades(store, [second.id])).toMatchObject([{ note: '1 c' }])
})
