import { sum } from 'd3-array'
import { expect, test } from 'vitest'
import { analyse } from '@/server/engine/analysis'
import { LogBuilder, text, type Header, type Log, type Usage } from '@/server/engine/log'
import { sketch, words } from '@/server/engine/testing/sketch'
import { loadExamples } from '@/server/examples/load'
import { pricesOf, repriceAll } from '@/server/runs/prices'
import { refreshRuns } from '@/server/runs/refresh/refresh'
import type { RunFilter } from '@/server/runs/shared/run-query'
import { storeRun } from '@/server/runs/store-run'
import { loadSkeleton } from '@/server/store/log-contents'
import { listRuns } from '@/server/store/logs'
import { writePrice } from '@/server/store/prices'
import type { Store } from '@/server/store/store'
import { testStore } from '@/server/store/testing/test-store'
import { overviewOf } from './overview'
import { runsBehind } from './runs-behind'
import { callsBehind } from './shared/bill-figure'
import { totalText } from './shared/figure-text'
import { folderOf } from './shared/folder'
import { USAGE_FACETS } from './shared/measures'
import type { ShownFigure } from './shared/shown-figure'
import { billText, causeTexts } from './shared/wording'
import { simulateStored } from './simulate-stored'
import { unsimulatedRuns } from './store/remedy-work'
import { openedFigures } from './testing/opened-figures'

/** For a million tokens: $3 of input, $3.75 and $6 to write for five minutes and an hour, $0.30 to read, $15 of output. */
const SONNET = 'claude-sonnet-4-5'
const LATE = Date.UTC(2026, 2, 1, 23, 55)

const overview = (store: Store, filter: RunFilter = {}) => overviewOf(store, filter, 'folder')
const behind = (store: Store, figure: ShownFigure) =>
  runsBehind(store, { filter: {}, figure, page: 0, pageSize: 9 })
const stored = async (store: Store, trajectory: Log) => (await storeRun(store, { trajectory })).id
const simulated = async (store: Store, filter: RunFilter = {}) => {
  expect(await simulateStored(store, await unsimulatedRuns(store, filter))).toEqual([])
  return overview(store, filter)
}
const near = (values: Record<string, number>) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, expect.closeTo(value, 8)]))

/** Three calls, the last after a pause that crosses midnight and loses the cache, and then a summariser's. */
function pausedSession(header: Partial<Header> = {}, tools: string[] = []): Log {
  const log = new LogBuilder()
  const lane = log.main
  const schemas = tools.map((name) => ({ name, description: words(name.slice(0, 1), 300) }))
  if (tools.length > 0) lane.preamble({ system: 'Be brief.', tools: schemas })
  lane.message({ role: 'user', parts: [text(`Mend ${header.name}`)] })
  const step = (minutes: number, promptTokens: number, cachedTokens: number, file: string) => {
    const usage: Usage = {
      promptTokens,
      cachedTokens,
      cacheWriteTokens: promptTokens - cachedTokens,
      completionTokens: 100,
    }
    const call = {
      type: 'tool_call',
      id: file,
      name: 'Read',
      arguments: JSON.stringify({ file_path: file }),
    } as const
    lane.reply({ time: LATE + minutes * 60_000, model: SONNET, usage }, { parts: [call] })
    lane.message({
      role: 'tool',
      parts: [{ type: 'tool_result', callId: file, content: [text(words('the', 1900))] }],
    })
  }
  step(0, 10_000, 0, '/repo/src/a.ts')
  step(1, 12_000, 10_000, '/elsewhere/b.ts')
  step(20, 14_000, 0, '/repo/c.ts')
  const summariser = log.addLane({ id: 'summariser', kind: 'auxiliary', name: 'Summariser' })
  summariser.message({ role: 'user', parts: [text('Summarise.')] })
  summariser.reply({ model: SONNET, cost: 0.01 }, { parts: [text('Done.')] })
  return log.finish({
    name: 'paused',
    format: 'claude-code',
    fidelity: 'rebuilt',
    extra: { cwd: '/repo/' },
    ...header,
  })
}

test('each dollar of a bill has one cause and one day, and opens the call that spent it', async () => {
  const store = await testStore()
  const id = await stored(store, pausedSession())
  const { total, causes, overTime, groups, calls } = await overview(store)
  expect(causes).toEqual(
    near({
      newInput: 14_000 * 3.75e-6,
      rereading: 22_000 * 0.3e-6,
      expiry: 12_000 * 3.45e-6,
      otherBreaks: 0,
      summarising: 0.01,
      output: 300 * 15e-6,
    }),
  )
  expect(total).toBeCloseTo((await listRuns(store))[0]!.cost!, 8)
  expect(calls).toBe(4)
  expect(groups).toMatchObject([{ key: '/repo', runs: 1, total }])
  expect(overTime?.periods.map(({ from, calls, causes }) => [from, calls, causes.expiry > 0])).toEqual([
    ['2026-03-01', 2, false],
    ['2026-03-02', 2, true],
  ])

  const figure = { kind: 'bill', of: 'expiry' } as const
  expect((await behind(store, figure)).rows).toMatchObject([{ id, value: causes.expiry }])
  expect((await behind(store, { ...figure, to: '2026-03-01' })).total).toBe(0)
  expect((await behind(store, { ...figure, except: { by: 'folder', values: ['/repo'] } })).total).toBe(0)
  const skeleton = await loadSkeleton(store, id)
  const found = callsBehind(skeleton, analyse(skeleton, { prices: await pricesOf(store, skeleton) }), figure)
  expect(found.map(({ call, value }) => [call.number, value])).toEqual([
    [3, expect.closeTo(causes.expiry, 8)],
  ])
})

test('the parts of the windows add up to the prompts, and text counts at each call that sent it', async () => {
  const store = await testStore()
  await stored(store, pausedSession({}, ['Read', 'mcp__db__query', 'mcp__db__insert']))
  const { parts, tools, files, unused } = (await overview(store)).windows
  expect(sum(parts, ({ tokens }) => tokens)).toBeCloseTo(36_000, -1)
  expect(files.map(({ name }) => name)).toEqual(['src/a.ts', '/elsewhere/b.ts'])
  expect(files[0]!.tokens / files[1]!.tokens).toBeCloseTo(2, 2)
  expect(tools).toEqual([
    {
      name: 'Read',
      runs: 1,
      tokens: expect.closeTo(
        sum(files, ({ tokens }) => tokens),
        -1,
      ),
    },
  ])
  const tokensOf = (part: string) => parts.find(({ name }) => name === part)!.tokens
  expect(unused).toEqual([{ name: 'mcp__db', runs: 1, tokens: tokensOf('unusedSchemas') }])
  expect(tokensOf('unusedSchemas') / tokensOf('schemas')).toBeCloseTo(2, 0)
})

test('every figure of the examples is the sum of the runs behind it', async () => {
  const store = await testStore()
  await loadExamples(store)
  const shown = await simulated(store)
  const runs = await listRuns(store)
  expect(shown.total).toBeCloseTo(
    sum(runs, ({ cost }) => cost),
    6,
  )
  expect(sum(shown.windows.parts, ({ tokens }) => tokens)).toBeCloseTo(
    sum(runs, (run) => run.promptTokens),
    -2,
  )
  expect(sum(shown.findings, ({ count }) => count)).toBe(sum(runs, ({ findings }) => findings))
  expect(shown.remedies.length).toBeGreaterThan(1)
  for (const by of USAGE_FACETS) {
    for (const { figure, value, ...said } of openedFigures(await overviewOf(store, {}, by))) {
      const opened = await behind(store, figure)
      expect({
        figure,
        runs: opened.total,
        text: totalText(figure, opened.value, shown.causes),
      }).toMatchObject({ figure, ...said })
      if (value !== undefined) expect(opened.value).toBeCloseTo(value, 8)
    }
  }
})

test('the one-hour cache saves where there was a pause, and is shown to cost more where there was none', async () => {
  const store = await testStore()
  const paused = await stored(store, pausedSession())
  const brisk = await stored(store, sketch('user:5000 a1 r1:500 a2 r2 a3', { model: SONNET }))
  const longCache = async (id: string) =>
    (await simulated(store, { ids: [id] })).remedies.find((remedy) => remedy.id === 'longCache')
  // 14,000 tokens are written at $2.25 more, and 12,000 are read where they were written again.
  expect(await longCache(paused)).toMatchObject({
    saving: expect.closeTo(12_000 * 3.45e-6 - 14_000 * 2.25e-6, 3),
    command: 'ENABLE_PROMPT_CACHING_1H=1 claude',
    risk: { facts: 0, dearerRuns: 0 },
  })
  const dearer = await longCache(brisk)
  expect(dearer).toMatchObject({
    command: null,
    setting: expect.stringContaining('"ttl"'),
    risk: { dearerRuns: 1 },
  })
  expect(dearer!.saving).toBeLessThan(0)
  expect((await behind(store, { kind: 'remedy', id: 'longCache', of: 'loss' })).rows).toMatchObject([
    { id: brisk },
  ])
})

test('only a tool that no run called is dropped, and only a plain name goes into the command', async () => {
  const store = await testStore()
  const id = await stored(store, pausedSession({}, ['Read', 'run', 'Web', '$(reboot)', '--help']))
  const dropping = async () => (await simulated(store)).remedies.find((remedy) => remedy.id === 'dropTools')
  const both = await dropping()
  expect(both?.command?.split(' ').sort()).toEqual(['--disallowedTools', 'Web', 'claude', 'run'])
  // Some 600 tokens are written twice and read once.
  expect(both!.saving / (600 * 7.8e-6)).toBeCloseTo(1, 0)

  const calling = sketch('system user:2000 a1 r1 a2', { model: SONNET })
  Object.assign(calling.events[0]!, { tools: [{ name: 'run' }] })
  await stored(store, calling)
  expect(await dropping()).toMatchObject({ command: 'claude --disallowedTools Web', runs: 1 })
  expect((await behind(store, { kind: 'remedy', id: 'dropTools', of: 'saving' })).rows).toMatchObject([
    { id },
  ])
})

test('remedies are kept until a run grows or a price changes', async () => {
  const store = await testStore()
  const grow = (source: string) => stored(store, sketch(source, { model: SONNET, sourceId: 'one' }))
  await grow('user:5000 a1 r1 a2')
  expect(await overview(store)).toMatchObject({ pendingRuns: 1, simulatedRuns: 0, remedies: [] })
  expect(await simulated(store)).toMatchObject({ pendingRuns: 0, simulatedRuns: 1 })
  expect(await unsimulatedRuns(store, {})).toEqual([])
  await grow('user:5000 a1 r1 a2 r2 a3')
  expect(await overview(store)).toMatchObject({ runs: 1, calls: 3, pendingRuns: 1 })
  const listed = await simulated(store)

  const doubled = { input: 6, output: 30, cacheRead: 0.6, cacheWrite: 7.5, longCacheWrite: 12 }
  await writePrice(store, { model: SONNET, since: '1970-01-01', ...doubled })
  await repriceAll(store, { signal: new AbortController().signal, progress() {} })
  expect(await overview(store)).toMatchObject({ total: expect.closeTo(2 * listed.total!, 8), pendingRuns: 1 })
  expect((await simulated(store)).remedies[0]!.saving).toBeCloseTo(2 * listed.remedies[0]!.saving, 8)
})

test('a run with no price or date is counted, and never as costing nothing', async () => {
  const store = await testStore()
  const bare = sketch('user a1 r1 a2', { model: 'my-own\tmodel', agent: 'a\n"b"' })
  await stored(store, { ...bare, events: bare.events.map(({ time, ...event }) => event) })
  expect(await simulated(store)).toMatchObject({
    runs: 1,
    total: null,
    unpricedCalls: 2,
    overTime: null,
    undated: { runs: 1 },
    groups: [{ key: '(none)', total: null }],
    remedies: [],
    pendingRuns: 0,
  })
  expect((await overviewOf(store, {}, 'agent')).groups[0]?.key).toBe('a\n"b"')

  const billed = sketch('user:99 a1 r1 a2', { model: 'my-own' })
  for (const event of billed.events) if (event.kind === 'call') event.cost = 0.5
  await stored(store, billed)
  const { total, unpricedCalls, causes } = await overview(store)
  expect([total, unpricedCalls]).toEqual([expect.closeTo(1, 8), 2])
  expect(causes.output).toBeGreaterThan(0)
})

test('summaries whose calls the log lacks are counted, since their cost is unknown and not zero', async () => {
  const store = await testStore()
  await stored(store, pausedSession())
  await stored(store, sketch('user a1 r1 replace(a1..r1 -> s1) a2 r2 replace(a2..r2) a3', { model: SONNET }))
  expect(await overview(store)).toMatchObject({ unbilledSummaries: 1, causes: { summarising: 0.01 } })
})

test('a run from before roll-ups is left out and said to be, until it is refreshed', async () => {
  const store = await testStore()
  await stored(store, pausedSession())
  const { total } = await overview(store)
  await store.db.runUsage.deleteMany()
  await store.db.runVersion.updateMany({ data: { analysisVersion: 0 } })
  expect(await overview(store)).toMatchObject({ runs: 0, staleRuns: 1 })
  await refreshRuns(store)
  expect(await overview(store)).toMatchObject({ runs: 1, staleRuns: 0, total })
})

test.each([
  [{ extra: { cwd: '/home/a/repo/.claude/worktrees/fix' } }, '/home/a/repo'],
  [{ extra: { cwd: 'C:\\work\\' } }, 'C:\\work'],
  [{ extra: { cwd: '/' } }, '/'],
  [{ task: 'scikit-learn__scikit-learn-1234', extra: { cwd: '/testbed' } }, 'scikit-learn/scikit-learn'],
  [{ task: '4', extra: { cwd: 4 } }, undefined],
])('the folder of %j is %s', (header, folder) => {
  expect(folderOf({ name: '', format: '', fidelity: 'rebuilt', ...header })).toBe(folder)
})

const FREE = { newInput: 0, rereading: 0, expiry: 0, otherBreaks: 0, summarising: 0, output: 0 }

test('the terms of a bill add up as they are shown', () => {
  expect(causeTexts({ ...FREE, newInput: 1000.334, rereading: 0.333, expiry: 0.333 })).toMatchObject({
    ...{ newInput: '$1,000.34', rereading: '$0.33', expiry: '$0.33', output: '$0.00' },
    total: '$1,001.00',
  })
  expect(causeTexts({ ...FREE, newInput: 0.00124, output: 0.00123 })).toMatchObject({
    newInput: '$0.0013',
    output: '$0.0012',
    total: '$0.0025',
  })
  expect(billText(-1234.5, 'estimated')).toBe('~−$1,235')
})

test('a cause that is rounded down so that the bill adds up is the same behind the click', () => {
  const causes = { ...FREE, newInput: 7.007, expiry: 0.416, output: 2.008 }
  expect(causeTexts(causes).expiry).toBe('$0.41')
  expect(totalText({ kind: 'bill', of: 'expiry' }, 0.416, causes)).toBe('$0.41')
  expect(totalText({ kind: 'bill', of: 'expiry', model: SONNET }, 0.416, causes)).toBe('$0.42')
})

test('the order of a sum does not decide where half a cent goes', () => {
  expect(billText(0.415 - 1e-16)).toBe(billText(0.415 + 1e-16))
})
