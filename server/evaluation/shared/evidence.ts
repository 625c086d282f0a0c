import { group } from 'd3-array'
import type { ReplayEdit } from '@/server/engine/edits'
import { digestOfEdits, type EditedBranch } from '@/server/replay/shared/verification'

/** Of some rollouts, those that have an outcome and those that passed. */
interface PassCount {
  readonly passed: number
  readonly judged: number
}

/** What a task's tests say of an edit: resumes from it, beside controls from the same step without it. */
export interface EditEvidence {
  readonly verdict: 'fixes' | 'fails' | 'needless' | 'unknown'
  readonly edited: PassCount
  readonly control: PassCount
  /** The branch that was resumed. */
  readonly branchId: string
  /** The model that resumed it. */
  readonly model: string
}

export const VERIFY_SAMPLES = 4

const passesOf = (rollouts: readonly ReplayEdit[]): PassCount => ({
  passed: rollouts.filter(({ ending }) => ending?.outcome === 'success').length,
  judged: rollouts.filter(({ ending }) => ending?.outcome !== undefined).length,
})

/** As with a flip in Compare, an edit fixes a run if a resume passes and no control does. */
function verdictOn(edited: PassCount, control: PassCount): EditEvidence['verdict'] {
  if (edited.judged === 0 || control.judged === 0) return 'unknown'
  if (edited.passed === 0) return 'fails'
  return control.passed === 0 ? 'fixes' : 'needless'
}

/**
 * From the latest verification of the branch's edits as they now are, if all its rollouts have ended. They are branches
 * of the run, so the evidence goes wherever the run does. `branches` are oldest first.
 */
export function evidenceAmong(branches: readonly EditedBranch[], id: string): EditEvidence | undefined {
  const ended = branches.flatMap(({ edits }) =>
    edits.flatMap((edit) =>
      edit.kind === 'replay' && edit.ending && edit.verification ? { ...edit, ...edit.verification } : [],
    ),
  )
  if (ended.length === 0) return undefined
  const digest = digestOfEdits(branches, id)
  const jobs = group(
    ended.filter(({ edits }) => edits === digest),
    ({ job }) => job,
  )
  const rollouts = [...jobs.values()].findLast((each) => each.length === each[0]?.rollouts)
  if (!rollouts?.[0]) return undefined
  const edited = passesOf(rollouts.filter(({ control }) => !control))
  const control = passesOf(rollouts.filter(({ control }) => control))
  return { verdict: verdictOn(edited, control), edited, control, branchId: id, model: rollouts[0].model }
}

export const EVIDENCE_WORDS: Readonly<Record<EditEvidence['verdict'], string>> = {
  fixes: 'turns a failure into a pass',
  fails: 'still fails',
  needless: 'a control passes too',
  unknown: 'no outcome',
}

export const passesText = ({ edited, control }: EditEvidence): string =>
  `${edited.passed} of ${edited.judged} passed with it, and ${control.passed} of ${control.judged} without.`
