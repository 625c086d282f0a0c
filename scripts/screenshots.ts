// Draws the pictures of the docs again, from the example runs. `npm run screenshots`
import { chromium as browserType, type Page } from '@playwright/test'
import { PleatServer } from '@/e2e/pleat-server'
import { typeInEditor } from '@/e2e/run-page'
import { must } from '@/server/common/control'
import { chromium } from './testing/tools'

const CALL = {
  analysis: 'I have found the cause, and no longer need the listings that led to it.',
  start_step_number: 2,
  end_step_number: 14,
  content: '"+05:30" fails and "+0530" parses. The cause is _split_offset, which keeps the colon.',
  remaining_work: 'Write a failing test, then fix the split.',
}

async function shoot(page: Page, name: string, ready: string): Promise<void> {
  await page.getByText(ready).first().waitFor()
  await page.waitForTimeout(1500)
  await page.screenshot({ path: `docs/images/${name}.png` })
}

const pleat = new PleatServer()
const browser = await browserType.launch({ executablePath: must(await chromium(), 'chromium') })
try {
  await pleat.start()
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } })
  const open = async (name: RegExp, query: string): Promise<void> => {
    await page.goto(`${pleat.url}/runs`)
    await page.goto(`${pleat.url}${await page.getByRole('link', { name }).getAttribute('href')}?${query}`)
    await page.locator('canvas').waitFor()
  }
  await page.goto(`${pleat.url}/runs`)
  await page.getByRole('button', { name: 'Load example runs' }).click()
  await page.getByRole('link', { name: /append-only/ }).waitFor()

  await open(/SWE-MeM/, 'by=tool')
  for (const key of [']', ']']) await page.keyboard.press(key)
  await shoot(page, 'inspector', 'Cache break:')

  await page.keyboard.press('[')
  await page.keyboard.press('Shift+E')
  await page.locator('.view-lines').waitFor()
  await page.getByRole('button', { name: /^Add / }).first().click()
  await page.getByRole('button', { name: 'Diff', exact: true }).click()
  await shoot(page, 'refine', 'Also:')

  await open(/append-only/, 'steps=2-14')
  await page.keyboard.press('i')
  await typeInEditor(page, JSON.stringify(CALL, null, 2))
  await shoot(page, 'inject', 'Drops')
} finally {
  await browser.close()
  await pleat.remove()
}
