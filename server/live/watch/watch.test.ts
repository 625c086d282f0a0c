import { appendFileSync, copyFileSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { fixturePath } from '@/server/formats/requests/testing/samples'
import { opencodeDatabase } from '@/server/formats/store/testing/opencode-database'
import { claudeSession, SESSION } from '@/server/formats/testing/sessions'
import { runJob } from '@/server/jobs/queue'
import { testRunner } from '@/server/jobs/testing/test-runner'
import { listRuns } from '@/server/store/logs'
import { deleteRuns } from '@/server/store/table/changes'
import { testFolder, testStore } from '@/server/store/testing/test-store'
import { eventually, runsWithCalls } from '../testing/runs'
import { importChanges } from './changes'
import { watchPaths } from './watcher'

const CALLS = readFileSync(fixturePath('scroll/run/call_messages.jsonl'), 'utf8')
const TRAJECTORY = readFileSync(fixturePath('scroll/run/trajectory.json'), 'utf8')

/** The watched folder holds the database too. */
async function watchFolder(settleMs?: number) {
  const folder = testFolder()
  const store = await testStore(folder)
  testRunner(store)
  const ignoredFile = join(folder, 'pleat.db')
  const [batches, failures]: [string[][], string[]] = [[], []]
  const stop = await watchPaths([folder], {
    async importChanged(paths) {
      const report = await runJob(store, 'importChanges', { roots: [folder], paths, ignoredFile })
      batches.push(paths)
      return report
    },
    catchUp: (id) => runJob(store, 'catchUp', { id }),
    onImported: () => undefined,
    onFailure: ({ path }) => failures.push(path),
    ignoredFile,
    settleMs,
  })
  onTestFinished(stop)
  return { folder, store, batches, failures }
}

it('follows a log from a torn line to its end, and takes in a companion that comes late', async () => {
  const { folder, store, batches, failures } = await watchFolder()
  const [log, companion] = ['call_messages.jsonl', 'trajectory.json'].map((name) =>
    join(folder, 'task', name),
  ) as [string, string]
  const tear = CALLS.indexOf('{"step": 3') + 40
  mkdirSync(join(folder, 'task'))
  // Its first line alone is not yet known for a log.
  writeFileSync(log, CALLS.slice(0, CALLS.indexOf('\n') + 1))
  await eventually(() => expect(batches.flat()).toContain(log))
  writeFileSync(log, CALLS.slice(0, tear))
  await runsWithCalls(store, 3)
  const [first] = await listRuns(store)

  appendFileSync(log, CALLS.slice(tear))
  await runsWithCalls(store, 8)
  writeFileSync(companion, TRAJECTORY.slice(0, 100))
  await eventually(() => expect(batches.flat()).toContain(companion))
  appendFileSync(companion, TRAJECTORY.slice(100))
  await eventually(async () =>
    expect(await listRuns(store)).toMatchObject([{ id: first!.id, task: 'tides', promptTokens: 3600 }]),
  )

  expect((await listRuns(store))[0]!.revision).toBeGreaterThan(first!.revision + 1)
  expect(new Set(batches.flat())).toEqual(new Set([log, companion]))
  expect(failures).toEqual([])
})

it('has the figures of a long log catch up with its steps', async () => {
  const { folder, store, failures } = await watchFolder()
  const commands = Array.from({ length: 402 }, (_, step) => `cat ${step}`)
  const upTo = (steps: number) => claudeSession(commands.slice(0, steps))
  for (const steps of [400, 401, 402]) {
    appendFileSync(
      join(folder, `${SESSION}.jsonl`),
      upTo(steps).slice(steps > 400 ? upTo(steps - 1).length : 0),
    )
    await runsWithCalls(store, steps)
  }
  expect(await store.db.job.count({ where: { kind: 'catchUp' } })).toBe(1)
  expect(failures).toEqual([])
})

it('follows the sessions in an agent’s database as it writes them', async () => {
  const { folder, store, failures } = await watchFolder()
  const { turn } = opencodeDatabase(join(folder, 'opencode.db'))
  turn('ses_1', 'One')
  await runsWithCalls(store, 1)
  const [first] = await listRuns(store)
  turn('ses_1', 'Two')
  turn('ses_2', 'A sub-agent', { parent: 'ses_1' })
  await runsWithCalls(store, 3)
  expect(await listRuns(store)).toMatchObject([{ id: first!.id }])
  expect(failures).toEqual([])
})

it('passes over files that are not logs, and reports one that stays broken', async () => {
  const { folder, store, batches, failures } = await watchFolder(50)
  writeFileSync(join(folder, 'notes.txt'), 'Not a log.')
  await eventually(() => expect(batches).not.toEqual([]))
  writeFileSync(join(folder, 'broken.json'), TRAJECTORY.slice(0, 100))
  copyFileSync(fixturePath('inspect/edit.eval'), join(folder, 'edit.eval'))
  await runsWithCalls(store, 7)
  await eventually(() => expect(failures).toEqual([join(folder, 'broken.json')]))
})

it('joins an outcome file that is written after the runs', async () => {
  const { folder, store } = await watchFolder()
  copyFileSync(fixturePath('inspect/edit.eval'), join(folder, 'edit.eval'))
  await runsWithCalls(store, 7)
  writeFileSync(join(folder, 'scores.csv'), 'task,score\nedit/tides,1\n')
  await eventually(async () => expect(await listRuns(store)).toMatchObject([{ outcome: 'success' }]))
})

it('joins a sub-agent that was written before its session, and leaves a deleted run deleted', async () => {
  const [folder, store] = [testFolder(), await testStore()]
  const [session, agent] = [
    join(folder, `${SESSION}.jsonl`),
    join(folder, SESSION, 'subagents', 'agent-a1.jsonl'),
  ]
  const write = async (path: string, content: string) => {
    writeFileSync(path, content)
    await importChanges(store, { roots: [folder], paths: [path], ignoredFile: join(folder, 'pleat.db') })
    return listRuns(store)
  }
  mkdirSync(join(agent, '..'), { recursive: true })
  await write(agent, claudeSession(['ls'], 'a1'))
  await write(session, claudeSession(['make']))
  const runs = await write(agent, claudeSession(['ls', 'pwd'], 'a1'))
  expect(runs).toMatchObject([{ modelCalls: 3 }])

  await deleteRuns(store, [runs[0]!.id])
  expect(await write(session, claudeSession(['make', 'make test']))).toEqual([])
  expect(await write(agent, claudeSession(['ls', 'pwd', 'id'], 'a1'))).toEqual([])
})
