import { createHash } from 'node:crypto'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import path from 'node:path'
import { inject, onTestFinished, TestRunner } from 'vitest'
import { queryAt, withDatabase } from '@/scripts/testing/postgres'
import { closeStore, openStore } from '../open'
import type { Store } from '../store'

declare module 'vitest' {
  interface ProvidedContext {
    /** In the project `postgres`: its server's URL, or null if there is none to be had. */
    postgres?: string | null
  }
}

/** True in the project that runs tests again on PostgreSQL. */
export const onPostgres = () => inject('postgres') !== undefined

/** A folder that is removed when the current test ends. */
export function testFolder(): string {
  const folder = mkdtempSync(path.join(tmpdir(), 'pleat-test-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

const made = new Map<string, Promise<unknown>>()

const nameFor = (folder: string) => `test_${createHash('sha256').update(folder).digest('hex').slice(0, 16)}`

/** The DATABASE_URL that leads a command to the database which `testLocation` has made for a data folder. */
export function testUrl(folder: string): string {
  const server = inject('postgres')
  return server && made.has(nameFor(folder)) ? withDatabase(server, nameFor(folder)) : ''
}

/** The database that goes with a data folder: a file in it, or in the project `postgres` one on that server. */
export async function testLocation(folder = testFolder(), template = 'migrated'): Promise<string> {
  const server = inject('postgres')
  if (server === undefined) return path.join(folder, 'pleat.db')
  if (server === null) return TestRunner.getCurrentTest()!.context.skip()
  const name = nameFor(folder)
  if (!made.has(name)) {
    made.set(name, queryAt(server, `CREATE DATABASE ${name} TEMPLATE ${template}`))
    onTestFinished(async () => void (await queryAt(server, `DROP DATABASE ${name} WITH (FORCE)`)))
  }
  await made.get(name)
  return withDatabase(server, name)
}

/** A real database for the current test, in a new folder unless a data folder is given. */
export async function testStore(folder = testFolder()): Promise<Store> {
  const store = await openStore(await testLocation(folder))
  onTestFinished(() => closeStore(store))
  return store
}
