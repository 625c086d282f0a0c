import { execFile } from 'node:child_process'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { promisify } from 'node:util'
import { apiPython } from '../scripts/testing/tools'
import { expect, expectAccessible, test } from './fixtures'

const python = await apiPython()
const ROOT = path.join(import.meta.dirname, '..')
const example = (language: string) =>
  new RegExp(`\`\`\`${language}\n([^]*?)\`\`\``).exec(
    readFileSync(path.join(ROOT, 'docs/api.md'), 'utf8'),
  )![1]!

const SECRET = 'hunter2-9f3b7c'
const LOG = {
  name: 'login',
  resolved: true,
  messages: [
    { role: 'user', content: `Log in with ${SECRET}.` },
    { role: 'assistant', content: 'Done.' },
  ],
}

test('a script uploads, reads and downloads as the docs say, and an admin purges', async ({
  page,
  pleat,
  request,
}) => {
  test.skip(!python, 'Python is not installed')
  const at = (name: string) => path.join(pleat.folder, name)
  const run = async (program: string, ...args: string[]) => {
    const env = { ...process.env, PLEAT_URL: pleat.url, PLEAT_TOKEN: 'none' }
    return (await promisify(execFile)(program, args, { cwd: pleat.folder, env })).stdout
  }
  writeFileSync(at('run.json'), JSON.stringify(LOG))
  writeFileSync(
    at('stage-1.json'),
    JSON.stringify({ name: 'stage-1', method: 'swe-mem-1', strategy: 'append-only' }),
  )
  const multipart = {
    file: { name: 'run.json', mimeType: 'text/plain', buffer: readFileSync(at('run.json')) },
  }
  const { result } = await (await request.post('/api/v1/runs', { multipart })).json()
  const { id } = result.imported[0]
  const rubrics = await (await request.get('/api/v1/rubrics')).json()
  const rubric = rubrics.find(({ appliesTo }: { appliesTo: string }) => appliesTo === 'run')
  const answers = Object.fromEntries(
    rubric.criteria.map(({ id, type }: Record<string, string>) => [
      id,
      { scale: 3, text: '' }[type!] ?? true,
    ]),
  )
  expect(await request.post('/api/trpc/grades.save', { data: { id, rubric: rubric.id, answers } })).toBeOK()
  await pleat.cli('dataset', 'build', at('stage-1.json'), '--out', at('built'))

  await test.step('the examples', async () => {
    expect(await run('bash', '-ec', example('sh'))).toContain('"dataset":"stage-1"')
    expect(JSON.parse(readFileSync(at('upload.json'), 'utf8')).result.duplicates).toMatchObject([{ id }])
    expect(JSON.parse(readFileSync(at('grades.json'), 'utf8')).grades).toMatchObject([{ run: id, answers }])
    const [inspected] = JSON.parse(await pleat.cli('inspect', at('run.json'), '--json')).trajectories
    expect(await (await request.get(`/api/v1/runs/${id}/report`)).json()).toEqual(inspected)
    const printed = await run(python!, '-c', example('python'))
    expect(printed).toContain(`login peaks at ${inspected.totals.peakTokens} tokens\n${rubric.id} {`)
    expect(readFileSync(at('train.jsonl'))).toEqual(readFileSync(at('built/train.jsonl')))
    const misspelt = await request.get('/api/v1/runs?tags=a')
    expect([misspelt.status(), (await misspelt.json()).error]).toEqual([
      400,
      expect.stringContaining('"tags"'),
    ])
  })

  await test.step('the OpenAPI document is valid, and lists every route', async () => {
    const document = await (await request.get('/api/v1/openapi.json')).json()
    writeFileSync(at('openapi.json'), JSON.stringify(document))
    expect(await run(python!, '-m', 'openapi_spec_validator', 'openapi.json')).toContain('OK')
    const routes = readdirSync(path.join(ROOT, 'app/api/v1'), { recursive: true, encoding: 'utf8' })
      .filter((file) => file.endsWith('route.ts'))
      .map((file) => `/api/v1/${path.dirname(file).replace(/\[(\w+)\]/g, '{$1}')}`)
    expect([...Object.keys(document.paths), '/api/v1/openapi.json'].sort()).toEqual(routes.sort())
  })

  await test.step('the purge', async () => {
    await page.goto('/settings')
    await page.getByRole('button', { name: 'Purge a secret' }).click()
    await page.getByLabel('The secret').fill(SECRET)
    await page.getByRole('button', { name: 'Find it' }).click()
    await expect(page.getByRole('link', { name: 'login' })).toBeVisible()
    await expectAccessible(page)
    await page.getByRole('button', { name: 'Purge it for good' }).click()
    await expect(
      page.getByText('Purged 1 run and dropped 1 source file. Withdrew build 1 of stage-1.'),
    ).toBeVisible()
    expect(await (await request.get(`/api/v1/runs/${id}/export`)).text()).toContain('Log in with [purged].')

    await request.post('/api/trpc/table.delete', { data: { filter: { ids: [id] } } })
    await page.goto('/runs?deleted=true')
    await page.getByRole('checkbox', { name: /login/ }).check()
    await page.getByRole('button', { name: 'Purge', exact: true }).click()
    await page.getByRole('button', { name: 'Purge for good' }).click()
    await expect(page.getByText('Purged 1 run and dropped 0 source files.')).toBeVisible()
    expect((await request.get(`/api/v1/runs/${id}/report`)).status()).toBe(404)
  })
})
