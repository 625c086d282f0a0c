import { createHash } from 'node:crypto'
import { buffer } from 'node:stream/consumers'
import { expect, it } from 'vitest'
import { memoryFile } from '@/server/formats/testing'
import { storeSketch } from '@/server/runs/testing/runs'
import { keepSource, linkSources, receiveUpload, sourcesOf, sweepSources } from './sources'
import type { Store } from './store'
import { testStore } from './testing/test-store'

const MB = 1_000_000

/** Bytes that do not compress, so that what is stored can be measured. */
const noise = (size: number, seed = 'seed') =>
  createHash('shake128', { outputLength: size }).update(seed).digest()

async function keep(store: Store, runId: string, path: string, content: Uint8Array) {
  const id = await keepSource(store, memoryFile(path, content), runId)
  await store.db.$transaction((tx) => linkSources(tx, runId, [id], false))
}

const storedBytes = async ({ db }: Store) =>
  (await db.sourceChunk.findMany()).reduce((sum, { bytes }) => sum + bytes.length, 0)

it('stores only what a growing file has gained, and reads any range of it back', async () => {
  const store = await testStore()
  const { id } = await storeSketch(store, 'user a1')
  const content = noise(2.5 * MB)
  for (const size of [1000, 1.2 * MB, 1.2 * MB, 1.3 * MB, content.length]) {
    await keep(store, id, 'live.jsonl', content.subarray(0, size))
  }
  expect(await storedBytes(store)).toBeLessThan(content.length * 1.01)

  const sources = await sourcesOf(store, id)
  expect(sources.map(({ path, size }) => [path, size])).toEqual([['live.jsonl', content.length]])
  for (const [start, end] of [
    [0, content.length],
    [990, 1010],
    [MB, 2.4 * MB],
    [5, 5],
  ]) {
    expect((await buffer(sources[0]!.read(start, end))).equals(content.subarray(start, end))).toBe(true)
  }
})

it('stores little of a long passage that a file repeats', async () => {
  const store = await testStore()
  const { id } = await storeSketch(store, 'user a1')
  const lines = Array.from({ length: 8 }, (_, line) => [
    noise(100 + line, `line ${line}`),
    Buffer.from(`${noise(MB, 'image').toString('base64')}\n`),
  ])
  const content = Buffer.concat(lines.flat())
  await keep(store, id, 'images.jsonl', content)
  expect(await storedBytes(store)).toBeLessThan(content.length / 3)
  const [source] = await sourcesOf(store, id)
  expect((await buffer(source!.read())).equals(content)).toBe(true)
})

it('shares the bytes of a copy, and drops those of a file that was rewritten', async () => {
  const store = await testStore()
  const [a, b] = [await storeSketch(store, 'user a1'), await storeSketch(store, 'other a1')]
  await keep(store, a.id, 'run.traj', noise(50_000, 'old'))
  await keep(store, a.id, 'run.traj', noise(60_000))
  await keep(store, b.id, 'copy.traj', noise(60_000))
  expect(await storedBytes(store)).toBeLessThan(61_000)
  const [copy] = await sourcesOf(store, b.id)
  expect(copy!.path).toBe('copy.traj')
  expect(await buffer(copy!.read())).toEqual(noise(60_000))
})

it('sweeps an old upload, and neither a new one nor a kept source', async () => {
  const store = await testStore()
  await keepSource(store, memoryFile('kept', 'a'))
  await receiveUpload(store, 'old', 'old', memoryFile('old', 'b').raw())
  await store.db.source.updateMany({ data: { createdAt: new Date(0) } })
  await receiveUpload(store, 'new', 'new', memoryFile('new', 'c').raw())
  await sweepSources(store)
  expect((await store.db.source.findMany()).map(({ path }) => JSON.parse(path)).sort()).toEqual([
    'kept',
    'new',
  ])
  expect(await store.db.sourceChunk.count()).toBe(2)
})
