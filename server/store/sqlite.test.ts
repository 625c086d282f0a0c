import path from 'node:path'
import { setImmediate as breathe, setTimeout as sleep } from 'node:timers/promises'
import { expect, it } from 'vitest'
import { LONG_READ } from './dialect'
import { describeFailure } from './failure'
import { PrismaClient } from './generated/client'
import { connect } from './sqlite'
import { SqliteAdapter } from './sqlite-adapter'
import { testFolder, testStore } from './testing/test-store'

const user = (id: string) => ({ data: { id, name: id } })

it("keeps a write that was made during another caller's failed transaction", async () => {
  const { db } = await testStore()
  const failed = db.$transaction(async (tx) => {
    await tx.user.create(user('undone'))
    await sleep(50)
    throw new Error('Changed my mind')
  })
  const kept = sleep(10).then(() => db.user.create(user('kept')))
  await expect(failed).rejects.toThrow('Changed my mind')
  await kept
  expect((await db.user.findMany({ orderBy: { id: 'asc' } })).map(({ id }) => id)).toEqual(['kept', 'local'])
})

it('still waits for locks, and enforces foreign keys, after a transaction', async () => {
  const { db } = await testStore()
  await db.$transaction((tx) => tx.user.create(user('a')))
  expect(await db.$queryRaw`PRAGMA busy_timeout`).toEqual([{ timeout: 15_000 }])
  const orphan = { data: { logId: 'none', position: 0, bytes: new Uint8Array() } }
  await expect(db.logPage.create(orphan)).rejects.toThrow(/Foreign key/)
})

it('names a lock that outlasts its patience, and commits later writes', async () => {
  const folder = testFolder()
  const file = path.join(folder, 'pleat.db')
  const observer = await testStore(folder)
  const db = new PrismaClient({ adapter: new SqliteAdapter(file, 20) })
  const holder = connect(file)
  holder.exec('BEGIN IMMEDIATE')

  for (const write of [
    () => db.user.create(user('a')),
    () => db.$transaction((tx) => tx.user.create(user('b'))),
  ]) {
    expect(await write().catch(describeFailure)).toBe('Another program is holding the database. Try again.')
  }
  holder.exec('ROLLBACK')
  await db.user.create(user('later'))
  await db.$transaction((tx) => tx.user.create(user('last')))
  expect(await observer.db.user.count({ where: { id: { in: ['a', 'b', 'later', 'last'] } } })).toBe(2)
  await db.$disconnect()
})

it('keeps the thread free, and goes on reading, while a write waits for the lock', async () => {
  const { db, location } = await testStore()
  const holder = connect(location)
  holder.exec('BEGIN IMMEDIATE')
  const writes = Promise.all([db.user.create(user('a')), db.$transaction((tx) => tx.user.create(user('b')))])
  await sleep(20)
  expect(await db.user.count()).toBe(1)
  holder.exec('ROLLBACK')
  await writes
  expect(await db.user.count()).toBe(3)
})

it('says that the disk is full, keeps nothing of that write, and goes on once there is room', async () => {
  const { db } = await testStore()
  const large = (id: string) => ({ data: { id, name: 'x'.repeat(100_000) } })
  await db.$queryRaw`PRAGMA max_page_count=1`
  const write = db.$transaction(async (tx) => [
    await tx.user.create(user('small')),
    await tx.user.create(large('a')),
  ])
  expect(await write.catch(describeFailure)).toBe('The disk is full. Free some space and try again.')
  await db.$queryRaw`PRAGMA max_page_count=1000000`
  await db.user.create(large('b'))
  expect((await db.user.findMany({ orderBy: { id: 'asc' } })).map(({ id }) => id)).toEqual(['b', 'local'])
})

it('gives for a long read what it gives in place, whatever the values', async () => {
  const { db } = await testStore()
  const values = [
    "it's -- ? $1 /*",
    'a\0b',
    '"😀',
    '',
    -5,
    0.1,
    2 ** 60,
    null,
    true,
    new Date(0),
    new Uint8Array([0, 39]),
  ]
  for (const value of values) {
    const ask = (mark: string) =>
      db.$queryRawUnsafe(
        `SELECT ${mark} $1 IS NULL AS "?", '$2 ''?' AS "text", 1-$2 AS "sum",
          iif(typeof($1) IN ('text', 'blob'), hex($1), $1 * 1.0) AS "value", ? AS "third", "createdAt", "owner" FROM "User"`,
        value,
        -1.5,
        'third',
      )
    expect(await ask(LONG_READ)).toEqual(await ask(''))
  }
  await expect(db.$queryRawUnsafe(`SELECT ${LONG_READ} json('{')`)).rejects.toThrow(/malformed JSON/)
})

it('answers a short read while a long one runs', async () => {
  const { db } = await testStore()
  const ends: string[] = []
  const long = `WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < 3e6) SELECT ${LONG_READ} max(n) FROM up`
  await Promise.all([
    db.$queryRawUnsafe(long).then(() => ends.push('long')),
    breathe().then(async () => (await db.user.count()) && ends.push('short')),
  ])
  expect(ends).toEqual(['short', 'long'])
})
