import { z } from 'zod'
import type { Anchor } from '@/server/engine/edits'
import { COLUMN_FIELDS } from '@/server/formats/importer'
import { partsOfSubject } from '@/server/grading/shared/subject-parts'
import { columnCodec } from './codec'
import { parseComment } from './comments'
import { parseGrade } from './grade-row'
import { TAIL_PART } from './log-packing'
import type { Store, Transaction } from './store'

const columnsSchema = z.partialRecord(z.enum(COLUMN_FIELDS), z.string())
const COLUMNS = columnCodec('RunVersion.columns', columnsSchema)

const keptForSchema = z.enum(['work', 'unread', 'columns']).nullable()

/** Why a run stays as an earlier importer read it. */
export type KeptReason = NonNullable<z.infer<typeof keptForSchema>>

/** Which code made a run. The fields are those of `RunVersion` in prisma/schema.prisma. */
export interface RunVersions {
  readonly importer: string | null
  readonly importerVersion: number
  readonly triedVersion: number
  readonly analysisVersion: number
  readonly columns: z.infer<typeof columnsSchema> | null
  readonly keptFor: KeptReason | null
}

export interface CodeVersions {
  readonly analysis: number
  /** By format. */
  readonly importers: Readonly<Record<string, number>>
}

/** Nothing for a run that was stored before versions were kept. */
export async function readRunVersions({ db }: Store, logId: string): Promise<RunVersions | undefined> {
  const row = await db.runVersion.findUnique({ where: { logId }, omit: { logId: true } })
  if (!row) return undefined
  const columns = row.columns === null ? null : COLUMNS.read(row.columns, logId)
  return { ...row, columns, keptFor: keptForSchema.parse(row.keptFor) }
}

export async function writeRunVersions(tx: Transaction, logId: string, versions: RunVersions): Promise<void> {
  const data = { ...versions, columns: versions.columns && JSON.stringify(versions.columns) }
  await tx.runVersion.upsert({
    where: { logId },
    create: { logId, ...data },
    update: data,
    select: { logId: true },
  })
}

/** The project's runs, deleted ones too, on which this code has not been tried. Oldest first. */
export async function staleRunIds({ db, projectId }: Store, current: CodeVersions): Promise<string[]> {
  const older = [
    { analysisVersion: { lt: current.analysis } },
    ...Object.entries(current.importers).map(([importer, lt]) => ({ importer, triedVersion: { lt } })),
  ]
  const rows = await db.log.findMany({
    where: { projectId, parentId: null, OR: [{ made: null }, { made: { OR: older } }] },
    select: { id: true },
    orderBy: { createdAt: 'asc' },
  })
  return rows.map(({ id }) => id)
}

/** The project's runs whose figures are behind their events, or those among some. */
export async function laggingRunIds({ db, projectId }: Store, among?: readonly string[]): Promise<string[]> {
  const where = { name: TAIL_PART, log: { projectId }, ...(among && { logId: { in: [...among] } }) }
  return (await db.logPart.findMany({ where, select: { logId: true } })).map(({ logId }) => logId)
}

/** The project's runs that stay as an earlier importer read them, without deleted ones. */
export async function keptRuns({ db, projectId }: Store): Promise<{ id: string; keptFor: KeptReason }[]> {
  const rows = await db.runVersion.findMany({
    where: { keptFor: { not: null }, log: { projectId, deletedAt: null } },
    select: { logId: true, keptFor: true },
    orderBy: { logId: 'asc' },
  })
  return rows.map(({ logId, keptFor }) => ({ id: logId, keptFor: keptForSchema.unwrap().parse(keptFor) }))
}

/** Whether calls or spans that came over the network have added to a run, so that its files may hold less than it. */
export const hasStream = async ({ db }: Store, logId: string): Promise<boolean> =>
  (await db.liveStream.count({ where: { logId } })) > 0

export interface WorkAnchor extends Anchor {
  /** The run or branch that it points into. */
  readonly logId: string
}

/** The events that the grades, comments and queue items of a run and its branches are about. */
export async function workAnchorsOf(db: Transaction, runId: string): Promise<WorkAnchor[]> {
  const logs = await db.log.findMany({ where: { runId }, select: { id: true } })
  const where = { logId: { in: logs.map(({ id }) => id) } }
  const work = [
    ...(await db.grade.findMany({ where })).map((row) => ({ ...row, ...parseGrade(row) })),
    ...(await db.comment.findMany({ where })).map((row) => ({ ...row, ...parseComment(row) })),
  ]
  const items = await db.queueItem.findMany({ where })
  return [
    ...work.flatMap(({ logId, target }) => (target ? [{ logId, ...target }] : [])),
    ...items.flatMap(({ logId, subject, hash }) => {
      const id = partsOfSubject(subject).targetId
      return id === null ? [] : [{ logId, id, hash: hash ?? '' }]
    }),
  ]
}
