import { sketch, steps } from '../server/engine/testing/sketch'
import { test as base, expect, importLog } from './fixtures'

const NAME = 'two dozen steps'

/** The list on the compare page, whose filter is kept in the address. */
const test = base.extend({
  filter: async ({ page, pleat }, use) => {
    await importLog(pleat, sketch(`system user ${steps(1, 24, 20, 200)}`, { name: NAME }))
    await page.goto('/compare')
    await expect(page.getByRole('link', { name: NAME })).toBeVisible()
    await use(page.getByRole('searchbox', { name: 'Find runs' }))
  },
})

test('a slow link is followed although the filter reaches the address meanwhile', async ({
  page,
  filter,
}) => {
  await page.route(/\/queues\?_rsc=/, async (route) => {
    await expect(page).toHaveURL(/q=two/)
    await route.continue()
  })
  await page.getByRole('link', { name: 'Review' }).click()
  await filter.fill('two')
  await expect(page.getByRole('heading', { name: 'Queues', level: 1 })).toBeVisible()
  await expect(page).toHaveURL('/queues')
  await page.goBack()
  await expect(filter).toHaveValue('two')
})

test('a slow render does not put an older address back', async ({ page, filter }) => {
  const written = await page.evaluateHandle(() => {
    const queries: string[] = []
    navigation.addEventListener('currententrychange', () =>
      queries.push(new URLSearchParams(location.search).get('q') ?? ''),
    )
    return queries
  })
  const browser = await page.context().newCDPSession(page)
  await browser.send('Emulation.setCPUThrottlingRate', { rate: 6 })
  const typed = ['two', 'twod', 'twodo']
  for (const text of typed) {
    await filter.fill(text)
    await expect(page).toHaveURL(`/compare?q=${text}`)
  }
  // Each is written once. A second write, after its render, is what could come after a newer one.
  expect(await written.jsonValue()).toEqual(typed)
})

test('a link to the address that the page opened at clears its state, and Back restores it', async ({
  page,
  filter,
}) => {
  await filter.fill('two')
  await expect(page).toHaveURL(/q=two/)
  await page.getByRole('link', { name: 'Compare', exact: true }).click()
  await expect(page).toHaveURL('/compare')
  await expect(filter).toHaveValue('')
  await page.goBack()
  await expect(filter).toHaveValue('two')
  await page.goForward()
  await expect(filter).toHaveValue('')
})
