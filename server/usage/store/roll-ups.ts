import { setImmediate as breathe } from 'node:timers/promises'
import { z } from 'zod'
import { batches } from '@/server/store/bulk'
import { columnCodec } from '@/server/store/codec'
import { either } from '@/server/store/dialect'
import { Prisma } from '@/server/store/generated/client'
import type { Store } from '@/server/store/store'
import { among } from '@/server/store/table/filter'
import { REMEDIES_VERSION, type RunRemedies } from '../remedies'
import type { BillSlice, RunContents } from '../shared/roll-up'

const { raw } = Prisma

/** The web thread answers other requests between batches. */
const RUNS_PER_BATCH = 1000

// Checking each entry of ten thousand roll-ups would take longer than adding them up.
const BILL = columnCodec('RunUsage.bill', z.custom<BillSlice[]>(Array.isArray))
const CONTENTS = columnCodec(
  'RunUsage.contents',
  z.custom<RunContents>((value) => Array.isArray(Object(value).parts)),
)
const REMEDIES = columnCodec(
  'RunUsage.remedies',
  z.custom<RunRemedies>((value) => Array.isArray(Object(value).outcomes)),
)

type RunColumns = [
  id: string,
  format: string,
  folder: string | null,
  agent: string | null,
  costSource: string,
  promptSource: string,
]

const COLUMNS = columnCodec('Log.id', z.custom<RunColumns>(Array.isArray))

/** A stored run with its roll-up. Each part is parsed when it is asked for. */
export class RolledUpRun {
  readonly id: string
  readonly format: string
  readonly folder: string | null
  readonly agent: string | null
  readonly costSource: string
  readonly promptSource: string
  readonly #parts: readonly string[]

  constructor(line: string) {
    this.#parts = line.split('\t')
    ;[this.id, this.format, this.folder, this.agent, this.costSource, this.promptSource] = COLUMNS.read(
      this.#parts[0] ?? '',
      '',
    )
  }

  bill(): BillSlice[] {
    return BILL.read(this.#parts[1] ?? '', this.id)
  }

  contents(): RunContents {
    return CONTENTS.read(this.#parts[2] ?? '', this.id)
  }

  /** Nothing until this version of the code has simulated them. */
  remedies(): RunRemedies | undefined {
    const stored = this.#parts[3]
    return stored ? REMEDIES.read(stored, this.id) : undefined
  }
}

/** Visits those of the runs that have a roll-up. One from before roll-ups gets it when it is refreshed. */
export async function eachRolledUp(
  store: Store,
  ids: readonly string[],
  visit: (run: RolledUpRun) => void,
): Promise<void> {
  const [array, list] = either(store, ['json_array', 'group_concat'], ['json_build_array', 'string_agg'])
  for (const batch of batches(ids, RUNS_PER_BATCH)) {
    // One text, since the driver is slow for each row. JSON holds no raw tab or line break.
    const [found] = await store.db.$queryRaw<{ lines: string | null }[]>`
      SELECT ${raw(`${list}(CAST(${array}`)}("id", "format", "folder", "agent", "costSource", "promptSource") AS TEXT)
        || '\t' || "bill" || '\t' || "contents"
        || '\t' || CASE WHEN "remediesBy" = ${REMEDIES_VERSION} THEN "remedies" ELSE '' END, '\n') AS "lines"
      FROM "Log" JOIN "RunUsage" ON "logId" = "id" WHERE ${among(store, batch)}`
    for (const line of found?.lines?.split('\n') ?? []) visit(new RolledUpRun(line))
    await breathe()
  }
}
