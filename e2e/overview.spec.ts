import { sketch } from '../server/engine/testing/sketch'
import { exampleRuns } from '../server/examples/examples'
import { expect, expectAccessible, importLog, test } from './fixtures'

const [sweMem, acm] = exampleRuns()
const paused = sketch('user:9000 a1 r1 idle(20) a2 r2 idle(20) a3', {
  name: 'paused',
  model: 'claude-opus-4-5',
})

test('the overview fills as runs come, and a number opens the call behind it', async ({ page, pleat }) => {
  await page.goto('/')
  await expect(page.getByRole('button', { name: 'Load example runs' })).toBeVisible()
  const id = await importLog(pleat, paused)
  await expect(page.getByRole('region', { name: 'Totals' })).toContainText(/6\d% of it went on cache expiry/)

  const costs = await page
    .getByRole('table', { name: 'The bill by cause' })
    .locator('td:nth-child(2)')
    .allInnerTexts()
  const thousandths = costs.map((cost) => Math.round(Number(cost.slice(1)) * 1000))
  expect(thousandths.pop()).toBe(thousandths.reduce((a, b) => a + b))
  for (const row of (
    await page.getByRole('table', { name: 'The bill by cause' }).locator('tbody tr').all()
  ).slice(0, 3)) {
    const cost = await row.getByRole('cell').first().innerText()
    await row.getByRole('button').click()
    await expect(page.getByRole('dialog')).toContainText(`${cost} in all`)
    await page.keyboard.press('Escape')
    await expect(page).toHaveURL('/')
  }

  const remedies = page.getByRole('region', { name: 'What would save most' })
  await expect(remedies.getByRole('listitem').first()).toContainText(
    /Keep the cache for an hour.*saves ~\$0\.0\d+/,
  )
  await expect(remedies.getByRole('status')).toHaveText('Simulated on 1 run')
  await expectAccessible(page)

  await page.getByRole('button', { name: 'Cache expiry', exact: true }).click()
  await page.reload()
  const dialog = page.getByRole('dialog', { name: 'Cache expiry' })
  await expect(dialog.getByText('the cache expired')).toHaveCount(2)
  await expectAccessible(page)
  await dialog.getByRole('link', { name: 'Call 3' }).click()
  await expect(page).toHaveURL(new RegExp(`/runs/${id}\\?call=`))
  await expect(page.getByRole('heading', { name: 'paused' })).toBeVisible()
  await page.goBack()
  await expect(dialog.getByRole('link', { name: 'paused' })).toBeVisible()
})

test('it takes the filters of the table, and ranks compactions in place of their old page', async ({
  page,
  pleat,
}) => {
  const id = await importLog(pleat, sweMem!)
  await importLog(pleat, acm!)
  await importLog(pleat, sketch('user a1 r1 replace(a1..r1) a2', { name: 'no price' }))

  await page.goto('/compactions')
  const compactions = page.getByRole('region', { name: 'Worst compactions' })
  await expect(compactions).toContainText('1–5 of 6')
  // The first example's open model has no price either.
  const unpriced = sweMem!.events.filter(({ kind }) => kind === 'call').length + 2
  await expect(page.getByText(`It leaves out ${unpriced} calls with no price`)).toBeVisible()
  await compactions.getByRole('button', { name: 'Next' }).click()
  await expect(compactions.getByRole('listitem')).toHaveCount(1)

  await page.getByRole('searchbox', { name: 'Search all runs' }).fill('"no price" zebra')
  await expect(page.getByText('No run matches')).toBeVisible()
  await page.getByRole('searchbox', { name: 'Search all runs' }).fill('no price')
  await expect(page.getByText('No known cost')).toBeVisible()
  await expect(page.getByRole('heading', { name: 'Tokens each day' })).toBeVisible()

  await page.goto('/?outcome=failure')
  await expect(compactions.getByRole('listitem')).toHaveText([/lost fact.*re-read.*2–12/, /./, /./])
  await compactions.getByRole('link').first().click()
  await expect(page).toHaveURL(new RegExp(`/runs/${id}\\?call=[^&]+&tab=findings`))
  await expect(page.getByText('MAX_OFFSET_MINUTES').first()).toBeVisible()
})
