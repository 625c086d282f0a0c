import type { Page } from '@playwright/test'
import { writeFileSync } from 'node:fs'
import path from 'node:path'
import { corpusPath, hasCorpus, NO_CORPUS } from '@/server/formats/testing/corpus'
import { freePort, startLlamaServer } from '../scripts/testing/tools'
import { expect, test } from './fixtures'
import { PleatServer } from './pleat-server'
import { chart, dragOverCalls, region, typeInEditor } from './run-page'

/** A short OpenAI-messages log, so that a small model has room to go on from it. */
function writeLog(folder: string) {
  const steps = Array.from({ length: 10 }, (_, index) => [
    {
      role: 'assistant',
      content: `I will read part ${index + 1}.`,
      tool_calls: [
        {
          id: `c${index}`,
          type: 'function',
          function: { name: 'bash', arguments: `{"command":"cat part${index + 1}.txt"}` },
        },
      ],
    },
    { role: 'tool', tool_call_id: `c${index}`, content: `Part ${index + 1} lists a crate.\n`.repeat(12) },
  ])
  const head = [
    { role: 'system', content: 'You are a careful clerk.' },
    { role: 'user', content: 'Count the crates.' },
  ]
  const file = path.join(folder, 'crates.json')
  writeFileSync(file, JSON.stringify({ messages: [...head, ...steps.flat()] }))
  return file
}

/** The chart says "last 950" or "last 1.2K". */
async function lastSizeOf(page: Page) {
  const [, size, thousands] = /last ([\d.]+)(K?)/i.exec((await chart(page).getAttribute('aria-label'))!)!
  return Number(size) * (thousands ? 1000 : 1)
}

test('a log is opened, compressed, graded, replayed and exported', async ({ page, pleat }) => {
  const llama = await startLlamaServer()
  test.skip(!llama, 'llama-server or its model is not installed')
  let [runId, branchId] = ['', '']

  await test.step('it serves on loopback, and a dropped file appears in the table', async () => {
    expect(pleat.url).toMatch(/^http:\/\/127\.0\.0\.1:/)
    await page.goto('/runs')
    await page.getByLabel('Log files').setInputFiles(writeLog(pleat.folder))
    await page
      .getByRole('row')
      .getByRole('link', { name: /crates/ })
      .click()
    await expect(chart(page)).toHaveAccessibleName(/Context size: 10 calls, .* 0 compactions/)
    runId = new URL(page.url()).pathname.split('/').at(-1)!
  })
  const original = await pleat.cli('export', runId, '--to', 'openai')

  await test.step('the curve previews a compress call as it is typed, and saving makes a branch', async () => {
    const before = await lastSizeOf(page)
    await dragOverCalls(page, 2, 6, 10)
    await page.getByRole('button', { name: 'Compress steps 2–6' }).click()
    const call = {
      analysis: 'These are read.',
      start_step_number: 2,
      end_step_number: 6,
      remaining_work: 'Read part 7.',
    }
    await typeInEditor(
      page,
      JSON.stringify({ ...call, content: 'Each part lists twelve crates. '.repeat(30) }),
    )
    await expect(page.getByRole('group', { name: 'Effect of the call' })).toContainText(/→ 18\d/)
    const wordy = await lastSizeOf(page)
    await typeInEditor(page, JSON.stringify({ ...call, content: 'Parts 2 to 6 list twelve crates each.' }))
    await expect.poll(() => lastSizeOf(page)).toBeLessThan(wordy)
    await expect(chart(page)).toHaveAccessibleName(/Preview: 11 calls, .* 1 compaction/)
    expect(await lastSizeOf(page)).not.toBe(before)

    await page.getByRole('button', { name: 'Save as a branch' }).click()
    await expect(page.getByRole('button', { name: /^branch:/ })).toBeVisible()
    branchId = new URL(page.url()).pathname.split('/').at(-1)!
    expect(branchId).not.toBe(runId)
    expect(await pleat.cli('export', runId, '--to', 'openai')).toBe(original)
  })

  await test.step('the summary opens to the messages that it replaced', async () => {
    await region(page, 'Context')
      .getByRole('button', { name: /Summary 1 · steps 2–6/ })
      .click()
    await page.getByRole('button', { name: 'Open the 10 messages that it replaced' }).click()
    await expect(page.getByRole('dialog').getByRole('group', { name: 'Summary' })).toContainText(
      'twelve crates each',
    )
    await expect(page.getByRole('dialog').getByRole('button', { name: /cat part/ })).toHaveCount(5)
    await page.keyboard.press('Escape')
  })

  await test.step('a grade is there after a restart', async () => {
    const answers = {
      'Right moment': '4',
      'Right range': '5',
      'Keeps what is needed': '3',
      'Concrete plan': '4',
    }
    const answer = (criterion: string, level: string) =>
      page.getByRole('radiogroup', { name: criterion }).getByRole('radio', { name: level })
    for (const [criterion, level] of Object.entries(answers)) await answer(criterion, level).check()
    await page.getByRole('button', { name: 'Save grade' }).click()
    await expect(region(page, 'Teach')).toContainText('Saved by')
    await pleat.restart()
    await page.evaluate(() => localStorage.clear())
    await page.reload()
    for (const [criterion, level] of Object.entries(answers))
      await expect(answer(criterion, level)).toBeChecked()
  })

  await test.step("a real model writes the next step, with the server's counts beside the prediction", async () => {
    const dead = `http://127.0.0.1:${await freePort()}/v1`
    const replay = async (url: string) => {
      await page.getByLabel('Base URL').fill(url)
      await page.getByLabel('Model', { exact: true }).fill(llama!.model)
      await page.getByLabel('Base URL').press('Enter')
      await page.getByLabel('Max tokens').fill('12')
      await page.getByRole('button', { name: 'Replay', exact: true }).click()
    }
    await page.getByRole('tab', { name: 'Replay' }).click()
    await replay(dead)
    await expect(region(page, 'Teach').getByRole('alert')).toContainText(new URL(dead).host)
    await page.getByRole('button', { name: 'Change endpoint' }).click()
    await replay(llama!.baseUrl)

    const counts = region(page, 'Replayed step').getByRole('table')
    await expect(counts.getByRole('row', { name: /Prompt/ })).toHaveText(/Prompt~?[1-9][\d,]+[1-9][\d,]+/, {
      timeout: 60_000,
    })
    await expect(
      counts
        .getByRole('row', { name: /Cached/ })
        .getByRole('cell')
        .nth(1),
    ).toHaveText(/^\d+$/)
    await expect(region(page, 'Log').getByRole('button', { name: /^8 .*replayed/ })).toBeVisible()
    await expect(page.getByRole('status', { name: 'Selected call' })).toHaveText('call 8')
    await llama!.stop()
  })

  await test.step('the exported branch imports as the same branch', async () => {
    const exported = await pleat.cli('export', branchId, '--to', 'pleat')
    const elsewhere = new PleatServer()
    const file = path.join(elsewhere.folder, 'branch.json')
    writeFileSync(file, exported)
    await elsewhere.import(file)
    expect(JSON.parse(exported)).toMatchObject({ head: branchId, grades: [{ answers: { moment: 4 } }] })
    expect(JSON.parse(await elsewhere.cli('export', branchId, '--to', 'pleat'))).toEqual(JSON.parse(exported))
    await elsewhere.remove()
  })
})

test('manage_context is injected after a step, and its draft outlasts a reload', async ({ page, pleat }) => {
  const [id] = await pleat.import(writeLog(pleat.folder))
  await page.goto(`/runs/${id}`)
  await region(page, 'Log')
    .getByRole('button', { name: /cat part4/ })
    .click()
  await page.getByRole('button', { name: 'manage_context', exact: true }).click()
  await typeInEditor(
    page,
    JSON.stringify({ think: 'My context is filling up.', summary: 'Four parts, twelve crates each.' }),
  )
  await expect(chart(page)).toHaveAccessibleName(/Preview: 11 calls/)
  await page.reload()
  await page.getByRole('button', { name: 'Save as a branch' }).click()
  await expect(
    region(page, 'Context').getByRole('button', {
      name: /Summary 1 · steps 1–5 \[summary_id: 1\] Four parts/,
    }),
  ).toBeVisible()
})

test('real logs of four agents open with their own figures', async ({ page }) => {
  test.skip(!hasCorpus, NO_CORPUS)
  const files = [
    'swe-agent/pydicom-1458.traj',
    'mini-swe-agent/hello-world-claude.traj.json',
    'claude-code/two-compactions-2.1.14.jsonl',
    'openai/message-array.json',
  ]
  await page.goto('/runs')
  await page.getByLabel('Log files').setInputFiles(files.map(corpusPath))
  await expect(page.getByRole('row').getByRole('link')).toHaveCount(4)
  await page.getByRole('row').filter({ hasText: 'opus' }).getByRole('link').click()
  await expect(chart(page)).toHaveAccessibleName(/169 calls, .* 2 compactions/)
})
