import type { TestProject } from 'vitest/node'
import { Postgres } from '@/scripts/testing/postgres'
import { closeStore, openStore } from '../open'

/** Starts the server that the project `postgres` shares, with a migrated database for each test to copy. */
export default async function setUp(project: TestProject) {
  const server = await Postgres.start()
  if (server) await closeStore(await openStore(await server.create('migrated')))
  project.provide('postgres', server?.url ?? null)
  return () => server?.remove()
}
