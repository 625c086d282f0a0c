import { spawn, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { expect, test } from '@playwright/test'
import { unwrap } from '@/server/common/control'
import { anchorEdit } from '@/server/engine/edits'
import { PleatServer } from '../e2e/pleat-server'
import { oneCommandModel, writeSumTask } from '../e2e/sum-task'
import { pythonWith } from '../scripts/testing/tools'
import { json, report } from './commands'

const ENVIRONMENT = 'harbor:bubblewrap_environment:BubblewrapEnvironment'
const SHORTENING = {
  kind: 'compress',
  start: 1,
  end: 1,
  afterStep: 2,
  analysis: 'Old.',
  content: 'It began.',
  remainingWork: 'The sum.',
} as const
let pleat: PleatServer

test.beforeEach(async () => {
  const python = process.env.PLEAT_HARBOR_PYTHON ?? (await pythonWith(['harbor==0.26.0'], '3.12'))
  test.skip(!python, 'Harbor is not installed')
  pleat = new PleatServer()
  Object.assign(process.env, {
    PLEAT_HARBOR_PYTHON: python,
    PYTHONPATH: path.join(import.meta.dirname, '../server/sandbox/testing'),
    PYTHONPYCACHEPREFIX: path.join(python!, '../../pycache'),
    HARBOR_TELEMETRY: '0',
  })
})
test.afterEach(() => pleat?.remove())

/** The arguments of a replay whose model runs one command, and the sandboxes that exist. */
async function replayOf(command: (port: number) => string, settings = '') {
  const [task, home, file] = ['sum', 'sandboxes', 'run.json'].map((name) =>
    path.join(pleat.folder, name),
  ) as [string, string, string]
  mkdirSync(home)
  writeFileSync(file, JSON.stringify({ format: 'pleat', version: 1, trajectory: writeSumTask(task) }))
  const [id] = await pleat.import(file)
  const model = ['--endpoint', await oneCommandModel(command), '--model', 'm']
  const args = ['replay', id!, '--mode', 'continue', '--after', '2', ...model, '--tasks', task]
  const sandboxes = () => readdirSync(home).map((name) => path.join(home, name))
  const sandbox = ['--sandbox', `${ENVIRONMENT},home=${home}${settings}`]
  return { args: [...args, ...sandbox], sandboxes, id: id!, task, model, sandbox }
}

test("a replay goes on in one of Harbor's environments, with no network, and Harbor's verifier decides", async () => {
  const long = `# ${'x'.repeat(200_000)}`
  const { args, sandboxes } = await replayOf(
    (port) =>
      `echo >/dev/tcp/127.0.0.1/${port} || ls /tests || echo $(($(cat first) + 2)) >answer.txt ${long}`,
  )
  await expect(pleat.cli(...args)).rejects.toThrow(
    'Limit each sandbox with --sandbox-minutes, or go on with --yes',
  )
  const { estimate, replays } = await json(pleat, ...args, '--sandbox-minutes', '10')
  expect(estimate.sandboxes).toMatchObject({ count: 1, isBilled: true, minutes: 10 })
  expect(replays[0].rollouts).toMatchObject([
    {
      outcome: 'success',
      tests: { reward: 1, output: 'expected 42, found 42\n' },
      restoration: { repeated: 2, same: 1, deviations: [{ step: 2, kind: 'output' }] },
    },
  ])
  expect(sandboxes()).toEqual([])
})

test('an environment that cannot cut the network repeats no step', async () => {
  const { args } = await replayOf(() => 'true', ',can_isolate=false')
  const [rollout] = (await json(pleat, ...args, '--yes')).replays[0].rollouts
  expect(rollout).toMatchObject({
    exitReason: 'sandbox fault',
    notes: expect.arrayContaining([expect.stringContaining('no-network')]),
  })
})

test('a sandbox ends when its time is up, with no outcome', async () => {
  const { args, sandboxes } = await replayOf(() => 'sleep 100')
  const [rollout] = (await json(pleat, ...args, '--sandbox-minutes', '0.1')).replays[0].rollouts
  expect(rollout.notes).toContain("Harbor's sandbox failed: its time limit has passed.")
  expect([rollout.outcome, sandboxes()]).toEqual([undefined, []])
})

for (const signal of ['SIGINT', 'SIGKILL'] as const) {
  test(`${signal} in the middle of a command leaves no sandbox`, async () => {
    const { args, sandboxes } = await replayOf(() => 'touch begun; sleep 100')
    const cli = path.join(import.meta.dirname, '../dist/cli.js')
    const env = { ...process.env, PLEAT_DATA_DIR: pleat.dataDir }
    const child = spawn(process.execPath, [cli, ...args, '--yes'], { env, stdio: 'ignore' })
    await expect.poll(() => sandboxes().some((root) => existsSync(path.join(root, 'app/begun')))).toBe(true)
    child.kill(signal)
    await expect.poll(sandboxes, { timeout: 60_000 }).toEqual([])
  })
}

/** The bridge is the only child that this test's own `pleat` has while a command runs. */
const bridgeOf = ({ pid }: ChildProcess) => Number(readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8'))

for (const withPleat of [false, true]) {
  test(`a killed bridge's sandbox is deleted ${withPleat ? 'by the next job, if Pleat was killed too' : 'at once'}`, async () => {
    const { args, sandboxes, id, task, sandbox } = await replayOf(() => 'touch begun; sleep 100')
    const cli = path.join(import.meta.dirname, '../dist/cli.js')
    const env = { ...process.env, PLEAT_DATA_DIR: pleat.dataDir }
    const child = spawn(process.execPath, [cli, ...args, '--yes'], { env, stdio: 'ignore' })
    const ended = once(child, 'exit')
    await expect.poll(() => sandboxes().some((root) => existsSync(path.join(root, 'app/begun')))).toBe(true)
    const bridge = bridgeOf(child)
    expect(readFileSync(`/proc/${bridge}/cmdline`, 'utf8')).toContain('bridge.py')
    if (withPleat) child.kill('SIGSTOP')
    process.kill(bridge, 'SIGKILL')
    if (withPleat) child.kill('SIGKILL')
    await ended
    if (withPleat) {
      expect(sandboxes()).toHaveLength(1)
      await report(pleat, 'verify', id, '--tasks', path.dirname(task), ...sandbox, '--yes')
    }
    expect([sandboxes(), readdirSync(path.join(pleat.dataDir, 'sandboxes'))]).toEqual([[], []])
  })
}

test("`eval` and `verify` run in Harbor's environments, after an estimate", async () => {
  const { sandboxes, task, model, sandbox } = await replayOf(() => 'echo 42 >answer.txt')
  const order = ['eval', task, ...model, ...sandbox, '--samples', '2']
  await expect(pleat.cli(...order)).rejects.toThrow(/It starts 2 sandboxes.*nothing was run/s)
  const { rollouts } = await json(pleat, ...order, '--sandbox-minutes', '10')
  expect(rollouts).toMatchObject([{ outcome: 'success' }, { outcome: 'success' }])

  const run = JSON.parse(readFileSync(path.join(pleat.folder, 'run.json'), 'utf8'))
  const edit = unwrap(anchorEdit(run.trajectory, { ...SHORTENING, lane: 'main' }))
  const branch = {
    id: 'short',
    name: 'Short',
    author: 'Ada',
    createdAt: new Date().toISOString(),
    edits: [edit],
  }
  const file = path.join(pleat.folder, 'branch.json')
  writeFileSync(file, JSON.stringify({ ...run, branches: [branch], head: 'short' }))
  const [id] = await pleat.import(file)
  const tried = ['--tasks', task, ...model, ...sandbox, '--samples', '1', '--sandbox-minutes', '10']
  expect(await json(pleat, 'verify', rollouts[0].id, id!, ...tried)).toMatchObject({
    runs: [{ outcome: 'success' }],
    verified: [{ verdict: 'needless', edited: { passed: 1 }, control: { passed: 1 } }],
  })
  expect(sandboxes()).toEqual([])
})
