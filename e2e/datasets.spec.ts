import { readFileSync } from 'node:fs'
import { compressing, having, prose, withPrompts } from '../server/engine/curriculum/testing/logs'
import { sketch, steps } from '../server/engine/testing/sketch'
import { expect, expectAccessible, importLog, test } from './fixtures'

test('a data set is made, built, read, traced to a mask in the inspector, and built again', async ({
  page,
  pleat,
}) => {
  const task = `t${Date.now()}`
  const run = (name: string, outcome: 'success' | 'failure') =>
    sketch(`system ${name} ${steps(1, 7, 10, 100)}`, { name, task, outcome, budget: 10_000 })
  await importLog(
    pleat,
    withPrompts(having(run('late', 'success'), compressing(6, 2, 6, prose(200))), { 7: 9600 }),
  )
  await importLog(pleat, run('lost', 'failure'))

  await page.goto('/datasets')
  await page.getByRole('button', { name: 'New data set' }).click()
  await page.getByLabel('Name', { exact: true }).fill(task)
  await page.getByRole('radio', { name: /Memory-aware GRPO/ }).check()
  await page.getByRole('button', { name: 'Create data set' }).click()

  await page.getByLabel('Search all runs').fill(task)
  await expect(page.getByRole('link', { name: '2 runs' })).toBeVisible()
  await page.getByLabel('Late share').fill('5')
  await page.getByRole('button', { name: 'Save and build' }).click()
  await expect(page.getByText('options.lateShare: Too big')).toBeVisible()
  await page.getByLabel('Late share').fill('0.05')
  await expectAccessible(page)
  await page.getByRole('button', { name: 'Save and build' }).click()

  const funnel = page.getByRole('table', { name: 'Funnel' })
  await expect(funnel.getByRole('row', { name: /Late management/ })).toHaveText(/0−1$/)
  await expect(funnel.getByRole('row', { name: /Kept/ })).toHaveText(/314$/)
  const example = page.getByRole('region', { name: 'Example', exact: true })
  await expect(example.locator('mark')).toHaveCount(6)
  await page.keyboard.press('j')
  await expect(example.locator('mark')).toHaveText([/a7/])
  await expect(example).toContainText('advantage +0.707')
  await expectAccessible(page)

  await page.getByRole('tab', { name: 'Files' }).click()
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'train.jsonl' }).click(),
  ])
  expect(
    readFileSync(await download.path(), 'utf8')
      .trim()
      .split('\n'),
  ).toHaveLength(3)

  await page.getByRole('tab', { name: 'Funnel' }).click()
  await funnel.getByRole('button', { name: 'Late management' }).click()
  await expect(page).toHaveURL(/dropped=late/)
  await page.getByRole('link', { name: 'late', exact: true }).click()
  await expect(page.getByText('Advantage +0.707')).toBeVisible()
  const step = page.getByRole('button', { name: /step 7.*late management/ })
  await expect(step).toContainText('It compressed with 400 of 10,000 tokens left')
  await expect(step).toHaveAttribute('aria-current', 'true')

  await page.goBack()
  await page.getByText('Recipe', { exact: true }).click()
  await page.getByLabel('Late management').uncheck()
  await page.getByRole('button', { name: 'Save and build' }).click()
  await expect(funnel.getByRole('row', { name: /Kept/ })).toHaveText(/315$/)
  await page.getByRole('combobox', { name: 'Build' }).selectOption('1')
  await expect(page.getByText('This build has another recipe')).toBeVisible()
  await expect(funnel.getByRole('row', { name: /Kept/ })).toHaveText(/314$/)
})
