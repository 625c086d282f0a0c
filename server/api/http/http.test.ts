import { request, type IncomingMessage } from 'node:http'
import { describe, expect, it, onTestFinished, vi } from 'vitest'
import { LogBuilder, labelsFrom, labelsOf, skeletonFrom, unpackSkeleton } from '@/server/engine/log'
import { sketch } from '@/server/engine/testing/sketch'
import { GrowingRun } from '@/server/runs/follow/growing-run'
import { steps } from '@/server/engine/testing/sketch'
import { EXPORTERS } from '@/server/formats/exporters/registry'
import { endOf } from '@/server/jobs/queue'
import { testRunner } from '@/server/jobs/testing/test-runner'
import { contentsOf, type ShownImage } from '@/server/runs/contents'
import { exportRun } from '@/server/runs/export'
import { runRows } from '@/server/runs/read'
import { storeRun } from '@/server/runs/store-run'
import { chat, storeSketch } from '@/server/runs/testing/runs'
import { loadSkeleton } from '@/server/store/log-contents'
import { testStore } from '@/server/store/testing/test-store'
import { sendExport } from './export'
import { sendImage } from './images'
import { withParts } from './parts'
import { listen } from './server'
import { receiveFiles } from './uploads'

const at = (path: string, init?: RequestInit) => new Request(`http://localhost${path}`, init)

async function serving() {
  const store = await testStore()
  const { server, port } = await listen(
    0,
    withParts(store, (_, response) => response.end('The app')),
  )
  onTestFinished(() => void server.close().closeAllConnections())
  return { store, port, url: `http://127.0.0.1:${port}` }
}

describe('the server', () => {
  it.each([
    [{}, 200],
    [{ host: 'localhost:8080', origin: 'http://localhost:8080' }, 200],
    [{ 'sec-fetch-site': 'cross-site', 'sec-fetch-mode': 'navigate' }, 200],
    [{ host: 'localhost.example.com' }, 403],
    [{ origin: 'https://example.com' }, 403],
    [{ origin: 'http://127.0.0.1:1' }, 403],
    [{ origin: 'null' }, 403],
    [{ 'sec-fetch-site': 'cross-site', 'sec-fetch-mode': 'no-cors' }, 403],
  ])('answers the headers %j with %i', async (headers, status) => {
    const { port } = await serving()
    const response = await new Promise<IncomingMessage>((resolve) =>
      request({ host: '127.0.0.1', port, headers }, resolve).end(),
    )
    expect(response.statusCode).toBe(status)
    expect(response.headers['content-security-policy']).toMatch(/^default-src 'self';/)
    expect(response.headers['content-security-policy']).not.toMatch(/http|\*|eval/)
  })

  it('sends the stored skeleton, and again only when it has changed', async () => {
    const { store, url } = await serving()
    const { id } = await storeSketch(store, 'user a1 r1')
    const first = await fetch(`${url}/api/runs/${id}/skeleton`)
    expect(first.headers.get('content-encoding')).toBe('gzip')
    expect(unpackSkeleton(await first.json())).toEqual(await loadSkeleton(store, id))

    const again = () => fetch(first.url, { headers: { 'if-none-match': first.headers.get('etag')! } })
    expect((await again()).status).toBe(304)
    await storeSketch(store, 'user a1 r1 a2')
    expect((await again()).status).toBe(200)

    const labels = await fetch(`${url}/api/runs/${id}/labels`, { headers: { 'accept-encoding': 'identity' } })
    expect((await labels.json())[0]).toMatch(/^user user/)
    expect((await fetch(`${url}/api/runs/none/labels`)).status).toBe(404)
  })

  it('sends the tail of a growing run with its skeleton and labels', async () => {
    const { store, url } = await serving()
    const { id } = await storeSketch(store, 'user a1 r1')
    const run = (await GrowingRun.of(store, id))!
    await run.extend(store, { log: sketch('user a1 r1'), warnings: [], source: {} })
    await run.append(store, { log: sketch('user a1 r1 a2'), source: {} })
    const skeleton = skeletonFrom(await (await fetch(`${url}/api/runs/${id}/skeleton`)).json())
    expect(skeleton.events.map(({ kind }) => kind).join(' ')).toBe(
      'message call message message call message',
    )
    const labels = await fetch(`${url}/api/runs/${id}/labels`, { headers: { 'accept-encoding': 'identity' } })
    expect(labelsFrom(await labels.json())).toEqual(labelsOf(sketch('user a1 r1 a2')))
  })
})

describe('an upload', () => {
  it('is one import job, with paths and columns, and leaves only the sources of its runs', async () => {
    const store = await testStore()
    testRunner(store)
    const body = new FormData()
    body.append('file', new Blob([JSON.stringify(chat(2, 'x', { ticket: 'T-1' }))]), 'día 1/run.json')
    body.append('file', new Blob(['notes '.repeat(400_000)]), 'día 1/notes.txt')
    body.append('file', new Blob([]), 'empty.json')
    const response = await receiveFiles(
      store,
      at('/api/uploads?column=task=ticket', { method: 'POST', body }),
      {},
    )
    const { jobId } = await response.json()
    const { result, progress } = await endOf(store, jobId)
    expect(result).toMatchObject({
      imported: [{ path: 'día 1/run.json' }],
      skipped: [{ path: 'día 1/notes.txt' }],
      failed: [{ path: 'empty.json' }],
    })
    expect(progress!.done).toBe(progress!.total)
    expect(await runRows(store)).toMatchObject([{ task: 'T-1' }])
    await vi.waitFor(async () => expect(await store.db.sourceChunk.count()).toBe(1), 30_000)
  })

  const FORM = 'multipart/form-data; boundary=b'
  const PART = '--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'
  const dropped = () => {
    const pieces = [PART, 'x'.repeat(2_000_000)]
    return new ReadableStream({
      pull: (stream) =>
        pieces.length > 0 ? stream.enqueue(Buffer.from(pieces.shift()!)) : stream.error(new Error('aborted')),
    })
  }

  it.each([
    ['is not a form', 'application/json', () => '{}', /multipart/],
    ['has no file', FORM, () => '--b--\r\n', /no file/],
    ['is cut off', FORM, () => `${PART}{"messages"`, /cut off/],
    ['loses its connection', FORM, dropped, /cut off/],
  ])('that %s is refused, and leaves nothing', async (_, type, body, cause) => {
    const store = await testStore()
    const init = { method: 'POST', body: body(), headers: { 'content-type': type }, duplex: 'half' }
    await expect(receiveFiles(store, at('/api/uploads', init), {})).rejects.toThrow(cause)
    expect([await store.db.source.count(), await store.db.job.count()]).toEqual([0, 0])
  })
})

it.each([
  ['\x89PNG\r\n\x1a\n', 'image/png'],
  ['<svg><script>alert(1)</script></svg>', 'application/octet-stream'],
])('serves the image %j as %s, whatever the log calls it', async (content, type) => {
  const store = await testStore()
  const bytes = Buffer.from(content, 'latin1')
  const log = new LogBuilder()
  log.main.message({
    role: 'user',
    parts: [{ type: 'image', mediaType: 'text/html', data: bytes.toString('base64') }],
  })
  const { id } = await storeRun(store, {
    trajectory: log.finish({ name: '', format: 'test', fidelity: 'rebuilt' }),
  })
  const [{ parts }] = (await contentsOf(store, id, [0])) as unknown as [{ parts: [ShownImage] }]
  const response = await sendImage(store, at(parts[0].src!), { hash: parts[0].src!.slice(-64) })
  expect(response.headers.get('content-type')).toBe(type)
  expect(Buffer.from(await response.arrayBuffer())).toEqual(bytes)
})

it('leaves the export of a large run to a job, and keeps nothing of it', async () => {
  const store = await testStore()
  testRunner(store)
  const { id } = await storeSketch(store, `user ${steps(1, 350, 1, 1)}`)
  const response = await sendExport(store, at('/?to=openai'), { id })
  expect(await response.text()).toBe(await exportRun(store, id, EXPORTERS.openai))
  expect([await store.db.job.count(), await store.db.source.count()]).toEqual([1, 0])
})

it('exports a run as a download with a harmless name', async () => {
  const store = await testStore()
  const { id } = await storeSketch(store, 'user a1', { name: '../a "b"\r\nc' })
  const response = await sendExport(store, at('/?to=pleat'), { id })
  expect(response.headers.get('content-disposition')).toBe('attachment; filename="a-b-c.pleat.json"')
  expect((await response.json()).trajectory.events).toHaveLength(3)
  await expect(sendExport(store, at('/?to=constructor'), { id })).rejects.toThrow(/Pleat exports to pleat/)
})
