import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { text } from 'node:stream/consumers'
import { promisify } from 'node:util'
import { expect, it, onTestFinished, vi } from 'vitest'
import { listen } from '@/server/api/http/server'
import { jsonl } from '@/server/formats/testing'
import { runRows } from '@/server/runs/read'
import { chat } from '@/server/runs/testing/runs'
import { loadLog } from '@/server/store/log-contents'
import { testFolder, testStore } from '@/server/store/testing/test-store'
import { packageRoot } from '@/server/system/folders'
import { pleat, startPleat } from './testing/pleat'

function folderWith(files: Record<string, string | object[]>) {
  const folder = testFolder()
  for (const [name, content] of Object.entries(files)) {
    writeFileSync(path.join(folder, name), typeof content === 'string' ? content : jsonl(content))
  }
  return folder
}

const manyChats = (count: number) => Array.from({ length: count }, (_, row) => chat(10, `bug ${row}`))

it('imports what it can, fails for the rest, and lists and exports the result', async () => {
  const folder = folderWith({ 'a.jsonl': [chat(3, 'x', { ticket: 'T-1' })], 'bad.json': 'Not JSON' })
  const result = await pleat(folder, [
    'import',
    'bad.json',
    'a.jsonl',
    'gone',
    '--column',
    'task=ticket',
    '--json',
  ])
  const { imported, failed, duplicates } = JSON.parse(result.stdout)
  expect([result.status, imported.length, duplicates]).toEqual([1, 1, []])
  expect(failed).toMatchObject([
    { path: 'bad.json' },
    { path: 'gone', error: 'There is no such file or folder.' },
  ])
  expect(result.stderr).toMatch(/^bad\.json: error: .*\ngone: error: .*\n$/)

  const [{ id, name }] = imported
  const listed = await pleat(folder, ['list', '--json'])
  expect(JSON.parse(listed.stdout)).toMatchObject([
    { id, name, format: 'openai', modelCalls: 3, task: 'T-1' },
  ])
  const exported = await pleat(folder, ['export', id, '--to', 'pleat'])
  const converted = await pleat(folder, ['convert', 'a.jsonl', '--to', 'pleat', '--column', 'task=ticket'])
  expect(JSON.parse(exported.stdout)).toEqual(JSON.parse(converted.stdout))
})

it('inspects without a database, and lets no control character reach the terminal', async () => {
  const model = 'm\u001b]0;title\u0007\u009b2J\u202e'
  const folder = folderWith({ 'a.jsonl': [chat(2, 'x', { model })] })
  const [json, readable] = await Promise.all([
    pleat(folder, ['inspect', 'a.jsonl', '--json']),
    pleat(folder, ['inspect', 'a.jsonl']),
  ])
  expect(JSON.parse(json.stdout)).toMatchObject({
    format: 'openai',
    trajectories: [{ model, modelCalls: 2, toolCalls: 2, recorded: { promptTokens: null } }],
  })
  expect(readable.stdout).toMatch(/Model calls +2\n[^]*Peak tokens +~\d+\n/)
  expect(json.stdout + readable.stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u)
  expect(existsSync(path.join(folder, 'data'))).toBe(false)
})

it.each([
  [['nonsense'], {}, 2, /unknown command/],
  [['import'], {}, 2, /missing required argument/],
  [['import', 'a', '--column', 'colour=red'], {}, 2, /field=name/],
  [['convert', 'a', '--to', 'xml'], {}, 2, /--to takes one of pleat/],
  [['serve'], { PORT: 'eighty' }, 2, /A port is a number/],
  [['inspect', 'gone', '--json'], {}, 1, /^gone: error: There is no such file/],
  [['export', 'none'], {}, 1, /^There is no run or branch none\.\n$/],
  [
    ['list', '--json'],
    { DATABASE_URL: 'mysql://localhost/x' },
    1,
    /mysql:? URL, and Pleat stores its data in SQLite or PostgreSQL/,
  ],
])('answers %j on standard error alone', async (args, env, status, message) => {
  const result = await pleat(testFolder(), args, env)
  expect(result).toEqual({ status, stdout: '', stderr: expect.stringMatching(message) })
  expect(result.stderr).not.toMatch(/^\s+at /m)
})

// Its output closes only once the process that it started for the import has ended too.
it('says that a port is in use, and leaves no process behind', async () => {
  const { server, port } = await listen(0, () => {})
  onTestFinished(() => void server.close())
  const result = await pleat(testFolder(), ['serve', '.', '--port', `${port}`])
  expect(result).toMatchObject({
    status: 1,
    stderr: `Port ${port} is in use. Choose another with --port or PORT.\n`,
  })
})

it('writes all of a large output, and ends quietly if the reader leaves', async () => {
  const folder = folderWith({ 'a.jsonl': manyChats(100) })
  expect((await pleat(folder, ['convert', 'a.jsonl'])).stdout.split('\n')).toHaveLength(101)

  const child = startPleat(folder, ['convert', 'a.jsonl'])
  child.stdout.once('data', () => child.stdout.destroy())
  expect(await Promise.all([text(child.stderr), once(child, 'exit')])).toEqual(['', [0, null]])
})

it('stores each run once when two processes start on an empty folder', async () => {
  const folder = folderWith({ 'a.jsonl': manyChats(10) })
  const results = await Promise.all([1, 2].map(() => pleat(folder, ['import', 'a.jsonl', '--json'])))
  expect(results.map(({ status, stderr }) => [status, stderr])).toEqual([
    [0, ''],
    [0, ''],
  ])
  expect(results.flatMap(({ stdout }) => JSON.parse(stdout).imported)).toHaveLength(10)
})

it('leaves only whole runs when it is killed, and a second import adds the rest', async () => {
  const folder = folderWith({ 'a.jsonl': manyChats(30) })
  const store = await testStore(path.join(folder, 'data'))
  const child = startPleat(folder, ['import', 'a.jsonl'])
  await vi.waitFor(async () => expect(await store.db.log.count()).toBeGreaterThan(2), {
    timeout: 60_000,
    interval: 5,
  })
  child.kill('SIGKILL')
  await once(child, 'close')

  const survivors = await runRows(store)
  expect(survivors.length).toBeLessThan(30)
  for (const { id } of survivors) expect((await loadLog(store, id)).events).toHaveLength(32)
  const { imported, duplicates } = JSON.parse((await pleat(folder, ['import', 'a.jsonl', '--json'])).stdout)
  expect([imported.length, duplicates.length]).toEqual([30 - survivors.length, survivors.length])
})

it('reads relative paths from where `npm run pleat` was typed', async () => {
  const cwd = folderWith({ 'a.jsonl': [chat(1)] })
  const args = ['--prefix', packageRoot(), 'run', '-s', 'pleat', '--', 'inspect', 'a.jsonl', '--json']
  const { stdout } = await promisify(execFile)('npm', args, { cwd })
  expect(JSON.parse(stdout).trajectories).toHaveLength(1)
})
