import { describe, expect, it } from 'vitest'
import { LogBuilder, numbering, text } from '@/server/engine/log'
import { sketch, steps } from '@/server/engine/testing/sketch'
import { testRunner } from '@/server/jobs/testing/test-runner'
import { storeRun } from '@/server/runs/store-run'
import { GRADE, storeSketch, summaryAfter } from '@/server/runs/testing/runs'
import { testStore } from '@/server/store/testing/test-store'
import { answerTrpc } from './http/trpc'
import { appRouter } from './root'

const RUN = `system user ${steps(1, 20, 10, 100)} replace(a1..r19 -> s1) a21`
const NUMBERED = numbering(sketch(RUN))
const numberOf = (id: string) => NUMBERED.findIndex((entry) => entry.id === id)
const COMPACTION = NUMBERED.findIndex(({ kind }) => kind === 'replace')

async function served() {
  const store = await testStore()
  const { id } = await storeSketch(store, RUN, { extra: { scores: [1, 2] } })
  return { store, id, api: appRouter.createCaller({ store }) }
}

describe('runs', () => {
  it('gives the metadata apart from the header', async () => {
    const { api, id } = await served()
    const { header, ...run } = await api.runs.get({ id })
    expect(header).toEqual({ name: 'sketch', format: 'sketch', fidelity: 'rebuilt' })
    expect(run).toMatchObject({
      id,
      runId: id,
      revision: 1,
      branches: [],
      edits: [],
      lanes: [{ id: 'main' }],
    })
    expect(await api.runs.metadata({ id })).toEqual({ scores: [1, 2] })
  })

  it('gives the contents of numbers, in the order asked', async () => {
    const { api, id } = await served()
    const numbers = [numberOf('s1'), numberOf('r20'), 0, 9999, COMPACTION, numberOf('a2')]
    expect(await api.runs.contents({ id, numbers, limit: 5 })).toMatchObject([
      { number: numberOf('s1'), kind: 'item', tag: 'summary', parts: [{ text: 's1 s1', length: 29 }] },
      { kind: 'message', parts: [{ callId: 't20', content: [{ text: 'r20 r', length: 399 }] }] },
      { kind: 'preamble', system: 'syste', length: 69 },
      { kind: 'replace', cause: 'summary' },
      { parts: [{ name: 'run', arguments: 'a2 a2', length: 26 }] },
    ])
  })

  it('reads no other text and no image for them, and bounds every text', async () => {
    const { api, store } = await served()
    const log = new LogBuilder()
    const image = { type: 'image', mediaType: 'image/png', data: 'AAAA'.repeat(50_000) } as const
    log.main.message({ role: 'user', parts: [image, text('a😀')] })
    log.main.message({ role: 'user', parts: [text('x'.repeat(300))], extra: { raw: 'y'.repeat(9000) } })
    const { id } = await storeRun(store, {
      trajectory: log.finish({ name: '', format: 'test', fidelity: 'rebuilt' }),
    })

    const [long] = await api.runs.contents({ id, numbers: [1], limit: 2 })
    expect(long!.extra).toEqual({ raw: `${'y'.repeat(256)}… (9000 characters)` })
    await store.db.text.deleteMany()
    expect((await api.runs.contents({ id, numbers: [0], limit: 2 }))[0]).toHaveProperty('parts', [
      {
        type: 'image',
        mediaType: 'image/png',
        src: expect.stringMatching(/^\/api\/images\/[0-9a-f]{64}$/),
        bytes: 150_000,
      },
      { type: 'text', text: 'a', length: 3 },
    ])
  })

  it('finds text in any case, in folded items and summaries too, and takes it literally', async () => {
    const { api, id } = await served()
    expect(await api.runs.find({ id, query: 'R19' })).toEqual([
      { number: numberOf('r19'), count: 100, onlyInReasoning: false },
    ])
    expect(await api.runs.find({ id, query: 's1' })).toEqual([
      { number: numberOf('s1'), count: 10, onlyInReasoning: false },
    ])
    for (const query of ['r1.', '(', '']) expect(await api.runs.find({ id, query })).toEqual([])
  })

  it('sends the whole text of the first hit with the hits', async () => {
    const { api, id } = await served()
    const [first] = await api.runs.contents({ id, numbers: [numberOf('r19')] })
    const hits = await api.runs.find({ id, query: 'R19' })
    expect(await api.runs.seek({ id, query: 'R19' })).toEqual({ hits, first })
    expect(await api.runs.seek({ id, query: 'absent' })).toEqual({ hits: [], first: undefined })
  })

  it('gives the request of a call', async () => {
    const { api, id } = await served()
    const { messages } = await api.runs.request({ id, call: numberOf('call:a21') })
    expect(messages.map(({ role }) => role)).toEqual(['system', 'user', 'user', 'assistant', 'tool'])
  })

  it('tells a watcher when the run grows', async () => {
    const { api, id, store } = await served()
    expect(await api.runs.version({ id })).toMatchObject({ revision: 1, isDeleted: false })
    await storeSketch(store, `${RUN} r21`)
    expect(await api.runs.version({ id })).toMatchObject({ revision: 2 })
  })
})

it('creates, edits and renames a branch through a job', async () => {
  const { api, id: run, store } = await served()
  testRunner(store)
  const { id } = await api.branches.create({ parent: run, draft: summaryAfter(2) })
  const { editId } = await api.branches.addEdit({ id, draft: summaryAfter(5, 'Second.') })
  await api.branches.rename({ id, name: 'Two summaries' })
  expect(await api.runs.get({ id })).toMatchObject({
    runId: run,
    revision: 2,
    branches: [{ id, name: 'Two summaries', author: store.actor.name }],
    edits: [{ summary: 'So far, so good.' }, { id: editId, summary: 'Second.' }],
  })
  await api.branches.removeEdit({ id, editId })
  expect((await api.runs.get({ id })).edits).toHaveLength(1)
  await expect(api.branches.create({ parent: run, draft: summaryAfter(99) })).rejects.toThrow(/no step 99/)
  await expect(api.branches.addEdit({ id: run, draft: summaryAfter(2) })).rejects.toThrow(/never changes/)
})

it("keeps one grade for each author, and refuses one that is not a compaction's or not complete", async () => {
  const { api, id, store } = await served()
  const other = appRouter.createCaller({ store: { ...store, actor: { id: 'b', name: 'second teacher' } } })
  const grade = { id, target: COMPACTION, ...GRADE }
  await other.grades.save(grade)
  await api.grades.save(grade)
  await api.grades.save({ ...grade, note: 'On reflection' })
  expect(await api.grades.list({ id })).toMatchObject([
    { target: COMPACTION, author: 'second teacher', mine: false },
    { target: COMPACTION, note: 'On reflection', mine: true, rubricVersion: 1, ...GRADE },
  ])
  await expect(api.grades.save({ ...grade, target: 1 })).rejects.toThrow(/not a compaction/)
  await expect(api.grades.save({ ...grade, answers: { moment: 6 } })).rejects.toThrow(/from 1 to 5/)
})

it.each([
  [{ id: 'none' }, /^There is no run or branch none\.$/],
  [{ id: 7 }, /expected string/],
])('answers %j with the cause and no stack', async (input, message) => {
  const url = `http://localhost/api/trpc/runs.get?input=${encodeURIComponent(JSON.stringify(input))}`
  const response = await answerTrpc(await testStore(), new Request(url), {})
  const { error } = await response.json()
  expect([response.status, error.message]).toEqual([400, expect.stringMatching(message)])
  expect(Object.keys(error.data)).toEqual(['code', 'httpStatus', 'path'])
})
