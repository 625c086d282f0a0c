import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, it } from 'vitest'
import { openPaths } from '@/server/formats/read'
import { claudeSession, SESSION } from '@/server/formats/testing/sessions'
import { purgeSecret } from '@/server/purge/purge'
import { catchUp } from '@/server/runs/follow/follow'
import { importFiles } from '@/server/runs/import'
import { marksOf } from '@/server/runs/marks'
import { refreshRuns } from '@/server/runs/refresh/refresh'
import { branchOf, summaryAfter } from '@/server/runs/testing/runs'
import { loadLog } from '@/server/store/log-contents'
import { getLog, listRuns } from '@/server/store/logs'
import { laggingRunIds } from '@/server/store/run-versions'
import type { Store } from '@/server/store/store'
import { deleteRuns } from '@/server/store/table/changes'
import { storedRun } from '@/server/store/testing/stored-run'
import { tablesWith } from '@/server/store/testing/tables-with'
import { FollowedFolder } from '../testing/followed-folder'

const LOG = `${SESSION}.jsonl`
const COMMANDS = ['make', 'make test', 'make lint']

/** A session of three steps, which is being followed. */
async function followedSession(longEvents?: number) {
  const folder = await FollowedFolder.open(longEvents)
  const commands: string[] = []
  const step = (command: string) => {
    const written = commands.length > 0 ? claudeSession(commands).length : 0
    commands.push(command)
    return folder.append(LOG, claudeSession(commands).slice(written))
  }
  const rewrite = (content: string) => (writeFileSync(join(folder.path, LOG), content), folder.changed(LOG))
  let id
  for (const command of COMMANDS) id = await step(command)
  expect(folder.followed).toBe(1)
  return { folder, store: folder.store, id: id!, step, rewrite }
}

describe.for([
  ['a short log', undefined],
  ['a long log', 0],
] as const)('%s', ([, longEvents]) => {
  it.for([
    ['is cut short', claudeSession(['make']), 1],
    ['is cut short and goes another way', claudeSession(['make', 'rm -r build', 'ls', 'pwd']), 2],
    ['has a letter changed', claudeSession(COMMANDS).replace('ran make', 'ran cake'), 2],
    ['has a letter changed and grows', claudeSession([...COMMANDS, 'ls']).replace('ran make', 'ran cake'), 2],
  ] as const)('keeps every finished step of a log that %s', async ([, content, runs]) => {
    const { folder, store, id, rewrite } = await followedSession(longEvents)
    // Where both versions hold a call, either may come to pay for it.
    const kept = async () => [marksOf(await loadLog(store, id)), (await storedRun(store, id)).sources]
    const before = await kept()
    await rewrite(content)
    expect(await kept()).toEqual(before)
    expect(await listRuns(store)).toHaveLength(runs)
    expect(folder.followed).toBe(1)
  })

  it('follows a log through broken lines, and through sub-agents that come in any order', async () => {
    const { folder, id, step } = await followedSession(longEvents)
    const agent = (name: string) => `${SESSION}/subagents/agent-${name}.jsonl`
    const changes = [
      () => folder.append(agent('b'), claudeSession(['ls'], 'b')),
      () => folder.append(agent('a'), '{"type":"us'),
      () => folder.append(agent('a'), `\n${claudeSession(['pwd'], 'a')}`),
      () => folder.append(LOG, 'not JSON\n{"open": [\n'),
      () => step('cat \uFFFD'),
      () => step('cat \uFFFD again'),
    ]
    for (const change of changes) {
      expect(await change()).toBe(id)
      await folder.expectAsImported(id, LOG)
    }
  })

  it('stores nothing of a step that fails, and all of it with the next', async () => {
    const { folder, store, id, step } = await followedSession(longEvents)
    const before = await storedRun(store, id)
    await store.db.$executeRawUnsafe('ALTER TABLE "SourceChunk" RENAME TO "Away"')
    await expect(step('ls')).rejects.toThrow()
    await store.db.$executeRawUnsafe('ALTER TABLE "Away" RENAME TO "SourceChunk"')
    expect(await storedRun(store, id)).toEqual(before)
    await step('pwd')
    await folder.expectAsImported(id, LOG)
  })

  it('leaves a run that was deleted meanwhile deleted', async () => {
    const { store, id, step } = await followedSession(longEvents)
    await deleteRuns(store, [id])
    await step('ls')
    expect(await listRuns(store)).toEqual([])
  })

  it('grows a branch that was made meanwhile', async () => {
    const { store, id, step } = await followedSession(longEvents)
    const branch = await branchOf(store, id, summaryAfter(2))
    await step('git status')
    expect(JSON.stringify(await loadLog(store, branch))).toContain('ran git status')
  })

  it('keeps out a purged secret, whether the log held it or gains it', async () => {
    for (const isHeld of [true, false]) {
      const { store, id, step } = await followedSession(longEvents)
      const secret = 'zq81xleakedx7-0123456789'
      if (isHeld) await step(`echo ${secret}`)
      await purgeSecret(store, secret)
      for (const command of ['ls', 'pwd', `export KEY=${secret}`, 'id']) await step(command)
      expect(await tablesWith(store, secret)).toEqual([])
      await catchUp(store, id)
      expect((await getLog(store, id)).modelCalls).toBe(7 + Number(isHeld))
    }
  })

  it('pays once for the calls that a followed copy of a session has too', async () => {
    const { folder, store, id, step } = await followedSession(longEvents)
    const other = '99999999-2222-4333-8444-555555555555'
    const copy = (...more: string[]) => claudeSession([...COMMANDS, ...more]).replaceAll(SESSION, other)
    const calls = async () => {
      for (const behind of await laggingRunIds(store)) await catchUp(store, behind)
      return (await listRuns(store)).reduce((sum, run) => sum + run.modelCalls, 0)
    }
    await folder.append(`${other}.jsonl`, copy())
    for (const [more, total] of [
      [['a'], 4],
      [['a', 'b'], 5],
    ] as const) {
      await folder.append(`${other}.jsonl`, copy(...more).slice(copy(...more.slice(0, -1)).length))
      expect(await calls()).toBe(total)
    }
    for (const command of ['c', 'd', 'e']) await step(command)
    // Both were opened at once, so the one that ended first pays.
    expect([await calls(), (await getLog(store, id)).modelCalls]).toEqual([8, 3])
  })
})

describe('a run whose figures were behind when its watch was killed', () => {
  async function killed() {
    const session = await followedSession(0)
    const { folder, id } = session
    await folder.restart()
    expect(await laggingRunIds(folder.store)).toEqual([id])
    expect((await getLog(folder.store, id)).modelCalls).toBe(2)
    return { ...session, store: folder.store }
  }

  it.for([
    ['an import of its file', (store: Store, path: string) => importFiles(store, openPaths([path]))],
    [
      'the refresh at the next start',
      async (store: Store) => expect(await refreshRuns(store)).toMatchObject({ read: 1, backup: null }),
    ],
  ] as const)('is made whole by %s', async ([, mend]) => {
    const { folder, store, id } = await killed()
    await mend(store, folder.path)
    expect(await laggingRunIds(store)).toEqual([])
    expect(await listRuns(store)).toHaveLength(1)
    await folder.expectAsImported(id, LOG)
  })

  it('catches up from what was kept of a file that is gone', async () => {
    const { folder, store, id } = await killed()
    rmSync(join(folder.path, LOG))
    await catchUp(store, id)
    expect((await getLog(store, id)).modelCalls).toBe(3)
  })

  it('is not written over by a file that went another way after its figures were worked out', async () => {
    const { store, id, rewrite } = await killed()
    await rewrite(claudeSession(['make', 'make test', 'ls', 'pwd']))
    expect(JSON.stringify(await loadLog(store, id))).toContain('ran make lint')
    expect(await listRuns(store)).toHaveLength(2)
  })
})
