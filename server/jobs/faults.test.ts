import { spawn, type ChildProcess } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { Readable } from 'node:stream'
import { text } from 'node:stream/consumers'
import { expect, it, onTestFinished, vi } from 'vitest'
import { withFileLimit } from '@/scripts/testing/file-limit'
import { Postgres } from '@/scripts/testing/postgres'
import { bundledCli, pleat, startPleat } from '@/server/cli/testing/pleat'
import { readBuilds } from '@/server/datasets/store/builds'
import { EXPORTERS } from '@/server/formats/exporters/registry'
import { saveGrade } from '@/server/grading/grades'
import { exportRun } from '@/server/runs/export'
import { chat, importContent, storeSketch } from '@/server/runs/testing/runs'
import { describeFailure } from '@/server/store/failure'
import { readGrades } from '@/server/store/grades'
import { SILENCE_MS } from '@/server/store/job-claims'
import { getJob } from '@/server/store/jobs'
import { loadLog } from '@/server/store/log-contents'
import { closeStore, openStore } from '@/server/store/open'
import { saveRubric } from '@/server/store/rubrics'
import { searchIndex } from '@/server/store/search/search'
import { receiveUpload } from '@/server/store/sources'
import type { Store } from '@/server/store/store'
import { onPostgres, testFolder, testStore } from '@/server/store/testing/test-store'
import { packageRoot } from '@/server/system/folders'
import { endOf, enqueue } from './queue'
import { testRunner } from './testing/test-runner'

/** Enough for several batches. */
const RUNS = 160
const FEW_RUNS = 40
const STEPS = 10
const CHATS = Array.from({ length: RUNS }, (_, index) =>
  JSON.stringify(chat(STEPS, `bug ${index}`, { task_id: `task ${index >> 1}`, resolved: index % 2 === 0 })),
).join('\n')

const until = (check: () => unknown) => vi.waitUntil(check, { timeout: 90_000, interval: 5 })

async function rig() {
  const folder = testFolder()
  return { folder, store: await testStore(path.join(folder, 'data')) }
}

function started<Child extends ChildProcess>(child: Child) {
  const closed = once(child, 'close')
  const kill = (signal: NodeJS.Signals = 'SIGKILL') => (child.kill(signal), closed)
  onTestFinished(async () => void (await kill()))
  return { child, kill }
}

async function queueImport(store: Store) {
  await receiveUpload(store, 'upload', 'chats.jsonl', Readable.from([Buffer.from(CHATS)]))
  return enqueue(store, 'import', { uploadId: 'upload' })
}

/** Spares the test the wait for a job's silence. */
const age = ({ db }: Store) =>
  db.job.updateMany({ data: { heartbeatAt: new Date(Date.now() - SILENCE_MS - 1000) } })

/** Gives the number of imported runs, each of which has all its events, its identity, its source and its words. */
async function wholeRuns(store: Store) {
  const runs = await store.db.log.findMany({
    where: { task: { startsWith: 'task' } },
    include: { identity: true, sources: true },
  })
  const found = await searchIndex.find(store, [{ words: ['Output', `${STEPS - 1}`], prefix: false }])
  for (const { id, identity, sources } of runs) {
    const { events } = await loadLog(store, id)
    expect([events.length, identity !== null, sources.length, found?.runIds.includes(id)]).toEqual([
      2 + 3 * STEPS,
      true,
      1,
      true,
    ])
  }
  return runs.length
}

async function gradable(store: Store) {
  const criteria = [{ type: 'yes-no' as const, id: 'tidy', label: 'Tidy', question: '', weight: 1 }]
  const rubric = await saveRubric(store, { name: 'Tidiness', description: '', appliesTo: 'run', criteria })
  return { id: (await storeSketch(store, 'user a1')).id, rubric: rubric.id }
}

const notesOn = async (store: Store, id: string) =>
  (await readGrades(store, [id])).flatMap((grade) =>
    [...(grade.history ?? []), grade].map(({ note }) => note),
  )

it('finishes an import whose worker is killed, and then one that is told to stop', async () => {
  const { folder, store } = await rig()
  const id = await queueImport(store)
  const first = started(startPleat(folder, ['worker']))
  await until(async () => (await store.db.log.count()) > 1)
  await first.kill()
  const survivors = await wholeRuns(store)
  expect(survivors).toBeLessThan(RUNS)

  await age(store)
  const second = started(startPleat(folder, ['worker']))
  await until(async () => (await store.db.log.count()) > survivors)
  expect(await second.kill('SIGTERM')).toEqual([0, null])
  expect((await getJob(store, id)).status).toMatch(/queued|done/)

  testRunner(store)
  expect(await endOf(store, id)).toMatchObject({ status: 'done', result: { failed: [] } })
  expect(await wholeRuns(store)).toBe(RUNS)
})

it('keeps every grade that was acknowledged before a kill', async () => {
  const { store } = await rig()
  const { id, rubric } = await gradable(store)
  const args = ['--import', 'tsx', 'server/jobs/testing/grader.ts', store.location, id, rubric]
  const { child, kill } = started(
    spawn(process.execPath, args, { cwd: packageRoot(), stdio: ['ignore', 'pipe', 'inherit'] }),
  )
  let printed = ''
  child.stdout.on('data', (chunk) => (printed += chunk))
  await until(() => printed.length > 300)
  await kill()
  const [acknowledged, stored] = [printed.trim().split('\n'), await notesOn(store, id)]
  expect(stored).toEqual(expect.arrayContaining(acknowledged))
  expect(stored.length - acknowledged.length).toBeLessThanOrEqual(3)
})

it('leaves nothing that passes for whole when an export or a build is killed', async () => {
  const { folder, store } = await rig()
  await importContent(store, { 'chats.jsonl': CHATS.split('\n', FEW_RUNS).join('\n') })
  const { id } = await storeSketch(store, 'user a1 r1:400000 a2')
  const whole = await exportRun(store, id, EXPORTERS.pleat)
  // Nobody reads on, so it is still writing.
  const exporting = started(startPleat(folder, ['export', id]))
  await once(exporting.child.stdout, 'readable')
  exporting.child.kill('SIGKILL')
  const part = await text(exporting.child.stdout)
  expect(part.length).toBeLessThan(whole.length)
  expect(await importContent(store, { 'cut.json': part })).toMatchObject({
    imported: [],
    extended: [],
    failed: { length: 1 },
  })
  expect(await exportRun(store, id, EXPORTERS.pleat)).toBe(whole)

  // These runs call no memory tool, so under a strategy that offers one the build would stop.
  const build = ['dataset', 'build', 'grpo', '--set', 'strategy=append-only', '--out', 'out', '--json']
  const building = started(startPleat(folder, build))
  await until(() => store.db.datasetBuild.count())
  await building.kill()
  expect([await readBuilds(store), existsSync(path.join(folder, 'out'))]).toEqual([[], false])
  expect(JSON.parse((await pleat(folder, build)).stdout)).toMatchObject({
    build: { number: 1 },
    kept: { examples: FEW_RUNS },
  })
})

it.skipIf(onPostgres())('loses nothing to a full disk, in an import or a backup', async () => {
  const { folder, store } = await rig()
  const { id, rubric } = await gradable(store)
  await saveGrade(store, { id, rubric, answers: { tidy: true }, note: 'before' })
  await store.db.$queryRaw`PRAGMA wal_checkpoint(TRUNCATE)`
  writeFileSync(path.join(folder, 'chats.jsonl'), CHATS)
  async function cramped(kilobytes: number, ...args: string[]) {
    const env = { ...process.env, DATABASE_URL: `file:${store.location}` }
    const child = spawn(...withFileLimit(kilobytes, process.execPath, [bundledCli(), ...args]), {
      cwd: folder,
      env,
    })
    child.stdout.resume()
    return Promise.all([text(child.stderr), once(child, 'close').then(([status]) => status)])
  }

  expect(await cramped(1500, 'import', 'chats.jsonl')).toEqual([expect.stringMatching(/disk.*full/), 1])
  const survivors = await wholeRuns(store)
  expect(survivors > 0 && survivors < RUNS).toBe(true)
  expect((await importContent(store, { 'chats.jsonl': CHATS })).imported).toHaveLength(RUNS - survivors)
  expect(await notesOn(store, id)).toEqual(['before'])
  expect(await store.db.$queryRaw`PRAGMA integrity_check`).toEqual([{ integrity_check: 'ok' }])

  await pleat(folder, ['backup', 'backup'])
  const [earlier, files] = [readFileSync(path.join(folder, 'backup')), readdirSync(folder)]
  expect(await cramped(200, 'backup', 'backup')).toEqual([expect.stringMatching(/was not written/), 1])
  expect([readFileSync(path.join(folder, 'backup')).equals(earlier), readdirSync(folder)]).toEqual([
    true,
    files,
  ])
})

it.runIf(onPostgres())(
  'loses nothing when PostgreSQL crashes under a worker and a teacher, or fills its disk',
  async ({ skip }) => {
    const server = (await Postgres.start()) ?? skip()
    onTestFinished(() => server.remove())
    const store = await openStore(await server.create('pleat'))
    onTestFinished(() => closeStore(store))
    const { id, rubric } = await gradable(store)
    const job = await queueImport(store)
    const worker = started(startPleat(testFolder(), ['worker'], { DATABASE_URL: store.location }))
    await until(async () => (await store.db.log.count()) > 2)

    const acknowledged: string[] = []
    const grade = (note: string) =>
      saveGrade(store, { id, rubric, answers: { tidy: true }, note }).then(() => acknowledged.push(note))
    await grade('before')
    const during = Promise.allSettled(['a', 'b', 'c'].map(grade))
    await server.crash()
    const meanwhile = grade('while it was down')
    await server.resume()
    await Promise.all([during, meanwhile])
    await vi.waitUntil(async () => (await age(store)) && (await getJob(store, job)).status === 'done', {
      timeout: 90_000,
      interval: 200,
    })
    expect([worker.child.exitCode, await wholeRuns(store)]).toEqual([null, RUNS])
    await worker.kill()

    await server.crash()
    await server.resume(2048)
    const upload = receiveUpload(store, 'large', 'noise', Readable.from([randomBytes(4e6)]))
    expect(await upload.catch(describeFailure)).toMatch(/disk is full/)
    await grade('on a full disk')
    expect(await notesOn(store, id)).toEqual(expect.arrayContaining(acknowledged))
    expect(await wholeRuns(store)).toBe(RUNS)
  },
)
