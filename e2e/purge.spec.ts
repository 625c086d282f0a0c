import { sketch, steps } from '../server/engine/testing/sketch'
import { expect, expectAccessible, importLog, test } from './fixtures'

test('a secret is found and purged, and then the deleted runs are', async ({ page, pleat }) => {
  await importLog(pleat, sketch(`system leaked0secret0key ${steps(1, 2)}`, { name: 'careless' }))
  await importLog(pleat, sketch(`system user ${steps(1, 3)}`, { name: 'careful' }))
  const dialog = page.getByRole('dialog')
  const press = (name: string) => page.getByRole('button', { name, exact: true }).click()

  await page.goto('/settings')
  await press('Purge a secret')
  await page.keyboard.insertText('leaked0secret0key')
  await press('Find it')
  await expect(dialog.getByRole('link')).toHaveText(['careless'])
  await expectAccessible(page)
  await press('Purge it for good')
  await expect(page.getByRole('region', { name: 'Purges' })).toContainText('A secret, from 1 run')

  for (const [address, action] of [
    ['/runs', 'Delete'],
    ['/runs?deleted=true', 'Purge'],
  ] as const) {
    await page.goto(address)
    await expect(page.getByRole('row').getByRole('link')).toHaveCount(2)
    await page.keyboard.press('Shift+X')
    await press(action)
    if (action === 'Purge') await press('Purge for good')
    await expect(page.getByRole('row').getByRole('link')).toHaveCount(0)
  }
  await expect(dialog).toContainText('Purged 2 runs')
})
