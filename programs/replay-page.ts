import type { Locator, Page } from '@playwright/test'
import { expect, test } from '../e2e/fixtures'
import { chart, dragOverCalls, region, typeInEditor } from '../e2e/run-page'

/** Imports a log, and saves a branch in which the two steps before its last are compressed. */
export async function importAndCompress(page: Page, file: string, steps: number) {
  const [start, end] = [steps - 2, steps - 1]
  await page.goto('/runs')
  await page.getByLabel('Log files').setInputFiles(file)
  await page.getByRole('row').getByRole('link').first().click()
  await expect(chart(page)).toHaveAccessibleName(new RegExp(`Context size: ${steps} calls`))
  await dragOverCalls(page, start, end, steps)
  await page.getByRole('button', { name: `Compress steps ${start}–${end}` }).click()
  const texts = { analysis: 'These are read.', content: 'All is in order.', remaining_work: 'Finish.' }
  await typeInEditor(page, JSON.stringify({ ...texts, start_step_number: start, end_step_number: end }))
  await expect(region(page, 'Teach')).toContainText('All is in order.')
  await expect(chart(page)).toHaveAccessibleName(/Preview: .* 1 compaction/)
  await page.getByRole('button', { name: 'Save as a branch' }).click()
  await expect(page.getByRole('button', { name: /^branch:/ })).toBeVisible()
}

/** Waits for a result, and fails at once with what the page says if its job fails. */
async function expectShown(page: Page, wanted: Locator) {
  const alert = region(page, 'Teach').getByRole('alert')
  await expect(wanted.or(alert).first()).toBeVisible()
  expect(await alert.allTextContents()).toEqual([])
}

const numberIn = async (cell: Locator) => Number((await cell.innerText()).replace(/\D/g, ''))

/** Replays the open branch in each mode, on an endpoint that has a tokenizer and rounds hits down to `block`. */
export async function replayInEachMode(page: Page, block: number) {
  await page.getByRole('tab', { name: 'Replay' }).click()
  const form = page.getByRole('form', { name: /^Settings of a/ })

  await test.step('shadow', async () => {
    await page.getByRole('radio', { name: 'Shadow' }).check()
    await form.getByRole('button', { name: 'Start' }).click()
    const figures = region(page, 'Result of the shadow replay')
    await expectShown(page, figures)
    expect(await figures.getByRole('row', { name: /Cache hits/ }).innerText()).toMatch(
      /[1-9]\d\.\d%\s+[1-9]\d\.\d%/,
    )
    expect(
      await figures
        .getByRole('row', { name: /^Step \d/ })
        .last()
        .innerText(),
    ).toMatch(/−[\d.]+\s+−[\d.]+/)
  })

  await test.step('one step, twice: the second finds the first in the cache, as predicted', async () => {
    await page.getByRole('radio', { name: 'One step' }).check()
    await page.getByLabel('Max tokens').fill('6')
    const step = region(page, 'Replayed step')
    const figures = async (name: string) => {
      const cells = step.getByRole('row', { name }).getByRole('cell')
      return [await numberIn(cells.nth(0)), await numberIn(cells.nth(1))] as const
    }
    const replay = page.getByRole('button', { name: 'Replay', exact: true })
    await replay.click()
    await expectShown(page, step)
    const [counted, prompt] = await figures('Prompt')
    expect(counted).toBe(prompt)

    await replay.click()
    await expectShown(page, step.getByRole('row', { name: /^Cached ~[1-9]/ }))
    const hit = Math.floor((prompt - 1) / block) * block
    expect(await figures('Cached')).toEqual([hit, hit])
  })

  await test.step('continue', async () => {
    await page.getByRole('radio', { name: 'Continue' }).check()
    await form.getByLabel('Step limit').fill('1')
    await form.getByLabel('Reply tokens').fill('6')
    await form.getByRole('button', { name: 'Start' }).click()
    const rollouts = page.getByRole('list', { name: 'Rollouts' }).getByRole('listitem')
    await expectShown(page, rollouts.filter({ hasText: /\d steps? · [\d.]+k? tokens/i }).nth(1))
  })
}
