import { text as textOf } from 'node:stream/consumers'
import { range } from 'd3-array'
import { beforeEach, describe, expect, it, vi } from 'vitest'
import { appRouter } from '@/server/api/root'
import { answers, scriptedServer } from '@/server/inference/testing/scripted-server'
import { endOf } from '@/server/jobs/queue'
import { testRunner } from '@/server/jobs/testing/test-runner'
import { storeSketch } from '@/server/runs/testing/runs'
import { saveProject } from '@/server/store/projects'
import type { Store } from '@/server/store/store'
import { testStore } from '@/server/store/testing/test-store'
import { exportBank, type BankFile } from './export'
import { answerAgent, recalledOf, retrieve, type Query } from './retrieve'
import { lessonOf } from './shared/lesson'
import { getBank } from './store/banks'
import { purgeFromBanks } from './store/redact'
import { EMBEDDER_DIR, importTexts, useEmbedder } from './testing/banks'
import { bankFile, lessonNamed, TASKS } from './testing/tasks'

const [ORDERS, REVIEWS, FLIGHT] = TASKS as [(typeof TASKS)[0], (typeof TASKS)[0], (typeof TASKS)[0]]

const exported = async (store: Store, file: BankFile, bank?: string) =>
  textOf(exportBank(store, await getBank(store, bank), file))

async function filled() {
  const store = await testStore()
  const report = await importTexts(store, { 'bank.jsonl': bankFile() })
  const api = appRouter.createCaller({ store })
  const recall = async (text: string, more: Partial<Query> = {}) =>
    recalledOf(await retrieve(store, { text, ...more }))
  const titles = async (text: string, more?: Partial<Query>) =>
    (await recall(text, more)).map(({ title }) => title)
  const itemOf = async ({ query }: { query: string }) => api.bank.item({ id: (await recall(query))[0]!.id })
  return { store, api, report, recall, titles, itemOf }
}

describe.skipIf(!EMBEDDER_DIR)('a bank with the local embedder', () => {
  beforeEach(useEmbedder)

  it('retrieves the right item for each paraphrase, and never a task’s own in an evaluation', async () => {
    const { store, report, recall, titles, itemOf } = await filled()
    expect(report).toMatchObject({ records: 8, items: 8, warnings: [], failed: [] })
    for (const { paraphrase, title } of TASKS) expect(await titles(paraphrase)).toEqual([title])
    expect((await recall(ORDERS.query))[0]).toMatchObject({
      ...lessonNamed(ORDERS.title),
      score: 1,
      task: ORDERS.id,
    })
    const scores = (await recall(ORDERS.paraphrase, { k: 50 })).map(({ score }) => score)
    expect(scores).toHaveLength(8)
    expect(scores).toEqual(scores.toSorted((a, b) => b - a))

    const byId = await titles(ORDERS.paraphrase, { k: 50, evaluating: { taskId: ORDERS.id } })
    const byText = await titles(ORDERS.query.toUpperCase(), { k: 50, evaluating: {} })
    for (const found of [byId, byText])
      expect(found.toSorted()).toEqual(
        TASKS.slice(1)
          .map(({ title }) => title)
          .sort(),
      )

    await answerAgent(store, { text: FLIGHT.paraphrase })
    expect([(await itemOf(FLIGHT)).served, (await itemOf(ORDERS)).served]).toEqual([1, 0])
  })

  it('is curated with history, and retrieval follows', async () => {
    const { store, api, titles, itemOf } = await filled()
    const [orders, reviews] = [await itemOf(ORDERS), await itemOf(REVIEWS)]
    const { id } = orders
    await api.bank.enable({ id, enabled: false })
    expect(await titles(ORDERS.query)).toEqual([expect.not.stringMatching(ORDERS.title)])
    await api.bank.enable({ id, enabled: true })

    expect((await api.bank.duplicates({})).groups).toEqual([])
    const lesson = { ...lessonOf(reviews), title: 'Read all pages of the reviews' }
    await api.bank.edit({ id, lesson, base: orders })
    await expect(api.bank.edit({ id, lesson: { ...lesson, title: 'Late' }, base: orders })).rejects.toThrow(
      /Someone has edited/,
    )
    expect((await api.bank.duplicates({})).groups).toMatchObject([
      { item: { id: reviews.id }, twins: [{ id }] },
    ])
    expect(await api.bank.theme({ text: 'read all the reviews' })).toMatchObject([{ id }, { id: reviews.id }])
    await api.bank.grade({ id, score: 2 })
    await api.bank.grade({ id, score: 4, note: 'Better' })
    await appRouter
      .createCaller({ store: { ...store, actor: { id: 'other', name: 'other' } } })
      .bank.grade({ id, score: 5 })
    const curated = await api.bank.item({ id })
    expect(curated.grade).toBe(4.5)
    expect(curated.history.map(({ action }) => action)).toEqual([
      'disable',
      'enable',
      'edit',
      'grade',
      'grade',
      'grade',
    ])
    expect(curated.history[2]).toMatchObject({ before: lessonOf(orders), after: lesson })

    const merged = await api.bank.merge({ id, others: [reviews.id], lesson: lessonNamed('Both') })
    for (const { query } of [ORDERS, REVIEWS]) expect(await titles(query)).toEqual(['Both'])
    expect((await titles(ORDERS.query, { k: 50 })).filter((title) => title === 'Both')).toHaveLength(1)
    for (const { id: taskId } of [ORDERS, REVIEWS])
      expect(await titles('Anything', { k: 50, evaluating: { taskId } })).not.toContain('Both')
    await expect(api.bank.enable({ id, enabled: true })).rejects.toThrow(/was merged into/)
    await api.bank.split({ id: merged.id })
    expect(await titles(REVIEWS.query)).toEqual([REVIEWS.title])

    const elsewhere = { ...store, projectId: (await saveProject(store, 'Other')).id }
    await expect(retrieve(elsewhere, { text: 'a', bank: orders.bankId })).rejects.toThrow(/no bank/)
    expect((await retrieve(elsewhere, { text: 'a' })).matches).toEqual([])
  })

  it('exports the reference’s two files, and reads them back', async () => {
    const { store, api, titles, itemOf } = await filled()
    await importTexts(store, { 'again.jsonl': bankFile([{ ...ORDERS, title: 'A second lesson' }]) })
    expect(await titles(ORDERS.query)).toEqual([ORDERS.title, 'A second lesson'])
    await api.bank.enable({ id: (await itemOf(FLIGHT)).id, enabled: false })
    const files = {
      'm.jsonl': await exported(store, 'records'),
      'm_embeddings.jsonl': await exported(store, 'embeddings'),
    }
    const [records, vectors] = Object.values(files).map((text) =>
      text
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    )
    expect(records![1]).toEqual({
      ...{
        task_id: REVIEWS.id,
        query: REVIEWS.query,
        status: 'fail',
        template_id: 1,
        unparsed: 'It went as it did.',
      },
      memory_items: [
        expect.stringMatching(
          /^# Memory Item 1\n## Title Read every page of reviews\n## Description .+\n## Content .+$/,
        ),
      ],
    })
    expect(new Set(records!.map((record) => record.task_id)).size).toBe(8)
    expect(vectors!.map(({ id, text, embedding }) => [id, text, embedding.length])).toEqual(
      records!.map((record) => [record.task_id, record.query, 384]),
    )

    expect(await importTexts(store, files)).toMatchObject({ records: 0, duplicates: 8 })
    expect(await importTexts(store, files, 'copy')).toMatchObject({
      records: 8,
      reusedVectors: 7,
      warnings: [],
    })
    expect(await titles(REVIEWS.paraphrase, { bank: 'copy' })).toEqual([REVIEWS.title])
    const foreign = JSON.stringify({ id: REVIEWS.id, text: REVIEWS.query, embedding: Array(384).fill(1) })
    const report = await importTexts(store, { ...files, 'm_embeddings.jsonl': foreign }, 'foreign')
    expect(report).toMatchObject({
      reusedVectors: 0,
      warnings: [{ message: expect.stringMatching(/another model/) }],
    })
    expect(await titles(REVIEWS.paraphrase, { bank: 'foreign' })).toEqual([REVIEWS.title])
  })

  it('names each line that it cannot use, and loses nothing when the embedder fails', async () => {
    const store = await testStore()
    const api = appRouter.createCaller({ store })
    await expect(importTexts(store, { 'run.json': '{"messages": []}' })).rejects.toThrow(
      /run.json: It holds no bank record/,
    )
    const lines = [
      bankFile([ORDERS]).trim(),
      '{"query": 1}',
      '{"task_id": 7, "query": "Q\\u0000", "memory_items": "Workflow 1"}',
    ]
    const { warnings } = await importTexts(store, { 'odd.jsonl': lines.join('\n') })
    expect(warnings).toMatchObject([{ line: 2 }, { line: 3, message: expect.stringMatching(/No item/) }])
    expect(await exported(store, 'records')).toContain('"memory_items":["Workflow 1"]')

    vi.stubEnv('PLEAT_EMBEDDER_DIR', 'nowhere')
    await expect(importTexts(store, { 'more.jsonl': bankFile([FLIGHT]) })).rejects.toThrow(
      /nowhere[^]*The records are stored/,
    )
    expect(await api.bank.list({})).toMatchObject([{ records: 3, pending: 2 }])
    useEmbedder()
    expect(recalledOf(await retrieve(store, { text: FLIGHT.paraphrase }))).toMatchObject([
      { title: FLIGHT.title },
    ])
  })

  it('embeds anew for an endpoint, and never mixes two models', async () => {
    const { store, api, titles } = await filled()
    testRunner(store)
    let model: 'down' | 'first' | 'swapped' = 'down'
    const server = await scriptedServer((response) => {
      const input = (server.requests.at(-1)!.body.input ?? []) as string[]
      if (model === 'down') return answers(400, { error: { message: 'No such model' } })(response)
      if (input.some(({ length }) => length > 1000))
        return answers(500, { error: { message: 'input is too large to process' } })(response)
      const data = input.map((text, index) => ({
        index,
        embedding: /phone/.test(text) === (model === 'first') ? [2, 0] : [0, 2],
      }))
      answers(200, { data: data.reverse() })(response)
    })
    const endpoint = await api.endpoints.save({ baseUrl: server.baseUrl, model: 'e', kind: 'openai' })
    const embed = async (embedder: object) => endOf(store, (await api.bank.embed({ embedder })).jobId)

    expect((await embed({ endpoint: endpoint.id })).error).toMatch(/No such model/)
    expect(await titles(FLIGHT.paraphrase)).toEqual([FLIGHT.title])
    model = 'first'
    expect((await embed({ endpoint: endpoint.id, instruction: 'Find it' })).status).toBe('done')
    expect(await titles('A phone '.repeat(500))).toEqual(['Rule out airplane mode'])
    expect(server.requests.at(-1)!.body).toMatchObject({
      model: 'e',
      input: [expect.stringMatching(/^Instruct: Find it\nQuery: A phone/)],
    })
    expect(new Set((await store.db.bankVector.findMany()).map(({ bytes }) => bytes.length))).toEqual(
      new Set([8]),
    )
    model = 'swapped'
    await expect(titles('A phone')).rejects.toThrow(/another model answers to its name/)
    await embed({})
    expect(await titles(FLIGHT.paraphrase)).toEqual([FLIGHT.title])
  })

  it('gives up a secret, with the vectors made from it', async () => {
    const { store, api, titles, itemOf } = await filled()
    const flight = await itemOf(FLIGHT)
    await api.bank.edit({ id: flight.id, lesson: lessonNamed('Avoid Denver'), base: flight })
    const before = await exported(store, 'embeddings')
    expect(await purgeFromBanks(store, (text) => text.replaceAll(/denver/gi, '[purged]'))).toBe(3)
    expect(await exported(store, 'embeddings')).toBe(before.replace(/.*Denver.*\n/, ''))
    expect(await titles(FLIGHT.paraphrase)).toEqual(['Avoid [purged]'])
    expect(JSON.stringify(await api.bank.item({ id: flight.id }))).not.toMatch(/denver/i)
  })

  it('gives up a secret that is in hundreds of changes, verdicts and trial tasks', async () => {
    const { store, itemOf } = await filled()
    const { db, projectId } = store
    const { bankId, id: itemId } = await db.bankItem.findUniqueOrThrow({
      where: { id: (await itemOf(FLIGHT)).id },
    })
    const { id: logId } = await storeSketch(store, 'user a1')
    const [owner, body, numbers] = [{ projectId, actorId: 'local' }, '"Oslo"', range(10, 260)]
    await db.bankTrial.create({ data: { id: 'trial', bankId, ...owner, heading: '{}' } })
    await db.bankTrialTask.createMany({
      data: numbers.map((position) => ({ trialId: 'trial', position, arms: '{}', body })),
    })
    await db.bankChange.createMany({
      data: numbers.map((version) => ({ itemId, version, actorId: 'local', author: 'Ada', body })),
    })
    const verdict = {
      logId,
      ...owner,
      outcome: 'success',
      reason: 'Oslo',
      comparable: true,
      createdAt: new Date(),
    }
    await db.verdict.createMany({ data: numbers.map((judge) => ({ ...verdict, judge: `${judge}` })) })
    const purge = () => purgeFromBanks(store, (text) => text.replaceAll('Oslo', '[purged]'))
    expect([await purge(), await purge()]).toEqual([750, 0])
  })
})
