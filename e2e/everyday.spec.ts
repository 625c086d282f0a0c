import { readFileSync } from 'node:fs'
import type { Page } from '@playwright/test'
import { LogBuilder, text } from '@/server/engine/log'
import { sketch, steps } from '../server/engine/testing/sketch'
import { expect, expectAccessible, importLog, menuItem, test } from './fixtures'
import { chart, region } from './run-page'

const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true })
const rowsOf = (page: Page) => page.getByRole('table').locator('tbody tr')

/** Runs of one call each, named `run 1` and so on. Every other one has the model `odd`. */
async function importRows(page: Page, count: number) {
  const rows = Array.from({ length: count }, (_, index) => ({
    name: `run ${index + 1}`,
    model: index % 2 ? 'even' : 'odd',
    messages: ['user', 'assistant'].map((role) => ({ role, content: `Text ${index}` })),
  }))
  const buffer = Buffer.from(rows.map((row) => JSON.stringify(row)).join('\n'))
  await page.goto('/runs')
  await expect(page.getByText('Drop logs or folders anywhere')).toBeVisible()
  await page.getByLabel('Log files').setInputFiles({ name: 'runs.jsonl', mimeType: 'text/plain', buffer })
  await expect(page.getByText(`Total of ${count} runs`)).toBeVisible()
}

/** The marked text that is on the screen. */
const marksInView = (page: Page) =>
  page.evaluate(() =>
    [...(CSS.highlights.get('match') ?? [])].flatMap((range) => {
      const { left, top } = (range as Range).getClientRects()[0] ?? { left: -9, top: -9 }
      const isShown = document.elementFromPoint(left + 2, top + 4)?.closest('[data-sought=true]')
      const { backgroundColor } = getComputedStyle(range.startContainer.parentElement!, '::highlight(match)')
      return isShown && backgroundColor === 'rgb(255, 229, 143)' ? [String(range)] : []
    }),
  )

test('keys go to the palette or the menu that is open, and not to the page', async ({ page }) => {
  await importRows(page, 3)
  await page.goto('/runs?model=odd')
  await expect(rowsOf(page)).toHaveCount(2)
  for (const name of ['Model odd', 'Group by']) {
    await button(page, name).click()
    await expect(page.getByRole('dialog').or(page.getByRole('menu'))).toBeVisible()
    await page.keyboard.press('Escape')
    await expect(page.getByRole('dialog').or(page.getByRole('menu'))).toBeHidden()
    await expect(button(page, name)).toBeFocused()
  }
  await expect(rowsOf(page)).toHaveCount(2)

  await page.keyboard.press('ControlOrMeta+k')
  await page.keyboard.type('group by model')
  await expect(page.getByRole('combobox')).toHaveValue('group by model')
  await page.keyboard.press('Enter')
  await expect(rowsOf(page)).toHaveText([/^odd2/])
  await page.keyboard.press('Escape')
  await expect(rowsOf(page)).toHaveText([/^odd2/, /^even1/])
})

test('all that match stay checked but one, the arrows cross pages, and groups export as groups', async ({
  page,
}) => {
  await importRows(page, 103)
  await page.getByLabel('Check run 103', { exact: true }).click()
  await button(page, 'Check all 103 that match').click()
  await page.getByLabel('Check run 102', { exact: true }).click()
  await expect(page.getByText('102 checked')).toBeVisible()
  await button(page, 'Set outcome').click()
  await menuItem(page, 'Mark as failed').click()
  await expect(page.getByText('Set the outcome of 102 runs.')).toBeVisible()
  await expect(rowsOf(page).filter({ hasNotText: 'failed' })).toHaveText([/run 102/])

  await page.getByRole('link', { name: 'run 4', exact: true }).click()
  await expect(page.getByRole('link', { name: '100 of 103' })).toBeVisible()
  await button(page, 'Next run').click()
  await expect(page.getByRole('heading', { name: 'run 3' })).toBeVisible()
  await page.getByRole('link', { name: '101 of 103' }).click()
  await expect(rowsOf(page)).toHaveCount(3)

  await page.goto('/?group=model')
  await expect(rowsOf(page)).toHaveCount(2)
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, 'Export CSV').click()])
  expect(readFileSync(await download.path(), 'utf8')).toMatch(
    /^.model,runs,judged,.*\nodd,52,52,.*\neven,51,50,.*\n$/,
  )
})

test('a link keeps its message as the log grows, and the page follows across a restart', async ({
  page,
  pleat,
}) => {
  const start = `user ${steps(1, 4)} replace(a1..r3 -> s1:40) ${steps(5, 5)}`
  const id = await importLog(pleat, sketch(start, { sourceId: 'growing' }))
  await page.goto(`/runs/${id}`)
  await page.getByRole('textbox', { name: 'Find in this run' }).fill('s1 s1')
  await expect(page).toHaveURL(/item=\d+~s1/)
  const link = page.url().replace(/&?q=[^&]*/, '')

  await pleat.stop()
  const notice = page.getByText('This page is not up to date')
  await expect(notice).toBeVisible()
  await pleat.start()
  await importLog(pleat, sketch(`${start} ${steps(6, 9)}`, { sourceId: 'growing' }))
  await expect(chart(page)).toHaveAccessibleName(/9 calls/)
  await expect(notice).toBeHidden()
  await expect(page.locator('[data-sought=true]')).toContainText('s1 s1')
  await page.goto(link)
  await expect(page.locator('[data-sought=true]')).toContainText('s1 s1')
})

test('a search result is marked and in view, across Markdown and with any accents', async ({
  page,
  pleat,
}) => {
  const log = new LogBuilder()
  const prose = (lines: number) => 'Some **bold** words.\n\n'.repeat(lines)
  for (let step = 0; step < 30; step++) {
    log.main.message({ role: 'user', parts: [text(`Question ${step}`)] })
    const end = step === 20 ? 'The **cafe\u0301** `serves` [tea](http://example.com/menu).' : `Answer ${step}`
    log.main.reply({}, { parts: [...Array.from({ length: 6 }, () => text(prose(6))), text(end)] })
  }
  await importLog(pleat, log.finish({ name: 'long answers', format: 'sketch', fidelity: 'rebuilt' }))
  await page.goto(`/runs?q=${encodeURIComponent('café serves tea')}`)
  await page.getByRole('link', { name: 'long answers' }).click()
  await expect.poll(() => marksInView(page)).toEqual(['cafe\u0301** `serves` [tea'])
  await page.getByRole('textbox', { name: 'Find in this run' }).fill('the café serves')
  await expect.poll(() => marksInView(page)).toEqual(['The **cafe\u0301** `serves'])
})

test('at 1,024 pixels a run has room for its name and Find, and only the tabs that apply', async ({
  page,
  pleat,
}) => {
  const name = 'Make the import of large sessions resumable'
  await importLog(pleat, sketch(`user ${steps(1, 3)}`, { name, model: 'claude-sonnet-4-5-20250929' }))
  await page.setViewportSize({ width: 1024, height: 700 })
  await page.goto('/runs')
  const isCut = (element: Element) => element.scrollWidth > element.clientWidth
  expect(await page.getByRole('link', { name }).evaluate(isCut)).toBe(false)
  expect(await region(page, 'Runs table').evaluate(isCut)).toBe(false)
  await page.getByRole('link', { name }).click()
  expect(await page.getByRole('heading', { name }).evaluate(isCut)).toBe(false)
  expect(
    (await page.getByRole('textbox', { name: 'Find in this run' }).boundingBox())!.width,
  ).toBeGreaterThan(100)
  await expect(page.getByRole('tab')).toHaveText([
    'Transcript',
    'About',
    'What the model saw',
    'Edit',
    'Grade',
    'Replay',
  ])
  await button(page, 'More of Context').click()
  await menuItem(page, 'Treemap').click()
  await expect(page.getByRole('tab', { name: 'Treemap', selected: true })).toBeVisible()
})

test('a deleted run says so and can be restored, and a log dropped on its page is imported', async ({
  page,
  pleat,
}) => {
  const id = await importLog(pleat, sketch(`user ${steps(1, 3)}`, { name: 'apple' }))
  await page.goto(`/runs/${id}`)
  await expect(chart(page)).toBeVisible()
  await page.request.post('/api/trpc/table.delete', { data: { filter: {} } })
  await expect(page.getByText('This run is deleted')).toBeVisible()
  await expectAccessible(page)
  await button(page, 'Restore').click()
  await expect(page.getByText('This run is deleted')).toBeHidden()

  const dataTransfer = await page.evaluateHandle(() => {
    const transfer = new DataTransfer()
    const messages = ['user', 'assistant'].map((role) => ({ role, content: 'Hello' }))
    transfer.items.add(new File([JSON.stringify({ name: 'pear', messages })], 'pear.json'))
    return transfer
  })
  await chart(page).dispatchEvent('drop', { dataTransfer })
  await expect(page.getByText('1 run imported.')).toBeVisible()
  await expect(rowsOf(page)).toHaveText([/pear/, /apple/])
})

test('every page is under a top item, and ends with a next step', async ({ page, pleat }) => {
  await importLog(pleat, sketch(`user ${steps(1, 3)}`, { name: 'apple' }))
  await page.goto('/runs')
  const top = page.getByRole('navigation', { name: 'Pages' }).getByRole('link')
  await expect(top).toHaveText(['Overview', 'Runs', 'Compare', 'Review', 'Training'])
  const next = page.getByRole('link', { name: /^Next step:/ })
  for (const address of [/compare\?view=sweep/, /compare\?view=tasks/, /datasets/]) {
    const from = await next.textContent()
    await next.click()
    await expect(page).toHaveURL(address)
    await expect(next).not.toHaveText(from!)
  }
  await top.getByText('Review').click()
  await page.getByRole('navigation', { name: 'Review' }).getByRole('link', { name: 'Rubrics' }).click()
  await expect(page.getByRole('heading', { name: 'Rubrics', level: 1 })).toBeVisible()
  await expect(top.and(page.locator('[aria-current]'))).toHaveText('Review')
})
