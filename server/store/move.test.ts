import { expect, it } from 'vitest'
import { storeFor } from '@/server/api/http/project'
import { appRouter } from '@/server/api/root'
import { steps } from '@/server/engine/testing/sketch'
import { branchOf, storeSketch, summaryAfter } from '@/server/runs/testing/runs'
import { loadLog, readEntries } from './log-contents'
import { MOVED_TABLES, moveRun } from './move'
import { inProject, saveProject } from './projects'
import { matchingRunIds } from './table/filter'
import { onPostgres, testStore } from './testing/test-store'
import { restoreTexts } from './texts'

const RUN = `system user ${steps(1, 4, 10, 1200)}`

async function twoProjects() {
  const store = await testStore()
  await saveProject(store, 'Other')
  return { store, other: await inProject(store, 'other'), id: (await storeSketch(store, RUN)).id }
}

it('moves a run with its branches, texts, identity and place in the search', async () => {
  const { store, other, id } = await twoProjects()
  const branch = await branchOf(store, id, summaryAfter(2))
  const { events } = await loadLog(store, id)
  expect(await moveRun(store, id, other)).toBe(true)

  expect([await matchingRunIds(store, {}), await matchingRunIds(other, { q: 'r3' })]).toEqual([[], [id]])
  const entries = [...(await readEntries(other, id, [...events.keys()])).values()]
  expect(await restoreTexts(other, entries)).toBeGreaterThan(0)
  expect(entries).toEqual(events)
  expect(await storeSketch(other, RUN)).toMatchObject({ status: 'duplicate', id })
  expect(await appRouter.createCaller({ store }).runs.get({ id: branch })).toMatchObject({ runId: id })
})

it('leaves a run that the other project has already', async () => {
  const { store, other, id } = await twoProjects()
  await storeSketch(other, RUN)
  expect(await moveRun(store, id, other)).toBe(false)
  expect(await matchingRunIds(store, {})).toEqual([id])
})

it.skipIf(onPostgres())('knows every table that ties a log to a project', async () => {
  const tables = await (
    await testStore()
  ).db.$queryRaw<{ name: string }[]>`
    SELECT t.name FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND c.name IN ('logId', 'projectId') GROUP BY 1 HAVING count(*) = 2`
  expect(tables.map(({ name }) => name).sort()).toEqual([...MOVED_TABLES, 'LiveStream'].sort())
})

it('puts a request in the project that it names, or of its run, and a cookie has no say', async () => {
  const { store, other, id } = await twoProjects()
  const headers = { cookie: `pleat-project=${other.projectId}` }
  const projectOf = async (path: string, id?: string) =>
    (await storeFor(other, new Request(`http://localhost${path}`, { headers }), id)).projectId
  expect(await projectOf('/api/uploads?project=default')).toBe('default')
  expect(await projectOf(`/api/runs/${id}/export`, id)).toBe('default')
  expect((await storeFor(store, new Request('http://localhost/api/trpc', { headers }))).projectId).toBe(
    'default',
  )
  await expect(projectOf('/api/uploads?project=gone')).rejects.toThrow('There is no project "gone".')
  await expect(saveProject(store, 'OTHER')).rejects.toThrow('There is a project named "Other" already.')
})
