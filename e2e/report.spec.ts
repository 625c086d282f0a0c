import path from 'node:path'
import { pathToFileURL } from 'node:url'
import { exampleRuns } from '../server/examples/examples'
import { expect, expectAccessible, importLog, test } from './fixtures'

const [sweMem] = exampleRuns()

test('a report opens from disk, and its evidence leads to the transcript', async ({ page, pleat }) => {
  const id = await importLog(pleat, sweMem!)
  const file = path.join(pleat.folder, 'report.html')
  await pleat.cli('report', id, '--out', file)
  await page.goto(pathToFileURL(file).href)
  await expect(page.getByRole('img', { name: /size of the prompt/ })).toBeVisible()
  await expectAccessible(page)

  await page.getByRole('link', { name: 'Last held here' }).click()
  const source = page.locator(':target')
  await expect(source.getByText('def _split_offset')).toBeHidden()
  await source.getByText(/more lines/).click()
  await expect(source.getByText('def _split_offset')).toBeVisible()

  const download = await page.request.get(`/api/runs/${id}/report`)
  expect(download.headers()['content-disposition']).toBe(
    'attachment; filename="Example-SWE-MeM-loses-a-fact.html"',
  )
  expect(await download.text()).toContain('Unsupported summary')
})
