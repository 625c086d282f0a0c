import { must, ok, refuse, unwrap, UserError, type Result } from '@/server/common/control'
import { hashText } from '@/server/common/hash'
import type { Event } from '../log/events'
import type { Full } from '../log/fold'
import type { Log } from '../log/log'
import type { StepNumber } from '../log/numbers'
import { withoutEnding } from '../log/outcome'
import { FULL_PAIRING, Steps } from '../log/steps'
import { anchorOf, findPlace } from './anchor'
import { teacherEditSchema, type Anchor, type Branch, type Edit, type TeacherEdit } from './branch'
import { lackOf } from './describe'
import type { EditDraft } from './draft'
import { cleared, editLog } from './edit-log'
import type { EventFactory } from './event-factory'
import { extended, styleOf, type AgentStyle } from './offer'
import { renumber, strandedQuery } from './renumber'
import { applyReplay } from './replay'
import { withBranchVerdict } from './verdicts'

export const styleIn = (log: Log, lane: string): AgentStyle<string> =>
  styleOf(log, lane, (position) => must(log.events[position]).id)

/** Makes an edit's events with their text. */
export function factoryFor(
  style: AgentStyle<string>,
  editId: string,
  lane: string,
): EventFactory<Full, Event> {
  const base = { lane, origin: 'edit' } as const
  return {
    pairing: FULL_PAIRING,
    style,
    toolCallId: `call_${hashText(editId)}`,
    item: (piece, content) => ({ id: `${editId}:${piece}`, ...content }),
    message: (item) => ({ kind: 'message', ...base, ...item }),
    call: (reply) => ({ kind: 'call', id: `${editId}:call`, ...base, status: 'ok', reply: reply.id }),
    replace: (cause, splices, by) => ({
      kind: 'replace',
      id: `${editId}:replace`,
      ...base,
      cause,
      splices: splices.map(({ remove, insert }) => ({ remove: [...remove], insert: [...insert] })),
      by,
    }),
    preamble: ({ system, tools }) => ({
      kind: 'preamble',
      id: `${editId}:preamble`,
      ...base,
      system,
      tools: tools && [...tools],
    }),
    extend: extended,
  }
}

function applyDraft(log: Log, editId: string, draft: EditDraft): Result<Log> {
  const lack = lackOf(draft)
  const edited = lack
    ? refuse(lack)
    : editLog(log, draft, factoryFor(styleIn(log, draft.lane), editId, draft.lane))
  if (!edited.ok) return edited
  const events = draft.kind === 'rewrite' ? edited.value : renumber(log, edited.value, draft.lane)
  const rewritten = draft.kind === 'rewrite' ? events[draft.replaces] : undefined
  if (draft.kind === 'rewrite' && rewritten)
    events[draft.replaces] = { ...rewritten, extra: { ...rewritten.extra, rewrittenBy: editId } }
  if (draft.kind !== 'action' && draft.kind !== 'answer') return ok({ ...log, events })
  // The run goes another way from here, so its recorded ending is no longer its own.
  return ok({
    header: withoutEnding(log.header),
    lanes: log.lanes.filter(({ id }) => events.some(({ lane }) => lane === id)),
    events,
  })
}

/** An edit by the numbers that its anchors have in this log. */
export function draftOf(log: Log, edit: TeacherEdit): Result<EditDraft> {
  const steps = Steps.of<Full>(log, FULL_PAIRING)
  const anchors = [
    'after' in edit && edit.after,
    edit.replaces,
    'from' in edit && edit.from,
    'to' in edit && edit.to,
  ]
  const positions = anchors.map((anchor) => (anchor ? (findPlace(log, anchor) ?? -1) : undefined))
  if (positions.includes(-1)) return refuse('A step that it refers to is no longer in the run.')
  const events = positions.map((position) => log.events[position ?? -1])
  const [afterStep = 0, , start = 0, end = 0] = events.map((event) => event && steps.span(event.id).last)
  const { lane } = must(events[0] ?? events[1])
  const [, replaces] = positions
  if (edit.kind === 'delete' || edit.kind === 'rewrite')
    return ok({ ...edit, lane, replaces: must(replaces) })
  return ok(
    edit.kind === 'compress'
      ? { ...edit, lane, afterStep, replaces, start, end }
      : { ...edit, lane, afterStep, replaces },
  )
}

function applyEdit(log: Log, edit: Edit): Result<Log> {
  if (edit.kind === 'replay') return applyReplay(log, edit)
  const draft = draftOf(log, edit)
  return draft.ok ? applyDraft(log, edit.id, draft.value) : draft
}

/** A branch's log, from its parent's. The parent is not changed. */
export function applyEdits(parent: Log, edits: readonly Edit[]): Result<Log> {
  let log = parent
  for (const edit of edits) {
    const applied = applyEdit(log, edit)
    if (!applied.ok) return refuse(`The ${edit.kind} edit does not fit. ${applied.reason}`)
    log = applied.value
  }
  return ok(log)
}

/** The anchor of a step, which is that of its assistant message. */
export function anchorOfStep(log: Log, lane: string, step: StepNumber): Anchor {
  const id = Steps.of<Full>(log, FULL_PAIRING).replies(lane)[step - 1]
  const reply = log.events.find((event) => event.id === id)
  if (!reply) throw new UserError(`There is no step ${step} in this lane.`)
  return anchorOf(reply)
}

/** Checks a draft, and turns its step numbers into anchors, which outlive a re-import. */
export function anchorEdit(
  log: Log,
  draft: EditDraft,
  id: string = crypto.randomUUID(),
): Result<TeacherEdit> {
  const applied = applyDraft(log, id, draft)
  if (!applied.ok) return applied
  const stranded = strandedQuery(log, applied.value.events, draft.lane)
  if (stranded !== undefined)
    return refuse(
      `The query_memory call at step ${stranded} asks for this summary. Change or delete that call first.`,
    )
  const target = log.events[draft.replaces ?? -1]
  const replaces = target && anchorOf(target)
  if (draft.kind === 'delete' || draft.kind === 'rewrite')
    return ok(teacherEditSchema.parse({ ...draft, id, replaces }))
  // The call that is replaced cannot anchor its successor, so the steps are those of the log without it.
  const rest = unwrap(cleared<Full, Event>(log, draft, FULL_PAIRING))
  const anchor = (step: StepNumber): Anchor =>
    anchorOfStep({ ...log, events: [...rest.log.events] }, draft.lane, step)
  const range = rest.draft.kind === 'compress' && {
    from: anchor(rest.draft.start),
    to: anchor(rest.draft.end),
  }
  return ok(
    teacherEditSchema.parse({ ...draft, id, replaces, after: anchor(rest.draft.afterStep), ...range }),
  )
}

/** A recorded log with its branches, parents first. */
interface Branched {
  readonly trajectory: Log
  readonly branches?: readonly Branch[] | undefined
  readonly head?: string | undefined
}

/** The log of one of a run's branches. The default is its head, or else the recorded run. */
export function shownLog(run: Branched, branchId: string | undefined = run.head): Log {
  const chain: Branch[] = []
  let earlier = run.branches ?? []
  for (let id = branchId; id !== undefined;) {
    const index = earlier.findIndex((branch) => branch.id === id)
    const branch = earlier[index]
    if (!branch) throw new UserError(`The branch ${id} is missing, or comes after a branch of its own.`)
    chain.unshift(branch)
    earlier = earlier.slice(0, index)
    id = branch.parent
  }
  return chain.reduce((parent, branch) => {
    const log = unwrap(applyEdits(parent, branch.edits))
    return { ...log, header: withBranchVerdict(log.header, branch) }
  }, run.trajectory)
}
