import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import type { Page } from '@playwright/test'
import { startLlamaServer } from '../scripts/testing/tools'
import { sketch, steps } from '../server/engine/testing/sketch'
import { exampleRuns } from '../server/examples/examples'
import { expect, expectAccessible, importLog, menuItem, test } from './fixtures'

const rowsOf = (page: Page, name: string) =>
  page.getByRole('table', { name, exact: true }).locator('tbody tr')
const region = (page: Page, name: string) => page.getByRole('region', { name, exact: true })
const cursor = (page: Page) => page.getByRole('status', { name: 'Cursor' })

const longRun = (name: string) => sketch(`system user ${steps(1, 24, 20, 200)}`, { name })

async function post(page: Page, procedure: string, data: object) {
  const response = await page.request.post(`/api/trpc/${procedure}`, { data })
  await expect(response).toBeOK()
  return (await response.json()).result.data
}

async function downloaded(page: Page, name: string) {
  const [file] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('button', { name }).or(menuItem(page, name)).click(),
  ])
  return readFileSync(await file.path(), 'utf8')
}

test('one run: arms follow their sliders, share a cursor, and come back from the URL', async ({
  page,
  pleat,
}) => {
  await importLog(pleat, longRun('two dozen steps'))
  await page.goto('/compare')
  await page.getByRole('searchbox', { name: 'Find runs' }).fill('two dozen')
  await page.getByRole('link', { name: 'two dozen steps' }).click()

  const figures = rowsOf(page, 'Figures')
  await expect(figures).toHaveText([
    /recorded/,
    /mask.*call 17/,
    /summarize.*never/,
    /own ops/,
    /hindsight optimum/,
  ])
  await expect(page.getByText('cannot say whether the task would still be solved')).toBeVisible()

  const arm = region(page, 'Arm B')
  await arm.getByRole('slider', { name: 'every' }).press('Home')
  await arm.getByRole('slider', { name: 'keep' }).press('ArrowLeft')
  await expect(figures.nth(1)).toContainText('mask:every=1,keep=7call 9')
  await expect(cursor(page)).toHaveText('call 9 of 24')
  await page.keyboard.press('j')
  await expect(cursor(page)).toHaveText('call 10 of 24')
  const stubs = region(page, 'Context of arm B').getByRole('button', {
    name: /differs.*Old environment output/,
  })
  await expect(stubs).toHaveCount(2)
  await stubs.first().click()
  await expect(region(page, 'Context of arm B')).toContainText(/no longer sees.*r1 r1 r1/)

  await page.getByLabel('Budget, tokens').fill('4000')
  await page.keyboard.press('Enter')
  await expect(figures.first().getByRole('img', { name: 'over the budget' })).toBeVisible()
  await expect(figures.nth(2)).toContainText('placeholders')
  await page.getByRole('button', { name: 'Add an arm' }).click()
  await page.getByLabel('What arm D is').selectOption('obsdrop+acm')
  await expect(region(page, 'Arm D').getByRole('slider', { name: 'acm.threshold' })).toBeVisible()
  await expectAccessible(page)

  await expect(page).toHaveURL(/arm=obsdrop%2Bacm/)
  await expect(figures.last()).toContainText('hindsight optimum')
  const before = await figures.allTextContents()
  await page.reload()
  await expect(figures).toHaveText(before)
  await expect(cursor(page)).toHaveText('call 10 of 24')

  await page.getByRole('tab', { name: 'Hindsight optimum' }).click()
  await expect(rowsOf(page, 'Schedule').first()).toContainText(/^call \d+/)
  await page.getByRole('tab', { name: 'Capacity' }).click()
  await expect(page.getByText('A model, not a measurement')).toBeVisible()
  await page.getByLabel('Model', { exact: true }).selectOption('Llama-3.1-8B')
  await expect(page.getByText('room for ~487,518 tokens')).toBeVisible()
  await expectAccessible(page)
  await page.getByRole('tab', { name: 'Curves as a table' }).click()
  await expect(rowsOf(page, 'Context')).toHaveCount(24)
  await page.getByRole('button', { name: 'Save', exact: true }).click()
  expect(await downloaded(page, 'As SVG')).toContain('>C summarize</text>')
})

test('facts at risk lead to their use, and a branch is an arm', async ({ page, pleat }) => {
  const id = await importLog(pleat, exampleRuns()[0]!)
  await page.goto(`/compare?run=${id}&arm=append-only&arm=mask:keep=1,every=1`)
  await expect(page.getByRole('button', { name: '0 facts at risk in A' })).toBeVisible()
  await page.getByRole('button', { name: /^[1-9]\d* facts? at risk in B/ }).click()
  const first = rowsOf(page, 'Facts at risk').first()
  await expect(first).toContainText('masked')
  await expectAccessible(page)
  const fact = await first.getByRole('cell').first().innerText()
  await first.getByRole('link').first().click()
  await expect(page).toHaveURL(new RegExp(`/runs/${id}\\?item=\\d+`))
  await expect(page.getByText(fact).first()).toBeVisible()

  const parent = await importLog(pleat, longRun('to be branched'))
  const draft = { kind: 'manage_context', afterStep: 5, think: '', summary: 'Five steps were taken.' }
  await post(page, 'branches.create', { parent, name: 'early summary', draft })
  await page.goto(`/compare?run=${parent}&arm=recorded&arm=append-only`)
  await expect(page.getByText('The arms never diverge')).toBeVisible()
  await page.getByLabel('What arm B is').selectOption({ label: 'branch: early summary' })
  await expect(rowsOf(page, 'Figures').nth(1)).toContainText('branch: early summarycall 6')
  await page.getByRole('slider', { name: 'Call at the cursor' }).press('ArrowRight')
  await expect(region(page, 'Context of arm B')).toContainText('Five steps were taken.')
})

test('a bad link names what is wrong, and the rest of the page works', async ({ page, pleat }) => {
  const id = await importLog(pleat, longRun('linked badly'))
  await page.goto(
    `/compare?run=${id}&arm=mask:keep=0&arm=magic&arm=recorded@gone&arm=obsdrop&budget=-1&call=999`,
  )
  await expect(region(page, 'Arm A').getByRole('alert')).toContainText('mask cannot take keep=0')
  await expect(region(page, 'Arm B').getByRole('alert')).toContainText('There is no strategy "magic"')
  await expect(region(page, 'Arm C').getByRole('alert')).toContainText('gone')
  await expect(cursor(page)).toHaveText('call 24 of 24')
  await page.getByRole('button', { name: 'Use its defaults' }).click()
  await expect(rowsOf(page, 'Figures')).toHaveText([/Amask/, /Dobsdrop/, /own ops/, /optimum/])
  await page.goto('/compare?run=gone')
  await expect(page.getByRole('heading', { name: 'This run cannot be opened' })).toBeVisible()
})

test('a model writes the summaries in place of the placeholders', async ({ page, pleat }) => {
  const llama = await startLlamaServer()
  test.skip(!llama, 'llama-server or its model is not installed')
  try {
    const id = await importLog(
      pleat,
      sketch(`system user ${steps(1, 4, 5, 30)}`, { name: 'to be summarised' }),
    )
    const name = `writer at ${new URL(llama!.baseUrl).port}`
    await post(page, 'endpoints.save', { name, baseUrl: llama!.baseUrl })
    await page.goto(`/compare?run=${id}&arm=summarize:keep=1,summaryMax=12&budget=280`)
    await expect(region(page, 'Context of arm B')).toContainText('[Placeholder for a summary')
    await page.getByRole('button', { name: 'Have a model write them' }).click()
    await page.getByRole('menuitem', { name }).click()
    await expect(region(page, 'Arm B')).toContainText('by a model', { timeout: 90_000 })
    await expect(page).toHaveURL(/summaryMax=12(@|%40)/)
    await page.reload()
    await expect(region(page, 'Context of arm B')).toContainText('Summary 1')
    await expect(page.getByText(/placeholder/i)).toHaveCount(0)
  } finally {
    await llama!.stop()
  }
})

test('many runs: paired differences, the tasks that flipped, and exports', async ({ page, pleat }) => {
  const solved = { 'paired-old': ['t1', 't2'], 'paired-new': ['t2', 't3', 't4'] }
  const folder = mkdtempSync(path.join(pleat.folder, 'paired-'))
  for (const [model, tasks] of Object.entries(solved)) {
    const runs = ['t1', 't2', 't3', 't4'].map((task) => {
      const source = `system user ${steps(1, model === 'paired-old' ? 5 : 3)}`
      return sketch(source, {
        name: `${model} ${task}`,
        model,
        task,
        outcome: tasks.includes(task) ? 'success' : 'failure',
      })
    })
    for (const log of runs)
      writeFileSync(
        path.join(folder, `${log.header.name}.json`),
        JSON.stringify({ format: 'pleat', version: 1, trajectory: log }),
      )
  }
  await pleat.import(folder)
  await page.goto('/compare?view=many&q=paired-')
  await expect(page.getByText('These runs make one group')).toBeVisible()
  await page.getByRole('radio', { name: 'model' }).check()
  await page.getByLabel('Baseline').selectOption('paired-old')
  await expect(page.getByRole('status', { name: 'Best group' })).toContainText(
    'No group is clearly better than paired-old',
  )
  await expect(rowsOf(page, 'Groups')).toHaveText([/^paired-old4450\.0%/, /^paired-new4475\.0%/])
  await expect(rowsOf(page, 'Paired differences')).toHaveText([/\+25\.0%.*−2\.0 −2\.0 to −2\.0/])
  expect(await downloaded(page, 'Export CSV')).toContain('paired-new,paired-old,,steps,-2,-2,-2,4')
  expect(await downloaded(page, 'Export Markdown')).toContain('| paired-new | t1 | lost |')

  await page.getByRole('button', { name: '3 tasks flipped in paired-new' }).click()
  await expect(rowsOf(page, 'Tasks that flipped')).toHaveText([/t1.*lost/, /t3.*gained/, /t4.*gained/])
  await expectAccessible(page)
  await page.getByRole('link', { name: 't3' }).click()
  await expect(rowsOf(page, 'Figures')).toHaveText([/paired-old/, /paired-newcall 4/, /optimum/])
  await expect(region(page, 'Context of arm B')).toContainText('This arm ended after 3 calls.')
  await page.getByRole('link', { name: '← The tasks that flipped' }).click()
  await expect(page.getByRole('radio', { name: 'model' })).toBeChecked()
  await expect(rowsOf(page, 'Tasks that flipped')).toHaveCount(3)
})

test('a sweep finds the best setting for a budget, and a point opens on a run', async ({ page, pleat }) => {
  await importLog(pleat, longRun('swept run'))
  await page.goto('/compare?view=sweep&q=swept&grid=append-only&grid=mask:keep=2,every=1|8&budget=6000')
  const keep = region(page, 'Strategy 2').getByRole('textbox', { name: 'keep' })
  await keep.fill('2, none')
  await expect(region(page, 'Strategy 2').getByRole('alert')).toContainText('cannot take keep=none')
  await keep.fill('2, 16')
  await page.getByRole('button', { name: 'Sweep 5 settings' }).click()

  const best = page.getByRole('status', { name: 'Best setting' })
  await expect(best).toContainText(/^mask:keep=2,every=\d is best: it saves/, { timeout: 60_000 })
  await expect(page).toHaveURL(/job=/)
  // This is the address that the Jobs page gives.
  await page.goto(`/compare?view=sweep&job=${new URL(page.url()).searchParams.get('job')}`)
  await expect(keep).toHaveValue('2, 16')
  await expect(page.getByRole('searchbox', { name: 'Find runs' })).toHaveValue('swept')
  await expect(rowsOf(page, 'Settings')).toHaveCount(6)
  // The widest cost that is printed fits its cell.
  const cost = rowsOf(page, 'Settings').last().getByRole('cell').nth(1)
  expect(
    await cost.evaluate((cell) => {
      const probe = cell.parentElement!.parentElement!.appendChild(
        cell.parentElement!.cloneNode(true) as Element,
      )
      const copy = Object.assign(probe.children[1]!, { textContent: '~$0.0088' })
      const spare = copy.clientWidth - copy.scrollWidth
      probe.remove()
      return spare
    }),
  ).toBe(0)
  await expect(page.getByText('The choices have changed')).toBeHidden()
  await expectAccessible(page)
  await page.getByLabel('No prompt over').fill('100')
  await page.keyboard.press('Enter')
  await expect(best).toContainText('No arm fits the budget of 6,000 tokens and a limit of 100 tokens')

  await page.getByRole('button', { name: 'Save', exact: true }).click()
  const [, x, y] = [...(await downloaded(page, 'As SVG')).matchAll(/d="M([\d.]+) ([\d.]+)m-4 0a/g)].at(-1)!
  await page
    .getByRole('img', { name: /^Cost against peak context/ })
    .click({ position: { x: Number(x), y: Number(y) } })
  await expect(rowsOf(page, 'Figures')).toHaveText([/recorded/, /append-only/, /own ops/, /optimum/])
  await expect(page.getByLabel('Budget, tokens')).toHaveValue('6000')
})
