import { setTimeout as sleep } from 'node:timers/promises'
import { expect, it } from 'vitest'
import { steps } from '@/server/engine/testing/sketch'
import { saveGrade } from '@/server/grading/grades'
import { createQueue } from '@/server/grading/queues/create'
import { getQueue } from '@/server/grading/store/queues'
import { leaseItems } from '@/server/grading/store/turns'
import { branchOf, chat, GRADE, importContent, storeSketch, summaryAfter } from '@/server/runs/testing/runs'
import { commitRun } from './commit'
import { changeGrade, readGrades } from './grades'
import { identitiesOf } from './identities'
import { inPlace } from './locks'
import { loadLog } from './log-contents'
import { readBranches } from './logs'
import { moveRun } from './move'
import { asPerson } from './people'
import { inProject, saveProject } from './projects'
import { onPostgres, testFolder, testStore } from './testing/test-store'

/** As many processes would see one database: each has its own connections and locks. */
async function rivals(count: number) {
  const folder = testFolder()
  const stores = []
  while (stores.length < count) stores.push(await testStore(folder))
  return stores
}

const summarised = (size: number) => `system user ${steps(1, 3, 10, size)} replace(a1..r2 -> s1) a4`
const fulfilled = async (tasks: Promise<unknown>[]) =>
  (await Promise.allSettled(tasks)).filter(({ status }) => status === 'fulfilled').length

it('loses nothing to writers that read at the same moment', async () => {
  const stores = await rivals(4)
  const store = stores[0]!
  const { id } = await storeSketch(store, summarised(100))
  const target = (await loadLog(store, id)).events.findIndex(({ kind }) => kind === 'replace')
  const grade = (index: number, base?: number) =>
    saveGrade(stores[index]!, { id, target, ...GRADE, note: `${base} ${index}`, base })

  expect(await fulfilled(stores.map((_, index) => grade(index, 0)))).toBe(1)
  await Promise.all(stores.map((_, index) => grade(index)))
  expect(await readGrades(store, [id])).toMatchObject([{ history: { length: 4 } }])

  expect(await fulfilled(stores.map((each) => saveProject(each, 'Twin')))).toBe(1)

  const { imported } = await importContent(store, { 'a.json': JSON.stringify(chat(4)) })
  await Promise.all(stores.map((each, index) => branchOf(each, imported[0]!.id, summaryAfter(index + 1))))
  expect(await readBranches(store, imported[0]!.id)).toHaveLength(4)

  for (let size = 101; size < 104; size++) await storeSketch(store, summarised(size), { task: `${size}` })
  const filter = { compactions: { min: 1 } }
  const queue = await getQueue(
    store,
    await createQueue(store, { name: 'Q', rubric: GRADE.rubric, overlap: 1, filter }),
  )
  const people = await Promise.all(stores.map((each, index) => asPerson(each, `teacher ${index}`)))
  expect((await Promise.all(people.map((each) => leaseItems(each, queue)))).flat().sort()).toEqual([1, 2, 3])
})

it('lets neither an import nor a move bury a grade that is saved meanwhile', async () => {
  const store = await testStore()
  const { id } = await storeSketch(store, summarised(100))
  const target = (await loadLog(store, id)).events.findIndex(({ kind }) => kind === 'replace')
  await saveGrade(store, { id, target, ...GRADE, note: 'saved meanwhile' })
  const [saved] = await readGrades(store, [id])
  const older = { ...saved!, note: 'from a file', createdAt: '2020-01-01T00:00:00.000Z' }
  expect(await commitRun(store, { runId: id, edition: 1, logs: [], grades: [older] })).toBe(true)

  const other = await inProject(store, (await saveProject(store, 'Other')).id)
  await moveRun(store, id, other)
  await expect(changeGrade(store, { id, runId: id }, older, () => older)).rejects.toThrow(/no run or branch/)
  expect(await readGrades(other, [id])).toEqual([saved])
})

it('refuses, without an error, a change that would make a run the twin of another', async () => {
  const store = await testStore()
  const [first, second] = [await storeSketch(store, summarised(100)), await storeSketch(store, 'user a1')]
  const { fingerprint, sourceKey, digest, trail, detail } = (await identitiesOf(store, [first.id]))[0]!
  const identity = { fingerprint, sourceKey, digest, trail, detail }
  const before = await identitiesOf(store, [second.id])
  const { edition } = await store.db.log.findUniqueOrThrow({ where: { id: second.id } })
  expect(await commitRun(store, { runId: second.id, edition, logs: [], identity })).toBe(false)
  expect(await identitiesOf(store, [second.id])).toEqual(before)
})

it.runIf(onPostgres())(
  'makes one run of its versions, when several workers import them at once',
  async () => {
    const stores = await rivals(3)
    await Promise.all(
      stores.map((store, index) => importContent(store, { 'a.json': JSON.stringify(chat(index + 2)) })),
    )
    expect(await stores[0]!.db.log.findMany()).toMatchObject([{ modelCalls: 4 }])
  },
)

it('lets no more in than there are places, and a cancelled waiter leave', async () => {
  const stores = await rivals(onPostgres() ? 3 : 1)
  const place = { name: 'endpoint', places: 2 }
  let [inside, most] = [0, 0]
  const visit = async () => {
    most = Math.max(most, ++inside)
    while (most < 2) await sleep(5)
    await sleep(10)
    inside--
  }
  await Promise.all([...stores, ...stores, ...stores].map(({ locks }) => inPlace(locks, place, visit)))
  expect(most).toBe(2)

  const waiter = () => inPlace(stores.at(-1)!.locks, { name: 'one', signal: AbortSignal.timeout(50) }, visit)
  await expect(inPlace(stores[0]!.locks, { name: 'one' }, waiter)).rejects.toThrow(/timeout/)
  await inPlace(stores[0]!.locks, { name: 'one' }, visit)
})
