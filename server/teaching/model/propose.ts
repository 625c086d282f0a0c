import { ok, refuse, type Result } from '@/server/common/control'
import {
  anchorEdit,
  checkDraft,
  THINK_LENGTH,
  type EditDraft,
  type Faults,
  type ModelLabel,
} from '@/server/engine/edits'
import type { Log } from '@/server/engine/log'
import type { Proposal } from '../shared/proposal'
import type { ModelTeacher } from './ask'

export type EditProposal = Extract<Proposal, { kind: 'edit' }>

/** A model's draft is refused for any failed check, including those that would only be a warning for a person. */
export function faultOf({ leaks, wording, thinkLength }: Faults): string | undefined {
  const [leak] = leaks
  if (leak)
    return leak.source === 'answer'
      ? 'It leaks the reference answer.'
      : `It names ${leak.text}, which the agent has not seen yet.`
  if (wording.length > 0) return `It betrays a teacher with the words: ${wording.join(', ')}.`
  return thinkLength === undefined
    ? undefined
    : `The reasoning has ${thinkLength} characters, not ${THINK_LENGTH.least} to ${THINK_LENGTH.most}.`
}

export function vetted({ recorded }: ModelTeacher, log: Log, draft: EditDraft): Result<EditDraft> {
  const checks = checkDraft(log, draft, recorded)
  if (!checks.ok) return checks
  const fault = faultOf(checks.value)
  return fault ? refuse(fault) : ok(draft)
}

export function propose(
  teacher: ModelTeacher,
  log: Log,
  draft: EditDraft,
  model: ModelLabel,
  reason: string,
): Result<EditProposal> {
  const checked = vetted(teacher, log, draft)
  const edit = checked.ok ? anchorEdit(log, { ...draft, model }) : checked
  return edit.ok ? ok({ kind: 'edit', model, reason, edit: edit.value }) : edit
}
