import { group } from 'd3-array'
import { ok, refuse, type Result } from '@/server/common/control'
import { revisionFor, sharedAnchor } from '@/server/grading/grades'
import { backendFor } from '@/server/inference/backend-for'
import { changeGradeIn, readGrades } from '@/server/store/grades'
import type { Journal } from '@/server/store/journal'
import { loadLog } from '@/server/store/log-contents'
import { getLog, transactionOnRun } from '@/server/store/logs'
import { getRubric } from '@/server/store/rubrics'
import type { Store } from '@/server/store/store'
import type { Proposal } from '../shared/proposal'
import { readProposals, writeProposals, type ProposalBatch } from '../store/proposals'
import { teachAcm } from './acm'
import type { ModelTeacher } from './ask'
import { gradeByRubric } from './grade'
import type { TeachingOrder } from './order'
import { draftSummary } from './summary'
import { teachSweMem } from './swe-mem'

export interface Taught {
  readonly proposals: ({ readonly id: string; readonly run: string } & Proposal)[]
  /** Each request that gave no valid answer, and each run that gave nothing to ask. */
  readonly rejected: { readonly run: string; readonly reason: string }[]
  /** How many of those are requests that failed. */
  readonly failed: number
}

export interface TeachingBatch {
  /** The id under which proposals are stored. Teaching again with the same batch skips what already has a proposal. */
  readonly batch: string
  readonly signal?: AbortSignal | undefined
  /** A job's journal. With it, a retry makes only the requests that failed or were not made. */
  readonly journal?: Pick<Journal, 'read' | 'once' | 'begin'>
  readonly onProgress?: (progress: { done: number; total: number; message: string }) => void
}

/** The proposals to add to `made`. It refuses a log that gives nothing to ask, and reports each request that fails. */
async function teachOne(
  teacher: ModelTeacher,
  id: string,
  runId: string,
  { method, lane, budget, rubric, steps }: TeachingOrder,
  made: readonly Proposal[],
): Promise<Result<Proposal[]>> {
  const alone = async (request: () => Promise<Result<Proposal>>): Promise<Result<Proposal[]>> => {
    if (made.length > 0) return ok([])
    const result = await request()
    if (!result.ok) teacher.report(result.reason)
    return ok(result.ok ? [result.value] : [])
  }
  const log = id === runId ? teacher.recorded : await loadLog(teacher.store, id)
  switch (method) {
    case 'acm':
      return alone(() => teachAcm(teacher, log, lane))
    case 'swe-mem':
      return teachSweMem(teacher, log, lane, made, budget)
    case 'grade':
      return gradeByRubric(teacher, log, lane, await getRubric(teacher.store, rubric), made)
    case 'summary': {
      if (!steps) return refuse('A summary needs a range of steps.')
      const { from: start, to: end } = steps
      const blank = { analysis: '', content: '', remainingWork: '' }
      return alone(() =>
        draftSummary(teacher, log, {
          kind: 'compress',
          lane,
          start,
          end,
          afterStep: start === 1 ? end + 1 : end,
          ...blank,
        }),
      )
    }
  }
}

/** Stores a rubric's grades as the model's, in one write with the proposals by which a person can reject them. */
async function writeGraded(
  store: Store,
  batch: ProposalBatch & { from: number },
  rubricId: string,
  proposed: readonly Proposal[],
): Promise<void> {
  const log = { id: batch.logId, runId: batch.runId }
  const graded = proposed.filter((proposal) => proposal.kind === 'grade')
  const rubric = await getRubric(store, rubricId, graded[0]?.rubricVersion)
  const [trajectory, given] = [
    await loadLog(store, log.id),
    await readGrades(store, [log.id], { rejected: true }),
  ]
  const byHash = group(given, ({ target }) => target?.hash)
  await transactionOnRun(store, log.runId, async (tx) => {
    const proposals = []
    for (const proposal of graded) {
      const target =
        proposal.target && sharedAnchor(trajectory, byHash.get(proposal.target.hash) ?? [], proposal.target)
      const grade = await changeGradeIn(
        store,
        tx,
        log,
        ...revisionFor(store, log, rubric, { target }, proposal),
      )
      if (grade.rejectedBy === undefined) proposals.push({ ...proposal, target })
    }
    await writeProposals(store, batch, proposals, tx)
  })
}

/** A request for which the model gives nothing valid is reported, and the work goes on. An endpoint that fails ends it all. */
export async function teach(
  store: Store,
  order: TeachingOrder,
  { batch: sitting, signal, journal, onProgress }: TeachingBatch,
): Promise<Taught> {
  const logs = await Promise.all([...new Set(order.ids)].map((id) => getLog(store, id)))
  const backend = await backendFor(store, { url: order.endpoint, model: order.model })
  let pass = 0
  while (journal && !(await journal.begin(`pass ${pass}`))) pass++

  const proposals: Taught['proposals'] = []
  const rejected: Taught['rejected'] = []
  let failed = 0
  for (const [done, { id, runId, name }] of logs.entries()) {
    const announce = (what: string): void =>
      onProgress?.({ done, total: logs.length, message: `${name}: ${what}` })
    const batch = `${sitting}-${id}`
    const failures: string[] = []
    /** Gives the reason, if there was nothing to ask. */
    const read = async (): Promise<{ idle?: string }> => {
      announce('reading')
      const report = (failure: string): void => void failures.push(failure)
      const teacher = {
        store,
        backend,
        seed: order.seed,
        pass,
        recorded: await loadLog(store, runId),
        signal,
        report,
        announce,
      }
      const made = (await readProposals(store, { batch })).map(({ proposal }) => proposal)
      const result = await teachOne(teacher, id, runId, order, made)
      if (!result.ok) return { idle: result.reason }
      const where = { batch, runId, logId: id, from: made.length }
      if (order.method === 'grade') await writeGraded(store, where, order.rubric, result.value)
      else await writeProposals(store, where, result.value)
      return {}
    }
    const { idle } = (await journal?.read<{ idle?: string }>(`done ${id}`)) ?? (await read())
    if (failures.length === 0) await journal?.once(`done ${id}`, () => ({ idle }))
    failed += failures.length
    for (const reason of idle === undefined || failures.length > 0 ? failures : [idle])
      rejected.push({ run: id, reason })
    for (const stored of await readProposals(store, { batch }))
      proposals.push({ id: stored.id, run: id, ...stored.proposal })
  }
  return { proposals, rejected, failed }
}

/** Only the proposals' ids and kinds. Anyone can read a job's result, including a grader who must not see proposals. */
export interface TeachingReport extends Omit<Taught, 'proposals'> {
  readonly proposals: Pick<Taught['proposals'][number], 'id' | 'run' | 'kind'>[]
}

/** Teaches as part of a job, which goes on where it was after a crash. */
export async function teachInJob(
  order: TeachingOrder,
  job: Pick<TeachingBatch, 'signal' | 'journal'> & {
    readonly id: string
    readonly store: Store
    readonly progress: NonNullable<TeachingBatch['onProgress']>
  },
): Promise<TeachingReport> {
  const { id: batch, store, signal, journal } = job
  const { proposals, ...failures } = await teach(store, order, {
    ...{ batch, signal, journal },
    onProgress: (progress) => job.progress(progress),
  })
  return { proposals: proposals.map(({ id, run, kind }) => ({ id, run, kind })), ...failures }
}
