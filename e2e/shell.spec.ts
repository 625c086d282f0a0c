import type { Page } from '@playwright/test'
import { writeFileSync } from 'node:fs'
import path from 'node:path'
import { sketch, steps } from '../server/engine/testing/sketch'
import { expect, importLog, menuItem, test } from './fixtures'
import type { PleatServer } from './pleat-server'

const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true })
const runNamed = (name: string, calls: number) =>
  sketch(`system user ${steps(1, calls, 10, 400)} a${calls + 1}`, { name, sourceId: name })

async function ask(page: Page, procedure: string, project: string) {
  return (await (await page.request.get(`/api/trpc/${procedure}?project=${project}`)).json()).result.data
}

async function importInto(pleat: PleatServer, project: string, name: string) {
  const file = path.join(pleat.folder, `${name}.json`)
  writeFileSync(file, JSON.stringify({ format: 'pleat', version: 1, trajectory: runNamed(name, 4) }))
  return (await pleat.import(file, '--project', project))[0]!
}

test('a page acts on the project that it names, whatever another tab shows', async ({
  page,
  browser,
  pleat,
}) => {
  await importLog(pleat, runNamed('apple', 3))
  const pear = await importInto(pleat, 'Second', 'pear')

  await page.goto(`/runs/${pear}`)
  await expect(button(page, 'Project Second')).toBeVisible()
  const second = new URL(page.url()).searchParams.get('project')!
  expect(second).not.toBe('default')
  const other = await page.context().newPage()
  await other.goto('/runs')
  await expect(other).toHaveURL(/project=default/)
  await expect(other.getByRole('link', { name: 'apple' })).toBeVisible()

  const pages = page.getByRole('navigation', { name: 'Pages' })
  await button(page, 'Manage').click()
  await menuItem(page, 'Settings').click()
  await page.getByRole('button', { name: 'Add endpoint' }).click()
  await page.getByLabel('Base URL').fill(`${pleat.url}/v1`)
  await page.getByRole('textbox', { name: /^Model/ }).fill('tiny')
  await page.getByRole('button', { name: 'Save endpoint' }).dblclick()
  await expect(page.getByRole('article', { name: /^tiny/ })).toBeVisible()
  expect(await ask(page, 'endpoints.list', second)).toMatchObject([{ model: 'tiny' }])
  expect(await ask(page, 'endpoints.list', 'default')).toEqual([])

  // A colleague's browser, with nothing of this one's.
  const colleague = await (await browser.newContext({ baseURL: pleat.url })).newPage()
  await colleague.goto((await pages.getByRole('link', { name: 'Compare' }).getAttribute('href'))!)
  await expect(button(colleague, 'Project Second')).toBeVisible()
  await expect(colleague.getByRole('link', { name: 'pear' })).toBeVisible()
  await expect(colleague.getByRole('link', { name: 'apple' })).toBeHidden()

  await colleague.goto(`/compare?run=${pear}&project=default`)
  await expect(button(colleague, 'Project Second')).toBeVisible()
  await colleague.goto('/jobs?project=nowhere')
  await expect(colleague.getByText('There is no such project')).toBeVisible()
  await button(colleague, 'Show your runs').click()
  await expect(button(colleague, 'Project Default')).toBeVisible()
})

test('a refused number stays and stops its button, and a double click writes once', async ({
  page,
  pleat,
}) => {
  await importLog(pleat, runNamed('apple', 6))
  await page.goto('/compare?view=sweep&grid=mask:keep=2|4')
  const budget = page.getByRole('textbox', { name: /^Budget/ })
  const sweep = button(page, /^Sweep \d/)
  await budget.fill('2.5')
  await sweep.click()
  await expect(page.getByRole('alert').filter({ hasText: 'It must be a whole number.' })).toBeVisible()
  await expect(budget).toHaveValue('2.5')
  await expect(budget).toBeFocused()

  await budget.fill('16K')
  await budget.press('Enter')
  await expect(budget).toHaveValue('16000')
  // Slow enough for the first request to have been answered.
  await sweep.dblclick({ delay: 120 })
  await expect(page.getByRole('status', { name: 'Best setting' })).toBeVisible({ timeout: 60_000 })
  const input = encodeURIComponent('{}')
  const { rows } = await ask(page, 'jobs.list', `default&input=${input}`)
  expect(rows.filter(({ kind }: { kind: string }) => kind === 'sweep')).toHaveLength(1)
})
