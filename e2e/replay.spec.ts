import { once } from 'node:events'
import { createServer, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import type { Page } from '@playwright/test'
import { LogBuilder, text } from '@/server/engine/log'
import { sketch, steps } from '@/server/engine/testing/sketch'
import { startLlamaServer } from '../scripts/testing/tools'
import { expect, expectAccessible, importLog, test } from './fixtures'
import { chart, region } from './run-page'

const fenced = (command: string) => `\`\`\`bash\n${command}\n\`\`\``

/** An agent that writes its commands as text, and needs its first result at the end. */
function shellRun() {
  const log = new LogBuilder()
  const name = `vault ${crypto.randomUUID().slice(0, 8)}`
  log.main.message({ role: 'user', parts: [text('Find the password.')] })
  const results = { 'cat note': 'The password is marmalade.', pwd: '/home' }
  for (const [command, result] of Object.entries(results)) {
    log.main.reply({}, { parts: [text(fenced(command))] })
    log.main.message({ role: 'user', tag: 'observation', parts: [text(result)] })
  }
  log.main.reply({}, { parts: [text('The password is marmalade.')] })
  return log.finish({
    name,
    sourceId: name,
    format: 'test',
    fidelity: 'rebuilt',
    referenceAnswer: 'marmalade',
  })
}

/** A small model cannot be relied on to ask for one command and then another. */
async function fixedReplies(replies: readonly string[]) {
  let asked = 0
  const server = createServer((_, response) => {
    const chunk = { choices: [{ index: 0, delta: { content: replies[asked++] }, finish_reason: 'stop' }] }
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${JSON.stringify(chunk)}\n\n`)
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
  return { baseUrl, asked: () => asked, close: () => server.close() }
}

async function saveEndpoint(page: Page, data: object) {
  const response = await page.request.post('/api/trpc/endpoints.save', { data })
  expect(response.ok()).toBe(true)
  return (await response.json()).result.data.id as string
}

test('a run is shadowed and continued, and the Jobs page cancels, retries and answers', async ({
  page,
  pleat,
}) => {
  const llama = await startLlamaServer({ contextSize: 512 })
  test.skip(!llama, 'llama-server or its model is not installed')
  test.slow()
  const run = shellRun()
  const id = await importLog(pleat, run)
  const endpoint = await saveEndpoint(page, { baseUrl: llama!.baseUrl })
  const form = page.getByRole('form')
  const job = page.getByRole('region', { name: 'Job', exact: true })
  const slow = { timeout: 120_000 }
  const set = async (label: string, value: string) => {
    await form.getByLabel(label, { exact: true }).fill(value)
    await form.getByLabel(label, { exact: true }).press('Enter')
  }

  await test.step('shadow mode finds the step that needed what a mask hides', async () => {
    await page.goto(`/runs/${id}?side=replay&replay=shadow`)
    await form.getByLabel('Endpoint').selectOption(endpoint)
    await form.getByLabel('Strategy').selectOption('mask')
    await set('keep, as a number', '1')
    await set('every, as a number', '1')
    await expect(form.getByRole('status')).toContainText(/About \d+ calls/)
    await form.getByRole('button', { name: 'Start' }).click()
    const result = page.getByRole('region', { name: 'Result of the shadow replay' })
    await expect(result.getByRole('row', { name: /Step 3/ })).toHaveText(/Step 3(−[\d.]+){3}$/, slow)
    await expect(result.getByRole('row', { name: /Cache hits/ })).toHaveText(/%.*%/)
    await chart(page).hover()
    await expect(page.getByRole('tooltip')).toContainText('first token, ms')
    await expectAccessible(page)
  })

  await llama!.stop()
  const agent = await fixedReplies([fenced('cat note'), fenced('whoami'), 'It is marmalade.'])

  await test.step('a set is continued from the table, and waits where the recording has no result', async () => {
    const scripted = await saveEndpoint(page, { baseUrl: agent.baseUrl, model: 'fixed', kind: 'openai' })
    await page.goto(`/runs?q=${encodeURIComponent(run.header.name)}`)
    await page.getByRole('checkbox', { name: `Check ${run.header.name}` }).check()
    await page.getByRole('button', { name: 'Replay', exact: true }).click()
    await page.getByRole('radio', { name: 'Continue' }).check()
    await form.getByLabel('Endpoint').selectOption(scripted)
    await form.getByRole('button', { name: 'Start' }).click()
    await expect(job.getByRole('region', { name: 'Question' })).toContainText('whoami', slow)
    await expectAccessible(page)
  })

  await test.step('it is cancelled, retried and answered, and no step is asked for twice', async () => {
    await job.getByRole('button', { name: 'Cancel' }).click()
    await job.getByRole('button', { name: 'Retry' }).click()
    await job.getByRole('textbox', { name: 'Result' }).fill('root')
    await job.getByRole('button', { name: 'Send this result' }).click()
    await expect(job.getByRole('list', { name: 'Rollouts' })).toContainText(
      /solved3 steps.*by the reference answer/,
    )
    expect(agent.asked()).toBe(3)
    await job.getByRole('link', { name: 'Sample 1' }).click()
    await expect(page.getByRole('button', { name: /^1 cat note.*recorded/ })).toBeVisible()
    await expect(page.getByRole('button', { name: /^2 whoami.*by a person/ })).toBeVisible()
  })
  agent.close()
})

test('a limit is kept or refused, and a reload keeps a job that hangs, fails and is retried', async ({
  page,
  pleat,
}) => {
  const held: ServerResponse[] = []
  const server = createServer((_, response) => void held.push(response))
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  const baseUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
  const run = shellRun()
  const id = await importLog(pleat, run)
  const endpoint = await saveEndpoint(page, { name: 'slow', baseUrl, model: 'gpt-4o', kind: 'openai' })
  await saveEndpoint(page, { name: 'newer', baseUrl, model: 'other', kind: 'openai' })
  const form = page.getByRole('form')
  const start = form.getByRole('button', { name: 'Start' })
  const job = page.getByRole('region', { name: 'Job', exact: true })

  await page.goto(`/runs/${id}?side=replay&replay=continue`)
  await form.getByLabel('Endpoint').selectOption(endpoint)
  await expect(form.getByRole('status')).toContainText('That costs')
  for (const [label, refused, kept] of [
    ['Step limit', '2.5', '3'],
    ['Cost limit', '0', '0.05'],
  ] as const) {
    await form.getByLabel(label).fill(refused)
    await start.click()
    await expect(form.getByRole('alert')).toBeVisible()
    await expect(form.getByLabel(label)).toHaveValue(refused)
    await form.getByLabel(label).fill(kept)
  }
  await start.click()

  await expect(job).toContainText('“slow” has not answered for')
  await page.reload()
  await expect(job.getByRole('button', { name: 'Cancel' })).toBeVisible()
  held.at(-1)!.writeHead(401).end()
  await expect(job.getByRole('alert')).toContainText('needs an API key')
  await page.reload()
  const asked = held.length
  await job.getByRole('button', { name: 'Retry' }).click()
  await expect.poll(() => held.length).toBe(asked + 1)
  const usage = { prompt_tokens: 400, completion_tokens: 100 }
  const chunk = { choices: [{ index: 0, delta: { content: 'marmalade' }, finish_reason: 'stop' }], usage }
  held
    .at(-1)!
    .writeHead(200, { 'content-type': 'text/event-stream' })
    .end(`data: ${JSON.stringify(chunk)}\n\n`)
  await expect(page.getByRole('region', { name: 'Result of the continue replay' })).toContainText(
    '500 tokens cost $0.0020',
  )

  await page.goto('/jobs')
  await expect(page.getByRole('row', { name: /in continue mode/ })).toContainText('of a limit of $0.05')
  await page.getByRole('link', { name: `${run.header.name}, on slow` }).click()
  await expect(form.getByLabel('Endpoint')).toHaveValue(endpoint)
  await expect(form.getByLabel('Step limit')).toHaveValue('3')
  await expect(form.getByLabel('Cost limit')).toHaveValue('0.05')
  server.close()
})

test('a replayed step is selected, and a selection whose call is replaced keeps its place', async ({
  page,
  pleat,
}) => {
  const model = await fixedReplies(['First try.', 'Second try.', 'Third try.'])
  await saveEndpoint(page, { baseUrl: model.baseUrl, model: 'fixed', kind: 'openai' })
  const id = await importLog(pleat, sketch(`user ${steps(1, 60)}`))
  const selected = page.getByRole('status', { name: 'Selected call' })
  const replay = () => page.getByRole('button', { name: 'Replay', exact: true }).click()
  const expectShown = async (words: string) => {
    await expect(region(page, 'Log').getByRole('button', { name: `51 ${words}` })).toBeVisible()
    await expect(selected).toHaveText('call 51')
  }

  await test.step('on a new branch', async () => {
    await page.goto(`/runs/${id}?side=replay&call=148`)
    await expect(selected).toHaveText('call 50')
    await replay()
    await expectShown('First try.')
  })

  await test.step('from another call of the branch', async () => {
    await page.keyboard.type('gg')
    await expect(selected).toHaveText('call 1')
    await replay()
    await expectShown('Second try.')
  })

  await test.step('when the log changes before the page hears that the job is done', async () => {
    await expect(page).toHaveURL(/call=151~/)
    const replaced = new URL(page.url()).searchParams.get('call')!
    await page.route(/jobs\.watch/, () => undefined)
    await replay()
    await expect(page).toHaveURL(({ searchParams }) => searchParams.get('call') !== replaced)
    await expectShown('Third try.')
  })
  model.close()
})
