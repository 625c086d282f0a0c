import {
  copyFileSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { PAGES } from '../components/shell/pages'
import { run } from '../scripts/testing/cache'
import { test as base, expect } from './fixtures'
import { PleatServer } from './pleat-server'
import { chart } from './run-page'

const ROOT = path.dirname(import.meta.dirname)
const fixture = (name: string) => path.join(ROOT, 'server/formats/importers/fixtures', name)

const STRATEGY = `
  import { z } from 'zod'
  const description: string = 'Does nothing.'
  export default { name: 'idle', description, params: z.object({}), start: () => ({ *step() {} }) }`

/** The tarball of the build that the other tests run, installed where nothing of the checkout can be reached. */
const test = base.extend<{ prefix: string }>({
  prefix: [
    async ({ browserName: _ }, use) => {
      base.skip(Boolean(process.env.PLEAT_E2E_DEV), 'it needs the production build')
      const prefix = mkdtempSync(path.join(tmpdir(), 'pleat-package-'))
      const tarball = await run('npm', ['pack', '--silent', '--pack-destination', prefix, ROOT])
      const quietly = ['--prefer-offline', '--no-audit', '--no-fund']
      await run('npm', [
        'install',
        '--global',
        '--prefix',
        prefix,
        ...quietly,
        path.join(prefix, tarball.trim()),
      ])
      await use(prefix)
      rmSync(prefix, { recursive: true })
    },
    { timeout: 300_000 },
  ],
  pleat: async ({ prefix }, use) => {
    const pleat = new PleatServer(path.join(prefix, 'bin/pleat'))
    await pleat.start(fixture('swe-agent/v1.1.traj'))
    await use(pleat)
    await pleat.remove()
  },
})

test('the installed tarball is small, shows a run, and fetches Python when it is first used', async ({
  page,
  pleat,
  prefix,
}) => {
  test.slow()
  const files = readdirSync(path.join(prefix, 'lib'), { recursive: true, encoding: 'utf8' })
  const bytes = files.reduce((sum, file) => sum + statSync(path.join(prefix, 'lib', file)).size, 0)
  expect(bytes / 1e6).toBeLessThan(220)
  expect(
    files.filter((file) => /node_modules\/(@?node-llama-cpp|@deno|@next\/swc|sharp)/.test(file)),
  ).toEqual([])

  await page.goto('/runs')
  await page.getByRole('table').locator('tbody tr').getByRole('link').first().click()
  await expect(chart(page)).toHaveAccessibleName(/Context size: \d+ calls/)
  const id = new URL(page.url()).pathname.split('/').at(-1)!
  for (const href of [
    ...PAGES.map(({ href }) => href),
    '/icon.svg',
    '/api/v1/openapi.json',
    `/api/runs/${id}/report`,
  ])
    expect([href, (await page.request.get(href)).status()]).toEqual([href, 200])

  await pleat.cli('examples', path.join(pleat.folder, 'demo'))
  expect(readdirSync(path.join(pleat.folder, 'demo'))).toEqual([
    'agent.mjs',
    'fleet.log',
    'logs',
    'serve_model.py',
    'to_gguf.py',
  ])

  await test.step('the kernel is fetched into the data folder, and runs', async () => {
    const data = { id, session: crypto.randomUUID(), cell: 1, lane: 'main', source: '6 * 7' }
    const reply = await page.request.post('/api/trpc/kernel.run', { data, timeout: 240_000 })
    expect(await reply.json()).toMatchObject({ result: { data: { stdout: { text: '42\n' } } } })
    const { ok, checks } = JSON.parse(await pleat.cli('doctor', '--json'))
    expect(ok).toBe(true)
    expect(checks).toEqual(
      expect.arrayContaining([
        { name: 'python add-on', status: 'ok', detail: expect.stringContaining(pleat.dataDir) },
        expect.objectContaining({ name: 'llama add-on', status: 'later' }),
      ]),
    )
  })

  await test.step("the library's example passes a strict type check, and runs", async () => {
    const [, example] = /```ts\n(.*?)```/s.exec(readFileSync(path.join(ROOT, 'docs/library.md'), 'utf8'))!
    const file = path.join(prefix, 'lib', 'example.mts')
    writeFileSync(
      file,
      `${example}// @ts-expect-error\nexport const wrong: number = context.answers('recall')\n`,
    )
    const compiler = path.join(ROOT, 'node_modules/typescript-native/bin/tsc')
    await run(process.execPath, [
      compiler,
      '--ignoreConfig',
      '--strict',
      '--module',
      'nodenext',
      '--target',
      'es2022',
      file,
    ])
    const lines = (await run(process.execPath, [file.replace(/mts$/, 'mjs')])).trim().split('\n')
    const [sent, whole] = lines.at(-1)!.match(/\d+/g)!.map(Number)
    expect([lines.length, sent < 0.7 * whole]).toEqual([4, true])
  })

  await test.step('a job thread, SQLite and a strategy file find what they load', async () => {
    await page.goto('/runs')
    await expect(page.getByRole('table').locator('tbody tr')).toHaveCount(1)
    const history = path.join(pleat.folder, 'history.db')
    copyFileSync(fixture('scroll/history.db'), history)
    await page.getByLabel('Log files').setInputFiles(history)
    const report = page.getByRole('region', { name: 'Import report' })
    await expect(report.getByRole('status')).toHaveText(/^[1-9]\d* runs? imported(?!.*failed)/, {
      timeout: 120_000,
    })

    const strategy = path.join(pleat.folder, 'idle.ts')
    writeFileSync(strategy, STRATEGY)
    const simulate = ['simulate', fixture('swe-agent/v1.1.traj'), '--strategy', strategy, '--json']
    expect(await pleat.cli(...simulate)).toContain('"idle"')
  })
})
