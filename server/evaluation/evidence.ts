import { hashText } from '@/server/common/hash'
import type { EditedBranch } from '@/server/replay/shared/verification'
import { getLog, readBranches } from '@/server/store/logs'
import { rejectedEdits } from '@/server/store/rejected-edits'
import type { Store } from '@/server/store/store'
import { isUnattended } from '@/server/teaching/shared/proposal'
import { getProposal } from '@/server/teaching/store/proposals'
import { evidenceAmong, passesText, type EditEvidence } from './shared/evidence'

/** The branch on which a proposal is tried. */
export const trialBranchOf = (proposalId: string): string => hashText(`verify ${proposalId}`).slice(0, 16)

/** Null for a branch that was not tried, or has changed since. */
export async function evidenceOnBranch(store: Store, id: string): Promise<EditEvidence | null> {
  const { runId } = await getLog(store, id)
  return evidenceAmong(await readBranches(store, runId), id) ?? null
}

/** Null for a proposal that was not tried. */
export async function evidenceOnProposal(store: Store, id: string): Promise<EditEvidence | null> {
  const proposal = await getProposal(store, id)
  return evidenceAmong(await readBranches(store, proposal.runId), trialBranchOf(proposal.id)) ?? null
}

/**
 * By branch: why its edits should not be trained on. A model's edit that no person saved must have turned a failure into
 * a pass. Any other edit of a failed run is held to that only once the tests have tried it. `branches` are all the run's,
 * oldest first.
 */
export async function doubtsAbout(
  store: Store,
  run: { readonly id: string; readonly outcome: string | null },
  branches: readonly EditedBranch[],
): Promise<Map<string, string>> {
  const edited = branches.filter(({ edits }) => edits.some(({ kind }) => kind !== 'replay'))
  const unattended = new Set(edited.filter(({ edits }) => edits.some(isUnattended)).map(({ id }) => id))
  const rejected = unattended.size > 0 ? await rejectedEdits(store, run.id) : new Set()
  const doubts = new Map<string, string>()
  for (const { id, edits } of edited) {
    const shown = evidenceAmong(branches, id)
    const isHeld = unattended.has(id) || (run.outcome === 'failure' && shown && shown.verdict !== 'unknown')
    if (edits.some((edit) => rejected.has(edit.id))) doubts.set(id, 'A person rejected its proposal.')
    else if (isHeld && shown?.verdict !== 'fixes')
      doubts.set(
        id,
        shown ? `Tests tried it: ${passesText(shown)}` : 'No person or test has checked its edit.',
      )
  }
  return doubts
}
