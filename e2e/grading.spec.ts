import type { Page } from '@playwright/test'
import { sketch, steps } from '../server/engine/testing/sketch'
import { expect, expectAccessible, importLog, test } from './fixtures'
import type { PleatServer } from './pleat-server'

/** A run with that many summaries, and a name that no other has. */
async function importRun(pleat: PleatServer, summaries: number) {
  const name = `graded${Date.now()}`
  const rounds = Array.from({ length: summaries }, (_, index) => {
    const [from, to] = [2 * index + 1, 2 * index + 2]
    return `${steps(from, to, 10, 200)} replace(a${from}..r${to} -> s${index + 1}:12)`
  })
  const log = sketch(`system user:${10 + (Date.now() % 5000)} ${rounds.join(' ')} a99`, { name })
  return { name, id: await importLog(pleat, log) }
}

async function makeQueue(page: Page, run: string, overlap = 1) {
  await page.goto(`/runs?q=${run}`)
  await page.getByRole('button', { name: 'New queue' }).click()
  await page.getByLabel('People who grade').fill(`${overlap}`)
  await expect(page.getByRole('dialog')).toContainText('in 1 run.')
  await page.getByRole('button', { name: 'Create queue' }).click()
  await page.waitForURL(/queues\/\w+$/)
  return page.url()
}

/** Five keys. */
async function grade(page: Page, item: number, keys: string) {
  await expect(page.getByRole('group', { name: 'What the model got' })).toContainText(`s${item} s${item}`)
  await page.keyboard.type(keys)
  await page.keyboard.press('Enter')
}

const stored = async (pleat: PleatServer, id: string) =>
  JSON.parse(await pleat.cli('export', id, '--to', 'pleat'))
const answer = (page: Page, criterion: string, name: string) =>
  page.getByRole('radiogroup', { name: criterion }).getByRole('radio', { name })

test('a grade made offline outlasts a reload, and is stored once', async ({ page, context, pleat }) => {
  const { id, name } = await importRun(pleat, 5)
  await page.goto(`${await makeQueue(page, name)}/grade`)
  for (const item of [1, 2, 3]) await grade(page, item, `${item}345`)
  await expect(page.getByText('3 of 5 done')).toBeVisible()
  await expectAccessible(page)

  await context.setOffline(true)
  await grade(page, 4, '4345')
  await expect(page.getByText('1 change not saved yet')).toBeVisible()
  const url = page.url()
  await expect(page.reload()).rejects.toThrow(/DISCONNECTED/)
  // A tab that has shown Chromium's error page reloads by itself, and its requests can slip past `route`.
  await page.close()

  // The connection comes back badly: the grade arrives, and its answer is lost.
  await context.setOffline(false)
  const next = await context.newPage()
  let [isBad, lost] = [true, 0]
  await next.route(/queues\.grade\b/, async (route) => {
    if (!isBad) return route.continue()
    await route.fetch()
    await route.abort()
    lost++
  })
  await next.goto(url)
  await expect.poll(() => lost).toBeGreaterThan(0)
  await expect(next.getByText('1 change not saved yet')).toBeVisible()
  isBad = false
  await expect(next.getByText('not saved yet')).toBeHidden()
  await expect(next.getByRole('heading', { name: 'Item 5' })).toBeVisible()

  const { grades } = await stored(pleat, id)
  expect(grades).toMatchObject(
    [1, 2, 3, 4].map((moment) => ({ answers: { moment, range: 3, keeps: 4, plan: 5 } })),
  )
  expect(JSON.stringify(grades)).not.toContain('history')
})

test('two people grade one queue, and settle where they differ', async ({ page, pleat }) => {
  const { name } = await importRun(pleat, 2)
  const queue = await makeQueue(page, name, 2)
  for (const [person, last] of [
    ['first', '5555'],
    ['second', '5551'],
  ] as const) {
    await page.getByRole('button', { name: 'Your name' }).click()
    await page.getByRole('combobox', { name: 'Your name' }).fill(person)
    await page.keyboard.press('Enter')
    await expect(page.getByRole('button', { name: `Your name: ${person}` })).toBeVisible()
    await page.goto(`${queue}/grade`)
    await grade(page, 1, '1111')
    await grade(page, 2, last)
    await expect(page.getByText('Nothing left for you to grade')).toBeVisible()
  }
  await page.getByRole('link', { name: 'See progress and agreement' }).click()
  const agreement = page.getByRole('table', { name: 'Agreement between people' })
  await expect(agreement.getByRole('row', { name: 'Right moment' })).toHaveText(/100%1\.001\.00/)
  await expectAccessible(page)

  await page.getByRole('button', { name: 'Adjudicate 1' }).click()
  await expect(
    page.getByRole('table', { name: 'Grades' }).getByRole('row', { name: 'Concrete plan' }),
  ).toHaveText(/≠51$/)
  await grade(page, 2, '4')
  await expect(page.getByText('Nothing left to adjudicate')).toBeVisible()
  await page.goto(queue)
  await expect(page.getByRole('row', { name: 'settled' })).toContainText('94%')
})

test('two tabs that change one grade get a conflict, and a draft outlasts a reload', async ({
  page,
  context,
  pleat,
}) => {
  const { id } = await importRun(pleat, 1)
  await page.goto(`/runs/${id}?side=grade`)
  await answer(page, 'Right moment', '3').check()
  await page.keyboard.type('333')
  await page.reload()
  await page.getByRole('button', { name: 'Save grade' }).click()
  await expect(page.getByText('Saved by')).toBeVisible()

  const other = await context.newPage()
  await other.goto(page.url())
  await answer(other, 'Right range', '1').check()
  await answer(page, 'Right range', '5').check()
  await page.getByRole('button', { name: 'Save grade' }).click()
  await expect(page.getByText('Saved by')).toBeVisible()
  await other.getByRole('button', { name: 'Save grade' }).click()
  const conflict = other.getByRole('dialog', { name: 'This grade was changed elsewhere' })
  await expect(conflict.getByRole('row', { name: 'Right range' })).toHaveText(/≠51$/)
  await conflict.getByRole('button', { name: 'Keep mine' }).click()
  await expect(other.getByText(/History .* 2 changes/)).toBeVisible()
  expect((await stored(pleat, id)).grades).toMatchObject([
    { answers: { range: 1 }, history: [{ answers: { range: 3 } }, { answers: { range: 5 } }] },
  ])
})

test('a rubric is made and revised, and a span of text gets a comment', async ({ page, pleat }) => {
  const { id, name } = await importRun(pleat, 1)
  await page.goto('/rubrics')
  await expect(page.getByRole('article')).toContainText('Right moment')
  await page.getByRole('button', { name: 'New rubric' }).click()
  await page.getByRole('textbox', { name: 'Name' }).fill(name)
  await page.getByLabel('Applies to').selectOption('step')
  await page.getByRole('textbox', { name: 'Criterion' }).fill('Care')
  await page.getByRole('textbox', { name: 'Level 5' }).fill('Checks its work')
  await expectAccessible(page)
  await page.getByRole('button', { name: 'Save rubric' }).click()
  await expect(page.getByRole('article', { name })).toContainText('Checks its work')

  const upload = (rubric: object) =>
    page.locator('input[type=file]').setInputFiles({
      name: 'rubric.json',
      mimeType: 'application/json',
      buffer: Buffer.from(JSON.stringify(rubric)),
    })
  const revised = {
    id: name,
    name,
    appliesTo: 'step',
    criteria: [{ type: 'yes-no', id: 'care', label: 'Careful' }],
  }
  await upload({ ...revised, passMark: 70 })
  await expect(page.getByRole('alert').first()).toContainText('In passMark')
  await upload(revised)
  await expect(page.getByLabel('Version')).toHaveValue('2')

  await page.goto(`/runs/${id}?side=grade`)
  await page.getByLabel('Rubric').selectOption({ label: `${name}, v2` })
  await answer(page, 'Careful', 'Yes').check()
  await page.getByRole('button', { name: 'Save grade' }).click()
  await expect(page.getByText('Saved by')).toBeVisible()

  await page.getByRole('button', { name: 'More of Teach' }).click()
  await page.getByRole('menuitem', { name: 'Comments' }).click()
  const transcript = page.getByRole('group', { name: 'Transcript' })
  await transcript.getByRole('button', { name: /^Summary 1/ }).click()
  await transcript.locator('[data-log-text] p', { hasText: 's1 s1' }).dblclick({ position: { x: 4, y: 6 } })
  await page.getByRole('textbox', { name: 'Comment' }).fill('Says nothing')
  await page.keyboard.press('Control+Enter')
  await expect(page.getByRole('group', { name: 'Comments' })).toContainText(/Summary 1.*Says nothing/)
  expect(await stored(pleat, id)).toMatchObject({
    comments: [{ item: 0, quote: { exact: 's1' } }],
    rubrics: [{ id: name, version: 2 }],
  })
})
