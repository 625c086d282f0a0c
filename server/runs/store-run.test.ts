import fc from 'fast-check'
import { describe, expect, it } from 'vitest'
import { estimateTokens } from '@/server/common/tokens'
import { LogBuilder, measure, text, type Part } from '@/server/engine/log'
import { sketch, steps } from '@/server/engine/testing/sketch'
import { loadLog, loadSkeleton } from '@/server/store/log-contents'
import { getLog } from '@/server/store/logs'
import { onPostgres, testStore } from '@/server/store/testing/test-store'
import { runRows } from './read'
import { sparklineOf } from './sparkline'
import { storeRun } from './store-run'
import { storeSketch } from './testing/runs'

const HEADER = { name: 'run', format: 'test', fidelity: 'rebuilt' } as const

describe('a stored run', () => {
  it('comes back exactly, whatever its texts hold', async () => {
    const store = await testStore()
    const unit = fc.constantFrom(
      'a',
      '\0',
      '\ud800',
      '\udc00',
      '"',
      '\n',
      '😀',
      'f'.repeat(64),
      'long '.repeat(60),
    )
    const property = fc.asyncProperty(fc.array(fc.string({ unit }), { minLength: 1 }), async (texts) => {
      const log = new LogBuilder()
      for (const value of texts) {
        const parts: Part[] = [text(value), { type: 'image', data: value }]
        log.main.message({
          id: value,
          role: 'user',
          parts,
          extra: JSON.parse(`{"__proto__":${JSON.stringify(value)}}`),
        })
      }
      const trajectory = log.finish({
        ...HEADER,
        name: `a\0b${texts[0]}`,
        sourceId: crypto.randomUUID(),
        extra: { texts },
      })
      const { id } = await storeRun(store, { trajectory })
      const loaded = await loadLog(store, id)
      expect(loaded.header).toEqual(trajectory.header)
      expect(JSON.stringify(loaded.events)).toBe(JSON.stringify(trajectory.events))
      expect((await getLog(store, id)).name).toMatch(/^a\uFFFDb/)
    })
    await fc.assert(property, { seed: 7, numRuns: 25 })
  })

  it('has its skeleton and the figures of its row', async () => {
    const store = await testStore()
    const source = `system user ${steps(1, 20, 10, 200)} replace(a1..r18 -> s1) ${steps(21, 60)}`
    const { id } = await storeSketch(store, source, { outcome: 'success', model: 'm' })
    expect(await loadSkeleton(store, id)).toEqual(measure(sketch(source, { model: 'm' }), estimateTokens))
    const [row] = await runRows(store)
    expect(row).toMatchObject({
      id,
      modelCalls: 60,
      toolCalls: 60,
      compactions: 1,
      cacheBreaks: 1,
      outcome: 'success',
    })
    expect(row).toMatchObject({ promptSource: 'estimated', cost: null, reward: null, example: false })
    expect(row!.sparkline).toHaveLength(48)
    expect(Math.max(...row!.sparkline)).toBe(row!.peakTokens)
  })

  it('shares a repeated image or text with other items and runs', async () => {
    const store = await testStore()
    for (const task of ['one', 'two']) {
      const log = new LogBuilder()
      const parts: Part[] = [text('long '.repeat(300)), { type: 'image', data: 'AAAA'.repeat(1000) }]
      for (let copy = 0; copy < 40; copy++) log.main.message({ role: 'user', parts })
      await storeRun(store, { trajectory: log.finish({ ...HEADER, task }) })
    }
    expect([await store.db.log.count(), await store.db.text.count()]).toEqual([2, 2])
  })

  it('is not seen from another project', async () => {
    const store = await testStore()
    const { id } = await storeSketch(store, 'user a1')
    const other = { ...store, projectId: 'other' }
    await expect(loadLog(other, id)).rejects.toThrow(`There is no run or branch ${id}.`)
    await expect(loadSkeleton(other, id)).rejects.toThrow(/There is no run/)
    expect((await storeSketch(other, 'user a1')).status).toBe('imported')
  })

  it.skipIf(onPostgres())('is absent if its last write fails', async () => {
    const store = await testStore()
    await store.db
      .$executeRaw`CREATE TRIGGER fault BEFORE INSERT ON LogIdentity BEGIN SELECT RAISE(ABORT, 'fault'); END`
    await expect(storeSketch(store, 'user a1')).rejects.toThrow()
    expect([await store.db.log.count(), await store.db.logPage.count()]).toEqual([0, 0])
  })
})

describe('a second version of a run', () => {
  const SHORT = 'system user a1 r1 a2'
  const LONG = `${SHORT} r2 a3`
  const HUGE = `user ${steps(1, 80)}`
  const [one, two] = [{ sourceId: 'one' }, { sourceId: 'two' }]

  it.each([
    ['the same', SHORT, {}, SHORT, { name: 'renamed' }, 'duplicate'],
    ['longer', SHORT, {}, LONG, {}, 'extended'],
    ['shorter', LONG, {}, SHORT, {}, 'duplicate'],
    ['longer, past the indexed marks', HUGE, {}, `${HUGE} a81`, {}, 'extended'],
    ['shorter, past the indexed marks', `${HUGE} a81`, {}, HUGE, {}, 'duplicate'],
    ['different past the indexed marks', `${HUGE} a81`, {}, `${HUGE} a82`, {}, 'imported'],
    ['another last reply', SHORT, {}, 'system user a1 r1 a9 r9', {}, 'imported'],
    ['the same messages under a mask', LONG, {}, `${SHORT} r2 mask(r1) a3`, {}, 'imported'],
    ['another attempt', SHORT, { attempt: '1' }, LONG, { attempt: '2' }, 'imported'],
    ['another model', SHORT, { model: 'x' }, SHORT, { model: 'y' }, 'imported'],
    ['a fork with its own id', SHORT, one, LONG, two, 'imported'],
    ['rewritten under the same id', SHORT, one, 'system user a1 r1:50 a2 r2', one, 'imported'],
    ['unrelated, under an id that is reused', SHORT, one, 'system other a7 r7 a8 r8', one, 'imported'],
  ])('that is %s', async (_, first, firstHeader, second, secondHeader, status) => {
    const store = await testStore()
    const a = await storeSketch(store, first, firstHeader)
    const b = await storeSketch(store, second, secondHeader)
    expect([b.status, b.id === a.id]).toEqual([status, status !== 'imported'])
    const kept = status === 'extended' ? sketch(second, secondHeader) : sketch(first, firstHeader)
    expect(await loadLog(store, a.id)).toEqual(kept)
  })

  it('finishes a step that was still being written', async () => {
    const store = await testStore()
    const version = (parts: Part[], completionTokens: number) => {
      const log = new LogBuilder()
      log.main.message({ role: 'user', parts: [text('Go.')] })
      log.main.reply({ usage: { promptTokens: 9, completionTokens } }, { parts })
      return storeRun(store, { trajectory: log.finish(HEADER) })
    }
    const thought: Part = { type: 'reasoning', text: 'Hmm.' }
    const results = [
      await version([thought], 1),
      await version([thought, text('Done.')], 1),
      await version([thought, text('Done.')], 5),
    ]
    expect(results.map(({ status }) => status)).toEqual(['imported', 'extended', 'extended'])
    expect((await getLog(store, results[0]!.id)).revision).toBe(3)
  })

  it('updates the outcome, which then outlasts a version without one', async () => {
    const store = await testStore()
    const { id } = await storeSketch(store, SHORT)
    expect(await storeSketch(store, SHORT, { outcome: 'failure', reward: 0 })).toMatchObject({
      status: 'duplicate',
      updated: true,
    })
    expect(await storeSketch(store, SHORT)).toMatchObject({ updated: false })
    await storeSketch(store, LONG)
    expect(await getLog(store, id)).toMatchObject({ outcome: 'failure', reward: 0, modelCalls: 3 })
  })

  it('brings back a deleted run', async () => {
    const store = await testStore()
    const { id } = await storeSketch(store, SHORT)
    await store.db.log.updateMany({ data: { deletedAt: new Date() } })
    expect(await runRows(store)).toEqual([])
    expect(await storeSketch(store, SHORT)).toMatchObject({ id, status: 'imported' })
    expect(await runRows(store)).toHaveLength(1)
  })

  it('leaves one run, the longest, when writers race', async () => {
    const store = await testStore()
    await Promise.all([SHORT, SHORT, SHORT].map((source) => storeSketch(store, source)))
    await Promise.all([`${LONG} r3 a4`, LONG, `${SHORT} r2`].map((source) => storeSketch(store, source)))
    expect(await runRows(store)).toMatchObject([{ modelCalls: 4 }])
  })
})

it('draws a sparkline that keeps a lone peak', () => {
  const sizes = Array.from({ length: 5000 }, (_, index) => (index === 4321 ? 9000 : 10))
  expect(sparklineOf(sizes).filter((size) => size !== 10)).toEqual([9000])
  expect(sparklineOf([3, 1, 2])).toEqual([3, 1, 2])
})
