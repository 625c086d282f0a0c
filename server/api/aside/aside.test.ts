import { expect, it, onTestFinished, vi } from 'vitest'
import { steps } from '@/server/engine/testing/sketch'
import { GRADE, storeSketch } from '@/server/runs/testing/runs'
import { summarised } from '../testing/graders'
import { team } from '../testing/team'
import { provideAside } from './served'
import { asideThreads } from './threads'

function providedThreads() {
  const threads = asideThreads()
  provideAside(threads)
  onTestFinished(() => {
    provideAside(undefined)
    return threads.close()
  })
  return threads
}

it('answers for a large log in a thread, as the web thread would, and for a small one in place', async () => {
  const { store, owner, member } = await team()
  const { id } = await storeSketch(store, `system user ${steps(1, 350, 5, 5)} replace(a1..r340 -> s1:9) a999`)
  const queue = await owner.api.queues.create.mutate({ name: 'Large', rubric: GRADE.rubric, overlap: 1 })
  const small = await summarised(store, 1)
  const failure = ({ message, data }) => ({ message, code: data.code })
  const asked = async (path: string, init?: RequestInit) => {
    const response = await owner.fetch(`/api/v1/runs/${id}/${path}`, init)
    return [response.status, response.headers.get('content-type'), await response.text()]
  }
  const answers = () =>
    Promise.all([
      owner.api.queues.exhibit.query({ id: queue, position: 0, width: 800 }),
      owner.api.grades.save.mutate({ id, ...GRADE, target: 2 }).catch(failure),
      owner.api.runs.find.query({ id, query: 'x'.repeat(10_001) }).catch(failure),
      asked('report'),
      asked('calls'),
      asked('report?misspelt=1'),
      asked('check', { method: 'POST', body: 'not JSON' }),
    ])
  const inPlace = await answers()
  expect(inPlace.slice(1, 3)).toMatchObject([{ code: 'BAD_REQUEST' }, { code: 'BAD_REQUEST' }])

  const threads = providedThreads()
  const [procedure, operation] = [vi.spyOn(threads, 'procedure'), vi.spyOn(threads, 'operation')]
  expect(await answers()).toEqual(inPlace)
  await owner.api.runs.find.query({ id: small, query: 'a' })
  expect([procedure.mock.calls.length, operation.mock.calls.length]).toEqual([3, 4])

  const { targets } = await (await owner.fetch(`/api/v1/runs/${id}/targets`)).json()
  const grade = { id, ...GRADE, target: targets.find(({ kind }) => kind === 'memory-call').target }
  const [teacher, viewer] = [await member('Tess', 'teacher'), await member('Vic', 'viewer')]
  expect(await teacher.api.grades.save.mutate(grade)).toMatchObject({
    conflict: false,
    grade: { author: 'Tess' },
  })
  expect(await viewer.api.grades.save.mutate(grade).catch(failure)).toMatchObject({ code: 'FORBIDDEN' })
})

it('makes the export of even a small log in a thread', async () => {
  const { store, owner } = await team()
  const id = await summarised(store, 1)
  const exported = async () => {
    const response = await owner.fetch(`/api/v1/runs/${id}/export`)
    const headers = ['content-type', 'content-disposition'].map((name) => response.headers.get(name))
    return { status: response.status, headers, file: await response.json() }
  }
  const inPlace = await exported()
  expect(inPlace).toMatchObject({ status: 200, file: { format: 'pleat' } })
  const download = vi.spyOn(providedThreads(), 'download')
  expect(await exported()).toEqual(inPlace)
  expect(download).toHaveBeenCalledOnce()
})

it('answers a page in place while its thread starts, and from then on in the thread', async () => {
  const { store, owner } = await team()
  const threads = providedThreads()
  const [pageQuery, start] = [vi.spyOn(threads, 'pageQuery'), vi.spyOn(threads, 'startPageThread')]
  await storeSketch(store, 'user a1')
  await store.db.log.updateMany({ data: { modelCalls: 30_000, name: 'project-7' } })
  await owner.api.table.page.query({})
  expect(pageQuery).not.toHaveBeenCalled()

  const found = await owner.api.table.page.query({ filter: { q: 'project-7' } })
  expect(pageQuery.mock.results).toEqual([{ type: 'return', value: undefined }])
  await start.mock.results[0]!.value
  expect(await owner.api.table.page.query({ filter: { q: 'project-7' } })).toEqual(found)
  expect(await pageQuery.mock.results[1]!.value).toMatchObject({ data: { total: found.total } })
  expect(found.total).toBeGreaterThan(0)
})
