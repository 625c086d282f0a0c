import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, it, vi } from 'vitest'
import { shownLog } from '@/server/engine/edits'
import { sketch } from '@/server/engine/testing/sketch'
import { listGrades, saveGrade } from '@/server/grading/grades'
import { delta } from '@/server/inference/testing/scripted-server'
import type { Capture } from '@/server/live/record/proxy'
import { Recorder } from '@/server/live/record/recorder'
import { appendRecords } from '@/server/live/store/records'
import { purgeSecret } from '@/server/purge/purge'
import { Digester } from '@/server/redaction/digests'
import { Secret } from '@/server/redaction/shared/secret'
import { commitRun } from '@/server/store/commit'
import { loadLog } from '@/server/store/log-contents'
import { saveProject } from '@/server/store/projects'
import { EVERY_PROJECT, hasForgottenSecrets, rememberSecret } from '@/server/store/purged/remembered'
import { sourcePathsOf } from '@/server/store/sources'
import { tablesWith } from '@/server/store/testing/tables-with'
import { testStore } from '@/server/store/testing/test-store'
import { loadRun } from '../export'
import { prepareChange } from '../prepare'
import { storeRun } from '../store-run'
import { branchOf, chat, GRADE, importContent, summaryAfter } from '../testing/runs'

const WORD = 'zq81xleakedx7'
const SECRET = `sk/${WORD}"0123456789`

it('a digest finds its text as it is, in JSON three levels deep, and in a URL', () => {
  const digester = new Digester('key')
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme', maxLength: 6 }), fc.string(), (odd, ascii) => {
      const text = `key-${odd}${ascii}%41-end`
      const { find } = digester.searchFor([digester.digestOf(text)])
      const twice = JSON.stringify(JSON.stringify(text))
      for (const spelt of [text, twice, JSON.stringify(twice), encodeURIComponent(text)])
        expect(find(`before ${spelt} after`).size).toBeGreaterThan(0)
      expect(find(`${text.slice(0, -1)}!`).size).toBe(0)
    }),
    { seed: 16, numRuns: 300 },
  )
  expect(new Digester('another').digestOf(SECRET).digest).not.toBe(digester.digestOf(SECRET).digest)
})

it('a log that grows after a purge is the same run, with its work and without the secret', async () => {
  const store = await testStore()
  const log = (steps: number) => JSON.stringify(chat(steps, `the key ${SECRET}`))
  const [{ id } = { id: '' }] = (await importContent(store, { 'run.json': log(3) })).imported
  const branch = await branchOf(store, id, summaryAfter(2, `The key is ${SECRET}.`))
  const target = (await loadLog(store, branch)).events.findIndex(({ kind }) => kind === 'replace')
  await saveGrade(store, { id: branch, target, ...GRADE })
  const exported = await loadRun(store, branch)
  await purgeSecret(store, SECRET)

  const grown = await importContent(store, { 'run.json': gzipSync(log(5)) })
  expect([grown.imported, grown.extended.map((run) => run.id), grown.warnings]).toEqual([[], [id], []])
  expect(JSON.stringify(await loadLog(store, id))).toContain('Step 4 on the key [purged].')
  expect(await listGrades(store, branch)).toMatchObject([{ target }])
  expect(await sourcePathsOf(store, id)).toEqual([])

  // An export from before the purge, a teacher who types it again, and a span.
  expect(await storeRun(store, exported)).toMatchObject({ status: 'duplicate', id: branch })
  const typed = await branchOf(store, id, summaryAfter(4, `It was ${SECRET}.`))
  expect(shownLog(await loadRun(store, typed))).toEqual(await loadLog(store, typed))
  await appendRecords(store, 'otel', new Map([['trace', [{ key: 'span', value: { [SECRET]: SECRET } }]]]))
  expect(await tablesWith(store, WORD)).toEqual([])
})

it('two runs that differed only in secrets stay two, and a name that ends inside one loses it', async () => {
  const store = await testStore()
  const rows = ['one', 'two'].map((which) => ({
    ...chat(2, `the key ${which}-${SECRET}`),
    name: `Fix ${which}-sk/${WORD}…`,
  }))
  const file = { 'runs.jsonl': rows.map((row) => JSON.stringify(row)).join('\n') }
  await importContent(store, file)
  for (const which of ['one', 'two']) await purgeSecret(store, `${which}-${SECRET}`)
  expect((await importContent(store, file)).duplicates).toHaveLength(2)
  expect([await store.db.log.count(), await tablesWith(store, WORD)]).toEqual([2, []])
})

it('a recorder that outlasts a purge goes on with its run, and keeps no piece of a streamed secret', async () => {
  const store = await testStore()
  const recorder = new Recorder(store, () => {})
  const body = (text: string) => ({ bytes: Buffer.from(text), encoding: undefined })
  const messages = [{ role: 'user', content: `Use ${SECRET}.` }]
  async function exchange() {
    const pieces = [`Turn ${messages.length}: ${SECRET.slice(0, 9)}`, SECRET.slice(9)]
    const events = [...pieces.map((content) => delta({ content })), delta({}, 'stop')]
    const stream = `${events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join('')}data: [DONE]\n\n`
    const request = body(JSON.stringify({ model: 'm', messages }))
    const call = { path: '/v1/chat/completions', session: undefined, secrets: [], status: 200, request }
    recorder.add({ ...call, response: body(stream), startTime: 1, endTime: 2 } as Capture)
    await recorder.flush()
    messages.push({ role: 'assistant', content: pieces.join('') }, { role: 'user', content: 'Go on.' })
  }
  await exchange()
  await purgeSecret(store, SECRET)
  await exchange()
  await exchange()
  const [run, ...others] = await store.db.log.findMany()
  const kinds = (await loadLog(store, run!.id)).events.map(({ kind }) => kind)
  expect([others, kinds.join(' ')]).toEqual([[], Array(3).fill('message call message').join(' ')])
  expect([await tablesWith(store, WORD.slice(0, 6)), await tablesWith(store, WORD.slice(6))]).toEqual([
    [],
    [],
  ])
})

it('a log that was read before a purge began is not stored behind its back', async () => {
  const store = await testStore()
  const recorded = { trajectory: sketch('user a1 r1', { name: SECRET }), warnings: [] }
  const prepare = () => prepareChange(store, { runId: 'run', recorded, branches: [], edited: new Set() })
  const { logs } = await prepare()
  await rememberSecret(store.db, store.projectId, SECRET)
  expect(await commitRun(store, { runId: 'run', edition: undefined, logs })).toBe(false)
  await commitRun(store, { runId: 'run', edition: undefined, ...(await prepare()) })
  expect((await loadLog(store, 'run')).header.name).toBe('[purged]')
})

it('a purge reaches another project only if it is for all, and is known only under its key', async () => {
  const store = await testStore()
  const other = { ...store, projectId: (await saveProject(store, 'Other')).id }
  const nameThere = async (text: string) =>
    (await storeRun(other, { trajectory: sketch(text, { name: SECRET }) })).name
  await purgeSecret(store, SECRET)
  expect(await nameThere('first a1')).toBe(SECRET)
  await rememberSecret(store.db, EVERY_PROJECT, SECRET)
  expect([await nameThere('second a2'), await hasForgottenSecrets(store)]).toEqual(['[purged]', false])
  vi.stubEnv('PLEAT_SECRET', 'another machine')
  expect(await hasForgottenSecrets(store)).toBe(true)
})

it('the longest secret is found in Base64', () => {
  const text = Buffer.from(Array.from({ length: 6000 }, (_, at) => (at * at * 31) % 251)).toString('base64')
  const encoded = Buffer.from(`key=${text}`).toString('base64')
  expect(new Secret(text).removeFrom(encoded)).toMatch(/^\w{6}\[purged\]/)
})
