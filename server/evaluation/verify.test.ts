import path from 'node:path'
import { beforeEach, describe, expect, it, vi } from 'vitest'
import { pleat } from '@/server/cli/testing/pleat'
import { built } from '@/server/datasets/testing/builds'
import { EXPORTERS } from '@/server/formats/exporters/registry'
import { readRuns } from '@/server/formats/testing/files'
import { answers } from '@/server/inference/testing/scripted-server'
import { endOf, enqueue } from '@/server/jobs/queue'
import { compressDraft, says } from '@/server/replay/testing/replays'
import { toolLog } from '@/server/replay/testing/tool-log'
import { createBranch, editFromDraft, replaceEdit } from '@/server/runs/branches'
import { exportRun } from '@/server/runs/export'
import { storeRun } from '@/server/runs/store-run'
import { writeTask } from '@/server/sandbox/testing/tasks'
import { retryJob } from '@/server/store/jobs'
import { readBranches } from '@/server/store/logs'
import { testStore } from '@/server/store/testing/test-store'
import { proposeEdits } from '@/server/teaching/testing/proposals'
import { verificationJobSchema } from './order'
import { bash, policyRig, type PolicyPrompt } from './testing/model'
import type { VerificationResult } from './verify'

const FILLER = 'Nothing of note is here. '.repeat(60)

/** It read three long results, and then overflowed its budget. */
const failedRun = (budget: number) =>
  toolLog(
    { task: 'sum', outcome: 'failure', budget },
    [1, 2, 3].map((step) => ['bash', { command: `echo '${step}'; cat filler` }, `${step}\n${FILLER}`]),
  )

/** It solves the task unless a summary misleads it. */
const student = ({ text }: PolicyPrompt) =>
  text.includes('>answer.txt')
    ? says('Done.')
    : bash(`echo ${text.includes('Misleading') ? 0 : 42} >answer.txt`)

const draft = (content: string) => ({ ...compressDraft(content), lane: 'main' })

describe.skipIf(process.platform !== 'linux')('verification', () => {
  beforeEach(() => void vi.stubEnv('PLEAT_TASKS', path.dirname(writeTask())))

  async function rig(budget = 1000) {
    const made = await policyRig(student)
    const { store, endpoint } = made
    const { id: run } = await storeRun(store, { trajectory: failedRun(budget) })
    async function verify(proposals: string[]) {
      const order = verificationJobSchema.parse({ proposals, endpoint, samples: 2 })
      return (await endOf(store, await enqueue(store, 'verify', order))).result as VerificationResult
    }
    const propose = async (content: string) => (await proposeEdits(store, run, draft(content)))[0]!
    const build = (method: string) => built(store, { method, selection: { ids: [run] } })
    const resumesOf = async (branch: string) =>
      (await readBranches(store, run)).filter(({ parent }) => parent === branch).map(({ id }) => id)
    return { ...made, run, verify, propose, build, resumesOf }
  }

  it('marks the proposal that turns a failure into a pass, and recipes train only that one', async () => {
    const { store, run, api, verify, propose, build, resumesOf } = await rig()
    const proposals = [await propose('Nothing so far.'), await propose('Misleading.')]
    const [good, bad] = (await verify(proposals)).verified
    expect(good).toMatchObject({
      verdict: 'fixes',
      edited: { passed: 2, judged: 2 },
      control: { passed: 0, judged: 2 },
    })
    expect(bad).toMatchObject({ verdict: 'fails', edited: { passed: 0, judged: 2 } })
    expect(await api.evaluation.ofProposal({ id: proposals[0]! })).toMatchObject({ verdict: 'fixes' })
    expect((await api.teacher.inbox({})).total).toBe(2)

    const [[kept = ''], [dropped = '']] = [await resumesOf(good!.branchId), await resumesOf(bad!.branchId)]
    for (const method of ['swe-mem-1', 'grpo']) {
      const { trained } = await build(method)
      expect([method, trained(kept).length > 0, trained(dropped)]).toEqual([method, true, []])
    }
    /** Whether the good edit's resumes are trained on in another store, after an export. */
    async function trainsElsewhere() {
      const other = await testStore()
      const { runs } = await readRuns(Buffer.from(await exportRun(store, run, EXPORTERS.pleat)))
      await storeRun(other, runs[0]!)
      return (await built(other, { method: 'swe-mem-1' })).examples.length > 0
    }
    expect(await trainsElsewhere()).toBe(true)
    await api.teacher.reject({ id: proposals[0]! })
    expect(await trainsElsewhere()).toBe(false)
    expect((await build('swe-mem-1')).reasons(kept)).toContain('verified: A person rejected its proposal.')
  })

  it('gives no credit to an edit whose control passes too', async () => {
    const { api, verify, propose, build, resumesOf } = await rig(8000)
    const id = await propose('Nothing so far.')
    const [evidence] = (await verify([id])).verified
    expect(evidence).toMatchObject({ verdict: 'needless', control: { passed: 2 } })
    const [resume = ''] = await resumesOf(evidence!.branchId)
    expect((await build('swe-mem-1')).reasons(resume)).toContain(
      'verified: Tests tried it: 2 of 2 passed with it, and 2 of 2 without.',
    )
    expect((await api.teacher.item({ id, width: 800 })).log.isBranch).toBe(false)
  })

  it('refuses to judge a run by the tests of another task', async () => {
    const { verify, propose } = await rig()
    vi.stubEnv('PLEAT_TASKS', path.dirname(writeTask({ 'instruction.md': 'Sort the list.' }, 'other')))
    expect(await verify([await propose('Nothing so far.')])).toMatchObject({
      verified: [],
      failed: [{ error: expect.stringContaining('No task is named sum') }],
    })
  })

  it('tries a person’s edit, and forgets the evidence once the branch changes', async () => {
    const { store, api, run, endpoint } = await rig()
    const edit = await editFromDraft(store, run, draft('Nothing so far.'))
    const id = await createBranch(store, { parent: run, edits: [edit] })
    await endOf(store, (await api.evaluation.verify({ id, endpoint, samples: 1 })).jobId)
    expect(await api.evaluation.ofBranch({ id })).toMatchObject({ verdict: 'fixes' })
    await replaceEdit(store, id, await editFromDraft(store, run, draft('Something else.'), edit.id))
    expect(await api.evaluation.ofBranch({ id })).toBeNull()
  })

  it('teaches the failed runs and verifies from one command, which a retry goes on with, and the acm recipe takes the resume', async () => {
    const think =
      'The results so far are long and say little, so I will put them away before I go on with the task. '.repeat(
        3,
      )
    let isDown = true
    const { folder, baseUrl, requests } = await policyRig((prompt) =>
      prompt.model === 'pupil'
        ? isDown
          ? answers(400, { error: { message: 'Out of order' } })
          : student(prompt)
        : says(
            JSON.stringify({
              decision: 'mc',
              after_id: 6,
              think,
              summary:
                'The first three commands printed long results, which hold nothing that the task needs.',
              plan: '',
            }),
          ),
    )
    const store = await testStore(path.join(folder, 'data'))
    await storeRun(store, { trajectory: failedRun(900) })
    for (const name of ['coach', 'pupil'])
      await pleat(folder, ['endpoint', 'add', baseUrl, '--name', name, '--kind', 'openai', '--model', name])
    const command = `teach --failed --method acm --endpoint coach --student pupil --verify 1 --tasks ${process.env.PLEAT_TASKS}`
    const broken = await pleat(folder, command.split(' '))
    const [, job = ''] = /pleat retry (\w+)/.exec(broken.stderr) ?? []
    const taught = () => requests.filter(({ body }) => body.model === 'coach').length
    const asked = taught()
    isDown = false
    // As a crash leaves it.
    await retryJob(store, job)
    const { stdout, stderr, status } = await pleat(folder, command.split(' '))
    expect([status, stdout + stderr]).toEqual([
      0,
      expect.stringContaining('turns a failure into a pass: 1 of 1 passed with it'),
    ])
    expect([stderr.includes(`Resuming job ${job}`), taught()]).toEqual([true, asked])
    expect((await built(store, { method: 'acm' })).examples.length).toBeGreaterThan(0)
  })
})
