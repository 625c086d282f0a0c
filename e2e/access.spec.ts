import type { Page, Route } from '@playwright/test'
import { sketch, steps } from '../server/engine/testing/sketch'
import { expect, expectAccessible, importLog, menuItem, test } from './fixtures'

const PASSWORD = 'correct horse battery'

async function createAccount(page: Page, name: string) {
  await page.getByLabel('Name, for your grades').fill(name)
  await page.getByLabel('Email address').fill(`${name.toLowerCase()}@example.com`)
  await page.getByLabel('Password').fill(PASSWORD)
  await page.getByRole('button', { name: /^Create/ }).click()
  await expect(page.getByRole('button', { name: `Account: ${name}` })).toBeVisible()
}

async function comment(page: Page, text: string) {
  await page.getByRole('textbox', { name: 'Comment' }).fill(text)
  await page.getByRole('button', { name: 'Add comment' }).click()
}

test('a laptop’s work becomes a team’s: first admin, invitation, roles, a token, and signing in again', async ({
  page,
  browser,
  pleat,
  request,
}) => {
  test.skip(Boolean(process.env.PLEAT_E2E_DEV), 'It turns accounts on for good.')
  page.on('dialog', (dialog) => void dialog.accept())
  const id = await importLog(pleat, sketch(`system user ${steps(1, 3, 10, 100)} a4`, { name: 'Private run' }))
  const run = `/runs/${id}?side=comments`
  await page.goto(run)
  await comment(page, 'From before accounts')
  await expect(page.getByRole('article')).toContainText('From before accounts')
  // The policy lets the app's own scripts run, and no other.
  await expect(page.addScriptTag({ content: 'document.title = "ran"' })).rejects.toThrow(
    /Content Security Policy/,
  )

  await page.goto('about:blank')
  await pleat.restart('--accounts')
  await page.goto(run)
  await expect(page.getByRole('heading', { name: 'Pleat has no admin yet' })).toBeVisible()
  await page.goto(/http\S+join#\w+/.exec(pleat.output)![0])
  await expect(page.getByRole('checkbox', { name: /1 comment/ })).toBeChecked()
  await expectAccessible(page)
  await createAccount(page, 'Owner')

  await page.goto('/runs')
  // The top bar is in the HTML, and this is drawn by the scripts that also listen for keys.
  await expect(page.getByRole('link', { name: 'Private run' })).toBeVisible()
  await page.keyboard.type('ga')
  await page.getByRole('button', { name: 'Invite someone' }).click()
  await page.getByLabel('Role', { exact: false }).selectOption('viewer')
  await page.getByRole('button', { name: 'Make a link' }).dblclick({ delay: 120 })
  const link = await page.getByRole('textbox', { name: 'Link' }).inputValue()
  const guest = await (await browser.newContext({ baseURL: pleat.url })).newPage()
  await guest.goto(link)
  await createAccount(guest, 'Guest')
  await guest.goto('/runs')
  await expect(guest.getByRole('link', { name: 'Private run' })).toBeVisible()
  await expect(guest.getByRole('button', { name: 'Import files' })).toBeHidden()
  await guest.goto(run)
  await expect(guest.getByRole('article')).toContainText(/Owner.*From before accounts/)
  await expect(guest.getByText('Only a teacher or an admin can comment. You are a viewer')).toBeVisible()

  await page.reload()
  // Arrow keys only move in the menu, and Enter saves.
  await page.getByRole('button', { name: 'Role of Guest: viewer' }).press('ArrowDown')
  await expect(menuItem(page, 'Viewer')).toBeFocused()
  for (const key of ['ArrowDown', 'ArrowDown', 'ArrowUp']) await page.keyboard.press(key)
  await expect(menuItem(page, 'Teacher')).toBeFocused()
  await expect(menuItem(page, 'Viewer')).toBeChecked()
  await page.keyboard.press('Enter')
  await expect(guest.getByText('Your role in this project is now teacher.')).toBeVisible()
  await page
    .getByRole('button', { name: /^Manage / })
    .last()
    .click()
  for (const item of await page.getByRole('menuitem').all()) await expect(item).toBeInViewport({ ratio: 1 })
  await page.keyboard.press('Escape')

  await page.getByRole('button', { name: 'New token' }).click()
  await page.getByLabel('What it is for').fill('Reports')
  await page.getByRole('button', { name: 'Make the token' }).dblclick({ delay: 120 })
  const headers = {
    Authorization: `Bearer ${await page.getByRole('textbox', { name: 'Token' }).inputValue()}`,
  }
  await page.keyboard.press('Escape')
  await expectAccessible(page)
  expect(await (await request.get('/api/v1/runs', { headers })).text()).toContain('Private run')
  await page.getByRole('button', { name: 'Revoke' }).click()
  await expect(page.getByRole('rowheader', { name: /Reports/ })).toBeHidden()
  expect((await request.get('/api/v1/runs', { headers })).status()).toBe(401)

  // A session that ends costs nothing that was typed.
  await guest.reload()
  await expect(guest.getByRole('article')).toBeVisible()
  await guest.getByRole('textbox', { name: 'Comment' }).fill('Now a teacher')
  await guest.context().clearCookies()
  const signedOut = guest.getByRole('dialog', { name: 'You are signed out' })
  await signedOut.getByLabel('Password').fill(PASSWORD)
  // A refusal that is still on its way does not ask for the password again.
  const late = await new Promise<Route>((resolve) => void guest.route('/api/trpc/**', resolve, { times: 1 }))
  const refusal = await late.fetch()
  expect(refusal.status()).toBe(401)
  await guest.keyboard.press('Enter')
  await expect(signedOut).toBeHidden()
  await late.fulfill({ response: refusal })
  await guest.getByRole('button', { name: 'Add comment' }).click()
  await expect(guest.getByRole('article').last()).toContainText(/Guest.*Now a teacher/)
  await page
    .getByRole('row', { name: /^Guest/ })
    .getByRole('button', { name: 'Remove' })
    .click()
  await expect(guest.getByText('You no longer have access to the project Default.')).toBeVisible()
  await guest.context().close()

  await page.getByRole('button', { name: 'Account: Owner' }).click()
  await menuItem(page, 'Sign out').click()
  await expect(page).toHaveURL('/sign-in')
  await page.goto(run)
  await page.getByLabel('Email address').fill('owner@example.com')
  await page.getByLabel('Password').fill('a wrong password')
  await page.keyboard.press('Enter')
  await expect(page.getByText('The email address or the password is wrong.')).toBeVisible()
  await page.getByLabel('Password').fill(PASSWORD)
  await page.keyboard.press('Enter')
  await expect(page.getByRole('heading', { name: 'Private run' })).toBeVisible()
})
