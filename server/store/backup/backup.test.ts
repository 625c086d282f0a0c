import { readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { expect, it, onTestFinished } from 'vitest'
import { appendRecords } from '@/server/live/store/records'
import { storeSketch } from '@/server/runs/testing/runs'
import { insertRows } from '../bulk'
import { Prisma } from '../generated/client'
import { migrate } from '../migrate'
import { closeStore, openStore } from '../open'
import { connect, valuesOf } from '../sqlite'
import type { Store } from '../store'
import { onPostgres, testFolder, testLocation, testStore } from '../testing/test-store'
import { backUp } from './backup'
import { restore } from './restore'
import { SEARCH_TABLES, tablesOf } from './tables'

const newFile = () => path.join(testFolder(), "a b's.backup")

async function opened(location: string) {
  const store = await openStore(location)
  onTestFinished(() => closeStore(store))
  return store
}

/** By Prisma's own list of models, which the backup does not use. */
async function contentsOf({ db }: Store) {
  const contents: Record<string, unknown[]> = {}
  for (const model of Object.values(Prisma.ModelName).filter((name) => !SEARCH_TABLES.includes(name))) {
    const delegate = db[(model[0]!.toLowerCase() + model.slice(1)) as 'user']
    contents[model] = (await delegate.findMany()).sort((a, b) => String(a.id).localeCompare(String(b.id)))
  }
  return contents
}

/** One text and one integer for all columns, so that every foreign key finds its row. */
const VALUES: Record<string, string | number | Uint8Array> = {
  TEXT: "x'é😀",
  INTEGER: 1,
  REAL: 0.1 + 0.2,
  BOOLEAN: 1,
  DATETIME: '2026-03-04T05:06:07.089+00:00',
  BLOB: Uint8Array.of(0, 255, 92),
}

it('carries every column of every model into both databases', async () => {
  const [store, catalogue, file] = [await testStore(), newFile(), newFile()]
  await migrate(catalogue)
  for (const { name, columns } of tablesOf(connect(catalogue)))
    await insertRows(store.db, name, [
      Object.fromEntries(columns.map(({ name, type }) => [name, VALUES[type]!])),
    ])
  const contents = await contentsOf(store)
  expect(Object.keys(contents).filter((model) => contents[model]!.length === 0)).toEqual([])

  await backUp(store.location, file)
  expect(statSync(file).mode & 0o777).toBe(0o600)
  for (const location of [await testLocation(), ...(onPostgres() ? [newFile()] : [])]) {
    await restore(file, location)
    const restored = await opened(location)
    expect(await contentsOf(restored)).toEqual(contents)
    await appendRecords(restored, 'requests', new Map([['talk', [{ key: 'next', value: 1 }]]]))
    expect(await restored.db.liveRecord.count()).toBe(2)
  }
})

it('holds one moment of a database that is being written', async () => {
  const [store, file] = [await testStore(), newFile()]
  let [written, isDone] = [0, false]
  const write = () =>
    store.db.$transaction(async (tx) => {
      const row = { id: `${++written}`, name: 'pair' }
      await tx.project.create({ data: row })
      await tx.user.create({ data: row })
    })
  await write()
  const writing = (async () => {
    while (!isDone) await write().then(() => new Promise(setImmediate))
  })()
  await backUp(store.location, file).finally(() => (isDone = true))
  await writing
  const [projects, users] = ['Project', 'User'].map((table) =>
    valuesOf(connect(file), `SELECT id FROM "${table}" WHERE name = 'pair' ORDER BY id`),
  )
  expect(projects).toContain('1')
  expect(users).toEqual(projects)
})

it('writes over a backup and nothing else, and restores over data only when told to', async () => {
  const [store, file, notes] = [await testStore(), newFile(), newFile()]
  const names = async () =>
    (await store.db.log.findMany({ orderBy: { name: 'asc' } })).map(({ name }) => name)
  await backUp(store.location, file)
  await storeSketch(store, 'user a1', { name: 'kept' })
  await backUp(store.location, file)
  expect(readdirSync(path.dirname(file))).toHaveLength(1)
  writeFileSync(notes, 'Some notes. '.repeat(100))
  await expect(backUp(store.location, notes)).rejects.toThrow(/exists, and is not a backup/)
  await expect(backUp(store.location, path.join(notes, 'below'))).rejects.toThrow(/was not written/)
  const otherStore = await opened(newFile())
  await expect(backUp(store.location, otherStore.location)).rejects.toThrow(/is not a backup/)
  await expect(backUp(newFile(), file)).rejects.toThrow(/nothing to back up/)
  if (!onPostgres())
    await expect(backUp(store.location, store.location)).rejects.toThrow(/the database itself/)

  await storeSketch(store, 'system user a1', { name: 'later' })
  await expect(restore(file, store.location)).rejects.toThrow(/holds data already.*--replace/)
  expect(await names()).toEqual(['kept', 'later'])
  const { rows, replaced } = await restore(file, store.location, { replace: true })
  expect([rows.Log, await names(), await store.db.searchEntry.count()]).toEqual([1, ['kept'], 1])
  if (!onPostgres()) expect(valuesOf(connect(replaced!), 'SELECT count(*) FROM "Log"')).toEqual([2])
})

it('leaves the store as it was when a backup is newer, cut short, wrong within, or none', async () => {
  const store = await testStore()
  await storeSketch(store, 'user a1')
  const good = newFile()
  await backUp(store.location, good)
  const before = await contentsOf(store)
  const faults: [(file: string) => unknown, RegExp][] = [
    [
      (file) => connect(file).exec("INSERT INTO _migration VALUES ('9999_future/a.sql', '')"),
      /newer version of Pleat/,
    ],
    [(file) => truncateSync(file, statSync(file).size - 40_000), /damaged/],
    [(file) => truncateSync(file, statSync(file).size - 1), /cut short/],
    [(file) => writeFileSync(file, 'Some notes. '.repeat(100)), /not a backup of Pleat/],
    [(file) => writeFileSync(file, ''), /not a backup of Pleat/],
    [
      (file) => connect(file).exec('DELETE FROM "LogPart"; UPDATE "Log" SET "revision" = 99'),
      /no run or branch/,
    ],
  ]
  for (const [spoil, cause] of faults) {
    const file = newFile()
    writeFileSync(file, readFileSync(good))
    spoil(file)
    await expect(restore(file, store.location, { replace: true })).rejects.toThrow(cause)
  }
  await expect(restore(newFile(), store.location)).rejects.toThrow(/no such file/)
  expect(await contentsOf(store)).toEqual(before)
})
