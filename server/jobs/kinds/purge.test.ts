import { readdirSync, readFileSync } from 'node:fs'
import path from 'node:path'
import { gzipSync } from 'node:zlib'
import { expect, it } from 'vitest'
import { appRouter } from '@/server/api/root'
import { buildDataset } from '@/server/datasets/build'
import { getBuild, saveDataset } from '@/server/datasets/datasets'
import { parseRecipe } from '@/server/datasets/recipe'
import { findAnchor, shownLog } from '@/server/engine/edits'
import { sketch } from '@/server/engine/testing/sketch'
import { addComment, listComments } from '@/server/grading/comments'
import { listGrades, saveGrade } from '@/server/grading/grades'
import { appendRecords } from '@/server/live/store/records'
import { purgeRuns } from '@/server/purge/purge'
import { SCRUBBED } from '@/server/purge/store/columns'
import { loadRun } from '@/server/runs/export'
import { prepareChange } from '@/server/runs/prepare'
import { branchOf, chat, GRADE, importContent, summaryAfter } from '@/server/runs/testing/runs'
import { commitRun } from '@/server/store/commit'
import { Prisma } from '@/server/store/generated/client'
import { loadLog } from '@/server/store/log-contents'
import { moveRun } from '@/server/store/move'
import { saveProject } from '@/server/store/projects'
import { sourcePathsOf } from '@/server/store/sources'
import { tablesWith } from '@/server/store/testing/tables-with'
import { testFolder, testStore } from '@/server/store/testing/test-store'
import { endOf } from '../queue'
import { testRunner } from '../testing/test-runner'

const WORD = 'zq81xleakedx7'
const SECRET = `sk/${WORD}"`

const filesWith = (folder: string, text: string) =>
  readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && readFileSync(path.join(folder, entry.name)).includes(text))
    .map(({ name }) => name)

/** A run that leaks, with work on it, beside one that does not. */
async function leak() {
  const folder = testFolder()
  const store = await testStore(folder)
  testRunner(store)
  const api = appRouter.createCaller({ store })
  const rows = [chat(4, `the key ${SECRET}`, { resolved: true }), chat(4, 'a typo', { resolved: true })]
  const { imported } = await importContent(store, {
    'both.jsonl': rows.map((row) => JSON.stringify(row)).join('\n'),
    'other.json': JSON.stringify(chat(2, 'a crash')),
  })
  const [run, clean, other] = imported.map(({ id }) => id) as [string, string, string]
  const branch = await branchOf(store, run, summaryAfter(2, `The key is ${SECRET}.`))
  const target = (await loadLog(store, branch)).events.findIndex(({ kind }) => kind === 'replace')
  await saveGrade(store, { id: branch, target, ...GRADE, note: `It repeats ${SECRET}` })
  await addComment(store, { id: run, comment: 'c', number: 1, text: `Rotate ${SECRET}` })
  const id = await saveDataset(store, 'Solved', { method: 'swe-mem-1' })
  const build = await buildDataset(store, { id, recipe: parseRecipe({ method: 'swe-mem-1' }).recipe })
  const finished = async (started: Promise<{ jobId: string }>) => endOf(store, (await started).jobId)
  return { folder, store, api, run, clean, other, branch, target, build: build.id, finished }
}

it('purges a secret from every table and from the files, and keeps the work attached', async () => {
  const { folder, store, api, run, clean, other, branch, target, build, finished } = await leak()
  await appendRecords(store, 'otel', new Map([['trace', [{ key: 'span', value: { header: SECRET } }]]]))
  // The importer skips the broken line, so only the source holds it.
  const packed = gzipSync(`${JSON.stringify(chat(1, 'docs'))}\n{"broken": ${JSON.stringify(SECRET)}`)
  const [skipping] = (await importContent(store, { 'cut.jsonl.gz': packed })).imported
  const untouched = await loadLog(store, clean)
  expect(await tablesWith(store, WORD)).toEqual(
    expect.arrayContaining(['Text', 'LogPage', 'SourceChunk', 'Grade', 'DatasetChunk', 'LiveRecord']),
  )

  const found = await finished(api.purge.find({ secret: SECRET }))
  expect(found.result).toMatchObject({ listed: [{ id: run }], runs: 1, sources: 2 })
  const roles = new Map([[store.projectId, 'teacher' as const]])
  const teacher = { ...store, rights: { proof: 'session' as const, roles, owner: false } }
  await expect(endOf(teacher, found.id)).rejects.toThrow('Only an admin can see where a secret is.')
  const purged = await finished(api.purge.secret({ secret: SECRET }))
  expect(purged).toMatchObject({ error: null, result: { runs: [run], builds: [{ id: build }] } })

  expect([
    await tablesWith(store, WORD),
    await tablesWith(store, 'sealed'),
    filesWith(folder, WORD.slice(3)),
  ]).toEqual([[], [], []])
  const hits = async (q: string) => (await api.table.page({ filter: { q } })).rows.map(({ id }) => id)
  expect([await hits(WORD), await hits('"key purged"'), await hits('typo')]).toEqual([[], [run], [clean]])
  expect(await listGrades(store, branch)).toMatchObject([{ target, note: 'It repeats [purged]' }])
  expect(await listComments(store, run)).toMatchObject([{ number: 1, text: 'Rotate [purged]' }])
  const work = await loadRun(store, branch)
  const log = await loadLog(store, branch)
  expect(shownLog(work)).toEqual(log)
  expect(findAnchor(log, { ...work.grades![0]!.target!, id: 'from another importer' })).toBe(target)
  expect(await loadLog(store, clean)).toEqual(untouched)
  expect([await sourcePathsOf(store, skipping!.id), await sourcePathsOf(store, other)]).toEqual([
    [],
    ['other.json'],
  ])
  expect((await getBuild(store, build)).withdrawn).toBe('It held a secret that was purged.')
  expect(await api.purge.history({})).toMatchObject([{ kind: 'secret', runs: 1, author: store.actor.name }])

  const again = await importContent(store, {
    'both.jsonl': JSON.stringify(chat(4, `the key ${SECRET}`, { resolved: true })),
  })
  expect([again.duplicates.length, await tablesWith(store, WORD)]).toEqual([1, []])
  const refused = await finished(api.purge.secret({ secret: 'assistant' }))
  expect(refused.error).toBe('That is a word of Pleat’s own format, so it cannot be purged.')
})

it('erases a deleted run, with what it left in the project that it came from', async () => {
  const { folder, store, api, run, clean, build } = await leak()
  const there = { ...store, projectId: (await saveProject(store, 'Other')).id }
  await moveRun(store, run, there)
  const order = { project: 'Other', filter: { ids: [run, clean] } }
  const purge = async () => (await endOf(there, (await api.purge.runs(order)).jobId)).result
  expect(await purge()).toMatchObject({ runs: [] })
  await api.table.delete(order)
  expect(await purge()).toMatchObject({ runs: [run], sources: 1, builds: [{ id: build }] })
  expect([await tablesWith(store, WORD), filesWith(folder, WORD.slice(3))]).toEqual([[], []])
  expect(JSON.stringify(await loadLog(store, clean))).toContain('Output 3 on a typo.')
})

it('makes a writer start again if a purge took the texts that it had stored', async () => {
  const store = await testStore()
  const recorded = { trajectory: sketch('user a1 r1:200'), warnings: [] }
  const prepare = () => prepareChange(store, { runId: 'run', recorded, branches: [], edited: new Set() })
  const { logs } = await prepare()
  await purgeRuns(store, [])
  expect(await commitRun(store, { runId: 'run', edition: undefined, logs })).toBe(false)
  expect(await commitRun(store, { runId: 'run', edition: undefined, ...(await prepare()) })).toBe(true)
  expect(await loadLog(store, 'run')).toEqual(recorded.trajectory)
})

it('has a way to purge each table that can hold text of a log', () => {
  const otherwise = {
    rewritten: 'LogPart LogPage Compaction RunUsage SearchEntry',
    dropped: 'Text SearchText Source SourceChunk LogSource SentPrompt DatasetChunk',
    byTheBank: 'BankRecord BankItem BankChange BankVector BankTrialTask Verdict',
    noText: `Project User Session Account Verification Membership Invitation ApiToken Attempt RubricShare Endpoint
      ExactCounts Price LiveStream Purge PurgedSecret LogTie LogCopy FileReading WatchedFolder CallKey RunVersion ErasedRun Bank BankSpace BankSource BankUse BankTrial DatasetLog`,
  }
  const covered = [...SCRUBBED.map(({ table }) => table), ...Object.values(otherwise).join(' ').split(/\s+/)]
  expect(covered.sort()).toEqual(Object.keys(Prisma.ModelName).sort())
})
