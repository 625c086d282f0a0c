import type { Page } from '@playwright/test'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { claudeSession } from '@/server/formats/testing/sessions'
import { expect, expectAccessible, menuItem, test } from './fixtures'

const turns = (topic: string, calls: number) =>
  Array.from({ length: calls }, (_, turn) => [
    { role: 'user', content: `Question ${turn} on ${topic}.` },
    { role: 'assistant', content: `Answer ${turn} on ${topic}s.` },
  ]).flat()

const row = (name: string, calls: number, columns = {}) =>
  `${JSON.stringify({ name, messages: turns(name, calls), ...columns })}\n`
const THREE =
  row('apple', 1, { model: 'big', resolved: true }) +
  row('pear', 3, { model: 'big', resolved: false }) +
  row('plum', 2, { model: 'small' })

const file = (name: string, content: string) => ({
  name,
  mimeType: 'application/json',
  buffer: Buffer.from(content),
})
const rowsOf = (page: Page) => page.getByRole('table').locator('tbody tr')
const button = (page: Page, name: string | RegExp) => page.getByRole('button', { name, exact: true })

async function inNewProject(page: Page) {
  const name = `Study ${crypto.randomUUID().slice(0, 8)}`
  await page.goto('/runs')
  // The top bar is in the HTML, and this is drawn by the scripts that make its menu work.
  await expect(page.getByText('Drop logs or folders anywhere')).toBeVisible()
  await button(page, /^Project/).click()
  await menuItem(page, 'New project…').click()
  await page.getByRole('dialog').getByLabel('Name').fill(name)
  await page.keyboard.press('Enter')
  await expect(button(page, `Project ${name}`)).toBeVisible()
  await expect(page.getByText('Drop logs or folders anywhere')).toBeVisible()
  return name
}

test('an empty project offers examples, and a search lands on its message', async ({ page }) => {
  await inNewProject(page)
  await expect(page.getByText('Drop logs or folders anywhere')).toBeVisible()
  await expectAccessible(page)
  await button(page, 'Load example runs').click()
  await expect(rowsOf(page).first().getByText('example', { exact: true })).toBeVisible({ timeout: 30_000 })
  await expectAccessible(page)

  await page.keyboard.press('/')
  await page.keyboard.type('"def _split_offset"\n')
  await expect(rowsOf(page).first().locator('mark')).toHaveText('def _split_offset')
  await page.keyboard.press('j')
  await page.keyboard.press('Enter')
  await expect(page).toHaveURL(/\/runs\/\w+\?item=[^&]+&q=def\+_split_offset/)
  await expect(page.getByText('def _split_offset').first()).toBeVisible()
})

test('the report names each bad file and line, and columns can be mapped', async ({ page }) => {
  await inNewProject(page)
  await page
    .getByLabel('Log files')
    .setInputFiles([
      file('good.jsonl', `${row('apple', 1)}{"messages": oops}\n${row('pear', 2)}`),
      file('empty.json', ''),
      file('odd.json', JSON.stringify({ data: { said: turns('fig', 1) }, ticket: 'FIG-1' })),
    ])
  const report = page.getByRole('region', { name: 'Import report' })
  await expect(report.getByRole('status')).toHaveText('2 runs imported, 2 failed, 1 warning.')
  await expect(report.getByRole('listitem')).toHaveText([
    /empty\.json .*empty/,
    /odd\.json/,
    /good\.jsonl, line 2/,
  ])
  await expectAccessible(page)

  await button(page, 'Try again with mapped columns').click()
  await page.getByRole('dialog').getByLabel('Messages').fill('data.said')
  await page.getByRole('dialog').getByLabel('Task').fill('ticket')
  await button(page, 'Import 2 files again').click()
  await expect(rowsOf(page)).toHaveText([/FIG-1/, /pear/, /apple/])
  await page.reload()
  await expect(report).toContainText('1 run imported, 1 failed.')
})

test('a folder can be dropped, and runs from the command line appear and grow', async ({ page, pleat }) => {
  const project = await inNewProject(page)
  const folder = path.join(pleat.folder, 'logs')
  const log = path.join(folder, 'deep', 'apple.json')
  mkdirSync(path.dirname(log), { recursive: true })
  writeFileSync(log, row('apple', 1))
  const devtools = await page.context().newCDPSession(page)
  const drag = { x: 600, y: 400, data: { items: [], files: [folder], dragOperationsMask: 1 } }
  for (const type of ['dragEnter', 'dragOver'] as const)
    await devtools.send('Input.dispatchDragEvent', { type, ...drag })
  await expect(page.getByText(`Drop to import into ${project}`)).toBeVisible()
  await devtools.send('Input.dispatchDragEvent', { type: 'drop', ...drag })
  await expect(rowsOf(page)).toHaveText([/apple/])

  writeFileSync(log, row('apple', 7))
  await pleat.cli('import', log, '--project', project, '--tag', 'nightly')
  await expect(rowsOf(page)).toHaveText([/^applenightly[\d :-]{16}—7/])
  const listed = (tag: string) =>
    pleat.cli('list', '--project', project, '--tag', tag, '--json').then(JSON.parse)
  expect([await listed('nightly'), await listed('other')]).toMatchObject([[{ tags: ['nightly'] }], []])
})

test('a dropped session is one run with its sub-agents, and its outcome can be set by hand', async ({
  page,
  pleat,
}) => {
  const project = await inNewProject(page)
  const [session, agents] = [path.join(pleat.folder, 'session.jsonl'), path.join(pleat.folder, 'subagents')]
  mkdirSync(agents, { recursive: true })
  writeFileSync(session, claudeSession(['make', 'make test']))
  for (const agent of ['a1', 'a2'])
    writeFileSync(path.join(agents, `agent-${agent}.jsonl`), claudeSession([`ls ${agent}`], agent))
  const devtools = await page.context().newCDPSession(page)
  const drag = { x: 600, y: 400, data: { items: [], files: [agents, session], dragOperationsMask: 1 } }
  for (const type of ['dragEnter', 'dragOver'] as const)
    await devtools.send('Input.dispatchDragEvent', { type, ...drag })
  await expect(page.getByText(`Drop to import into ${project}`)).toBeVisible()
  await devtools.send('Input.dispatchDragEvent', { type: 'drop', ...drag })
  await expect(page.getByText('1 run imported.')).toBeVisible()
  await expect(rowsOf(page)).toHaveText([/^Tidy the build\.2026-03-01 [\d:]{5}—4/])

  await rowsOf(page).getByRole('checkbox').check()
  await button(page, 'Set outcome').click()
  await menuItem(page, 'Mark as failed').click()
  await expect(rowsOf(page)).toHaveText([/failed by hand/])

  await page.getByRole('link', { name: 'Open the run' }).click()
  await button(page, 'failed by hand').click()
  await expectAccessible(page)
  await menuItem(page, 'Mark as solved').click()
  await expect(button(page, 'solved by hand')).toBeVisible()
  const [{ id }] = JSON.parse(await pleat.cli('list', '--project', project, '--json'))
  expect(await pleat.cli('outcome', id, 'none')).toContain('none, set by a person')
  await expect(button(page, 'no outcome by hand')).toBeVisible()
  const answer = await page.request.post(
    `/api/v1/runs/${id}/outcome?project=${encodeURIComponent(project)}`,
    {
      data: { outcome: 'reset' },
    },
  )
  expect(await answer.json()).toMatchObject({ id, outcome: null, outcomeSource: null })
  await expect(button(page, 'no outcome')).toBeVisible()
})

test('a long import shows its progress, and keeps what it had when cancelled', async ({ page }) => {
  await inNewProject(page)
  const many = Array.from({ length: 5000 }, (_, index) => row(`run ${index}`, 2)).join('')
  await page.getByLabel('Log files').setInputFiles(file('many.jsonl', many))
  await expect(page.getByRole('progressbar', { name: 'Importing' })).toBeVisible()
  await expect(rowsOf(page).first()).toBeVisible()
  await button(page, 'Cancel').click()
  await expect(page.getByText(/^Cancelled: [\d,]+ runs? imported/)).toBeVisible()
})

test('sorts, filters, groups and columns are in the URL, and can be saved', async ({ page }) => {
  await inNewProject(page)
  await page.getByLabel('Log files').setInputFiles(file('three.jsonl', THREE))
  await button(page, 'Calls').click()
  await expect(rowsOf(page)).toHaveText([/pear/, /plum/, /apple/])
  await button(page, 'Group by').click()
  await menuItem(page, 'Model').click()
  await expect(rowsOf(page)).toHaveText([/^big250\.0%4/, /^small1—2/])
  await page.getByRole('link', { name: 'big' }).click()
  await button(page, 'Outcome').first().click()
  await page.getByLabel('failed 1').click()
  await button(page, 'Columns').click()
  await page.getByLabel('Format').click()
  await expect(page).toHaveURL(/columns=.*format/)
  await page.reload()
  await expect(rowsOf(page)).toHaveText([/pear.*openai/])

  await page.keyboard.press('s')
  await page.getByRole('dialog').getByLabel('Name').fill('Big failures')
  await page.keyboard.press('Enter')
  await button(page, 'View Big failures').click()
  await menuItem(page, 'All runs').click()
  await expect(rowsOf(page)).toHaveCount(3)
  await button(page, 'View All runs').click()
  await menuItem(page, 'Big failures').click()
  await expect(rowsOf(page)).toHaveCount(1)
  const download = page.waitForEvent('download')
  await button(page, 'Export CSV').click()
  expect(readFileSync(await (await download).path(), 'utf8')).toMatch(/^.id,name,.*\n\w+,pear,.*\n$/)
})

test('checked runs are tagged, deleted, restored and moved', async ({ page }) => {
  const other = await inNewProject(page)
  await inNewProject(page)
  await page.getByLabel('Log files').setInputFiles(file('three.jsonl', THREE))
  await expect(rowsOf(page)).toHaveCount(3)
  for (const key of 'jxjx') await page.keyboard.press(key)
  await expect(page.getByText('2 checked')).toBeVisible()
  await expectAccessible(page)
  await page.keyboard.press('t')
  await page.getByLabel('Tag to add').fill('keep')
  await page.keyboard.press('Enter')
  await expect(rowsOf(page)).toHaveText([/plumkeep/, /pearkeep/, /apple\d/])

  await page.getByLabel('Check apple').click()
  await button(page, 'Check all 3 that match').click()
  await button(page, 'Delete').click()
  await expect(button(page, 'Show 3 deleted runs')).toBeVisible()
  await button(page, 'Undo').click()
  await page.getByLabel('Check apple').click()
  await button(page, 'Delete').click()
  await expect(rowsOf(page)).toHaveCount(2)
  await page.reload()
  await button(page, 'View All runs').click()
  await menuItem(page, 'Deleted runs').click()
  await page.getByLabel('Check apple').click()
  await button(page, 'Restore').click()
  await button(page, 'Show all runs').click()

  const link = await page.getByRole('link', { name: 'pear' }).getAttribute('href')
  await page.getByLabel('Check pear').click()
  await button(page, 'Move to').click()
  await menuItem(page, other).click()
  await expect(page.getByText('Moved 1 run.')).toBeVisible()
  await expect(rowsOf(page)).toHaveText([/plum/, /apple/])
  await page.goto(link!)
  await expect(page.getByText('Answer 2 on pears.').first()).toBeVisible()
})
