import { setImmediate as breathe } from 'node:timers/promises'
import { z } from 'zod'
import { must } from '@/server/common/control'
import { batches } from '@/server/store/bulk'
import { columnCodec } from '@/server/store/codec'
import { either, joined, joinedBytes } from '@/server/store/dialect'
import { Prisma } from '@/server/store/generated/client'
import type { Store } from '@/server/store/store'
import { among } from '@/server/store/table/filter'
import { REMEDIES_VERSION, type RunRemedies } from '../remedies'
import type { BillSlice } from '../shared/roll-up'
import type { WindowFill } from '../shared/window-fill'

const { raw } = Prisma

/** The web thread answers other requests between batches. */
const RUNS_PER_BATCH = 1000
const BATCHES_AHEAD = 2

/** A stored run with its roll-up. */
export interface RolledUpRun {
  readonly id: string
  readonly format: string
  readonly folder: string | null
  readonly agent: string | null
  readonly costSource: string
  readonly promptSource: string
  readonly bill: readonly BillSlice[]
  readonly tallies: Float64Array
  /** Null until this version of the code has simulated them. */
  readonly remedies: RunRemedies | null
}

type RunColumns = [
  id: string,
  format: string,
  folder: string | null,
  agent: string | null,
  costSource: string,
  promptSource: string,
  tallyBytes: number,
]
type RunLine = [RunColumns, BillSlice[], RunRemedies | null]

// Checking each entry of ten thousand roll-ups would take longer than adding them up.
const LINES = columnCodec('RunUsage.bill or remedies', z.custom<RunLine[]>(Array.isArray))
const CONTENTS = columnCodec(
  'RunUsage.contents',
  z.custom<WindowFill>((value) => Array.isArray(Object(value).parts)),
)

/** As one text and one blob, since the driver is slow for each row. */
async function readBatch(store: Store, ids: readonly string[]): Promise<[RunLine[], Float64Array]> {
  const line = `'[' || CAST(${either(store, 'json_array', 'json_build_array')}(
      "id", "format", "folder", "agent", "costSource", "promptSource", length("tallies")) AS TEXT)
    || ',' || "bill" || ',' || CASE WHEN "remediesBy" = '${REMEDIES_VERSION}' THEN "remedies" ELSE 'null' END || ']'`
  const blob = joinedBytes(store, '"tallies"')
  const [found] = await store.db.$queryRaw<{ lines: string | null; tallies: Uint8Array | null }[]>`
    SELECT ${raw(joined(store, line, ','))} AS "lines", ${raw(blob)} AS "tallies"
    FROM "Log" JOIN "RunUsage" ON "logId" = "id" WHERE ${among(store, ids)} AND "tallies" IS NOT NULL`
  return [
    LINES.read(`[${found?.lines ?? ''}]`, `${ids[0]} or a later one`),
    // By a copy, since the driver's bytes may start anywhere in their buffer.
    new Float64Array(new Uint8Array(found?.tallies ?? []).buffer),
  ]
}

/** Gives the results in order. The database reads the next ones while the caller works on this one. */
async function* readingAhead<T, Read>(
  all: Iterable<T>,
  read: (each: T) => Promise<Read>,
): AsyncGenerator<Read> {
  const started: Promise<Read>[] = []
  for (const each of all) {
    const reading = read(each)
    // Its failure is thrown in its turn.
    reading.catch(() => undefined)
    if (started.push(reading) > BATCHES_AHEAD) yield must(started.shift())
  }
  yield* started
}

/** Visits those of the runs that have a roll-up. One from before roll-ups gets it when it is refreshed. */
export async function eachRolledUp(
  store: Store,
  ids: readonly string[],
  visit: (run: RolledUpRun) => void,
): Promise<void> {
  for await (const [lines, all] of readingAhead(batches(ids, RUNS_PER_BATCH), (batch) =>
    readBatch(store, batch),
  )) {
    let end = 0
    // By index: destructuring is slow until the code has run for a while.
    for (const line of lines) {
      const columns = line[0]
      visit({
        id: columns[0],
        format: columns[1],
        folder: columns[2],
        agent: columns[3],
        costSource: columns[4],
        promptSource: columns[5],
        bill: line[1],
        tallies: all.subarray(end, (end += columns[6] / all.BYTES_PER_ELEMENT)),
        remedies: line[2],
      })
    }
    await breathe()
  }
}

/** By run, for those that are still there: the names that their tallies stand for. */
export async function readWindowFills({ db }: Store, ids: string[]): Promise<Map<string, WindowFill>> {
  const select = { logId: true, contents: true }
  const rows = await db.runUsage.findMany({ where: { logId: { in: ids } }, select })
  return new Map(rows.map(({ logId, contents }) => [logId, CONTENTS.read(contents, logId)]))
}
