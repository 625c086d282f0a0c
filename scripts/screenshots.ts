// Draws the pictures of the docs again, by taking the walk-throughs' steps on the example logs. `npm run screenshots`
import path from 'node:path'
import { chromium as browserType } from '@playwright/test'
import { PleatServer } from '@/e2e/pleat-server'
import { typeInEditor } from '@/e2e/run-page'
import { must } from '@/server/common/control'
import { headlessChromium } from './testing/tools'

const CALL = {
  analysis: 'I have found the cause, and no longer need the listings that led to it.',
  start_step_number: 2,
  end_step_number: 14,
  content: '"+05:30" fails and "+0530" parses. The cause is _split_offset, which keeps the colon.',
  remaining_work: 'Write a failing test, then fix the split.',
}

const pleat = new PleatServer()
const browser = await browserType.launch({
  executablePath: must(await headlessChromium(), 'chromium'),
  args: ['--disable-gpu'],
})
const page = await browser.newPage({ viewport: { width: 1280, height: 960 } })
page.setDefaultTimeout(120_000)

async function shoot(name: string, ready: string | RegExp): Promise<void> {
  await page.getByText(ready).first().waitFor()
  await page.mouse.move(0, 0)
  await page.waitForTimeout(1500)
  await page.screenshot({ path: `docs/images/${name}.png` })
}

async function openRun(name: RegExp, query: string): Promise<void> {
  await page.goto(`${pleat.url}/runs`)
  await page.goto(`${pleat.url}${await page.getByRole('link', { name }).getAttribute('href')}?${query}`)
  await page.locator('canvas').waitFor()
}

try {
  const demo = path.join(pleat.folder, 'demo')
  await pleat.cli('examples', demo)
  await pleat.start(path.join(demo, 'logs'))

  await page.goto(pleat.url)
  await shoot('overview', /^Simulated on \d+ runs$/)

  await page.getByRole('link', { name: 'Compare', exact: true }).first().click()
  await page.getByRole('link', { name: /Friday/ }).click()
  await page.getByLabel('What arm C is').selectOption('payback')
  await shoot('compare', 'payback is best')

  await openRun(/over its budget/, 'steps=2-14')
  await page.getByRole('button', { name: 'Compress steps 2–14' }).click()
  await typeInEditor(page, JSON.stringify(CALL, null, 2))
  await shoot('inject', 'Drops')

  await openRun(/SWE-MeM/, 'by=tool')
  for (const key of [']', ']']) await page.keyboard.press(key)
  await shoot('inspector', 'Cache break:')

  await page.keyboard.press('[')
  await page.keyboard.press('Shift+E')
  await page.locator('.view-lines').waitFor()
  await page.getByRole('button', { name: /^Add / }).first().click()
  await page.getByRole('button', { name: 'Diff', exact: true }).click()
  await shoot('refine', 'Save as a branch')
} finally {
  await browser.close()
  await pleat.remove()
}
