import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { sketch } from '../server/engine/testing/sketch'
import { expect, expectAccessible, importLog, test } from './fixtures'

/** Fixed replies: yes for a run with a compaction. */
async function fixedGrader() {
  const server = createServer(async (request, response) => {
    const isYes = (await text(request)).includes('[compaction:')
    if (request.method !== 'POST') return void response.writeHead(404).end()
    const reply = { reason: '<b>As text.</b>', steps: isYes ? [2] : [], answer: isYes ? 'Yes' : 'No' }
    const chunk = {
      choices: [{ index: 0, delta: { content: JSON.stringify(reply) }, finish_reason: 'stop' }],
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(`data: ${JSON.stringify(chunk)}\n\n`)
  })
  await once(server.listen(0, '127.0.0.1').unref(), 'listening')
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`
}

test('a question is priced, and its answers are a column that filters and leads to steps', async ({
  page,
  pleat,
}) => {
  const id = await importLog(pleat, sketch('user a1 r1 replace(a1..r1 -> s1) a2 r2', { name: 'summarised' }))
  await importLog(pleat, sketch('user:5 a1 r1', { name: 'plain' }))
  await pleat.cli('endpoint', 'add', await fixedGrader(), '--model', 'gpt-4o', '--kind', 'openai')

  await page.goto('/')
  await page.getByRole('button', { name: 'Ask a question' }).click()
  const field = page.getByLabel('A question with a yes or a no')
  await field.fill('Did the agent redo work after a summary?')
  await expect(page.getByRole('status', { name: 'Price' })).toContainText(/~\$0\.0\d+ for 2 runs/)
  await expectAccessible(page)
  await page.getByRole('button', { name: 'Ask', exact: true }).click()

  const question = page.getByRole('region', { name: 'Question' })
  await expect(question).toContainText(/2 runs answered\..*of a limit of/)
  await question.getByRole('checkbox', { name: 'Yes 1' }).check()
  await expect(page).toHaveURL(/answer=Yes/)
  await page.reload()
  const rows = page.getByRole('table', { name: 'Runs' }).locator('tbody tr')
  await expect(rows).toHaveText([/summarised.*Yes.*step 2.*<b>As text\.<\/b>/])
  await expectAccessible(page)
  await rows.getByRole('link', { name: 'step 2' }).click()
  await expect(page).toHaveURL(new RegExp(`/runs/${id}\\?item=6~a2`))
})
