import { cpSync } from 'node:fs'
import path from 'node:path'
import { describe, expect, it, vi } from 'vitest'
import { bash, policyRig } from '@/server/evaluation/testing/model'
import { compressDraft, says } from '@/server/replay/testing/replays'
import { toolLog } from '@/server/replay/testing/tool-log'
import { storeRun } from '@/server/runs/store-run'
import { writeTask } from '@/server/sandbox/testing/tasks'
import { writeEndpoint } from '@/server/store/endpoints'
import { insertJob } from '@/server/store/jobs'
import { listRuns } from '@/server/store/logs'
import { onPostgres, testFolder, testStore } from '@/server/store/testing/test-store'
import { proposeEdits } from '@/server/teaching/testing/proposals'
import type { JobKind } from '../kind'
import { endOf } from '../queue'
import { testRunner } from '../testing/test-runner'
import { evaluateJob, verifyJob } from './evaluation'

/** Two workers of one slot each. The job's runner does no part until the other worker has done one. */
async function twoWorkers(kind: JobKind) {
  const task = writeTask()
  cpSync(task, `${task}-again`, { recursive: true })
  vi.stubEnv('PLEAT_TASKS', path.dirname(task))
  const { baseUrl, requests } = await policyRig(({ text }) =>
    text.includes('>answer.txt') ? says('Done.') : bash('echo 42 >answer.txt'),
  )
  const folder = testFolder()
  const stores = [await testStore(folder), await testStore(folder)] as const
  const [store] = stores
  await writeEndpoint(
    store,
    undefined,
    {
      tokenizer: null,
      obsDrop: false,
      name: 'team',
      kind: 'openai',
      baseUrl,
      model: 'm',
      profile: 'vllm',
      concurrency: 4,
    },
    undefined,
  )
  let [runner, helped] = [-1, 0]
  const kindOn = (worker: number): JobKind => ({
    ...kind,
    run(input, context) {
      if (runner < 0) runner = worker
      return kind.run(input, {
        ...context,
        share: (keys, atOnce, work) =>
          context.share(keys, atOnce, async (key) => {
            if (worker === runner) await vi.waitUntil(() => helped > 0, 60_000)
            return work(key).finally(() => (helped += Number(worker !== runner)))
          }),
      })
    },
  })
  stores.forEach((each, worker) => testRunner(each, { shared: kindOn(worker) }, { slots: 1 }))
  const done = async (order: object) => endOf(store, await insertJob(store, 'shared', order))
  return { store, requests, done }
}

describe.runIf(onPostgres() && process.platform === 'linux')('two workers', () => {
  it('share an evaluation, and no rollout is run, stored or counted twice', async () => {
    const { store, requests, done } = await twoWorkers(evaluateJob)
    expect(await done({ models: [{ endpoint: 'team' }] })).toMatchObject({
      status: 'done',
      result: { rollouts: [{ outcome: 'success' }, { outcome: 'success' }], spent: { calls: 4 } },
    })
    expect([requests.length, (await listRuns(store)).length]).toEqual([4, 2])
  })

  it('share a verification', async () => {
    const { store, requests, done } = await twoWorkers(verifyJob)
    const steps = [1, 2, 3].map((step): [string, object, string] => [
      'bash',
      { command: `echo ${step}` },
      `${step}\n`,
    ])
    const { id } = await storeRun(store, { trajectory: toolLog({ task: 'sum', outcome: 'failure' }, steps) })
    const proposals = []
    for (const content of ['One.', 'Two.'])
      proposals.push(...(await proposeEdits(store, id, { ...compressDraft(content), lane: 'main' })))
    expect(await done({ proposals, endpoint: 'team', samples: 1 })).toMatchObject({
      status: 'done',
      result: { verified: [{ verdict: 'needless' }, { verdict: 'needless' }], spent: { calls: 8 } },
    })
    expect(requests).toHaveLength(8)
  })
})
