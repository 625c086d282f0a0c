import { z } from 'zod'
import { UserError } from '@/server/common/control'
import { batches, insertRows } from '@/server/store/bulk'
import { columnCodec } from '@/server/store/codec'
import { either, joined, joinedBytes, LONG_READ } from '@/server/store/dialect'
import type { Store, Transaction } from '@/server/store/store'
import { lessonText } from '../shared/lesson'

export type VectorKind = 'task' | 'item'

export interface Space {
  readonly id: string
  readonly bankId: string
  /** JSON. */
  readonly embedder: string
  readonly probe: Float32Array | undefined
  readonly embedded: number
  /** The bank's. While it is over `embedded`, some texts have no vector. */
  readonly serial: number
}

export interface Embeddable {
  readonly ownerId: string
  readonly kind: VectorKind
  readonly serial: number
  readonly text: string
}

const bytesOf = (vector: Float32Array): Uint8Array<ArrayBuffer> => new Uint8Array(vector.slice().buffer)

/** By a copy, since the driver's bytes may start anywhere in their buffer. */
const vectorOf = (bytes: Uint8Array): Float32Array => new Float32Array(new Uint8Array(bytes).buffer)

class Superseded extends UserError {
  constructor() {
    super('The bank’s embedder was changed meanwhile, or the bank was deleted. Try again.')
  }
}

export async function getSpace({ db, projectId }: Store, id: string): Promise<Space> {
  const row = await db.bankSpace.findUnique({ where: { id }, include: { bank: true } })
  if (row?.bank.projectId !== projectId) throw new Superseded()
  const { bank, probe, ...space } = row
  return { ...space, probe: probe ? vectorOf(probe) : undefined, serial: bank.serial }
}

/** A space that is there stays as it is, so a job that starts again goes on with it. */
export async function addSpace({ db }: Store, bankId: string, id: string, embedder: string): Promise<void> {
  await db.bankSpace.upsert({ where: { id }, create: { id, bankId, embedder }, update: { id } })
}

/** The first to set it decides. */
export async function setProbe({ db }: Store, id: string, probe: Float32Array): Promise<void> {
  await db.bankSpace.updateMany({ where: { id, probe: null }, data: { probe: bytesOf(probe) } })
}

/** Queries use this space from now on, and the bank's other vectors go. */
export function switchSpace({ db }: Store, bankId: string, id: string): Promise<void> {
  return db.$transaction(async (tx) => {
    if ((await tx.bankSpace.count({ where: { id, bankId } })) === 0) throw new Superseded()
    await tx.bank.update({ where: { id: bankId }, data: { spaceId: id } })
    await tx.bankSpace.deleteMany({ where: { bankId, id: { not: id } } })
  })
}

/** The oldest texts that have no vector in a space. */
export async function unembedded({ db }: Store, space: Space, take: number): Promise<Embeddable[]> {
  const wanted = {
    where: { bankId: space.bankId, serial: { gt: space.embedded, lte: space.serial } },
    orderBy: { serial: 'asc' },
    take,
  } as const
  const records = await db.bankRecord.findMany({ ...wanted, select: { id: true, serial: true, query: true } })
  const items = await db.bankItem.findMany(wanted)
  return [
    ...records.map(({ id, serial, query }): Embeddable => ({
      ownerId: id,
      kind: 'task',
      serial,
      text: query,
    })),
    ...items.map((item): Embeddable => ({
      ownerId: item.id,
      kind: 'item',
      serial: item.serial,
      text: lessonText(item),
    })),
  ]
    .sort((a, b) => a.serial - b.serial)
    .slice(0, take)
}

/** Moves a space on to the serial `upTo`. It does nothing if another process has moved it since it was read. */
export function writeVectors(
  { db }: Store,
  { id: spaceId, embedded }: Pick<Space, 'id' | 'embedded'>,
  upTo: number,
  vectors: readonly (Omit<Embeddable, 'text'> & { readonly vector: Float32Array })[],
): Promise<void> {
  const rows = vectors.map(({ ownerId, kind, serial, vector }) => ({
    spaceId,
    ownerId,
    kind,
    serial,
    bytes: bytesOf(vector),
  }))
  return db.$transaction(async (tx) => {
    const moved = await tx.bankSpace.updateMany({
      where: { id: spaceId, embedded },
      data: { embedded: upTo },
    })
    if (moved.count === 0) return
    await tx.bankVector.deleteMany({
      where: { spaceId, ownerId: { in: rows.map(({ ownerId }) => ownerId) } },
    })
    await insertRows(tx, 'BankVector', rows)
  })
}

/** In each of a bank's spaces. They are named, since SQLite would otherwise read every vector to find these. */
export async function deleteVectors(
  tx: Transaction,
  bankId: string,
  ownerIds: readonly string[],
): Promise<void> {
  for (const { id: spaceId } of await tx.bankSpace.findMany({ where: { bankId }, select: { id: true } }))
    for (const batch of batches(ownerIds))
      await tx.bankVector.deleteMany({ where: { spaceId, ownerId: { in: batch } } })
}

const OWNERS = columnCodec('BankVector.ownerId', z.array(z.tuple([z.string(), z.number(), z.number()])))

export interface StoredVector {
  readonly ownerId: string
  readonly serial: number
  readonly vector: Float32Array
}

/** In order of serial, from after `after` up to `upTo`. */
export async function readVectors(
  store: Store,
  spaceId: string,
  kind: VectorKind,
  { after, upTo, take }: { after: number; upTo: number; take: number },
): Promise<StoredVector[]> {
  const owner = `CAST(${either(store, 'json_array', 'json_build_array')}("ownerId", "serial", length("bytes")) AS TEXT)`
  // As one text and one blob: a buffer for each row would keep the garbage collector busy.
  const [found] = await store.db.$queryRawUnsafe<{ owners: string | null; vectors: Uint8Array | null }[]>(
    `SELECT ${LONG_READ} ${joined(store, owner, ',')} AS "owners",
      ${joinedBytes(store, '"bytes"')} AS "vectors"
    FROM (SELECT "ownerId", "serial", "bytes" FROM "BankVector"
      WHERE "spaceId" = $1 AND "kind" = $2 AND "serial" > $3 AND "serial" <= $4 ORDER BY "serial" LIMIT $5) AS page`,
    ...[spaceId, kind, after, upTo, take],
  )
  if (!found?.owners || !found.vectors) return []
  const all = vectorOf(found.vectors)
  let end = 0
  return OWNERS.read(`[${found.owners}]`, spaceId).map(([ownerId, serial, bytes]) => ({
    ownerId,
    serial,
    vector: all.subarray(end, (end += bytes / all.BYTES_PER_ELEMENT)),
  }))
}

export async function vectorsOf(
  { db }: Store,
  spaceId: string,
  ids: string[],
): Promise<Map<string, Float32Array>> {
  const rows = await db.bankVector.findMany({ where: { spaceId, ownerId: { in: ids } } })
  return new Map(rows.map(({ ownerId, bytes }) => [ownerId, vectorOf(bytes)]))
}
