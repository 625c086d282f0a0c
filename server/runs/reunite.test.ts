import { readFileSync } from 'node:fs'
import { expect, it } from 'vitest'
import { anchorOf } from '@/server/engine/edits'
import { memoryFiles, readRuns } from '@/server/formats/testing'
import { claudeSession, SESSION } from '@/server/formats/testing/sessions'
import { loadLog } from '@/server/store/log-contents'
import { changeTags } from '@/server/store/table/changes'
import { testStore } from '@/server/store/testing/test-store'
import { loadRun } from './export'
import { runRows } from './read'
import { storeRun } from './store-run'
import { emptyProject, storedLogs } from './testing/projects'
import { branchOf, importContent, summaryAfter } from './testing/runs'

const fixture = (name: string) =>
  readFileSync(new URL(`../formats/importers/fixtures/${name}`, import.meta.url), 'utf8')
const fixtures = (folder: string, ...names: string[]) =>
  Object.fromEntries(names.map((name) => [`logs/${name}`, fixture(`${folder}/${name}`)]))

const orders = <T>(all: readonly T[]): T[][] =>
  all.length < 2
    ? [[...all]]
    : all.flatMap((one, at) => orders(all.toSpliced(at, 1)).map((rest) => [one, ...rest]))

const nameOf = (path: string) => path.split('/').at(-1)!

const CLAUDE = {
  [`p/${SESSION}.jsonl`]: claudeSession(['make', 'make test']),
  [`p/${SESSION}/subagents/agent-a1.jsonl`]: claudeSession(['ls', 'pwd'], 'a1'),
  [`p/${SESSION}/subagents/agent-a2.jsonl`]: claudeSession(['id'], 'a2'),
}

it.each([
  ['Claude Code', CLAUDE],
  ['Gemini CLI', fixtures('gemini-cli', 'patches.jsonl', 'g1/sub1.jsonl')],
  ['Droid', fixtures('droid/family', 'parent.jsonl', 'child.jsonl', 'grandchild.jsonl')],
  ['OpenClaw', fixtures('pi/openclaw', 'parent.jsonl', 'child.jsonl', 'grandchild.jsonl')],
  [
    'ATIF',
    fixtures('atif', 'terminus-linear.json', 'terminus-linear.cont-1.json', 'terminus-questions.json'),
  ],
])('makes one run of the files of %s, in any order and any folders', async (_, files) => {
  const store = await testStore()
  await importContent(store, files)
  const whole = await storedLogs(store)
  expect(whole).toHaveLength(1)

  for (const order of orders(Object.entries(files))) {
    const project = emptyProject(store)
    for (const [path, content] of order) await importContent(project, { [nameOf(path)]: content })
    expect(await storedLogs(project)).toEqual(whole)
    for (const again of [...order.map(([path, content]) => ({ [nameOf(path)]: content })), files]) {
      const { imported, extended, failed } = await importContent(project, again)
      expect([...imported, ...extended, ...failed]).toEqual([])
    }
  }
  const scattered = Object.entries(files).map(([path, content], at) => [`d${at}/${nameOf(path)}`, content])
  const { runs } = await readRuns(memoryFiles(Object.fromEntries(scattered)))
  expect(runs.map(({ trajectory }) => trajectory.events)).toEqual([whole[0]!.events])
})

it('counts a file once that came alone and then with its log, in a format whose files do not name each other', async () => {
  const store = await testStore()
  const files = fixtures('scroll/run', 'call_messages.jsonl', 'trajectory.json')
  await importContent(store, files)
  for (const [path, content] of Object.entries(files)) {
    const project = emptyProject(store)
    for (const some of [{ [nameOf(path)]: content }, files, { [nameOf(path)]: content }])
      await importContent(project, some)
    expect(await storedLogs(project)).toEqual(await storedLogs(store))
  }
})

it('keeps the sub-agents when a session grows alone, and gives none to a copy that went another way', async () => {
  const store = await testStore()
  await importContent(store, CLAUDE)
  await importContent(store, { 's.jsonl': claudeSession(['make', 'make test', 'make docs']) })
  await importContent(store, { 'agent-a2.jsonl': claudeSession(['id', 'who'], 'a2') })
  await importContent(store, CLAUDE)
  expect(await runRows(store)).toMatchObject([{ modelCalls: 7 }])
  await importContent(store, { 'copy.jsonl': claudeSession(['make', 'rm -rf tests']) })
  // The call that both hold is paid for once, in the run that ended first.
  expect((await runRows(store)).map(({ modelCalls }) => modelCalls).sort()).toEqual([2, 6])
})

it('takes along the work on a sub-agent that was stored alone', async () => {
  const store = await testStore()
  const { id } = (await importContent(store, { 'agent-a1.jsonl': claudeSession(['ls', 'pwd'], 'a1') }))
    .imported[0]!
  const log = await loadLog(store, id)
  const target = anchorOf(log.events.findLast((event) => 'role' in event && event.role === 'assistant')!)
  const comment = { id: 'c', target, text: 'Why?', author: 'Ann', createdAt: '2026-03-01T10:00:00.000Z' }
  await storeRun(store, { trajectory: log, comments: [comment] })
  await branchOf(store, id, summaryAfter(1), 'Taught')
  await changeTags(store, [id], { add: ['kept'] })

  const { imported, warnings } = await importContent(store, { 's.jsonl': claudeSession(['make']) })
  expect(warnings).toEqual([])
  expect(await runRows(store)).toMatchObject([{ id: imported[0]!.id, modelCalls: 3, tags: ['kept'] }])
  expect(await loadRun(store, imported[0]!.id)).toMatchObject({
    comments: [comment],
    branches: [{ name: 'Taught' }],
  })
})
