import { unwrap, UserError } from '@/server/common/control'
import type { Anchor } from '@/server/engine/edits'
import type { EntryNumber, Log } from '@/server/engine/log'
import { blindfoldOf } from '@/server/store/blind-grading'
import {
  changeGrade,
  readGradedSubjects,
  readGrades,
  visibleGrades,
  type GradeChange,
} from '@/server/store/grades'
import { loadLog, readEntries } from '@/server/store/log-contents'
import { getLog } from '@/server/store/logs'
import { getRubric } from '@/server/store/rubrics'
import { newId, type Store } from '@/server/store/store'
import { restoreTexts } from '@/server/store/texts'
import {
  agreementOfModels,
  agreementOfPeople,
  type CriterionAgreement,
  type ModelAgreement,
} from './shared/agreement'
import { historyWith, revisionOf, saysTheSame } from './shared/grade'
import type { Grade } from './shared/grade-schema'
import { checkAnswers, type Rubric } from './shared/rubrics'
import { findVersion, versionAnchor } from './shared/version'

export interface PlacedGrade extends Omit<Grade, 'target' | 'branch'> {
  /** The number that the graded event has now. Null for a run or a pair. */
  readonly target: number | null
  /** True for the caller's own. */
  readonly mine: boolean
}

export interface GradeJudgement extends Pick<
  Grade,
  'answers' | 'reasons' | 'note' | 'model' | 'ruling' | 'proposedBy' | 'review'
> {
  /** The revision that the writer saw, or 0 for none. Without it, the write takes the place of whatever is there. */
  readonly base?: number | undefined
}

/** The revision of the log that a number belongs to and, if the writer had fetched it, the anchor of its event. */
export interface SeenVersion {
  readonly revision: number
  readonly anchor?: Anchor | undefined
}

export interface GradeDraft extends GradeJudgement {
  /** A run or a branch. */
  readonly id: string
  /** The number of a `replace` event, or of a step's assistant message. Absent for a run. */
  readonly target?: number | undefined
  /** What the writer was shown. With it, `target` may be out of date. */
  readonly seen?: SeenVersion | undefined
  readonly rubric: string
  /** The default is the latest. */
  readonly rubricVersion?: number | undefined
}

/** The outcome of saving a grade. In a conflict nothing is written, and `grade` is the stored one. */
export interface Saved {
  readonly conflict: boolean
  readonly grade: Pick<Grade, 'answers' | 'note' | 'author' | 'history'>
}

/** Gives a conflict as a result, since the writer needs the stored grade to settle it. */
export async function orConflict(write: Promise<Saved['grade']>): Promise<Saved> {
  const seen = ({ answers, note, author, history }: Saved['grade']): Saved['grade'] => ({
    answers,
    note,
    author,
    history,
  })
  try {
    return { conflict: false, grade: seen(await write) }
  } catch (error) {
    if (error instanceof GradeConflict) return { conflict: true, grade: seen(error.stored) }
    throw error
  }
}

/** The grade changed after the writer read it. Nothing was written. */
class GradeConflict extends UserError {
  constructor(readonly stored: Grade) {
    super('This grade was changed elsewhere after you opened it.')
  }
}

export function placed(store: Store, { branch, ...grade }: Grade, target: number | undefined): PlacedGrade {
  return { ...grade, target: target ?? null, mine: !grade.model && grade.author === store.actor.name }
}

/** The visible grades of what a run or a branch holds, oldest first. For the rest, see `earlierVersions`. */
export async function listGrades(store: Store, id: string): Promise<PlacedGrade[]> {
  const { runId } = await getLog(store, id)
  const grades = await visibleGrades(store, runId, await readGrades(store, [id]))
  if (grades.length === 0) return []
  const log = await loadLog(store, id)
  return grades.flatMap((grade) => {
    const position = grade.target && findVersion(log, grade.target)
    return grade.target && position === undefined ? [] : placed(store, grade, position)
  })
}

export async function countWithheld(store: Store, id: string): Promise<number> {
  const { runId } = await getLog(store, id)
  const grades = await readGrades(store, [id])
  return grades.length - (await visibleGrades(store, runId, grades)).length
}

type GradedLog = { id: string; runId: string }
type Target = Pick<Grade, 'target' | 'versus' | 'swapped'>

/**
 * Gives a new grade, and a function that merges it with the stored one. If they differ, the stored one goes into its
 * history.
 */
export function revisionFor(
  store: Store,
  log: GradedLog,
  rubric: Rubric,
  subject: Target,
  { base, answers, reasons, note, model, ruling, proposedBy, review }: GradeJudgement,
): [Grade, GradeChange<Grade>] {
  unwrap(checkAnswers(rubric, answers))
  const grade: Grade = {
    id: newId(),
    branch: log.id === log.runId ? undefined : log.id,
    ...subject,
    rubric: rubric.id,
    rubricVersion: rubric.version,
    answers,
    reasons,
    note: note || undefined,
    proposedBy,
    review,
    author: model?.name ?? store.actor.name,
    model,
    ruling: ruling || undefined,
    createdAt: new Date().toISOString(),
  }
  const change: GradeChange<Grade> = (stored) => {
    if (!stored) return grade
    if (saysTheSame(stored, grade)) return stored
    // A model cannot bring back a rejected grade by giving other reasons for it.
    if (stored.rejectedBy !== undefined && saysTheSame({ answers: stored.answers }, { answers }))
      return stored
    if (base !== undefined && base !== revisionOf(stored)) throw new GradeConflict(stored)
    // A grade that began as a model's proposal keeps that origin when a person changes it.
    const source =
      proposedBy || !stored.proposedBy ? {} : { proposedBy: stored.proposedBy, review: 'edited' as const }
    return { ...grade, ...source, id: stored.id, history: historyWith(stored) }
  }
  return [grade, change]
}

/** Saves a judgement, and keeps the one before in the grade's history. Saying the same again changes nothing. */
export const recordGrade = async (
  store: Store,
  log: GradedLog,
  rubric: Rubric,
  subject: Target,
  judgement: GradeJudgement,
): Promise<Grade> => changeGrade(store, log, ...revisionFor(store, log, rubric, subject, judgement))

function anchorFor(rubric: Rubric, { events }: Log, target: number | undefined): Anchor | undefined {
  if (rubric.appliesTo === 'pair')
    throw new UserError(`${rubric.name} is for pairs, which are graded blind, in a queue.`)
  if (rubric.appliesTo === 'run') {
    if (target !== undefined) throw new UserError(`${rubric.name} is for a whole run, so it takes no target.`)
    return undefined
  }
  if (target === undefined) throw new UserError(`${rubric.name} needs the number of the event to grade.`)
  const event = events[target]
  if (rubric.appliesTo === 'memory-call' && event?.kind === 'replace') return versionAnchor(event)
  if (rubric.appliesTo === 'step' && event?.kind === 'message' && event.role === 'assistant')
    return versionAnchor(event)
  const needed = rubric.appliesTo === 'step' ? 'the reply that starts a step' : 'a compaction'
  throw new UserError(`Event ${target} is not ${needed}, so it cannot be graded on ${rubric.name}.`)
}

/**
 * A re-import may have changed an event's id. A new grade takes the anchor of the event's first grade, so that they
 * stay together.
 */
export function sharedAnchor(log: Log, grades: readonly Grade[], anchor: Anchor): Anchor {
  const isSame = ({ target }: Grade): boolean =>
    target?.hash === anchor.hash &&
    (target.id === anchor.id || findVersion(log, target) === findVersion(log, anchor))
  return grades.find(isSame)?.target ?? anchor
}

/** The anchor of the event that has this number. Null if the log has moved on from that revision. */
export async function anchorAt(
  store: Store,
  id: string,
  revision: number,
  number: EntryNumber,
): Promise<Anchor | null> {
  await getLog(store, id)
  const entries = [...(await readEntries(store, id, [number])).values()]
  await restoreTexts(store, entries)
  const [entry] = entries
  const isCurrent = (await getLog(store, id)).revision === revision
  return isCurrent && entry && entry.kind !== 'item' ? versionAnchor(entry) : null
}

/** The number that a draft's subject has by now. A grade never goes to other content than its writer saw. */
function numberOf(
  log: { parentId: string | null; revision: number },
  trajectory: Log,
  { target, seen }: Pick<GradeDraft, 'target' | 'seen'>,
): number | undefined {
  if (target === undefined || !seen || seen.revision === log.revision) return target
  // A recorded run only grows at its end, so its events keep their numbers.
  const number = seen.anchor
    ? findVersion(trajectory, seen.anchor)
    : log.parentId === null
      ? target
      : undefined
  if (number !== undefined) return number
  throw new UserError(
    seen.anchor
      ? 'What you graded has been rewritten or removed since, so this was not saved.'
      : 'This branch has changed since you opened it, so this was not saved.',
  )
}

/** What a draft is about. */
export async function subjectOf(
  store: Store,
  draft: Pick<GradeDraft, 'id' | 'target' | 'seen' | 'rubric' | 'rubricVersion'>,
): Promise<{ log: GradedLog; rubric: Rubric; target: Anchor | undefined; number: EntryNumber | undefined }> {
  const rubric = await getRubric(store, draft.rubric, draft.rubricVersion)
  const log = await getLog(store, draft.id)
  const trajectory = await loadLog(store, log.id)
  const number = numberOf(log, trajectory, draft)
  const anchor = anchorFor(rubric, trajectory, number)
  const grades = await readGrades(store, [log.id], { rejected: true })
  return { log, rubric, number, target: anchor && sharedAnchor(trajectory, grades, anchor) }
}

/** Grades a memory call, a step or a run. With `model`, the grade is model-labelled, and is that model's own. */
export async function saveGrade(store: Store, draft: GradeDraft): Promise<PlacedGrade> {
  const { log, rubric, target, number } = await subjectOf(store, draft)
  return placed(store, await recordGrade(store, log, rubric, { target }, draft), number)
}

export interface Agreement {
  readonly people: CriterionAgreement[]
  readonly models: ModelAgreement[]
}

export const agreementOf = (rubric: Rubric, subjects: readonly (readonly Grade[])[]): Agreement => ({
  people: agreementOfPeople(rubric, subjects),
  models: agreementOfModels(rubric, subjects),
})

/** Each criterion's agreement over the project: among people, and between each model and people. */
export async function rubricAgreement(store: Store, id: string, version?: number): Promise<Agreement> {
  const rubric = await getRubric(store, id, version)
  const isWithheld = await blindfoldOf(store)
  return agreementOf(
    rubric,
    (await readGradedSubjects(store, rubric)).map(({ runId, grades }) =>
      grades.filter((grade) => !isWithheld(runId, grade)),
    ),
  )
}
