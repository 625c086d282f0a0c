import { readFileSync } from 'node:fs'
import type { Page } from '@playwright/test'
import { LogBuilder, text, type Part } from '@/server/engine/log'
import { sketch, steps } from '../server/engine/testing/sketch'
import { expect, expectAccessible, importLog, menuItem, test } from './fixtures'
import { chart, pointOfCall, region } from './run-page'

const NESTED = sketch(
  `system user ${steps(1, 10, 10, 200)} replace(a2..r6 -> s1:40) ${steps(11, 14, 10, 200)} idle(20) replace(s1..r12 -> s2:40) ${steps(15, 20, 10, 200)}`,
  { budget: 2500 },
)

/** A log in which each result is one of these. */
function logWith(
  results: Extract<Part, { type: 'text' | 'image' }>[],
  reply = 'Next.',
  extra?: Record<string, unknown>,
) {
  const log = new LogBuilder()
  log.main.message({ role: 'user', parts: [text('Go.')] })
  results.forEach((result, index) => {
    const id = `t${index}`
    log.main.reply(
      {},
      {
        parts: [
          text(reply),
          { type: 'tool_call', id, name: 'bash', arguments: `{"command":"step${index + 1}"}` },
        ],
      },
    )
    log.main.message({ role: 'tool', parts: [{ type: 'tool_result', callId: id, content: [result] }] })
  })
  return log.finish({ name: 'made', format: 'sketch', fidelity: 'rebuilt', extra })
}

const selected = (page: Page) => page.getByRole('status', { name: 'Selected call' })

async function press(page: Page, ...keys: string[]) {
  for (const key of keys) await page.keyboard.press(key)
}

test('the keyboard moves one selection, and a link brings the view back', async ({ page, pleat }) => {
  await page.goto(`/runs/${await importLog(pleat, NESTED)}`)
  await expect(chart(page)).toHaveAccessibleName(/20 calls, .* 2 compactions, 2 cache breaks/)
  await press(page, ']')
  await expect(selected(page)).toHaveText('call 11')
  await expect(region(page, 'Cache break')).toContainText('compaction')
  await press(page, 'b', 'j', 'w', 'y', 'v', 'm')
  await expect(selected(page)).toHaveText('call 16')
  await expect(page).toHaveURL(/\?(?=.*zoom=)(?=.*by=tool)(?=.*pane=treemap)/)

  await page.reload()
  await expect(selected(page)).toHaveText('call 16')
  await expect(page.getByRole('radio', { name: 'By tool' })).toBeChecked()
  await expect(page.getByRole('group', { name: 'What fills the window' })).toContainText('results of run')
  await page.getByRole('button', { name: 'Whole run' }).click()
  await expect(page).not.toHaveURL(/zoom=/)
  await page.mouse.click(...(await pointOfCall(page, 4, 20)))
  await expect(selected(page)).toHaveText('call 4')

  await press(page, 'Control+k')
  await page.getByRole('combobox', { name: 'Search or run a command' }).fill('last call')
  await page.getByRole('option', { name: /^Last call/ }).click()
  await expect(selected(page)).toHaveText('call 20')
  await press(page, '?')
  await expect(page.getByRole('dialog', { name: 'Keys' })).toContainText('Next cache break')
})

test('every pane passes axe in light and dark, and a nested summary opens to any depth', async ({
  page,
  pleat,
}) => {
  await page.goto(`/runs/${await importLog(pleat, NESTED)}?side=grade`)
  await expect(chart(page)).toBeVisible()
  await press(page, ']', ']')
  await expect(region(page, 'Cache break')).toBeVisible()
  await expectAccessible(page)
  await press(page, 'v', 'c', 'v', 'm')
  await expect(page.getByRole('button', { name: /^call 15, prompt/ })).toBeVisible()
  await expectAccessible(page)

  await press(page, 'o')
  await page
    .getByRole('dialog', { name: 'Summary 2 · steps 2–12' })
    .getByRole('button', { name: /Summary 1/ })
    .click()
  await page.getByRole('button', { name: 'Open the 10 messages that it replaced' }).click()
  await page
    .getByRole('dialog', { name: 'Summary 1 · steps 2–6' })
    .getByRole('button', { name: /Result 3/ })
    .click()
  await expect(page.getByRole('dialog').locator('pre')).toContainText('r3 r3 r3')
  await expectAccessible(page)
})

test('the diff, the request and the picture show the selected call', async ({ page, pleat, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write'])
  await page.goto(`/runs/${await importLog(pleat, NESTED)}`)
  await expect(chart(page)).toBeVisible()
  await press(page, 'j', 'v', 'd')
  await expect(region(page, 'Context').locator('.modified .view-lines').first()).toContainText('r1 r1')
  await press(page, 'v', 'r')
  await page.getByRole('button', { name: 'Copy' }).click()
  const { messages } = JSON.parse(await page.evaluate(() => navigator.clipboard.readText()))
  expect(messages.map(({ role }: { role: string }) => role)).toEqual(['system', 'user', 'assistant', 'tool'])

  const save = async (format: string) => {
    await page.getByRole('button', { name: 'Save picture' }).click()
    const [download] = await Promise.all([page.waitForEvent('download'), menuItem(page, format).click()])
    return readFileSync(await download.path(), 'latin1')
  }
  expect(await save('SVG')).toContain('>budget 2.5k</text>')
  expect(await save('PNG')).toMatch(/^.PNG/s)
})

test('find reaches folded and off-screen text, and a selected string is traced', async ({ page, pleat }) => {
  const results = Array.from({ length: 300 }, (_, index) =>
    text(`${'filler line\n'.repeat(index === 280 ? 5000 : 1)}marker_${index + 1}_end`),
  )
  await page.goto(`/runs/${await importLog(pleat, logWith(results))}`)
  await expect(chart(page)).toBeVisible()
  await press(page, '/')
  await page.keyboard.type('MARKER_281_')
  await expect(page.getByRole('status', { name: 'Matching messages' })).toHaveText('1 of 1')
  await expect(region(page, 'Log').getByText('… marker_281_end')).toBeInViewport()
  await expect(selected(page)).toHaveText('call 281')

  await page.goto(`/runs/${await importLog(pleat, NESTED)}`)
  await region(page, 'Log').getByRole('button', { name: /^2 / }).click()
  await region(page, 'Log').locator('pre', { hasText: 'r2 r2' }).click({ clickCount: 3 })
  await expect(region(page, 'Timeline').getByRole('status')).toContainText('in view at calls 3–10')
})

test('Markdown, code, diffs and colour are shown, and markup never runs or fetches', async ({
  page,
  pleat,
}) => {
  const reply =
    '**Bold** <script>window.ran = 1</script> <img src=x onerror="window.ran = 1"> ![pixel](http://127.0.0.1:9/p.png) [go](javascript:window.ran=1)\n```python\ndef f(): pass\n```'
  const results = [
    text('\u001b[31mFAILED\u001b[0m'),
    text('@@ -1 +1 @@\n-old\n+new'),
    { type: 'image' as const, url: 'http://127.0.0.1:9/q.png' },
  ]
  await page.goto(`/runs/${await importLog(pleat, logWith(results, reply))}`)
  const log = region(page, 'Log')
  await expect(log.locator('strong')).toHaveText('Bold')
  await expect(log.locator('.hljs-keyword').first()).toHaveText('def')
  await expect(log.locator('[data-ansi=red]')).toHaveText('FAILED')
  await expect(log).toContainText('<script>window.ran = 1</script>')
  await expectAccessible(page)
  await press(page, 'j')
  await expect(log.locator('.hljs-addition')).toHaveText('+new')
  await press(page, 'j')
  await expect(log).toContainText('Pleat does not fetch it')
  await expect(log.locator('img, script, a')).toHaveCount(0)
  expect(await page.evaluate(() => 'ran' in window)).toBe(false)
})

test('a 5 MB image, a 5 MB line and 6,700 metadata items open with a bounded page', async ({
  page,
  pleat,
}) => {
  const pixel = Buffer.from(
    'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
    'base64',
  )
  const data = Buffer.concat([pixel, Buffer.alloc(5_000_000)]).toString('base64')
  const results = [{ type: 'image' as const, mediaType: 'image/png', data }, text('word '.repeat(1_000_000))]
  const items = Array.from({ length: 6700 }, (_, index) => ({ index }))
  await page.goto(`/runs/${await importLog(pleat, logWith(results, 'Next.', { items }))}`)
  const log = region(page, 'Log')
  await expect(log.getByRole('figure')).toContainText('5M bytes')
  await expect(log.getByRole('img')).toHaveJSProperty('naturalWidth', 1)
  await press(page, 'j')
  await expect(log.getByRole('button', { name: /of 5M characters/ })).toBeVisible()
  await press(page, 'v', 'a')
  await log.getByText('items [6,700]').click()
  await expect(log.getByRole('button', { name: '… 6,650 more' })).toBeVisible()
  expect(await page.locator('*').count()).toBeLessThan(1500)
})

test('an open page follows a log that is still being written', async ({ page, pleat }) => {
  const id = await importLog(pleat, sketch(`user ${steps(1, 3)}`, { sourceId: 'growing' }))
  await page.goto(`/runs/${id}`)
  await expect(chart(page)).toHaveAccessibleName(/3 calls/)
  await importLog(pleat, sketch(`user ${steps(1, 5)}`, { sourceId: 'growing' }))
  await expect(chart(page)).toHaveAccessibleName(/5 calls/)
})

test('a run that does not exist says so', async ({ page }) => {
  await page.goto('/runs/nothing')
  await expect(page.getByRole('main').getByRole('alert')).toContainText('nothing')
})
