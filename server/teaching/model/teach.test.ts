import { describe, expect, test } from 'vitest'
import { unwrap } from '@/server/common/control'
import { anchorEdit, applyEdits } from '@/server/engine/edits'
import { countsOf, type Header } from '@/server/engine/log'
import { sketch, steps } from '@/server/engine/testing/sketch'
import { listGrades } from '@/server/grading/grades'
import { answers, scriptedServer, type Script } from '@/server/inference/testing/scripted-server'
import { says } from '@/server/replay/testing/replays'
import { storeRun } from '@/server/runs/store-run'
import { storeSketch, summaryAfter } from '@/server/runs/testing/runs'
import { openJournal, type Journal } from '@/server/store/journal'
import { loadLog } from '@/server/store/log-contents'
import { testStore } from '@/server/store/testing/test-store'
import { teachingOrderSchema } from './order'
import { savePrompt } from './prompts'
import { openProposals } from './review'
import { teach } from './teach'
import { setRejected } from './verdicts'

const THINK =
  'I have run the same kind of command several times, and my context is filling with output that I have finished with. '.repeat(
    2,
  )
const SUMMARY = {
  summary: 'The first commands showed nothing of use, so those places are ruled out.',
  plan: 'Look elsewhere.',
}
const json = (value: object) => says(JSON.stringify(value))

async function rig(scripts: Script[], source = `system user ${steps(1, 4)}`, header: Partial<Header> = {}) {
  const store = await testStore()
  const { id } = await storeSketch(store, source, header)
  const server = await scriptedServer(answers(200, { data: [{ id: 'coach' }] }), ...scripts)
  const run = (order: object, journal?: Journal) =>
    teach(store, teachingOrderSchema.parse({ ids: [id], endpoint: server.baseUrl, ...order }), {
      batch: 'one',
      journal,
    })
  const asked = () =>
    server.requests.filter(({ url }) => url.includes('chat')).map(({ body }) => JSON.stringify(body))
  return { store, id, run, asked }
}

describe('ACM', () => {
  test('a leak, a point inside a step and prose are each refused and asked again', async () => {
    const mc = (after_id: number, think = THINK) => json({ decision: 'mc', after_id, think })
    const leaking = await rig(
      [mc(5, `${THINK} It must be Kathmandu.`), mc(4), says('I would rather not.')],
      undefined,
      { referenceAnswer: 'kathmandu' },
    )
    expect(await leaking.run({ method: 'acm' })).toEqual({
      proposals: [],
      failed: 1,
      rejected: [{ run: leaking.id, reason: expect.stringMatching(/3 attempts.*not a JSON object/) }],
    })
    expect(leaking.asked()[1]).toContain('It leaks the reference answer.')
    expect(leaking.asked()[2]).toContain('after_id')
  })

  test('an injection is a labelled proposal, whose summariser saw neither the future nor the answer', async () => {
    const { store, id, run, asked } = await rig(
      [json({ decision: 'mc', after_id: 5, think: THINK }), json(SUMMARY)],
      undefined,
      { referenceAnswer: 'kathmandu' },
    )
    await savePrompt(store, 'acm-inject', 'Find the place.', 1)
    await expect(savePrompt(store, 'acm-inject', 'Another tab.', 1)).rejects.toThrow('saved version 2')
    const { proposals } = await run({ method: 'acm' })
    const model = { name: 'coach', promptVersion: 'acm-inject v2, summary v1' }
    expect((await openProposals(store, id)).proposals).toMatchObject([
      { model, draft: { kind: 'manage_context', afterStep: 2, think: THINK, model } },
    ])
    expect(asked()[0]).toMatch(
      /Find the place.*kathmandu.*json_schema|json_schema.*Find the place.*kathmandu/,
    )
    expect(asked()[1]).not.toMatch(/kathmandu|r3 r3/)
    expect(countsOf(await loadLog(store, id)).compactions).toBe(0)

    expect((await run({ method: 'acm', model: 'coach' })).proposals).toEqual(proposals)
    expect(asked()).toHaveLength(2)
    await setRejected(store, proposals[0]!.id, true)
    await expect(setRejected(store, proposals[0]!.id, true)).rejects.toThrow('already')
    expect((await openProposals(store, id)).proposals).toEqual([])
  })

  test('a run with its own memory call is refined', async () => {
    const { store, run } = await rig([
      json({ decision: 'replace', at_id: 7, think: THINK, action: { answer: 'Kathmandu' } }),
    ])
    const plain = sketch(`user Kathmandu ${steps(1, 3)}`, { referenceAnswer: 'Kathmandu' })
    const edited = unwrap(applyEdits(plain, [unwrap(anchorEdit(plain, summaryAfter(2)))]))
    const { id } = await storeRun(store, {
      trajectory: { ...edited, events: edited.events.map((event) => ({ ...event, origin: undefined })) },
    })
    await run({ method: 'acm', ids: [id] })
    expect((await openProposals(store, id)).proposals).toMatchObject([
      { draft: { kind: 'answer', afterStep: 2, answer: 'Kathmandu', replaces: expect.any(Number) } },
    ])
  })

  test('a run that overflows the teacher is sent again with its messages cut', async () => {
    const overflow = answers(400, { error: { message: "This model's maximum context length is 8 tokens." } })
    const { run, asked } = await rig(
      [overflow, json({ decision: 'no_action_needed', after_id: -1, think: 'It is short.' })],
      'user a1 r1:3000 a2 r2',
    )
    expect((await run({ method: 'acm' })).proposals).toMatchObject([{ kind: 'grade', rubric: 'no-action' }])
    expect(asked().map((body) => /\[(\d+) more characters/.exec(body)![1])).toEqual(['4999', '7999'])
  })
})

describe('SWE-MeM', () => {
  const compress = (start: number, end: number) =>
    json({
      analysis: 'These are done.',
      start_step_number: start,
      end_step_number: end,
      content: 'Nothing there.',
      remaining_work: 'Go on.',
    })

  test('budget pressure fires again on the compressed run, and the same seed gives the same points', async () => {
    const points = async () => {
      const { store, id, run, asked } = await rig(
        [compress(2, 4), compress(2, 7)],
        `user ${steps(1, 8, 5, 240)}`,
      )
      const { proposals } = await run({ method: 'swe-mem', budget: 2100, seed: 1 })
      const edits = proposals.flatMap((proposal) => (proposal.kind === 'edit' ? proposal.edit : []))
      expect(countsOf(unwrap(applyEdits(await loadLog(store, id), edits))).compactions).toBe(2)
      expect(asked()[0]).not.toContain('r5 r5')
      return proposals.map(({ reason }) => reason)
    }
    const first = await points()
    expect(first).toEqual([expect.stringMatching(/^budget: /), expect.stringMatching(/^budget: /)])
    expect(await points()).toEqual(first)
  })

  test.each([
    ['overflow', ['budget: 52% left']],
    ['error', []],
  ] as const)('with no step under pressure, a last call’s %s gives the calls %j', async (status, reasons) => {
    const { store, id, run } = await rig([compress(2, 2)], `user ${steps(1, 3, 5, 240)}`)
    const log = await loadLog(store, id)
    const events = [...log.events, { kind: 'call', id: 'last', lane: 'main', status } as const]
    const ended = await storeRun(store, { trajectory: { ...log, events } })
    const { proposals } = await run({ method: 'swe-mem', budget: 2100, ids: [ended.id] })
    expect(proposals.map(({ reason }) => reason)).toEqual(reasons)
  })

  test('a request that fails is reported beside the proposals, and a retry goes on from there', async () => {
    const prose = says('I would rather not.')
    const { store, id, run, asked } = await rig(
      [compress(2, 4), prose, prose, prose, compress(2, 7)],
      `user ${steps(1, 8, 5, 240)}`,
    )
    await store.db.job.create({
      data: {
        id: 'job',
        projectId: store.projectId,
        actorId: 'local',
        kind: 'teach',
        status: 'failed',
        input: '{}',
      },
    })
    const attempt = (model?: string) =>
      run({ model, method: 'swe-mem', budget: 2100, seed: 1 }, openJournal(store, 'job'))
    expect(await attempt()).toMatchObject({
      proposals: [{}],
      failed: 1,
      rejected: [{ reason: expect.stringMatching(/^At step \d+: No valid answer/) }],
    })
    const { proposals, rejected } = await attempt('coach')
    const edits = proposals.flatMap((proposal) => (proposal.kind === 'edit' ? proposal.edit : []))
    expect([countsOf(unwrap(applyEdits(await loadLog(store, id), edits))).compactions, rejected]).toEqual([
      2,
      [],
    ])
    await attempt('coach')
    expect(asked()).toHaveLength(5)
  })

  test('with room to spare, only the judge starts a compression', async () => {
    const verdict = (type: string) =>
      json({ should_compress: type !== 'none', type, reason: 'The search is over.' })
    const { run } = await rig(
      [verdict('subtask_end'), compress(2, 5), verdict('none')],
      `user ${steps(1, 40)}`,
    )
    expect((await run({ method: 'swe-mem' })).proposals.map(({ reason }) => reason)).toEqual([
      'subtask_end: The search is over.',
    ])
  })
})

test("a grade by rubric is stored as the model's, and an answer off the scale is asked again", async () => {
  const graded = (moment: number) =>
    json(
      Object.fromEntries(
        Object.entries({ moment, range: 3, keeps: 4, plan: 2 }).map(([id, answer]) => [
          id,
          { reason: 'So.', answer },
        ]),
      ),
    )
  const { store, id, run } = await rig([graded(9), graded(5)], `user ${steps(1, 2)} replace(a1..r2 -> s) a3`)
  await run({ method: 'grade' })
  expect(await listGrades(store, id)).toMatchObject([
    { mine: false, model: { name: 'coach', promptVersion: 'grade v1' }, answers: { moment: 5 } },
  ])
  expect((await openProposals(store, id)).proposals).toMatchObject([{ grade: { answers: { moment: 5 } } }])
})
