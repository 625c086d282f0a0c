import { hostname } from 'node:os'
import { dialectOf } from './dialect'
import type { Prisma } from './generated/client'
import { JOB_COLUMNS } from './job-columns'
import { isFinished, type JobStatus, type StoredProgress } from './jobs'
import { purgedSecrets } from './purged/remembered'
import type { Store } from './store'

// The table of jobs is the queue, on both databases. These functions are the runner's side of it, and see every project.

/** A running job with no heartbeat for this long is started again, unless its runner still holds the job's lock. */
export const SILENCE_MS = 10_000
/** A runner that holds the lock is alive, and may be too busy for heartbeats. It loses the job after this long. */
const FROZEN_MS = 5 * 60_000

/** What is needed to run a job's code. */
export interface RunnableJob {
  readonly id: string
  readonly kind: string
  /** Check it with the schema of the job's kind. It throws if the row is damaged, which must fail the job and not its claim. */
  readInput(): unknown
  /** The store of the job's project and actor. */
  readonly store: Store
}

/** One runner's hold on a job. It lapses when another runner takes the job over. */
export interface JobClaim extends RunnableJob {
  /** Counts from 1. */
  readonly attempt: number
  /** The starts in a row, this one included, that took over from a runner that had died. */
  readonly crashes: number
  readonly cancelRequested: boolean
  /** Frees the job's lock. */
  release(): Promise<void>
}

export interface JobUpdate {
  status?: JobStatus
  progress?: StoredProgress
  partial?: unknown
  result?: unknown
  error?: string
  notice?: string
}

export interface WantedJob {
  readonly kinds: readonly string[]
  /** Only this job. */
  readonly id?: string | undefined
  /** The ids of jobs to leave out. */
  readonly except?: readonly string[] | undefined
  /** Null stands for jobs that can run anywhere. The default is those, and this machine's. */
  readonly machines?: readonly (string | null)[] | undefined
}

const READY = [
  { status: 'queued' },
  { status: 'waiting', answered: true },
  { status: 'waiting', cancelRequested: true },
]
const GOING_ON = { status: 'running', cancelRequested: false }

const silentFor = (ms: number): Prisma.JobWhereInput => ({
  status: 'running',
  heartbeatAt: { lt: new Date(Date.now() - ms) },
})

/** The wanted jobs that are in a state, oldest first. Each is read when the caller has passed over the one before. */
async function* oldestFirst(
  { db }: Store,
  { kinds, id, except = [], machines = [null, hostname()] }: WantedJob,
  state: Prisma.JobWhereInput,
): AsyncGenerator<Prisma.JobGetPayload<{ omit: { partial: true } }>> {
  for (const passed = [...except]; ;) {
    const job = await db.job.findFirst({
      where: {
        kind: { in: [...kinds] },
        id: { equals: id, notIn: passed },
        AND: [state, { OR: machines.map((machine) => ({ machine })) }],
      },
      omit: { partial: true },
      orderBy: { createdAt: 'asc' },
    })
    if (!job) return
    passed.push(job.id)
    yield job
  }
}

/** The job's store has no `rights`, since those are checked before a job is queued. */
async function runnable(
  { db, location, locks }: Store,
  job: Record<'id' | 'kind' | 'input' | 'projectId' | 'actorId', string>,
): Promise<RunnableJob> {
  const actor = await db.user.findUniqueOrThrow({
    where: { id: job.actorId },
    select: { id: true, name: true },
  })
  const store = { db, location, locks, projectId: job.projectId, actor }
  return { id: job.id, kind: job.kind, readInput: () => JOB_COLUMNS.input.read(job.input, job.id), store }
}

/** Takes the oldest wanted job that is ready to start, or whose runner has died. Release the claim afterwards. */
export async function claimJob(store: Store, wanted: WantedJob): Promise<JobClaim | undefined> {
  const free = { OR: [...READY, silentFor(SILENCE_MS)] }
  for await (const job of oldestFirst(store, wanted, free)) {
    const { id, status, attempts, cancelRequested } = job
    const attempt = attempts + 1
    const crashes = status === 'running' ? job.crashes + 1 : 0
    const unlock = await store.locks.take(`job ${id}`)
    const release = async (): Promise<void> => unlock?.()
    let claim: JobClaim | undefined
    try {
      const { count } = await store.db.job.updateMany({
        where: { id, status, attempts, AND: unlock ? free : silentFor(FROZEN_MS) },
        data: {
          status: 'running',
          attempts: attempt,
          crashes,
          answered: false,
          helpersWanted: 0,
          heartbeatAt: new Date(),
        },
      })
      if (count > 0) claim = { ...(await runnable(store, job)), attempt, crashes, cancelRequested, release }
    } finally {
      if (!claim) await release()
    }
    if (claim) return claim
  }
  return undefined
}

/** Asks so many idle workers to join a running job. On SQLite nobody is asked, since its locks hold within one thread only. */
export async function callForHelp(store: Store, id: string, helpersWanted: number): Promise<void> {
  if (dialectOf(store) === 'postgresql')
    await store.db.job.updateMany({ where: { id }, data: { helpersWanted } })
}

/** Answers the oldest wanted job's call for help, which then needs one helper fewer. */
export async function joinJob(store: Store, wanted: WantedJob): Promise<RunnableJob | undefined> {
  const calling = { ...GOING_ON, helpersWanted: { gt: 0 } }
  for await (const job of oldestFirst(store, wanted, calling)) {
    const { count } = await store.db.job.updateMany({
      where: { id: job.id, ...calling },
      data: { helpersWanted: { decrement: 1 } },
    })
    if (count > 0) return runnable(store, job)
  }
  return undefined
}

/** False also for a job that is being cancelled. */
export const isRunning = async ({ db }: Store, id: string): Promise<boolean> =>
  (await db.job.count({ where: { id, ...GOING_ON } })) > 0

/** Calls back when another process makes a job ready or calls for help, until `stop` aborts. SQLite never tells. */
export async function listenForJobs(store: Store, onJob: () => void, stop: AbortSignal): Promise<void> {
  if (dialectOf(store) === 'sqlite') return
  const { listen } = await import('./postgres/listen')
  await listen(store.location, 'pleat_jobs', onJob, stop)
}

export type ClaimState = 'held' | 'cancelled' | 'lapsed'

/** A heartbeat, with any news. Nothing is written under a claim that has lapsed. */
export async function updateJob(claim: JobClaim, { status, ...fields }: JobUpdate): Promise<ClaimState> {
  const now = new Date()
  const purged = Object.keys(fields).length > 0 ? await purgedSecrets(claim.store) : undefined
  const json = Object.entries(fields).map(
    ([field, value]) => [field, JSON.stringify(purged?.removeFrom(value) ?? value)] as const,
  )
  const [job] = await claim.store.db.job.updateManyAndReturn({
    where: { id: claim.id, attempts: claim.attempt, status: 'running' },
    data: {
      ...Object.fromEntries(json),
      heartbeatAt: now,
      status,
      finishedAt: status && isFinished(status) ? now : undefined,
    },
    select: { cancelRequested: true },
  })
  if (!job) return 'lapsed'
  return job.cancelRequested ? 'cancelled' : 'held'
}
