import { hostname } from 'node:os'
import type { z } from 'zod'
import { UserError } from '@/server/common/control'
import type { Spent } from '@/server/replay/shared/figures'
import type { ColumnCodec } from './codec'
import { NotFound } from './failure'
import { JOB_COLUMNS, jobStatusSchema } from './job-columns'
import type { OpenQuestion } from './journal'
import { demand } from './rights'
import { newId, ownerOf, type Store } from './store'

export type JobStatus = z.infer<typeof jobStatusSchema>

export interface JobProgress {
  readonly done: number
  /** Absent when it is not known. */
  readonly total?: number | undefined
  readonly message?: string | undefined
  /** What it has paid for so far, where it calls a model. */
  readonly spent?: Spent | undefined
}

/** The column `progress`. It may hold `waitingFor` alone, since a job can be kept waiting before it reports any progress. */
export type StoredProgress = Partial<JobProgress> & { readonly waitingFor?: string | undefined }

export interface JobState<Result = unknown, Partial = unknown> {
  readonly id: string
  readonly kind: string
  readonly status: JobStatus
  readonly progress: JobProgress | null
  /** Why the job is held up, as a sentence. Set after some seconds of waiting for a model server or a free worker. */
  readonly waitingFor: string | null
  /** What the job has made so far, such as the text that a model is streaming. */
  readonly partial: Partial | null
  readonly result: Result | null
  readonly error: string | null
  /** Says which credentials were removed from its requests to a model server. */
  readonly notice: string | null
  /** Its questions that nobody has answered yet. Its status is `waiting` once it can do nothing without an answer. */
  readonly questions: readonly OpenQuestion[]
}

/** A line of the list of jobs. Times are ISO 8601. */
export interface JobRow extends Pick<
  JobState,
  'id' | 'kind' | 'status' | 'progress' | 'waitingFor' | 'error'
> {
  readonly createdAt: string
  readonly finishedAt: string | null
}

const UNFINISHED: JobStatus[] = ['queued', 'running', 'waiting']

export const isFinished = (status: JobStatus): boolean => !UNFINISHED.includes(status)

/** A waiting job whose question has been answered is shown as queued. */
const statusOf = ({ status, answered }: { status: string; answered: boolean }): JobStatus =>
  status === 'waiting' && answered ? 'queued' : jobStatusSchema.parse(status)

const read = <T>(column: ColumnCodec<T>, stored: string | null, id: string): T | null =>
  stored === null ? null : column.read(stored, id)

const QUEUED_MS = 3000

function progressOf(job: {
  id: string
  status: string
  answered: boolean
  progress: string | null
  createdAt: Date
}): Pick<JobState, 'progress' | 'waitingFor'> {
  const { waitingFor = null, done, ...rest } = read(JOB_COLUMNS.progress, job.progress, job.id) ?? {}
  const progress = done === undefined ? null : { done, ...rest }
  if (job.status === 'running') return { progress, waitingFor }
  const isLate = statusOf(job) === 'queued' && Date.now() - job.createdAt.getTime() > QUEUED_MS
  return { progress, waitingFor: isLate ? 'Waiting for a free worker.' : null }
}

export interface JobOptions {
  /** Ties the job to this machine, whose files it needs. No `pleat worker` takes it. */
  readonly here?: boolean
}

export async function insertJob(
  store: Store,
  kind: string,
  input: unknown,
  { here }: JobOptions = {},
): Promise<string> {
  const machine = here ? hostname() : null
  const data = { id: newId(), ...ownerOf(store), kind, machine, input: JSON.stringify(input ?? null) }
  return (await store.db.job.create({ data, select: { id: true } })).id
}

/** The id of a job of this kind that has not ended. */
export async function unfinishedJob({ db, projectId }: Store, kind: string): Promise<string | undefined> {
  const where = { projectId, kind, status: { in: UNFINISHED } }
  return (await db.job.findFirst({ where, select: { id: true } }))?.id
}

export async function getJob(store: Store, id: string): Promise<JobState> {
  const job = await store.db.job.findFirst({
    where: { id, projectId: store.projectId },
    omit: { input: true },
    include: { journal: { where: { value: null }, orderBy: { key: 'asc' } } },
  })
  if (!job) throw new NotFound(`There is no job ${id}.`)
  if (job.kind === 'findSecret') demand(store, 'admin', 'see where a secret is')
  const status = statusOf(job)
  const open = isFinished(status) ? [] : job.journal
  return {
    id,
    kind: job.kind,
    status,
    ...progressOf(job),
    partial: read(JOB_COLUMNS.partial, job.partial, job.id),
    result: read(JOB_COLUMNS.result, job.result, job.id),
    error: read(JOB_COLUMNS.error, job.error, job.id),
    notice: read(JOB_COLUMNS.notice, job.notice, job.id),
    questions: open.map(({ key, question }) => ({
      key,
      ...JOB_COLUMNS.question.read(question ?? '', `${id} ${key}`),
    })),
  }
}

/** A job's input and result, not checked against its kind. A search for a secret has no result here: only admins may see it. */
export async function readJobRecord(
  { db, projectId }: Store,
  id: string,
): Promise<{ kind: string; input: unknown; result: unknown; message: string | undefined }> {
  const job = await db.job.findFirst({ where: { id, projectId }, omit: { partial: true } })
  if (!job) throw new NotFound(`There is no job ${id}.`)
  const result = job.kind === 'findSecret' ? null : read(JOB_COLUMNS.result, job.result, job.id)
  return {
    kind: job.kind,
    input: read(JOB_COLUMNS.input, job.input, job.id),
    result,
    message: read(JOB_COLUMNS.progress, job.progress, job.id)?.message,
  }
}

export interface JobFilter {
  readonly statuses?: readonly JobStatus[] | undefined
  /** Kinds of job that are left out once they are done, since they are many and short. */
  readonly routine?: readonly string[] | undefined
  readonly offset: number
  readonly limit: number
}

/** Newest first. */
export async function listJobs(store: Store, filter: JobFilter): Promise<{ rows: JobRow[]; total: number }> {
  const where = {
    projectId: store.projectId,
    status: filter.statuses && { in: [...filter.statuses] },
    NOT: { status: 'done', kind: { in: [...(filter.routine ?? [])] } },
  }
  const jobs = await store.db.job.findMany({
    where,
    omit: { input: true, partial: true, result: true },
    orderBy: [{ createdAt: 'desc' }, { id: 'asc' }],
    skip: filter.offset,
    take: filter.limit,
  })
  const rows = jobs.map((job): JobRow => ({
    id: job.id,
    kind: job.kind,
    status: statusOf(job),
    ...progressOf(job),
    error: read(JOB_COLUMNS.error, job.error, job.id),
    createdAt: job.createdAt.toISOString(),
    finishedAt: job.finishedAt?.toISOString() ?? null,
  }))
  return { rows, total: await store.db.job.count({ where }) }
}

/** The newest job that has not ended, of this kind and with this input or with an input that holds this text. */
export async function findUnfinishedJob(
  store: Store,
  kind: string,
  wanted: { readonly input: unknown } | { readonly mentions: string },
): Promise<string | undefined> {
  const input =
    'input' in wanted ? JSON.stringify(wanted.input) : { contains: JSON.stringify(wanted.mentions) }
  const job = await store.db.job.findFirst({
    where: { projectId: store.projectId, kind, input, status: { in: UNFINISHED } },
    orderBy: { createdAt: 'desc' },
    select: { id: true },
  })
  return job?.id
}

/** Queues a failed or cancelled job again. It keeps its journal, so it goes on from where it stopped. */
export async function retryJob(store: Store, id: string): Promise<void> {
  const { count } = await store.db.job.updateMany({
    where: { id, projectId: store.projectId, status: { in: ['failed', 'cancelled'] } },
    data: {
      status: 'queued',
      crashes: 0,
      cancelRequested: false,
      finishedAt: null,
      error: null,
      result: null,
    },
  })
  if (count > 0) return
  const { status } = await getJob(store, id)
  throw new UserError(`Only a failed or cancelled job can be retried, and this one is ${status}.`)
}

/** A job that waits is cancelled at once, one that runs at its next heartbeat, and one that has ended not at all. */
export async function cancelJob(store: Store, id: string): Promise<void> {
  const job = { id, projectId: store.projectId }
  // In this order, so that a job which starts or pauses between the two is not missed.
  await store.db.job.updateMany({
    where: { ...job, status: { in: UNFINISHED } },
    data: { cancelRequested: true },
  })
  await store.db.job.updateMany({
    where: { ...job, status: { in: ['queued', 'waiting'] } },
    data: { status: 'cancelled', finishedAt: new Date() },
  })
}

/** Whether any project has a job that has not ended, leaving those of one kind aside. */
export const hasUnfinishedJob = async ({ db }: Store, except = ''): Promise<boolean> =>
  (await db.job.findFirst({
    where: { status: { in: UNFINISHED }, kind: { not: except } },
    select: { id: true },
  })) !== null
