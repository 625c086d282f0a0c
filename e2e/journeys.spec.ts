import type { Locator, Page } from '@playwright/test'
import { readFileSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { corpusPath, hasCorpus, NO_CORPUS } from '@/server/formats/testing/corpus'
import { startLlamaServer } from '../scripts/testing/tools'
import { expect, test } from './fixtures'
import { importInServer } from './reuse'
import { chart, region, typeInEditor } from './run-page'

test.skip(!hasCorpus, NO_CORPUS)
test.describe.configure({ timeout: 300_000 })

const SLOW = { timeout: 120_000 }

const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true })
const tab = (page: Page, name: string | RegExp) => page.getByRole('tab', { name })

async function post(page: Page, procedure: string, data: object) {
  const response = await page.request.post(`/api/trpc/${procedure}`, { data })
  expect(response.ok(), await response.text()).toBe(true)
  return (await response.json()).result.data
}

const get = async (page: Page, route: string) => (await page.request.get(`/api/v1/${route}`)).json()

async function download(link: Locator) {
  const [file] = await Promise.all([link.page().waitForEvent('download'), link.click()])
  return readFileSync(await file.path(), 'utf8')
}

async function enter(field: Locator, value: string) {
  await field.fill(value)
  await field.press('Enter')
}

test('a reviewer finds out why a long Claude Code run was expensive, and sends the evidence', async ({
  page,
  browser,
}) => {
  const logs = ['resumed-2.0.76.jsonl', 'inline-sidechains-1.0.29.jsonl']

  await test.step('the table gives the dearest run', async () => {
    await page.goto('/runs')
    await page.getByLabel('Log files').setInputFiles(logs.map((log) => corpusPath(`claude-code/${log}`)))
    const runs = page.getByRole('row').getByRole('link')
    await expect(runs).toHaveCount(2, SLOW)
    await button(page, 'Cost').click()
    await expect(runs.first()).toContainText('Psionic Refactor')
    await runs.first().click()
  })

  await test.step('half of its cost is a long context read again, and over a quarter is cache breaks', async () => {
    await button(page, '~$48.43').click()
    await expect(page.getByRole('table', { name: 'Where the cost went' }).locator('tbody tr')).toHaveText([
      /^Context read again, at the cache’s price16.8M.*52%$/,
      /^Extra paid for cache breaks789k.*28%$/,
      /^New input/,
      /^Output/,
    ])
  })

  await test.step('a finding leads to the worst break, and its cause', async () => {
    await tab(page, 'Findings').click()
    await page.getByRole('button', { name: /^Costly cache break/ }).click()
    await expect(region(page, 'Cache break')).toContainText(/154,415 tokens were lost.*idle for 7 min/)
    await expect(page).toHaveURL(/call=\d+/)
  })

  const colleague = await browser.newPage()

  await test.step('a colleague opens the link at the same call', async () => {
    await colleague.goto(page.url())
    await expect(region(colleague, 'Cache break')).toContainText('154,415 tokens were lost')
    await expect(region(colleague, 'Log')).toContainText('That recomputed 404k tokens')
  })

  await test.step('the report holds the same evidence, and needs no server', async () => {
    await button(page, 'Export').click()
    const report = await download(page.getByRole('menuitem', { name: 'Report, as one HTML file' }))
    await colleague.goto('about:blank')
    await colleague.context().setOffline(true)
    await colleague.setContent(report)
    await expect(colleague.locator('#cost')).toContainText(/Extra paid for cache breaks\s*789,118/)
    await expect(colleague.locator('#findings')).toContainText('That recomputed 404k tokens')
    await expect(colleague.locator('#breaks')).toContainText('154,415')
  })
})

interface TauRun {
  reward: number
  traj: { role: string }[]
}

/** Twenty of tau-bench's failed runs that are long enough to compress, among five solved ones. */
function writeAirlineRuns(folder: string) {
  const all: TauRun[] = JSON.parse(readFileSync(corpusPath('tau-bench/gpt-4o-airline.json'), 'utf8'))
  const long = all.filter(({ traj }) => traj.filter(({ role }) => role === 'assistant').length >= 10)
  const some = (reward: number, count: number) => long.filter((run) => run.reward === reward).slice(0, count)
  const file = path.join(folder, 'airline.json')
  writeFileSync(file, JSON.stringify([...some(0, 20), ...some(1, 5)]))
  return file
}

const compression = (content: string) => ({
  analysis: 'The customer is identified, so those steps can go.',
  start_step_number: 2,
  end_step_number: 6,
  content,
  remaining_work: 'Check the request against the policy.',
})

const summaryOf = (run: string) => `Checked for ${run}: the customer and the reservation are known.`

test('a teacher works through 20 failed runs, and builds a stage-2 data set of the calls that passed', async ({
  page,
  pleat,
}) => {
  const llama = await startLlamaServer()
  test.skip(!llama, 'llama-server or its model is not installed')
  await importInServer(pleat, writeAirlineRuns(pleat.folder))
  const endpointId = (await post(page, 'endpoints.save', { baseUrl: llama!.baseUrl })).id
  const runs: { id: string; name: string }[] = (await get(page, 'runs?outcome=failure&sort=name&order=asc'))
    .runs
  const branches: string[] = []
  const refused = runs.slice(-3).map(({ name }) => name)

  await test.step('the first run gets a compress call, which is then refined', async () => {
    await page.goto('/runs?outcome=failure&sort=name&desc=false')
    await expect(page.getByRole('row').getByRole('link')).toHaveCount(20)
    await page.getByRole('link', { name: runs[0]!.name, exact: true }).click()
    await expect(chart(page)).toBeVisible()
    for (const key of ['j', ...Array(4).fill('Shift+J')]) await page.keyboard.press(key)
    await button(page, 'Compress steps 2–6').click()
    await typeInEditor(page, JSON.stringify(compression('A first draft.')))
    await button(page, 'Save as a branch').click()
    await expect(region(page, 'Context')).toContainText('A first draft.')

    await tab(page, 'Edit').click()
    await button(page, 'Change').click()
    await typeInEditor(page, JSON.stringify(compression(summaryOf(runs[0]!.name))))
    await button(page, 'Add to this branch').click()
    await expect(region(page, 'Context')).toContainText(summaryOf(runs[0]!.name))
    branches.push(new URL(page.url()).pathname.split('/').at(-1)!)
  })

  await test.step('so do the other 19', async () => {
    await button(page, 'Next run').click()
    await expect(page.getByRole('heading', { name: runs[1]!.name })).toBeVisible()
    for (const { id, name } of runs.slice(1)) {
      const { analysis, content, remaining_work: remainingWork } = compression(summaryOf(name))
      const draft = { kind: 'compress', afterStep: 6, start: 2, end: 6, analysis, content, remainingWork }
      branches.push((await post(page, 'branches.create', { parent: id, draft })).id)
    }
  })

  await test.step('a queue deals out the 20 calls, and 17 pass', async () => {
    await page.getByRole('link', { name: '2 of 20' }).click()
    await button(page, 'New queue').click()
    await page.getByRole('combobox', { name: 'Rubric' }).selectOption({ label: 'SWE-MeM A: the compression' })
    await button(page, 'Create queue').click()
    await button(page, 'Grade').click()
    for (let item = 1; item <= 20; item++) {
      await expect(page.getByRole('heading', { name: `Item ${item}`, exact: true })).toBeVisible()
      const summary = await page.getByRole('group', { name: 'What the model got' }).innerText()
      await expect(page.getByRole('radiogroup', { name: 'Worth a call' })).toBeVisible()
      await page.keyboard.type(refused.some((name) => summary.includes(summaryOf(name))) ? 'ynyyy' : 'yyyyy')
      await page.keyboard.press('Enter')
    }
    await expect(page.getByText('20 of 20 done')).toBeVisible()
  })

  await test.step('a real model goes on from two of them', async () => {
    await page.goto(`/runs/${branches[0]}?side=replay`)
    await page.getByLabel('Max tokens').fill('8')
    await button(page, 'Replay').click()
    await expect(region(page, 'Replayed step').getByRole('row', { name: /Prompt/ })).toHaveText(
      /Prompt~?[1-9][\d,]+[1-9][\d,]+/,
      SLOW,
    )
    const { jobId } = await post(page, 'replay.start', {
      id: branches[1],
      lane: 'main',
      endpointId,
      maxTokens: 8,
    })
    await expect.poll(async () => (await get(page, `jobs/${jobId}`)).status, SLOW).toBe('done')
    await llama!.stop()
  })

  await test.step('stage 2 keeps none until it is told to take runs that are not solved', async () => {
    await page.getByRole('link', { name: 'Training' }).click()
    await button(page, 'New data set').click()
    await page.getByRole('radio', { name: /SWE-MeM stage 2/ }).check()
    await button(page, 'Create data set').click()
    await page.getByLabel('Branches').selectOption('only')
    await button(page, 'Save and build').click()
    await expect(page.getByText('Continue it in a replay until it solves')).toBeVisible()
    await page.getByRole('radio', { name: 'Recipe' }).click()
    for (const filter of ['Solved runs', 'Reduction ratio']) await page.getByLabel(filter).uncheck()
    await button(page, 'Save and build').click()
    await expect(region(page, 'Example')).toBeVisible()
  })

  await test.step('its files train each call that passed, with its grade, and no other', async () => {
    await tab(page, 'Files').click()
    await expect(page.getByRole('link', { name: 'train.jsonl' })).toBeVisible()
    const files = await page.getByRole('link', { name: /^(train|validation)\.jsonl$/ }).all()
    const rows = []
    for (const file of files)
      rows.push(
        ...(await download(file))
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line)),
      )
    const trained = rows.filter(({ completion }) => JSON.stringify(completion).includes('start_step_number'))
    const passed = runs.map(({ name }) => name).filter((name) => !refused.includes(name))
    expect(
      trained.map(({ completion }) => /Checked for [^"\\]+/.exec(JSON.stringify(completion))?.[0]).sort(),
    ).toEqual(passed.map(summaryOf).sort())
    for (const { source } of trained)
      expect(JSON.parse(source).grades).toMatchObject([{ rubric: 'swe-mem-compression', passed: true }])
  })
})

test('a researcher picks a setting for a 16K budget over 32 runs, and confirms it by shadow replay', async ({
  page,
  pleat,
}) => {
  const llama = await startLlamaServer({ model: 'random', contextSize: 24_576 })
  test.skip(!llama, 'llama-server or its model is not installed')
  await pleat.import(corpusPath('mini-swe-agent/sympy-verified'))
  await post(page, 'endpoints.save', { baseUrl: llama!.baseUrl })
  const figure = async (row: Locator, cell: number) =>
    Number((await row.getByRole('cell').nth(cell).innerText()).replace(/[^\d.]/g, ''))
  let setting = ''

  await test.step('a sweep gives the cheapest setting that never overflows', async () => {
    await page.goto('/compare')
    await page.getByRole('radio', { name: 'Sweep' }).check()
    await expect(page.getByRole('search', { name: 'Runs' })).toContainText('32 runs')
    await enter(page.getByLabel('Budget, tokens'), '16384')
    await button(page, 'Run the sweep').click()
    const best = page.getByRole('status', { name: 'Best setting' }).getByRole('link')
    await expect(best).toBeVisible(SLOW)
    setting = await best.innerText()
    const rows = page.getByRole('table', { name: 'Settings' }).getByRole('row')
    expect(await figure(rows.filter({ hasText: 'best' }), 3)).toBeLessThanOrEqual(16_384)
    expect(await figure(rows.filter({ hasText: 'append-only' }), 7)).toBeGreaterThan(10)
  })

  await test.step('it opens on a run', async () => {
    await page.getByLabel('A click opens it on').selectOption({ label: 'sympy__sympy-15875' })
    await page.getByRole('link', { name: setting, exact: true }).first().click()
    await expect(page.getByRole('table', { name: 'Figures' })).toContainText(setting)
  })

  await test.step('the server’s cache hits are those of the simulation', async () => {
    await page.getByRole('link', { name: 'Confirm by shadow replay' }).click()
    await expect(page.getByLabel('Context budget')).toHaveValue('16384')
    await page.getByLabel('Run an unedited control').uncheck()
    await button(page, 'Start').click()
    const result = region(page, 'Result of the shadow replay')
    await expect(result).toContainText(`under ${setting}`, SLOW)
    const measured = (name: string) => figure(result.getByRole('row', { name }), 0)
    await expect(result).not.toContainText('Overflows')
    expect(Math.abs((await measured('Cache hits')) - (await measured('Simulated hits')))).toBeLessThan(2)
    expect((await measured('Simulated tokens')) / (await measured('Prompt tokens'))).toBeCloseTo(1, 0.7)
  })
  await llama!.stop()
})
