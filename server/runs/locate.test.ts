import { expect, test } from 'vitest'
import { steps } from '@/server/engine/testing/sketch'
import { testStore } from '@/server/store/testing/test-store'
import { locateEntries } from './locate'
import { storeSketch } from './testing/runs'

const START = `user ${steps(1, 4)} replace(a1..r3 -> s1:40)`

test('an id finds a summary again after the log has grown', async () => {
  const store = await testStore()
  const { id } = await storeSketch(store, START)
  const summary = { number: 14, id: 's1' }
  expect(await locateEntries(store, id, 1, [{ number: 14 }, null, { number: 99 }])).toEqual([
    summary,
    null,
    null,
  ])

  await storeSketch(store, `${START} ${steps(5, 6)}`)
  expect(await locateEntries(store, id, 2, [summary, { number: 0, id: 'gone' }])).toEqual([
    { number: 20, id: 's1' },
    null,
  ])
  expect(await locateEntries(store, id, 1, [{ number: 14 }])).toBeNull()
})
