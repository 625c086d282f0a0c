import type { Page } from '@playwright/test'
import { LogBuilder, text } from '@/server/engine/log'
import { startLlamaServer } from '../scripts/testing/tools'
import { sketch, steps } from '../server/engine/testing/sketch'
import { expect, expectAccessible, importLog, test } from './fixtures'
import { chart, dragOverCalls, region, typeInEditor } from './run-page'

/** A failed run of an agent that writes its actions as text. */
function failedRun() {
  const log = new LogBuilder()
  log.main.preamble({ system: 'Answer with one bash block.' })
  log.main.message({ role: 'user', parts: [text('Fix the parser.')] })
  for (const [command, output] of [
    ['ls', 'src tests'],
    ['grep -r offset src', 'src/zones.py: def split_offset'],
    ['pytest', 'test_colon_offset failed'],
    ['git status', 'clean'],
    ['cat src/zones.py', 'it calls resolve_zone'],
    ['pytest -k test_colon_offset', '1 failed'],
  ]) {
    log.main.reply({}, { parts: [text(`THOUGHT: Next.\n\n\`\`\`bash\n${command}\n\`\`\``)] })
    log.main.message({ role: 'user', tag: 'observation', parts: [text(output!)] })
  }
  return log.finish({
    name: 'parser',
    format: 'sketch',
    fidelity: 'rebuilt',
    outcome: 'failure',
    referenceAnswer: 'strip the colon',
  })
}

async function press(page: Page, ...keys: string[]) {
  for (const key of keys) await page.keyboard.press(key)
}

const editor = (page: Page) => region(page, 'Teach').getByRole('textbox', { name: / call$/ })

test('by keyboard alone, a call is injected with its checks, then refined, undone and deleted', async ({
  page,
  pleat,
}) => {
  await page.goto(`/runs/${await importLog(pleat, failedRun())}`)
  await expect(chart(page)).toBeVisible()
  const checks = page.getByRole('list', { name: 'Checks' })
  const seen = region(page, 'Context')

  await test.step('inject', async () => {
    await press(page, 'j', 'Shift+J', 'i')
    await expect(editor(page)).toBeFocused()
    await page.keyboard.insertText('My reviewer says to strip the colon')
    await press(page, 'Control+End', 'ArrowUp', 'ArrowUp', 'End', 'ArrowLeft', 'ArrowLeft')
    await page.keyboard.insertText('The bug is in zones.py, near resolve_zone')
    await expect(checks).toContainText('resolve_zone first appears after this point')
    await expect(checks).toContainText('Holds the reference answer')
    await expect(checks).toContainText('Sounds like a teacher: “reviewer”')
    await expect(checks).toContainText('Drops test_colon_offset, needed at step 6')
    await expectAccessible(page)
    await press(page, 'Alt+a')
    await expect(checks).toContainText('Keeps 2 facts')
    await press(page, 'Control+Enter')
    await expect(
      seen.getByRole('button', { name: /Summary 1 · steps 2–3.*Also: test_colon_offset/ }),
    ).toBeVisible()
    await expect(
      region(page, 'Log').getByRole('button', { name: /^4 compress <<'JSON'.*injected/ }),
    ).toBeVisible()
  })

  await test.step('refine', async () => {
    await press(page, 'v', 'e')
    await expect(region(page, 'Refine')).toContainText('Summary 1 · steps 2–3')
    await press(page, 'Shift+E')
    await expect(editor(page)).toBeFocused()
    await press(page, 'Escape', 'Escape')
    await expect(page).not.toHaveURL(/steps=/)
    await press(page, 'g', 'g', 'j', 'j')
    await expect(page.getByRole('status', { name: 'Selected call' })).toHaveText('call 3')
    await press(page, 'Shift+K', 'Shift+J')
    await expect(region(page, 'Teach').locator('.view-lines')).toContainText(/start_step_number":\s3/)
    await expect(checks).toContainText('Keeps 1 fact')
    await press(page, 'Control+Enter')
    await expect(seen.getByRole('button', { name: /Summary 1 · step 3 / })).toBeVisible()
  })

  await test.step('undo and delete', async () => {
    await press(page, 'v', 'e')
    await expect(region(page, 'History')).toContainText('Refine to compress 3 after step 3')
    await press(page, 'Control+z')
    await expect(region(page, 'Refine')).toContainText('steps 2–3')
    await press(page, 'Shift+D')
    await expect(chart(page)).toHaveAccessibleName(/6 calls, .* 0 compactions/)
    await expect(region(page, 'History').getByRole('listitem')).toHaveCount(4)
  })
})

test('the future can be hidden, and a run labelled as needing no action', async ({ page, pleat }) => {
  await page.goto(`/runs/${await importLog(pleat, failedRun())}`)
  await expect(page.getByText('failed', { exact: true })).toBeVisible()
  await press(page, 'j', 'j', 'h', '-')
  await expect(chart(page)).toHaveAccessibleName(/3 calls/)
  await expect(page.getByText('failed', { exact: true })).toBeHidden()
  await expect(page.getByRole('button', { name: 'No action needed', pressed: true })).toBeVisible()
  await page.getByLabel('Find in this run').fill('resolve_zone')
  await expect(page.getByRole('status', { name: 'Matching messages' })).toHaveText('none')
})

test('a draft on a branch that another tab has changed is held back', async ({ page, pleat, context }) => {
  await page.goto(`/runs/${await importLog(pleat, failedRun())}`)
  await expect(chart(page)).toBeVisible()
  const draft = async (summary: string) => {
    await page.keyboard.press('Shift+I')
    await expect(editor(page)).toBeFocused()
    await press(page, 'ArrowDown', 'End', 'ArrowLeft')
    await page.keyboard.insertText(summary)
  }
  await press(page, 'j')
  await draft('First')
  await press(page, 'Control+Enter')
  await expect(page.getByRole('button', { name: /^branch:/ })).toBeVisible()
  await draft('Second')

  const id = new URL(page.url()).pathname.split('/').at(-1)
  const other = { kind: 'manage_context', afterStep: 5, think: '', summary: 'From another tab' }
  expect(
    (await context.request.post('/api/trpc/branches.addEdit', { data: { id, draft: other } })).ok(),
  ).toBe(true)
  await expect(
    region(page, 'Teach').getByRole('alert').filter({ hasText: 'has changed since you began' }),
  ).toBeVisible()
  await expect(page.getByRole('button', { name: 'Add to this branch' })).toBeDisabled()
  await expect(region(page, 'Teach').locator('.view-lines')).toContainText('Second')
})

test('a real model makes a valid proposal, which is accepted and replayed', async ({ page, pleat }) => {
  test.setTimeout(300_000)
  const llama = await startLlamaServer()
  test.skip(!llama, 'llama-server or its model is not installed')
  await pleat.cli('endpoint', 'add', llama!.baseUrl, '--name', 'small')
  await page.goto(`/runs/${await importLog(pleat, failedRun())}`)
  await page.getByLabel('Method').selectOption('summary')
  await chart(page).click({ position: { x: 4, y: 4 } })
  await press(page, 'j', 'Shift+J')
  await expect(page.getByRole('button', { name: 'Compress steps 2–3' })).toBeVisible()
  await expect(page.getByRole('button', { name: 'Ask for proposals' })).toBeEnabled()
  await press(page, 't')
  await expect(page.getByRole('button', { name: 'The model is reading…' })).toBeVisible()
  await expect(region(page, 'Proposal')).toContainText(/Inject compress 2–3.*model-labelled.*summary v1/, {
    timeout: 200_000,
  })
  await press(page, 'Shift+A')
  await expect(region(page, 'History')).toContainText(`proposed by ${llama!.model}`)
  await press(page, 'Shift+R')
  await expect(region(page, 'Replayed step')).toBeVisible({ timeout: 120_000 })
  await expect(region(page, 'Recorded step')).toContainText('git status')
  await llama!.stop()
})

test('what a teacher wrote outlasts a second tab, a slip of the hand and a rewrite', async ({
  page,
  pleat,
  context,
}) => {
  const run = sketch(
    `user ${steps(1, 3)} replace(a1..r2 -> first:8) ${steps(4, 6)} replace(a4..r5 -> second:8) ${steps(7, 9)}`,
  )
  const id = await importLog(pleat, run)
  await page.goto(`/runs/${id}?steps=7-8`)
  const lines = (tab: Page) => region(tab, 'Teach').locator('.view-lines')
  const exported = async () => (await page.request.get(`/api/runs/${id}/export?to=pleat`)).json()

  await test.step('a draft changes only when it is edited', async () => {
    await page.getByRole('button', { name: 'Compress steps 7–8' }).click()
    await expect(editor(page)).toBeFocused()
    await page.keyboard.insertText('Hard won words')
    const other = await context.newPage()
    await other.goto(`/runs/${id}?steps=3-3`)
    await expect(other.getByRole('button', { name: 'Use step 3' })).toBeVisible()
    await expect(chart(other)).toHaveAccessibleName(/Preview: 10 calls/)
    await dragOverCalls(other, 6, 7, 10)
    await expect(other.getByRole('button', { name: 'Use steps 6–7' })).toBeVisible()
    await other.close()
    await expect(lines(page)).toContainText(/start_step_number":\s7.*end_step_number":\s8/)
  })

  await test.step('another kind and Discard lose no text', async () => {
    await editor(page).press('Control+End')
    await page.keyboard.insertText(' unfinished')
    await page.getByLabel('Kind of step').selectOption('answer')
    await expect(lines(page)).toContainText('"answer"')
    await page.getByLabel('Kind of step').selectOption('compress')
    await page.getByRole('button', { name: 'Discard' }).click()
    await page.reload()
    await page.getByRole('button', { name: /^Restore compress/ }).click()
    await expect(lines(page)).toContainText(/Hard\swon\swords.*unfinished/)
    await page.getByRole('button', { name: 'Discard' }).click()
  })

  await test.step('Keep, put on and taken off, leaves no grade', async () => {
    await expect(page.getByRole('button', { name: 'Keep', pressed: false })).toBeVisible()
    await press(page, '=')
    await expect(region(page, 'Refine')).toContainText('It has 1 grade.')
    await press(page, '=')
    await expect(region(page, 'Refine')).not.toContainText('It has')
    expect((await exported()).grades).toBeUndefined()
  })

  await test.step('a grade stays with the version that was graded', async () => {
    await press(page, '=')
    await expect(region(page, 'Refine')).toContainText('It has 1 grade.')
    await press(page, 'Shift+E')
    await typeInEditor(page, JSON.stringify({ summary: 'A better summary' }))
    await press(page, 'Control+Enter')
    await expect(page.getByText('1 grade stays with an earlier version')).toBeInViewport()
    await expect(region(page, 'Grades of earlier versions')).toContainText(
      /rewritten since.*(first|second).*Yes/,
    )
    await expectAccessible(page)
  })

  await test.step('a second Shift D asks first', async () => {
    await page.getByRole('tab', { name: 'Edit' }).click()
    await expect(region(page, 'Refine')).toBeVisible()
    const asked: string[] = []
    page.on('dialog', (dialog) => void (asked.push(dialog.message()), dialog.dismiss()))
    await press(page, 'Shift+D')
    await expect(chart(page)).toHaveAccessibleName(/ 1 compaction,/)
    await expect(page.getByRole('button', { name: 'Delete', exact: true })).toBeEnabled()
    await press(page, 'Shift+D')
    await expect.poll(() => asked).toEqual([expect.stringContaining('just deleted')])
    expect((await exported()).branches).toMatchObject([{ edits: [{ kind: 'rewrite' }, { kind: 'delete' }] }])
  })
})
