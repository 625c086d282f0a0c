import { cpSync } from 'node:fs'
import path from 'node:path'
import { describe, expect, it, vi } from 'vitest'
import { answers } from '@/server/inference/testing/scripted-server'
import { endOf } from '@/server/jobs/queue'
import { says } from '@/server/replay/testing/replays'
import { runRowOf } from '@/server/runs/read'
import { writeTask } from '@/server/sandbox/testing/tasks'
import { retryJob } from '@/server/store/jobs'
import { loadLog } from '@/server/store/log-contents'
import { getLog } from '@/server/store/logs'
import type { EvaluationResult } from './evaluate'
import { planSandboxes } from './plan'
import { bash, policyRig, type PolicyPrompt } from './testing/model'

/** Makes these tasks the server's. */
function library(tasks: Record<string, Record<string, string>>) {
  const top = path.dirname(writeTask({ 'task.toml': null }, '.unused'))
  for (const [name, files] of Object.entries(tasks))
    cpSync(writeTask(files), path.join(top, name), { recursive: true })
  vi.stubEnv('PLEAT_TASKS', top)
}

/** It gets the sum right only if it is offered `compress`. */
const policy = ({ last, tools }: PolicyPrompt) =>
  last.includes('"tool"') ? says('Done.') : bash(`echo ${tools.includes('compress') ? 42 : 41} >answer.txt`)

async function rig(model = policy, form = {}) {
  const made = await policyRig(model, form)
  const order = { models: [{ endpoint: made.endpoint }] }
  async function ended(id: string) {
    const job = await endOf(made.store, id)
    return { ...job, result: job.result as EvaluationResult }
  }
  const evaluate = async (more = {}) => ended((await made.api.evaluation.start({ ...order, ...more })).jobId)
  return { ...made, ended, evaluate, plan: (more = {}) => made.api.evaluation.plan({ ...order, ...more }) }
}

describe.skipIf(process.platform !== 'linux')('an evaluation', () => {
  it('stores each rollout as a run, and pairs the arms by task', async () => {
    library({ a: {}, b: {} })
    const { store, api, evaluate } = await rig()
    const settings = [{ strategy: 'append-only' }, { strategy: 'swe-mem' }]
    const { status, result } = await evaluate({ settings, budget: 4000, samples: 2 })
    expect(status).toBe('done')
    expect(new Set(result.rollouts.map(({ id }) => id)).size).toBe(8)
    expect(result.comparison.groups.map(({ name, runs }) => [name, runs])).toEqual([
      ['m · append-only', 4],
      ['m · swe-mem', 4],
    ])
    expect(result.comparison.pairs[0]).toMatchObject({ tasks: 2, differences: { resolveRate: { mean: 1 } } })
    expect(result.spent.calls).toBe(16)

    const { id } = result.rollouts.at(-1)!
    expect(runRowOf(await getLog(store, id))).toMatchObject({
      ...{ task: 'b', tags: ['m · swe-mem'] },
      ...{ outcome: 'success', outcomeSource: 'tests', modelCalls: 2 },
    })
    const { header, events } = await loadLog(store, id)
    expect(header).toMatchObject({ budget: 4000, extra: { tests: { output: 'answer: 42\n' } } })
    expect(events.filter(({ origin }) => origin)).toEqual([])
    const ids = result.rollouts.map((rollout) => rollout.id)
    expect(await api.compare.groups({ ids, by: 'tag' })).toEqual(result.comparison)
    // swe-mem never had to act, so only the header tells.
    const { groups } = await api.compare.groups({ ids, by: 'strategy' })
    expect(groups.map(({ name }) => name).sort()).toEqual(['append-only', 'swe-mem'])
  })

  it('counts no fault of a sandbox or a task against the agent', async () => {
    library({
      fine: {},
      image: { 'environment/Dockerfile': 'FROM ubuntu:24.04\nRUN apt-get install -y jq\n' },
      silent: { 'tests/test.sh': '#!/bin/bash\ntrue\n' },
    })
    const { status, error, result } = await (await rig()).evaluate()
    expect(status).toBe('failed')
    expect(error).toContain('1 of 3 tasks could not be run')
    expect(result.failed).toEqual([{ task: 'image', error: expect.stringContaining('RUN') }])
    expect(result.rollouts.map(({ task, outcome }) => [task, outcome])).toEqual([
      ['fine', 'failure'],
      ['silent', null],
    ])
    expect(result.comparison.groups[0]).toMatchObject({ runs: 2, judged: 1 })
    expect(result.notes[0]).toContain('1 rollout got no outcome')
  })

  it('ends an agent at its task’s time limit, in the middle of a command, and tests what it left', async () => {
    library({ a: { 'task.toml': '[agent]\ntimeout_sec = 3\n' } })
    const { evaluate } = await rig(() => bash('echo 42 >answer.txt; sleep 100; echo 0 >answer.txt'))
    const { result } = await evaluate()
    expect(result.rollouts).toMatchObject([{ exitReason: 'time limit', outcome: 'success' }])
    expect([result.spent.calls, result.notes]).toEqual([
      1,
      expect.arrayContaining(['The task gives its agent 3 seconds.']),
    ])
  })

  it('prices paid sandboxes by their tasks’ sizes', async () => {
    library({ a: { 'task.toml': '[environment]\ncpus = 4\nmemory_mb = 8192\n' }, b: {} })
    const sandbox = 'harbor:daytona,auto_labels=true'
    expect(await planSandboxes({ sandbox, sandboxMinutes: 30 }, 100)).toEqual({
      needsConsent: false,
      // 50 hours, of 2.5 cores and 5 GB on average.
      text: expect.stringMatching(/100 sandboxes.*3,000 minutes in all.*up to ~\$10\.35/),
    })
    expect(await planSandboxes({ sandbox }, 1)).toEqual({
      needsConsent: true,
      text: expect.stringContaining('an hour'),
    })
    expect(await planSandboxes({ sandbox: 'harbor:docker' }, 1)).toEqual({ needsConsent: false, text: '' })
  })

  it('goes on after a server fails, and pays for nothing twice', async () => {
    library({ a: {}, b: {} })
    let asked = 0
    const { store, evaluate, ended } = await rig((prompt) =>
      ++asked === 4 ? answers(400, { error: { message: 'Out of order' } }) : policy(prompt),
    )
    const broken = await evaluate()
    expect(broken).toMatchObject({ status: 'failed', error: expect.stringContaining('Out of order') })
    await retryJob(store, broken.id)
    const { status, result } = await ended(broken.id)
    expect([status, asked, result.spent.calls]).toEqual(['done', 5, 4])
    expect(await store.db.log.count({ where: { agent: 'pleat eval' } })).toBe(2)
  })

  it('says the most that it can cost, and refuses what cannot start', async () => {
    library({ a: {}, b: {} })
    const { plan } = await rig(policy, { model: 'gpt-4o' })
    const terms = { budget: 10_000, maxTokens: 1000, limits: { steps: 10 } }
    // 20 steps, each of 10,000 tokens at $2.50 a million and 1,000 at $10.
    expect(await plan(terms)).toEqual({
      needsConsent: true,
      text: '2 rollouts of up to 10 steps for 2 tasks in 1 arm. Their steps cost at most $0.70.',
    })
    expect(await plan({ limits: { cost: 1 } })).toMatchObject({ needsConsent: false })
    await expect(plan({ settings: [{ strategy: 'acm' }] })).rejects.toThrow('acm works to a context budget')
    await expect(
      plan({ settings: [{ strategy: 'mask' }, { strategy: 'mask' }], budget: 99 }),
    ).rejects.toThrow('named twice')
    await expect(plan({ tasks: '../elsewhere' })).rejects.toThrow('has no task')
  })
})
