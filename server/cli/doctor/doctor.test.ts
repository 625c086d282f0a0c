import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import path from 'node:path'
import { expect, it, vi } from 'vitest'
import { freePort } from '@/scripts/testing/tools'
import { migrate } from '@/server/store/migrate'
import { bundledMigrations, versionOf } from '@/server/store/migrations'
import { testFolder } from '@/server/store/testing/test-store'
import { pleat } from '../testing/pleat'
import { resultOf } from './check'
import { databaseCheck, dataFolderCheck, secretCheck } from './storage'

function dataFolder() {
  const folder = testFolder()
  vi.stubEnv('PLEAT_DATA_DIR', folder).stubEnv('DATABASE_URL', '').stubEnv('PLEAT_SECRET', '')
  return { folder, file: path.join(folder, 'pleat.db') }
}

it('passes a new installation, runs a cell in the sandbox, and writes nothing', async () => {
  const folder = testFolder()
  const { stdout, status } = await pleat(folder, ['doctor', '--json'])
  const { ok, checks } = JSON.parse(stdout)
  expect([status, ok]).toEqual([0, true])
  expect(Object.fromEntries(checks.map((check: { name: string }) => [check.name, check]))).toMatchObject({
    'data folder': { status: 'later' },
    database: { status: 'later' },
    'native modules': { status: 'ok' },
    sandbox: { detail: expect.stringMatching(/^Python 3\.\d+\.\d+ runs in Deno/) },
    GPU: { detail: expect.any(String) },
  })
  expect(existsSync(path.join(folder, 'data'))).toBe(false)
})

it('goes on after a fault, says how to mend each, and exits with 1', async () => {
  const folder = testFolder()
  mkdirSync(path.join(folder, 'data'))
  writeFileSync(
    path.join(folder, 'data/pleat.db'),
    'not a database, though it is long enough to be read as one',
  )
  writeFileSync(path.join(folder, 'data/mcp.json'), '{')
  const { stdout, status } = await pleat(folder, ['doctor'])
  expect(status).toBe(1)
  expect(stdout).toMatch(/^database +failed +Cannot open .*not a database/m)
  expect(stdout).toMatch(/^MCP settings +failed +.*not valid JSON/m)
  expect(stdout).toMatch(/^database: .*pleat restore/m)
  expect(stdout).toMatch(/^MCP settings: Correct the file/m)
})

it('counts the migrations that an older database lacks, and leaves it as it is', async () => {
  const { file } = dataFolder()
  const all = bundledMigrations()
  await migrate(
    file,
    all.filter(({ name }) => versionOf(name) !== versionOf(all.at(-1)!.name)),
  )
  const before = readFileSync(file)
  expect(await resultOf(databaseCheck)).toMatchObject({
    status: 'later',
    detail: expect.stringMatching(/1 migration /),
  })
  expect(readFileSync(file).equals(before)).toBe(true)
  await migrate(file)
  expect(await resultOf(databaseCheck)).toMatchObject({ status: 'ok' })
})

it('asks for an update when a newer version wrote the database', async () => {
  await migrate(dataFolder().file, [
    ...bundledMigrations(),
    { name: '99990101000000_next/migration.sql', sql: '' },
  ])
  expect(await resultOf(databaseCheck)).toMatchObject({
    status: 'failed',
    detail: expect.stringMatching(/update Pleat/),
  })
})

it('names a PostgreSQL server that is down without its password, and wants a secret for it', async () => {
  dataFolder()
  vi.stubEnv('DATABASE_URL', `postgresql://pleat:made-up-password@127.0.0.1:${await freePort()}/pleat`)
  const result = await resultOf(databaseCheck)
  expect(result).toMatchObject({
    status: 'failed',
    detail: expect.stringMatching(/127\.0\.0\.1.*ECONNREFUSED/),
  })
  expect(JSON.stringify(result)).not.toContain('made-up-password')
  expect(await resultOf(secretCheck)).toMatchObject({ status: 'warning' })
  vi.stubEnv('PLEAT_SECRET', 's'.repeat(32))
  expect(await resultOf(secretCheck)).toMatchObject({ status: 'ok' })
})

it('refuses a data folder that a file is in the way of', async () => {
  const { file } = dataFolder()
  writeFileSync(file, '')
  vi.stubEnv('PLEAT_DATA_DIR', path.join(file, 'data'))
  expect(await resultOf(dataFolderCheck)).toMatchObject({
    status: 'failed',
    detail: `${file} is a file, and not a folder.`,
  })
})
