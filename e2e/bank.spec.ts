import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text as textOf } from 'node:stream/consumers'
import { LogBuilder, text } from '@/server/engine/log'
import { bankFile, lessonNamed, TASKS } from '../server/bank/testing/tasks'
import { expect, expectAccessible, importLog, menuItem, test } from './fixtures'

function sum(name: string, question: string, referenceAnswer: string) {
  const log = new LogBuilder()
  log.main.preamble({ system: 'Be brief.' })
  log.main.message({ role: 'user', parts: [text(question)] })
  log.main.reply({}, { parts: [text('No idea.')] })
  return log.finish({
    name,
    sourceId: name,
    task: name,
    format: 'test',
    fidelity: 'rebuilt',
    outcome: 'failure',
    referenceAnswer,
  })
}

/** Fixed replies, so that memory makes a difference: it answers only when it is shown a lesson. */
async function fixedModel() {
  const server = createServer(async (request, response) => {
    const asked = await textOf(request)
    const title = asked.includes('It is 42') ? 'Add the numbers up' : 'Add up the numbers'
    const reply = asked.includes('You decide whether')
      ? { reason: 'It gave up.', verdict: 'failure' }
      : asked.includes('Write your analysis') && { analysis: 'It did not try.', items: [lessonNamed(title)] }
    const content = reply ? JSON.stringify(reply) : asked.includes('Lesson 1') ? 'It is 42.' : 'No idea.'
    const chunk = { choices: [{ index: 0, delta: { content }, finish_reason: 'stop' }] }
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${JSON.stringify(chunk)}\n\n`)
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
}

test('lessons are imported, drawn, curated, retrieved and tried', async ({ page, pleat }) => {
  test.skip(!process.env.PLEAT_EMBEDDER_DIR, 'the embedding model is not available')
  const mark = crypto.randomUUID().slice(0, 8)
  await importLog(pleat, sum(`${mark}-1`, 'What is 40 plus 2?', '42'))
  await importLog(pleat, sum(`${mark}-2`, 'What is 30 plus 12?', '42'))
  const endpoint = { name: mark, baseUrl: await fixedModel(), model: 'fixed', kind: 'openai' }
  expect((await page.request.post('/api/trpc/endpoints.save', { data: endpoint })).ok()).toBe(true)
  const button = (name: string) => page.getByRole('button', { name, exact: true })
  const tab = (name: string) => page.getByRole('tab', { name }).click()
  const job = page.getByRole('region', { name: 'Job' })
  const panel = page.getByRole('complementary', { name: 'Item' })
  async function learn(way: string) {
    await button('Learn from runs').click()
    await page.getByRole('radio', { name: way }).check()
    await page.getByRole('searchbox', { name: 'Runs' }).fill(mark)
    await page.getByRole('combobox', { name: 'Endpoint' }).selectOption({ label: mark })
    await expect(page.getByRole('status', { name: 'Estimate' })).toContainText(/^2 runs/)
    await button('Start').click()
  }

  await page.goto('/bank')
  await button('More').click()
  await menuItem(page, 'Make a bank').click()
  await page.getByRole('dialog').getByLabel('Name').fill(mark)
  await button('Make it').click()
  await expect(page).toHaveURL(/bank=/)
  await expect(page.getByText('This bank has no lessons yet')).toBeVisible()
  const buffer = Buffer.from(`${bankFile(TASKS.slice(0, 3))}{"query": 1}\n`)
  await page
    .locator('input[type=file]')
    .setInputFiles({ name: 'shop.jsonl', mimeType: 'application/jsonl', buffer })
  await expect(job).toContainText(/Imported 3 records with 3 items.*shop.jsonl:4: Skipped/, {
    timeout: 60_000,
  })

  await tab('Playground')
  await page.getByRole('textbox', { name: 'Task', exact: true }).fill(TASKS[2]!.paraphrase)
  await button('Retrieve').click()
  await page
    .getByRole('region', { name: 'Retrieved 1' })
    .getByRole('link', { name: TASKS[2]!.title })
    .click({ timeout: 60_000 })
  await panel.getByRole('button', { name: 'Edit' }).click()
  await panel.getByLabel('Title').fill('<b>Read the fare rules</b>')
  await button('Save').click()
  await expect(page.getByRole('region', { name: 'Retrieved 1' })).toContainText('<b>Read the fare rules</b>')
  await panel.getByRole('button', { name: 'very useful' }).click()
  await expect(panel.getByRole('list', { name: 'History' })).toContainText(/edited it.*graded it 5/s)
  await expectAccessible(page)
  const queried = await page.request.post(`/api/v1/banks/${mark}/query`, {
    data: { text: TASKS[2]!.paraphrase },
  })
  expect(await queried.json()).toMatchObject([{ title: '<b>Read the fare rules</b>', task: TASKS[2]!.id }])
  await panel.getByRole('button', { name: 'Close' }).click()

  await learn('Judge')
  await expect(job).toContainText('right on 100.0% of 2 recorded outcomes')
  await expect(page.getByRole('table', { name: 'Verdicts' })).toContainText('It gave up.')
  await learn('Extract')
  await expect(job).toContainText('Drew 2 items from 2 runs')
  await expect(page.getByRole('table', { name: 'Items' }).getByText('near-duplicate')).toHaveCount(2)

  await learn('Stream')
  await expect(job).toContainText('Drew lessons from 2 of 2 tasks')
  await expect(page.getByText('solved 2/2 with memory · 0/2 with none')).toBeVisible()
  await expect(page.getByRole('region', { name: 'With no memory' })).toContainText('No idea.')
  await expect(page.getByRole('region', { name: 'Lessons drawn' })).toContainText('Add the numbers up')
  await expectAccessible(page)
  const trial = page.url()
  await page.getByRole('region', { name: 'With memory' }).getByRole('link').click()
  await page.getByRole('button', { name: /^Lessons.*Add up the numbers.*\+\d+/ }).click()
  await expect(page.getByText(/They add ~\d+ tokens to each later call/)).toBeVisible()
  await page.goto(trial)
  await page.getByRole('link', { name: 'Compare the two arms' }).click()
  await expect(page.getByRole('button', { name: '2 tasks flipped in memory' })).toBeVisible()

  await page.goto(trial)
  await tab('Duplicates')
  await button('Merge these 4').click()
  await page.getByRole('dialog').getByLabel('Title').fill('Do add up the numbers')
  await button('Merge').click()
  await expect(page.getByText('No two items are that alike')).toBeVisible()
  await panel.getByRole('button', { name: 'Theme' }).click()
  await expect(page.getByRole('list', { name: 'Theme over time' }).getByRole('article')).toHaveCount(5)
  await button('More').click()
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    menuItem(page, 'Export the records').click(),
  ])
  expect(readFileSync(await download.path(), 'utf8')).toContain('## Title Do add up the numbers')
})
