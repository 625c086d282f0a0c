import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { opencodeDatabase } from '@/server/formats/store/testing/opencode-database'
import { claudeSession, SESSION } from '@/server/formats/testing/sessions'
import { endOf, enqueue } from '@/server/jobs/queue'
import { closeStore, openStore } from '@/server/store/open'
import { expect, expectAccessible, test } from './fixtures'
import type { PleatServer } from './pleat-server'
import { chart } from './run-page'

function inHome(pleat: PleatServer, name: string) {
  const file = path.join(pleat.home, name)
  mkdirSync(path.dirname(file), { recursive: true })
  return file
}

const LOG = `.claude/projects/app/${SESSION}.jsonl`

async function ask(pleat: PleatServer, procedure: string) {
  return (await (await fetch(`${pleat.url}/api/trpc/${procedure}?input={}`)).json()).result.data
}

/** Of each run, in rising order. */
const callsIn = async (pleat: PleatServer) =>
  (await ask(pleat, 'table.page')).rows.map(({ modelCalls }: { modelCalls: number }) => modelCalls).sort()

test('an empty Pleat offers the agents’ folders, and watches those that are chosen', async ({
  page,
  pleat,
  context,
}) => {
  const log = inHome(pleat, LOG)
  writeFileSync(log, claudeSession(['ls', 'make']))
  const { database, turn } = opencodeDatabase(inHome(pleat, '.local/share/opencode/opencode.db'))
  turn('ses_1', 'Count the tides')

  const second = await context.newPage()
  const offer = page.getByRole('region', { name: 'Sessions on this machine' })
  await second.goto('/runs')
  await second.getByRole('checkbox', { name: /OpenCode/ }).uncheck()
  await page.goto('/')
  await expect(offer.getByRole('checkbox', { name: /Claude Code.*1 file/ })).toBeChecked()
  await offer.getByRole('checkbox', { name: /OpenCode/ }).uncheck()
  await expectAccessible(page)
  expect(await callsIn(pleat)).toEqual([])

  // Both tabs, and twice in each.
  await Promise.all(
    [page, second].map((tab) =>
      tab
        .getByRole('button', { name: 'Import and watch' })
        .evaluate((button: HTMLElement) => [button.click(), button.click()]),
    ),
  )
  await expect(second.getByRole('link', { name: /Tidy the build/ })).toBeVisible()
  await expect(offer).toBeHidden()
  await second.close()
  await page.goto('/jobs')
  await expect(page.getByText('Import from disk')).toHaveCount(1)
  writeFileSync(log, claudeSession(['ls', 'make', 'make test']))
  await expect.poll(() => callsIn(pleat)).toEqual([3])

  await pleat.stop()
  writeFileSync(log, claudeSession(['ls', 'make', 'make test', 'pwd']))
  await pleat.start()
  await expect.poll(() => callsIn(pleat)).toEqual([4])

  await page.goto('/settings')
  const rowOf = (agent: string) =>
    page.getByRole('region', { name: 'Session folders' }).getByRole('row', { name: agent })
  await rowOf('Claude Code').getByRole('button', { name: 'Stop watching' }).dblclick()
  await expect(rowOf('Claude Code')).toContainText('not watched')
  writeFileSync(log, claudeSession(['ls', 'make', 'make test', 'pwd', 'id']))
  await rowOf('OpenCode').getByRole('button', { name: 'Import and watch' }).click()
  await expect.poll(() => callsIn(pleat)).toEqual([1, 4])
  turn('ses_1', 'And the moons')
  await expect.poll(() => callsIn(pleat)).toEqual([2, 4])
  database.close()
})

test('serve takes the found folders or watches a path, but no found folder with accounts', async ({
  pleat,
}) => {
  const [log, named] = [inHome(pleat, LOG), inHome(pleat, 'logs/agent.jsonl')]
  writeFileSync(log, claudeSession(['ls']))
  const grow = (...commands: string[]) =>
    writeFileSync(named, claudeSession(commands).replaceAll(SESSION, SESSION.replace('1', '9')))
  grow('a', 'b')
  await pleat.restart(path.dirname(named), '--watch', '--found')
  // The address is printed once the named paths are imported.
  expect(await callsIn(pleat)).toContain(2)
  grow('a', 'b', 'c')
  await expect.poll(() => callsIn(pleat)).toEqual([1, 3])

  await expect(pleat.restart('--found', '--accounts')).rejects.toThrow(/takes no --found/)
  await pleat.restart('--accounts')
  expect(pleat.output).toContain(`no longer watches ${path.join(pleat.home, '.claude', 'projects')}`)
})

test('the page of a long watched session shows each step, and the table follows', async ({ page, pleat }) => {
  const log = inHome(pleat, 'logs/agent.jsonl')
  const upTo = (steps: number) => claudeSession(Array.from({ length: steps }, (_, step) => `cat ${step}`))
  writeFileSync(log, upTo(900))
  await pleat.restart(path.dirname(log), '--watch')
  await page.goto(`/runs/${(await ask(pleat, 'table.page')).rows[0].id}`)
  for (const steps of [901, 902, 903]) {
    appendFileSync(log, upTo(steps).slice(upTo(steps - 1).length))
    await expect(chart(page)).toHaveAccessibleName(new RegExp(`${steps} calls`))
  }
  await expect.poll(() => callsIn(pleat), { timeout: 15_000 }).toEqual([903])
})

test('serve imports the paths that it is given, and brings back a run of theirs that was deleted', async ({
  pleat,
}) => {
  const log = inHome(pleat, 'logs/agent.jsonl')
  writeFileSync(log, claudeSession(['a', 'b']))
  await pleat.restart(log, `${log}.gone`)
  expect(await callsIn(pleat)).toEqual([2])
  expect(pleat.output).toContain('1 imported, 1 failed.')

  const headers = { 'Content-Type': 'application/json' }
  await fetch(`${pleat.url}/api/trpc/table.delete`, { method: 'POST', headers, body: '{"filter":{}}' })
  expect(await callsIn(pleat)).toEqual([])
  await pleat.restart(log)
  expect(await callsIn(pleat)).toEqual([2])
})

test('a server that began with an import runs the jobs of other queues too', async ({ pleat }) => {
  const log = inHome(pleat, 'logs/agent.jsonl')
  writeFileSync(log, claudeSession(['a', 'b']))
  await pleat.restart(log)
  const store = await openStore(path.join(pleat.dataDir, 'pleat.db'))
  const job = await endOf(store, await enqueue(store, 'reprice', null)).finally(() => closeStore(store))
  expect(job.status).toBe('done')
})
