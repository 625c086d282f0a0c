import { expect, it } from 'vitest'
import { listProjects } from './projects'
import type { Store, Transaction } from './store'
import { testStore } from './testing/test-store'
import { transactionOn } from './transactions'

const add = (tx: Transaction, id: string) => tx.project.create({ data: { id, name: id } })
const added = async (store: Store) =>
  (await listProjects(store)).flatMap(({ id }) => (id === store.projectId ? [] : id)).sort()

it.each([0, 1, 3])(
  'undoes only the caller that fails, at place %i among those who come together',
  async (failing) => {
    const store = await testStore()
    const ids = ['a', 'b', 'c', 'd']
    const ends = await Promise.allSettled(
      ids.map((id, place) =>
        transactionOn(store, 'subject', async (tx) => {
          await add(tx, id)
          // The database refuses this, which on PostgreSQL spoils a whole transaction.
          if (place === failing) await add(tx, id)
          return id
        }),
      ),
    )
    expect(ends.map((end) => end.status === 'fulfilled' && end.value)).toEqual(
      ids.map((id, place) => place !== failing && id),
    )
    expect(await added(store)).toEqual(ids.toSpliced(failing, 1))
  },
)

it('answers a caller only once another connection can read its write', async () => {
  const store = await testStore()
  const seen = await Promise.all(
    ['a', 'b', 'c'].map(async (id) => {
      await transactionOn(store, 'subject', (tx) => add(tx, id))
      return (await added(store)).includes(id)
    }),
  )
  expect(seen).toEqual([true, true, true])
})
