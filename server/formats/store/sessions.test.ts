import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import Database from 'libsql'
import { expect, it, onTestFinished } from 'vitest'
import { countsOf } from '@/server/engine/log'
import { opencodeStore } from '../importers/opencode/store'
import { collect } from '../input/bytes'
import { openPaths } from '../read'
import { memoryFiles, readRuns } from '../testing'
import { opencodeDatabase } from './testing/opencode-database'
import { openStore } from './sessions'

function newFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'pleat-store-'))
  onTestFinished(() => rmSync(folder, { recursive: true }))
  return folder
}

const contentsOf = (folder: string) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name))]))

it('reads what is committed while the agent writes, and gives only the rows of each session as its source', async () => {
  const folder = newFolder()
  const { database, turn } = opencodeDatabase(join(folder, 'opencode.db'))
  turn('ses_1', 'One')
  turn('ses_2', 'Two')
  turn('ses_3', 'Child', { parent: 'ses_2' })
  turn('ses_1', 'Still being written', { isOpen: true })
  database.exec('BEGIN')
  turn('ses_4', 'Not committed')
  const { 'opencode.db-shm': _locks, ...before } = contentsOf(folder)

  // From disk, as an upload, and as a copy that has the write-ahead log without its index.
  const copy = newFolder()
  for (const [name, bytes] of Object.entries(before)) writeFileSync(join(copy, name), bytes)
  for (const input of [openPaths([folder]), memoryFiles(before), openPaths([copy])]) {
    const { runs, files, failures, skipped } = await readRuns(input)
    expect([...failures, ...skipped]).toEqual([])
    expect(
      runs.map(({ trajectory }) => [trajectory.header.sourceId, countsOf(trajectory).modelCalls]),
    ).toEqual([
      ['ses_1', 1],
      ['ses_2', 2],
    ])
    const sources = await Promise.all(files.map(async ({ file }) => String(await collect(file.raw()))))
    expect(sources.map((source) => /made-up-login|Two/.exec(source)?.[0])).toEqual([undefined, 'Two'])
    expect(files.flatMap(({ companions }) => companions)).toEqual([])
  }
  expect(contentsOf(folder)).toMatchObject(before)
  expect(contentsOf(copy)).toEqual(before)
  database.exec('COMMIT')
})

it('leaves no file beside a database that no program has open', async () => {
  const [folder, closed] = [newFolder(), newFolder()]
  const { database, turn } = opencodeDatabase(join(folder, 'opencode.db'))
  turn('ses_1', 'One')
  database.exec('PRAGMA wal_checkpoint(TRUNCATE)')
  writeFileSync(join(closed, 'a #1?.db'), readFileSync(join(folder, 'opencode.db')))
  expect((await readRuns(openPaths([closed]))).runs).toHaveLength(1)
  expect(readdirSync(closed)).toEqual(['a #1?.db'])
})

it('takes out again only the sessions that changed, or whose sub-agents did', async () => {
  const path = join(newFolder(), 'opencode.db')
  const { turn } = opencodeDatabase(path)
  const known = new Map()
  const changed = async () => {
    const { value: file } = await openPaths([path]).next()
    return (await openStore(file, opencodeStore, known)).map((session) => session.path.split('/').at(-1))
  }
  turn('ses_1', 'One')
  turn('ses_2', 'Two')
  expect(await changed()).toEqual(['ses_1.jsonl', 'ses_2.jsonl'])
  expect(await changed()).toEqual([])
  turn('ses_3', 'Child', { parent: 'ses_2' })
  expect(await changed()).toEqual(['ses_2.jsonl'])
})

it.each([
  [
    `CREATE TABLE transcript_event_identities (a); CREATE TABLE transcript_events (session_id, seq, event_json, created_at);
     INSERT INTO transcript_events VALUES ('s', 2, '{"type":"message","message":{"role":"user","content":"Hi ' || x'ff' || '"}}', 1),
       ('s', 1, '{"type":"session","id":"s","version":3}', 1)`,
    /^Hi �$/,
  ],
  [
    // The second row is a user's message, packed by the zstd program.
    `CREATE TABLE transcript_event_identities (a); CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd, created_at);
     INSERT INTO transcript_events VALUES ('s', 1, '{"type":"session","id":"s","version":3}', NULL, 1),
       ('s', 2, NULL, x'28b52ffd0458fd010054037b2274797065223a226d657373616765222c3a7b22726f6c65223a2275736572222c22636f6e74656e74223a224c6f6e6720227d7d020080429e6a250c1113ac69', 1)`,
    /^Long( Long){7}$/,
  ],
  ['CREATE TABLE cursorDiskKV (key, value)', /Cursor’s editor.*\.cursor\/projects/],
  [
    `CREATE TABLE message (data); CREATE TABLE part (data);
     CREATE VIEW session AS WITH RECURSIVE endless(parent_id) AS (SELECT 1 UNION ALL SELECT 1 FROM endless) SELECT * FROM endless`,
    /not that of an agent that Pleat knows/,
  ],
])('tells a database by its tables: %#', async (sql, expected) => {
  const path = join(newFolder(), 'store')
  new Database(path).exec(sql)
  const { runs, failures } = await readRuns(openPaths([path]))
  expect(runs[0]?.trajectory.header.name ?? failures[0]?.error).toMatch(expected)
})
