import { BANK_LESSONS } from '@/server/bank/recall'
import { must, UserError } from '@/server/common/control'
import { allThrough, continueLog } from '@/server/replay/continue'
import { loadLogToReplay, type SharedSetup } from '@/server/replay/log-to-replay'
import { setJobSchema } from '@/server/replay/order'
import { isLogsOwn, sharedSetupOf, type SetContext } from '@/server/replay/replay-set'
import { taskOfLog } from '@/server/replay/sandboxed/task-source'
import type { Spent } from '@/server/replay/shared/figures'
import { writeReplay } from '@/server/replay/store/replays'
import { createBranch } from '@/server/runs/branches'
import type { Store } from '@/server/store/store'
import { teachInJob, type TeachingReport } from '@/server/teaching/model/teach'
import { getProposal, readProposals } from '@/server/teaching/store/proposals'
import { evidenceOnBranch, trialBranchOf } from './evidence'
import type { VerificationJob } from './order'
import type { EditEvidence } from './shared/evidence'

export interface VerificationResult {
  /** Set if the order has a teacher. */
  readonly taught?: TeachingReport | undefined
  /** `id` is a proposal's or a branch's, as it was given. */
  readonly verified: readonly (EditEvidence & { readonly id: string })[]
  readonly failed: readonly { readonly id: string; readonly error: string }[]
  readonly spent: Spent
  readonly costLimit?: number | undefined
}

type Tried = VerificationResult['verified'][number] | VerificationResult['failed'][number]

/** Saves a proposal's edit, after those of its series that it assumes, as the model's own. The proposal stays open. */
async function trialBranch(store: Store, id: string): Promise<string> {
  const { batch, logId, proposal } = await getProposal(store, id)
  if (proposal.kind !== 'edit') throw new UserError('Tests can try an edit, and this proposal is a grade.')
  const series = await readProposals(store, { batch })
  const edits = series
    .slice(0, series.findIndex((each) => each.id === id) + 1)
    .flatMap(({ proposal: each }) =>
      each.kind === 'edit' ? [{ ...each.edit, model: each.model, author: each.model.name }] : [],
    )
  const name = `Trial of ${proposal.edit.kind}${edits.length > 1 ? ` ${edits.length}` : ''}, proposed by ${proposal.model.name}`
  return createBranch(store, { id: trialBranchOf(id), parent: logId, name, edits })
}

/** Both arms are held to the run's own budget, or a run that failed by overflowing it would pass with no edit. */
async function tryBranch(
  shared: SharedSetup,
  id: string,
  onNews: Parameters<typeof continueLog>[1],
): Promise<EditEvidence> {
  const loaded = await loadLogToReplay(shared, id)
  if (loaded.runId === id) throw new UserError('It is a recorded run, and has no edit to verify.')
  // A replay lets a lone task serve any run. Among all the server's tasks, nobody has chosen that one.
  if (shared.order.tasks === '.') await taskOfLog(must(shared.tasks), loaded.run, false)
  const target = {
    ...loaded,
    order: { ...loaded.order, budget: loaded.order.budget ?? loaded.log.header.budget },
  }
  const result = await continueLog(target, onNews)
  await writeReplay(shared.job.store, target, 'continue', result)
  const evidence = await evidenceOnBranch(shared.job.store, id)
  if (!evidence) throw new UserError('Its edits were changed while they were being tried.')
  return evidence
}

/** Resumes each edit beside as many controls, and lets the task's tests decide each. Its partial output is a `SetSoFar`. */
export async function verifyEdits(order: VerificationJob, context: SetContext): Promise<VerificationResult> {
  const { store, journal, signal } = context
  const { teaching } = order
  // Once, so that a worker that comes to help only reads it.
  const taught = teaching && (await journal.once('taught', () => teachInJob(teaching, context)))
  const proposals = new Set([...order.proposals, ...(taught?.proposals.map(({ id }) => id) ?? [])])
  const ids = [...new Set([...proposals, ...order.ids])]
  if (ids.length === 0) return { taught, verified: [], failed: [], spent: { calls: 0, tokens: 0, cost: 0 } }
  const replay = setJobSchema.parse({
    ...order,
    ids,
    tasks: order.taskFolder === undefined ? (order.tasks ?? '.') : undefined,
    mode: 'continue',
    controls: order.samples,
    ask: false,
  })
  const shared = await sharedSetupOf(replay, context, BANK_LESSONS)
  const { ledger, backend } = shared.job
  let done = 0
  let failure: unknown
  const report = (): void => context.progress({ done, total: ids.length, spent: ledger.spent })

  async function tryOne(id: string): Promise<Tried> {
    if (failure) throw failure
    signal.throwIfAborted()
    report()
    try {
      return await journal.once(`${id}/evidence`, async () => {
        const branch = proposals.has(id) ? await trialBranch(store, id) : id
        return { id, ...(await tryBranch(shared, branch, (rollouts) => context.partial({ rollouts }))) }
      })
    } catch (error) {
      if (isLogsOwn(error)) return { id, error: error.message }
      throw (failure = error)
    } finally {
      done++
    }
  }
  const atOnce =
    backend.capabilities.scopes === 'exclusive'
      ? 1
      : Math.ceil(backend.endpoint.concurrency / (2 * order.samples))
  const tried = await allThrough(context.share(ids, atOnce, tryOne)).finally(() => ledger.catchUp())
  report()
  return {
    taught,
    verified: tried.flatMap((each) => ('error' in each ? [] : [each])),
    failed: tried.flatMap((each) => ('error' in each ? [each] : [])),
    spent: ledger.spent,
    costLimit: ledger.limit,
  }
}
