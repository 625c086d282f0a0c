import { cpSync } from 'node:fs'
import path from 'node:path'
import { beforeEach, describe, expect, it, vi } from 'vitest'
import { profiled } from '@/server/engine/analysis'
import { text, lessonBlock, type Header, type Log } from '@/server/engine/log'
import { answers, type Script } from '@/server/inference/testing/scripted-server'
import { endOf, type JobResult } from '@/server/jobs/queue'
import type { ContinueResult, ShadowResult } from '@/server/replay/results'
import { calls, looks, lookUps, says, scriptedRig } from '@/server/replay/testing/replays'
import { toolLog } from '@/server/replay/testing/tool-log'
import { storeRun } from '@/server/runs/store-run'
import { writeTask } from '@/server/sandbox/testing/tasks'
import { loadLog, loadSkeleton } from '@/server/store/log-contents'
import { CHECK_AGAIN, CHECK_FIRST } from './prompts'
import { injectionAt } from './shared/effect'
import { writeLesson } from './shared/markdown'
import { purgeRunsFromBanks } from './store/erase'
import { EMBEDDER_DIR, importTexts, useEmbedder } from './testing/banks'
import { bankFile, lessonNamed } from './testing/tasks'

type Role = 'judge' | 'success' | 'failure' | 'contrast' | 'refinement' | 'choose' | 'notes' | 'agent'

const ROLES: [RegExp, Role][] = [
  [/^You decide whether/, 'judge'],
  [/^An agent completed/, 'success'],
  [/^An agent failed/, 'failure'],
  [/^Several attempts.*Choose/, 'choose'],
  [/^Several attempts/, 'contrast'],
  [/^An agent worked/, 'refinement'],
  [/^An agent's history/, 'notes'],
]

const json = (value: object): Script => says(JSON.stringify(value))
const items = (...titles: string[]): Script => json({ analysis: 'So.', items: titles.map(lessonNamed) })
const verdict = (said: string): Script => json({ reason: 'It shows.', verdict: said })
const task = (topic: string, header: Partial<Header> = {}): Log =>
  lookUps([topic], { name: topic, task: topic, ...header })

/** A model that answers by what it is asked for. `nth` counts a role's requests from 0. */
async function rig(runs: Log[], model: Partial<Record<Role, (prompt: string, nth: number) => Script>>) {
  const asked: { role: Role; prompt: string }[] = []
  const script: Script = (response) => {
    const messages = (made.requests.at(-1)!.body.messages ?? []) as { content: string }[]
    if (messages.length === 0) return answers(404, {})(response)
    const prompt = messages.map(({ content }) => content).join('\n')
    const role = ROLES.find(([pattern]) => pattern.test(prompt))?.[1] ?? 'agent'
    const nth = prompts(role).length
    asked.push({ role, prompt })
    ;(model[role]?.(prompt, nth) ?? answers(400, { error: { message: `No ${role}` } }))(response)
  }
  const prompts = (role: Role) => asked.filter((each) => each.role === role).map(({ prompt }) => prompt)
  const made = await scriptedRig(runs[0]!, [script], { concurrency: 1 })
  const { store, api } = made
  const ids: string[] = []
  for (const log of runs) ids.push((await storeRun(store, { trajectory: log })).id)
  const order = { ids, endpoint: made.order({}).endpoint }
  async function done<Name extends 'judge' | 'extract' | 'trial'>(started: Promise<{ jobId: string }>) {
    const job = await endOf(store, (await started).jobId)
    if (job.result === null) throw new Error(job.error!)
    return job.result as JobResult<Name>
  }
  return {
    ...{ ...made, ids, prompts, chosen: order },
    judge: () => done<'judge'>(api.bank.judge(order)),
    extract: (more = {}) => done<'extract'>(api.bank.extract({ ...order, ...more })),
    async trial(more: Partial<Parameters<typeof api.bank.startTrial>[0]>) {
      const { trial: id } = await done<'trial'>(api.bank.startTrial({ ...order, ...more }))
      return { ...(await api.bank.trial({ id })), first: (await api.bank.trialTask({ id }))! }
    },
  }
}

describe.skipIf(!EMBEDDER_DIR)('the loop', () => {
  beforeEach(useEmbedder)

  it('judges blind, shows its accuracy, and extracts by a person, else the record, else the judge', async () => {
    const secret = { referenceAnswer: 'the reference' }
    const { api, ids, judge, extract, prompts } = await rig(
      [
        task('cats', { outcome: 'success', ...secret }),
        task('dogs', { outcome: 'failure' }),
        task('owls'),
        task('bats'),
      ],
      {
        judge: () => verdict('success'),
        success: () => items('Do'),
        failure: () => items('Beware', 'Beware', 'B', 'C', 'D'),
      },
    )
    expect((await judge()).accuracy).toMatchObject([
      { judge: 'm', verdicts: 4, compared: 2, accuracy: 0.5, falseSuccesses: 1 },
    ])
    expect(prompts('judge')[0]).toMatch(/about cats\?[^]*About cats\.[^]*It is 42/)
    expect(prompts('judge')[0]).not.toContain('the reference')
    await judge()
    await api.bank.overrule({ id: ids[3]!, outcome: 'failure' })

    const { extracted } = await extract()
    expect(
      extracted.map(({ decidedBy, items }) => [decidedBy, items.map(({ title }) => title).join()]),
    ).toEqual([
      ['recorded', 'Do'],
      ['recorded', 'Beware,B,C'],
      ['judge', 'Do'],
      ['person', 'Beware,B,C'],
    ])
    expect(prompts('judge')).toHaveLength(4)
    expect(prompts('success')[1]).toContain('A judge said: It shows.')
    expect(await api.bank.item({ id: extracted[1]!.items[0]!.id })).toMatchObject({
      kind: 'pitfall',
      records: [{ taskId: 'dogs', sources: [{ id: ids[1] }] }],
    })
    expect((await extract()).skipped).toHaveLength(4)
  })

  it('retries a malformed reply, then reports it, and stores nothing of it', async () => {
    const bad = [
      says('Sure!'),
      json({ items: [{ title: 'No content' }, { title: ' ', description: '.', content: '-' }] }),
      says(writeLesson(lessonNamed('Cut'), 1), 'length'),
    ]
    const { api, extract, prompts } = await rig(
      [task('cats', { outcome: 'success' }), task('dogs', { outcome: 'failure' }), task('owls')],
      {
        success: (_, nth) => bad[nth]!,
        failure: (_, nth) => [says('{"items": ['), says(writeLesson(lessonNamed('In Markdown'), 1))][nth]!,
        judge: () => says('It was no success.'),
      },
    )
    const { extracted, failed } = await extract()
    expect(failed).toMatchObject([
      { name: 'cats', error: 'No valid reply in 3 attempts. It was cut off at the token limit.' },
      {
        name: 'owls',
        error: expect.stringMatching(/^The judge gave no verdict. No valid reply in 3 attempts/),
      },
    ])
    expect(prompts('success')[2]).toContain('Your last answer was refused. It holds no item')
    expect(extracted).toHaveLength(1)
    expect((await api.bank.items({})).rows).toMatchObject([{ title: 'In Markdown' }])
    expect([(await api.bank.list({}))[0]!.records, (await api.bank.verdicts({})).total]).toEqual([1, 0])
  })

  it('reads every part of a run that does not fit, and says so', async () => {
    const topics = Array.from({ length: 12 }, (_, index) => `topic${index}`)
    const fitting = (reply: Script) => (prompt: string) =>
      prompt.length > 5000
        ? answers(400, { error: { message: 'maximum context length is 1000 tokens' } })
        : reply
    const { extract, prompts } = await rig([lookUps(topics, { outcome: 'success' }, 200)], {
      notes: (prompt) => fitting(says(`Saw ${prompt.match(/About topic\d+/g)}.`))(prompt),
      success: fitting(items('Long')),
    })
    const [long] = (await extract()).extracted
    expect(long!.parts).toBeGreaterThan(3)
    expect(
      prompts('success')
        .at(-1)!
        .match(/About topic\d+/g),
    ).toEqual(topics.map((topic) => `About ${topic}`))
    expect(prompts('success').at(-1)).toContain('<last_reply>\nIt is 42.')
    expect((await extract({ again: true, window: 500 })).failed[0]!.error).toMatch(
      /^The run does not fit the window of m/,
    )
  })

  it('injects a preamble op beside a strategy in an ordinary replay, and not in its control', async () => {
    const { store, api, replay, first, prompts } = await rig(
      [lookUps(['cats', 'dogs'], { task: 'pets' }, 50)],
      {
        agent: (prompt) =>
          [looks('cats'), looks('dogs'), says('42')][prompt.match(/About |omitted/g)?.length ?? 0] ??
          says('42'),
      },
    )
    const past = [
      { id: 'pets', query: 'What is the answer about cats and dogs?', paraphrase: '', title: 'Its own' },
      { id: 'other', query: 'What is the answer about mice?', paraphrase: '', title: 'Look first' },
    ]
    await importTexts(store, { 'bank.jsonl': bankFile(past) })
    const job = await replay({
      bank: 'default',
      setting: { strategy: 'mask', params: { keep: 1, every: 1 } },
    })
    const { log, branchId, outcome } = await first(job)
    const system = `Be brief.\n\n${lessonBlock([lessonNamed('Look first')])}`
    const ops = log.events.filter(({ kind, origin }) => origin === 'replayed' && /preamble|mask/.test(kind))
    expect(ops).toMatchObject([
      { kind: 'preamble', system, extra: { bank: { recalled: [{ task: 'other' }] } } },
      { kind: 'mask' },
    ])
    expect(outcome).toBe('success')
    expect(
      prompts('agent')
        .map((prompt) => prompt.startsWith(system))
        .sort(),
    ).toEqual([false, false, false, true, true, true])
    expect((job.result!.replays[0] as ContinueResult).rollouts.map(({ control }) => control)).toEqual([
      false,
      true,
    ])
    const effect = injectionAt(profiled(await loadSkeleton(store, branchId)), log.events.indexOf(ops[0]!))
    expect(effect.addedTokens).toBeGreaterThan(effect.sharedTokens)
    expect(effect.call).toMatchObject({ cachedTokens: 64, cachedSource: 'recorded' })
    expect((await api.bank.items({})).rows.map(({ uses }) => uses)).toEqual([
      { runs: 1, solved: 1, failed: 0 },
      { runs: 0, solved: 0, failed: 0 },
    ])

    const shadow = (await replay({ mode: 'shadow', bank: 'default', samples: 1 })).result!
      .replays[0] as ShadowResult
    expect(shadow.calls.map(({ changed }) => changed)).toEqual([true, true, true])
    await expect(
      api.replay.estimate({ mode: 'shadow', endpoint: job.result!.replays[0]!.endpoint, bank: 'nope' }),
    ).rejects.toThrow(/no bank "nope"/)
  })

  it('fails a job in which one run failed, and a retry asks about that run alone, anew', async () => {
    const { api, store, chosen, prompts } = await rig([task('cats'), task('dogs')], {
      judge: (_, nth) => (nth < 3 ? says('Hm.') : verdict('success')),
    })
    const { jobId: id } = await api.bank.judge(chosen)
    expect(await endOf(store, id)).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('1 of 2 runs could not be judged. No valid reply'),
      result: { verdicts: [{ name: 'dogs' }] },
    })
    await api.jobs.retry({ id })
    expect(await endOf(store, id)).toMatchObject({
      status: 'done',
      result: { failed: [], spent: { calls: 5 } },
    })
    expect(
      prompts('judge')
        .map((prompt) => /cats|dogs/.exec(prompt)![0])
        .join(),
    ).toBe('cats,cats,cats,dogs,cats')
  })

  it('keeps a trial’s judging and extraction within its cost limit, each at its own price', async () => {
    const unscored = { referenceAnswer: undefined }
    const { api, store, chosen, baseUrl, requests } = await rig(
      ['cats', 'dogs', 'owls', 'bats'].map((topic) => task(topic, unscored)),
      { agent: () => says('42'), judge: () => verdict('success'), success: () => items('Do') },
    )
    const judge = await api.endpoints.save({ name: 'judge', baseUrl, model: 'dear', kind: 'openai' })
    const perToken = { m: 0.00001, dear: 0.0001 }
    for (const [model, dollars] of Object.entries(perToken)) {
      const input = dollars * 1e6
      const rates = { input, output: 0, cacheRead: input, cacheWrite: input, longCacheWrite: input }
      await api.prices.save({ model, since: '2020-01-01', ...rates })
    }
    async function trial(cost: number) {
      const before = requests.length
      const job = await endOf(
        store,
        (await api.bank.startTrial({ ...chosen, judge: judge.id, limits: { cost } })).jobId,
      )
      const billed = requests
        .slice(before)
        .reduce((sum, { body }) => sum + 100 * perToken[body.model as 'm'], 0)
      expect(job).toMatchObject({ status: 'done', result: { spent: { cost: expect.closeTo(billed, 6) } } })
      return { billed, ...(job.result as JobResult<'trial'>) }
    }
    expect(await trial(10)).toMatchObject({
      failed: [],
      billed: expect.closeTo(4 * (0.001 + 0.01 + 0.001), 6),
    })
    const tight = await trial(0.04)
    expect(tight.billed).toBeGreaterThan(0)
    expect(tight.billed).toBeLessThanOrEqual(0.04)
    expect(tight.failed.at(-1)).toMatchObject({ limited: true, error: expect.stringContaining('cost limit') })
  })

  it('runs a stream that learns as it goes, resumes after a failure, and compares its arms', async () => {
    let isDown = true
    const { store, api, ids, chosen, prompts } = await rig(
      [task('cats'), task('dogs'), task('owls', { referenceAnswer: undefined, task: undefined })],
      {
        agent: (prompt) => says(prompt.includes('Lesson 1') ? '42' : 'No idea'),
        judge: (prompt) => verdict(prompt.includes('No idea') ? 'failure' : 'success'),
        failure: () => items('From cats'),
        success: (prompt) => (isDown ? answers(401, {}) : items(`From ${/dogs|owls/.exec(prompt)}`)),
      },
    )
    const { jobId: id } = await api.bank.startTrial({ ...chosen, control: true })
    expect((await endOf(store, id)).error).toMatch(/needs an API key/)
    expect((await api.bank.trial({ id })).done).toBe(1)
    isDown = false
    await api.jobs.retry({ id })
    expect((await endOf(store, id)).result).toMatchObject({ tasks: 3, failed: [] })
    expect(prompts('agent')).toHaveLength(6)

    const { rows } = await api.bank.items({})
    expect(rows.map(({ title, kind }) => `${kind} ${title}`)).toEqual([
      'strategy From owls',
      'strategy From dogs',
      'pitfall From cats',
    ])
    expect(rows.reduce((sum, { uses }) => sum + uses.solved, 0)).toBe(2)
    expect(await api.bank.trialTask({ id, position: 1 })).toMatchObject({
      recalled: [{ title: 'From cats' }],
      items: [{ title: 'From dogs' }],
    })
    const { groups, pairs } = await api.compare.groups({ trial: id })
    expect(groups.map(({ name, judged }) => [name, judged])).toEqual([
      ['no memory', 3],
      ['memory', 3],
    ])
    expect(pairs).toMatchObject([{ tasks: 3, flips: [{ direction: 'gained' }, { direction: 'gained' }] }])

    const judged = (await api.bank.trialTask({ id, position: 2 }))!.rollouts[0]!
    expect(judged).toMatchObject({ outcome: 'success', decidedBy: 'judge' })
    expect((await loadLog(store, judged.logId)).lanes.at(-1)).toMatchObject({
      kind: 'auxiliary',
      name: 'Judge 1',
    })
    expect((await api.bank.verdicts({})).accuracy).toMatchObject([{ verdicts: 2, compared: 0 }])

    await api.bank.merge({ id: rows[1]!.id, others: [rows[2]!.id], lesson: lessonNamed('Merged') })
    expect(await purgeRunsFromBanks(store, [ids[0]!])).toBe(1)
    expect((await api.bank.items({ state: 'active' })).rows.map(({ title }) => title)).toEqual([
      'From owls',
      'From dogs',
    ])
    expect((await api.bank.trial({ id })).done).toBe(2)
  })

  it('contrasts parallel rollouts without their verdicts, and picks the best', async () => {
    const { api, requests, trial, prompts } = await rig([task('cats')], {
      agent: (_, nth) => says(['41', '42', '43'][nth % 3]!),
      choose: (prompt, nth) =>
        json({
          reason: 'It adds up.',
          best: nth === 0 ? 9 : Number(/<attempt_(\d)>\n<history>\n.*\n42/.exec(prompt)![1]),
        }),
      contrast: () => items('Count twice'),
    })
    const { first, totals } = await trial({ method: 'parallel', k: 3 })
    expect(requests.find(({ body }) => body.messages)!.body.temperature).toBe(0.7)
    expect(totals).toMatchObject({ memory: { solved: 1, failed: 2 }, best: { solved: 1, failed: 0 } })
    expect(first.rollouts.map(({ rounds }) => rounds[0]!.answer).sort()).toEqual(['41', '42', '43'])
    expect(prompts('contrast')).toEqual([expect.not.stringContaining('The run ended in')])
    const item = await api.bank.item({ id: first.items[0]!.id })
    expect(item.kind).toBe('contrast')
    expect(item.records[0]!.sources.map(({ id }) => id).sort()).toEqual(
      first.rollouts.map(({ logId }) => logId).sort(),
    )
    expect((await trial({ method: 'parallel', k: 2, items: 1 })).first.recalled).toEqual([])
  })

  it.skipIf(process.platform !== 'linux')(
    'lets a task’s tests judge and choose, and asks no judge',
    async () => {
      vi.stubEnv('PLEAT_TASKS', writeTask())
      let answer = 40
      const { trial, prompts } = await rig([toolLog({ task: 'sum' }, [['bash', { command: 'true' }, '']])], {
        agent: (prompt) =>
          prompt.includes('written')
            ? says('Done.')
            : calls(['bash', { command: `echo ${++answer} >answer.txt; echo written` }]),
        contrast: () => items('Count twice'),
      })
      const { first, totals } = await trial({ method: 'parallel', k: 2, tasks: '.' })
      expect(first.rollouts.map(({ decidedBy }) => decidedBy)).toEqual(['tests', 'tests'])
      expect(totals).toMatchObject({ memory: { solved: 1, failed: 1 }, best: { solved: 1, failed: 0 } })
      expect([...prompts('judge'), ...prompts('choose')]).toEqual([])
    },
  )

  it.skipIf(process.platform !== 'linux')(
    'lets the tests judge a rollout that checks itself, after its last round',
    async () => {
      vi.stubEnv('PLEAT_TASKS', writeTask())
      const writes = (answer: number) => calls(['bash', { command: `echo ${answer} >answer.txt` }])
      const { trial, prompts } = await rig([toolLog({ task: 'sum' }, [['bash', { command: 'true' }, '']])], {
        agent: (_, nth) => [writes(41), says('Done.'), writes(42), says('I miscounted.')][nth]!,
        refinement: () => items('Recount'),
      })
      const { first } = await trial({ method: 'sequential', k: 2, tasks: '.' })
      expect(first).toMatchObject({
        rollouts: [{ outcome: 'success', decidedBy: 'tests', rounds: [{}, {}] }],
        items: [{ title: 'Recount' }],
      })
      expect(prompts('judge')).toEqual([])
    },
  )

  it.skipIf(process.platform !== 'linux')(
    'lets the tests judge a stream, whose second task gains by the first’s pitfall',
    async () => {
      const folder = writeTask()
      cpSync(folder, `${folder}-again`, { recursive: true })
      vi.stubEnv('PLEAT_TASKS', path.dirname(folder))
      const runs = ['sum', 'sum-again'].map((name): Log => {
        const log = toolLog({ task: name, name }, [['bash', { command: 'true' }, '']])
        const events = log.events.map((event) =>
          event.kind === 'message' && event.role === 'user'
            ? { ...event, parts: [text(`Do ${name}.`)] }
            : event,
        )
        return { ...log, events }
      })
      const { trial, prompts } = await rig(runs, {
        agent: (prompt) =>
          prompt.includes('written')
            ? says('Done.')
            : calls([
                'bash',
                { command: `echo ${prompt.includes('Count twice') ? 42 : 41} >answer.txt; echo written` },
              ]),
        failure: () => items('Count twice'),
        success: () => items('Keep counting'),
      })
      const { totals } = await trial({ method: 'single', control: true, tasks: '.' })
      expect(totals).toMatchObject({
        memory: { solved: 1, failed: 1 },
        'no memory': { solved: 0, failed: 2 },
      })
      expect([prompts('failure').length, prompts('success').length, prompts('judge')]).toEqual([1, 1, []])
    },
  )

  it('has one rollout check itself, also where it ends by a call, and learns from its notes', async () => {
    const { trial, prompts } = await rig([task('cats')], {
      agent: (_, nth) =>
        [looks('cats'), calls(['submit', { answer: 41 }]), says('I miscounted: 42'), says('Still 42')][nth]!,
      refinement: () => items('Recount'),
    })
    const { first } = await trial({ method: 'sequential', k: 3 })
    expect(first.rollouts).toMatchObject([
      { outcome: 'success', rounds: [{ steps: 2 }, { answer: 'I miscounted: 42' }, { answer: 'Still 42' }] },
    ])
    for (const said of [CHECK_FIRST, 'I miscounted', CHECK_AGAIN])
      expect(prompts('refinement')[0]).toContain(said)
    expect(first.items).toMatchObject([{ title: 'Recount', kind: 'refinement' }])
  })

  it('contrasts stored runs of one task with no rollout, and learns nothing from one that Pleat cut short', async () => {
    const runs = [
      task('cats', { attempt: '1', outcome: 'failure' }),
      task('dogs'),
      task('cats', { attempt: '2', outcome: 'success' }),
    ]
    const { ids, trial, prompts } = await rig(runs, {
      choose: () => json({ best: 2 }),
      contrast: () => items('Differ'),
      agent: () => looks('elsewhere'),
    })
    const { first, tasks } = await trial({ method: 'contrast' })
    expect(first).toMatchObject({
      rollouts: [{ logId: ids[0] }, { logId: ids[2] }],
      best: { logId: ids[2] },
      items: [{ title: 'Differ' }],
    })
    expect(tasks[1]!.error).toMatch(/takes two runs/)
    expect(prompts('agent')).toEqual([])
    await expect(trial({ method: 'contrast', ids: ids.slice(0, 2) })).rejects.toThrow(
      /all of different tasks/,
    )
    expect((await trial({ ids: [ids[1]!], ask: false })).first).toMatchObject({
      items: [],
      error: expect.stringMatching(/cut short/),
    })
  })
})
