import { UserError } from '@/server/engine/control'
import type { Proposal, Verdict } from '@/server/engine/proposal'
import { ownerOf, type Store } from './store'

export interface StoredProposal {
  readonly id: string
  /** The run or branch that the model read. */
  readonly logId: string
  readonly status: 'open' | Verdict
  readonly proposal: Proposal
}

export interface ProposalBatch {
  /** Each proposal's id starts with it. */
  readonly batch: string
  readonly runId: string
  readonly logId: string
}

/** All or none. */
export async function writeProposals(
  store: Store,
  { batch, ...log }: ProposalBatch,
  proposals: readonly Proposal[],
): Promise<void> {
  const data = proposals.map((proposal, index) => ({
    id: `${batch}-${String(index).padStart(4, '0')}`,
    batch,
    ...log,
    ...ownerOf(store),
    body: JSON.stringify(proposal),
  }))
  await store.db.proposal.createMany({ data })
}

/** Oldest first. */
export async function readProposals(
  { db, projectId }: Store,
  where: { runId: string } | { batch: string },
): Promise<StoredProposal[]> {
  const rows = await db.proposal.findMany({
    where: { ...where, projectId },
    orderBy: [{ createdAt: 'asc' }, { id: 'asc' }],
  })
  return rows.map(({ id, logId, status, body }) => ({
    id,
    logId,
    status: status as StoredProposal['status'],
    proposal: JSON.parse(body) as Proposal,
  }))
}

export async function settleProposal(
  { db, projectId, actor }: Store,
  id: string,
  status: Verdict,
): Promise<void> {
  const { count } = await db.proposal.updateMany({
    where: { id, projectId, status: 'open' },
    data: { status, settledBy: actor.name },
  })
  if (count === 0) throw new UserError('This proposal has been dealt with already.')
}
