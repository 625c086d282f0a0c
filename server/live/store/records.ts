import { gunzipSync, gzipSync } from 'node:zlib'
import { z } from 'zod'
import { batches, insertRows } from '@/server/store/bulk'
import { columnCodec } from '@/server/store/codec'
import type { LiveStream } from '@/server/store/generated/client'
import { recordWithout } from '@/server/store/purged/records'
import { purgedSecrets } from '@/server/store/purged/remembered'
import { columnText, newId, ownerOf, type Store } from '@/server/store/store'

const RECORD = columnCodec('LiveRecord.bytes', z.unknown())

export type Stream = LiveStream
export type StreamFormat = 'otel' | 'requests'

export interface LiveRecord {
  readonly key: string
  readonly value: unknown
}

/** Few, since one record may hold a whole context. */
const RECORDS_PER_QUERY = 50
const ABANDONED_MS = 24 * 60 * 60 * 1000

/** Adds records to streams, by each stream's key, all or none. A record that a stream has already is passed over. */
export async function appendRecords(
  store: Store,
  format: StreamFormat,
  streams: ReadonlyMap<string, readonly LiveRecord[]>,
): Promise<void> {
  const purged = await purgedSecrets(store)
  const packed = [...streams].map(([key, records]) => ({
    key: columnText(key),
    rows: records.map((record) => ({
      key: columnText(record.key),
      bytes: gzipSync(JSON.stringify(recordWithout(purged, record.value)), { level: 1 }),
    })),
  }))
  await store.db.$transaction(async (tx) => {
    for (const { key, rows } of packed) {
      const { id } = await tx.liveStream.upsert({
        where: { projectId_format_key: { projectId: store.projectId, format, key } },
        create: { id: newId(), ...ownerOf(store), format, key },
        update: { updatedAt: new Date() },
        select: { id: true },
      })
      await insertRows(
        tx,
        'LiveRecord',
        rows.map((row) => ({ streamId: id, ...row })),
      )
      const received = await tx.liveRecord.count({ where: { streamId: id } })
      await tx.liveStream.updateMany({ where: { id }, data: { received } })
    }
  })
}

export const findStream = (
  { db, projectId }: Store,
  format: StreamFormat,
  key: string,
): Promise<Stream | null> =>
  db.liveStream.findUnique({ where: { projectId_format_key: { projectId, format, key: columnText(key) } } })

/** With the project in the query, SQLite would go through all of its streams. */
export async function streamOfRun(
  { db, projectId }: Store,
  format: StreamFormat,
  logId: string,
): Promise<Stream | null> {
  const streams = await db.liveStream.findMany({ where: { logId } })
  return streams.find((stream) => stream.projectId === projectId && stream.format === format) ?? null
}

/** The streams that have records which their runs lack, oldest first. */
export const staleStreams = ({ db, projectId }: Store, format: StreamFormat): Promise<Stream[]> =>
  db.liveStream.findMany({
    where: { projectId, format, built: { lt: db.liveStream.fields.received } },
    orderBy: { updatedAt: 'asc' },
  })

/** Newest first. */
export const streamsSince = (
  { db, projectId }: Store,
  format: StreamFormat,
  since: Date,
): Promise<Stream[]> =>
  db.liveStream.findMany({
    where: { projectId, format, updatedAt: { gte: since } },
    orderBy: { updatedAt: 'desc' },
  })

/** In the order in which they came, each with the size of its JSON. */
export async function* recordsOf(
  { db }: Store,
  stream: Stream,
): AsyncGenerator<{ value: unknown; bytes: number }> {
  const all = await db.liveRecord.findMany({
    where: { streamId: stream.id },
    select: { position: true },
    orderBy: { position: 'asc' },
  })
  for (const batch of batches(all, RECORDS_PER_QUERY)) {
    const where = { position: { in: batch.map(({ position }) => position) } }
    for (const { position, bytes } of await db.liveRecord.findMany({ where, orderBy: { position: 'asc' } })) {
      const json = gunzipSync(bytes)
      yield { value: RECORD.read(json.toString(), String(position)), bytes: json.length }
    }
  }
}

/** Notes that the run has the records that `stream` counted. */
export async function markBuilt({ db }: Store, stream: Stream, logId: string | null): Promise<void> {
  await db.liveStream.updateMany({ where: { id: stream.id }, data: { built: stream.received, logId } })
}

/** Deletes the streams that made no run and have been silent for a day, such as traces with no model call. */
export async function sweepStreams({ db, projectId }: Store, format: StreamFormat): Promise<void> {
  const updatedAt = { lt: new Date(Date.now() - ABANDONED_MS) }
  await db.liveStream.deleteMany({ where: { projectId, format, logId: null, updatedAt } })
}
