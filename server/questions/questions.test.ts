import { afterAll, expect, test } from 'vitest'
import { startLlamaServer } from '@/scripts/testing/tools'
import { sketch } from '@/server/engine/testing/sketch'
import { answers } from '@/server/inference/testing/scripted-server'
import { replayRig, says, scriptedRig } from '@/server/replay/testing/replays'
import { storeRun } from '@/server/runs/store-run'
import { loadLog } from '@/server/store/log-contents'
import { READ_CHARS, RunReading } from './reading'

type Rig = Awaited<ReturnType<typeof replayRig>>

const QUESTION = 'Did the agent redo work after a summary?'
const SUMMARISED = 'user a1 r1 replace(a1..r1 -> s1:3) a2 r2'
const summarised = sketch(SUMMARISED, { name: 'summarised', sourceId: 'one' })
const said = (answer: string, steps: number[]) => says(JSON.stringify({ reason: 'It shows.', steps, answer }))
const order = ({ order }: Rig) => ({ question: QUESTION, endpoint: order({}).endpoint! })

async function asked(rig: Rig, costLimit?: number) {
  const { question, jobId } = await rig.api.questions.ask({ ...order(rig), costLimit })
  return { question, job: jobId === null ? null : await rig.settled(jobId) }
}

const namesWith = async ({ api }: Rig, question: string, answer: string[]) =>
  (await api.table.page({ filter: { question, answer } })).rows.map(({ name }) => name).sort()

test('answers cite steps, filter the runs, and are paid for once unless a run grows', async () => {
  const replies = [said('No', []), said('Yes', []), said('Yes', [9]), said('Yes', [2, 2])]
  const rig = await scriptedRig(summarised, replies, { concurrency: 1 })
  const { api, store, requests, runId } = rig
  await storeRun(store, { trajectory: sketch('user:5 a1 r1', { name: 'plain' }) })
  const { question, job } = await asked(rig)
  expect(job).toMatchObject({ status: 'done', result: { answered: 2, left: 0 } })
  expect(JSON.stringify(requests[1]!.body)).toMatch(
    /compaction: 2 messages.*summary of steps 1\]\\ns1 s1 s1.*redo work/,
  )
  expect(JSON.stringify(requests[2]!.body)).toContain('A Yes must cite at least one step.')

  const [row] = (await api.table.page({ filter: { question, answer: ['Yes'] } })).rows
  expect(row?.answer).toMatchObject({ answer: 'Yes', reason: 'It shows.', model: 'm', cited: [{ step: 2 }] })
  expect((await loadLog(store, runId)).events[row!.answer!.cited[0]!.event]?.id).toBe('a2')
  expect(await api.usage.overview({ filter: { question, answer: ['No'] } })).toMatchObject({
    runs: 1,
    calls: 1,
  })
  expect(await api.questions.list({})).toEqual([{ id: question, question: QUESTION }])
  expect(await asked(rig)).toEqual({ question, job: null })

  await storeRun(store, { trajectory: sketch('user:7 a1', { name: 'new' }) })
  expect(await namesWith(rig, question, ['No', '(none)'])).toEqual(['new', 'plain'])
  expect((await api.questions.tally({ filter: { question, answer: ['Yes'] } })).counts).toEqual({
    Yes: 1,
    No: 1,
    '(none)': 1,
  })
  await storeRun(store, { trajectory: sketch(`${SUMMARISED} a3`, { name: 'summarised', sourceId: 'one' }) })
  expect(await api.questions.quote(order(rig))).toMatchObject({ runs: 2, cost: null, costLimit: null })
  // The new run has no step 2, so it gets no valid answer. The grown one gets the same as before.
  expect((await asked(rig)).job).toMatchObject({ status: 'failed', result: { answered: 1 } })
  expect((await api.questions.quote(order(rig))).runs).toBe(1)
})

test('the price comes first, the limit holds, and a retry asks only what is left', async () => {
  const replies = [said('No', []), answers(400, { error: { message: 'Gone.' } }), said('Unclear', [])]
  const rig = await scriptedRig(summarised, replies, { concurrency: 1 })
  const { api, store, requests } = rig
  await storeRun(store, { trajectory: sketch('user:5 a1 r1', { name: 'plain' }) })
  await expect(asked(rig, 1)).rejects.toThrow('A cost limit needs a price for m.')
  await api.prices.save({
    model: 'm',
    since: '2020-01-01',
    input: 10,
    output: 10,
    cacheRead: 10,
    cacheWrite: 10,
    longCacheWrite: 10,
  })
  const quote = await api.questions.quote(order(rig))
  expect(quote).toMatchObject({ runs: 2, cost: expect.closeTo(quote.tokens * 1e-5, 9) })
  expect((await asked(rig, 0.001)).job).toMatchObject({ status: 'done', result: { answered: 0, left: 2 } })
  expect(requests).toHaveLength(0)

  const { question, job } = await asked(rig)
  expect(job).toMatchObject({ status: 'failed', error: expect.stringContaining('Gone.') })
  await api.jobs.retry({ id: job!.id })
  const result = { answered: 2, costLimit: quote.costLimit, spent: { calls: 2 } }
  expect(await rig.settled(job!.id)).toMatchObject({ status: 'done', result })
  expect(await namesWith(rig, question, ['Unclear'])).toEqual(['summarised'])
})

test('a long run is cut to the same size, and keeps every step', () => {
  const steps = Array.from({ length: 150 }, (_, step) => `a${step + 1} r${step + 1}:900`)
  const text = new RunReading(sketch(`user ${steps.join(' ')}`)).text(4000)
  expect(text.length / READ_CHARS).toBeGreaterThan(0.7)
  expect(text.length).toBeLessThan(READ_CHARS)
  expect(text).toContain('[step 150, tool]')
})

const llama = await startLlamaServer({ contextSize: 8192 })
afterAll(() => llama?.stop())

test.skipIf(!llama)('a real model gives an answer whose steps exist', { timeout: 180_000 }, async () => {
  const rig = await replayRig({ baseUrl: llama!.baseUrl, model: 'small' }, summarised)
  const { question, job } = await asked(rig)
  expect(job).toMatchObject({ status: 'done', result: { answered: 1 } })
  const [row] = (await rig.api.table.page({ filter: { question } })).rows
  expect(row?.answer?.answer).toMatch(/^(Yes|No|Unclear)$/)
  expect([1, 2]).toEqual(expect.arrayContaining(row!.answer!.cited.map(({ step }) => step)))
})
