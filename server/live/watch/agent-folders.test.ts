import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { admitsSessions, usualFolders } from '@/server/formats/session-folders'
import { opencodeDatabase } from '@/server/formats/store/testing/opencode-database'
import { claudeSession, SESSION } from '@/server/formats/testing/sessions'
import { listRuns } from '@/server/store/logs'
import { testFolder, testStore } from '@/server/store/testing/test-store'
import { chooseFolder, forgetFolders } from '../store/watched-folders'
import { eventually } from '../testing/runs'
import { importChanges } from './changes'
import { importPlaces } from './first-import'
import { watchPaths } from './watcher'

async function chosen(agent: string) {
  const [home, store] = [testFolder(), await testStore()]
  const folder = usualFolders({ home, env: {}, platform: 'linux' }).find((each) => each.agent === agent)!
  const ignoredFile = join(home, 'pleat.db')
  mkdirSync(folder.path, { recursive: true })
  await chooseFolder(store, folder.path)
  return {
    store,
    folder,
    ignoredFile,
    write(name: string, content: string) {
      const path = join(folder.path, name)
      mkdirSync(dirname(path), { recursive: true })
      writeFileSync(path, content)
      return path
    },
    first: () => importPlaces(store, { roots: [], folders: [folder], ignoredFile }, {}),
    changed: (...paths: string[]) =>
      importChanges(store, { roots: [folder.path], paths, ignoredFile, folder }),
  }
}

it('keeps no file but a session’s, even one that the importer would take as a companion', async () => {
  const { store, write, first, changed } = await chosen('Claude Code')
  const others = (step: number) => [
    write('login.jsonl', claudeSession([`whoami ${step}`])),
    write(`app/${SESSION}/subagents/agent-login${step}.txt`, 'made-up-login'),
  ]
  const commands = ['ls']
  const grow = () => write(`app/${SESSION}.jsonl`, claudeSession(commands))
  grow()
  others(0)
  await first()
  // The first change opens the log, and the next ones follow it.
  for (const step of [1, 2, 3]) {
    commands.push(`make ${step}`)
    await changed(grow(), ...others(step))
  }
  await changed(write(`app/${SESSION}/subagents/agent-a1.jsonl`, claudeSession(['pwd'], 'a1')))

  expect(await listRuns(store)).toMatchObject([{ modelCalls: 5 }])
  const kept = await store.db.logSource.findMany()
  expect(kept.length).toBeGreaterThan(1)
  expect(JSON.stringify([kept, await store.db.source.findMany()])).toContain('agent-a1')
  expect(JSON.stringify([kept, await store.db.source.findMany()])).not.toContain('login')
})

it('watches no file but a session’s, also in folders that appear later', async () => {
  const { folder, ignoredFile, write } = await chosen('Codex')
  write('auth.json', '{}')
  const seen = new Set<string>()
  const nothing = { imported: [], extended: [], duplicates: [], failed: [], skipped: [], warnings: [] }
  const stop = await watchPaths([folder.path], {
    importChanged: async (paths) => (paths.forEach((path) => seen.add(path)), nothing),
    onImported: () => undefined,
    onFailure: () => undefined,
    ignoredFile,
    admits: admitsSessions(folder),
  })
  onTestFinished(stop)
  for (const name of ['auth.json', 'log/tui.log', 'sessions/2026/key.json']) write(name, 'made-up-login')
  const rollout = write('sessions/2026/01/rollout-1.jsonl', '{}')
  await eventually(() => expect([...seen]).toEqual([rollout]))
})

it('takes only the sessions that changed out of an agent’s database, and none once it is not chosen', async () => {
  const { store, folder, first, changed } = await chosen('OpenCode')
  const path = join(folder.path, 'opencode.db')
  const { database, turn } = opencodeDatabase(path)
  onTestFinished(() => void database.close())
  turn('ses_1', 'One')
  turn('ses_2', 'Two')
  expect(await first()).toMatchObject({ imported: [{}, {}], failed: [] })

  await changed(`${path}-wal`)
  turn('ses_2', 'More')
  const rest = { imported: [], duplicates: [], failed: [] }
  expect(await changed(`${path}-wal`)).toMatchObject({ extended: [{ path: `${path}/ses_2.jsonl` }], ...rest })
  expect(await changed(`${path}-wal`)).toMatchObject({ extended: [], ...rest })

  await forgetFolders(store, [folder.path])
  turn('ses_3', 'Three')
  await changed(`${path}-wal`)
  await first()
  expect(await listRuns(store)).toHaveLength(2)
})

it('reports a session once that went ahead of a large import, with its sub-agent', async () => {
  const { store, folder, ignoredFile, write } = await chosen('Claude Code')
  write('large.txt', 'x'.repeat(17_000_000))
  write(`app/${SESSION}.jsonl`, claudeSession(['ls']))
  write(`app/${SESSION}/subagents/agent-a1.jsonl`, claudeSession(['pwd'], 'a1'))
  const report = await importPlaces(store, { roots: [folder.path], folders: [], ignoredFile }, {})
  expect(report).toMatchObject({ imported: [{}], extended: [], duplicates: [], failed: [] })
  expect(await listRuns(store)).toMatchObject([{ modelCalls: 2 }])
})
