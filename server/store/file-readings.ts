import { z } from 'zod'
import { batches, insertRows } from './bulk'
import { columnCodec } from './codec'
import { textsIn } from './dialect'
import type { Store } from './store'
import { transactionOn } from './transactions'

const RUN_IDS = columnCodec('FileReading.runIds', z.array(z.string()))

/** What an import made of a file on disk. All but the format and the ids are digests. */
export interface FileReading {
  readonly place: string
  /** Of the file as it was, and of the same with its companions. */
  readonly stamp: string
  readonly wholeStamp: string
  readonly format: string
  readonly runIds: readonly string[]
}

/** By place. */
export async function readingsAt(store: Store, places: readonly string[]): Promise<Map<string, FileReading>> {
  const readings = new Map<string, FileReading>()
  for (const batch of batches(places, 2000)) {
    const rows = await store.db.$queryRawUnsafe<Record<keyof FileReading, string>[]>(
      `SELECT "place", "stamp", "wholeStamp", "format", "runIds" FROM "FileReading"
      WHERE "projectId" = $1 AND "place" IN (${textsIn(store, '$2')})`,
      store.projectId,
      JSON.stringify(batch),
    )
    for (const row of rows) readings.set(row.place, { ...row, runIds: RUN_IDS.read(row.runIds, row.place) })
  }
  return readings
}

/** The names, by id, of those of the runs that the project has and has not deleted. */
export async function namesOfRuns(store: Store, ids: readonly string[]): Promise<Map<string, string>> {
  const names = new Map<string, string>()
  for (const batch of batches(ids, 2000)) {
    const rows = await store.db.$queryRawUnsafe<{ id: string; name: string; projectId: string }[]>(
      `SELECT "id", "name", "projectId" FROM "Log" WHERE "id" IN (${textsIn(store, '$1')}) AND "deletedAt" IS NULL`,
      JSON.stringify(batch),
    )
    for (const { id, name, projectId } of rows) if (projectId === store.projectId) names.set(id, name)
  }
  return names
}

/** Each takes the place of an earlier reading of its file. */
export async function writeReadings(store: Store, readings: readonly FileReading[]): Promise<void> {
  const { projectId } = store
  for (const batch of batches(readings, 2000)) {
    await transactionOn(store, `readings ${projectId}`, async (tx) => {
      await tx.$executeRawUnsafe(
        `DELETE FROM "FileReading" WHERE "projectId" = $1 AND "place" IN (${textsIn(store, '$2')})`,
        projectId,
        JSON.stringify(batch.map(({ place }) => place)),
      )
      const rows = batch.map((reading) => ({ ...reading, projectId, runIds: JSON.stringify(reading.runIds) }))
      await insertRows(tx, 'FileReading', rows)
    })
  }
}
