import { ok, refuse, unwrap, type Result } from '@/server/common/control'
import { factsIn } from '../analysis/facts/extract'
import { findLeaks, type Leak, type TeacherText } from '../analysis/facts/leaks'
import { factUses, type FactUses } from '../analysis/facts/uses'
import type { Event } from '../log/events'
import { idsOf, type Full } from '../log/fold'
import type { Log } from '../log/log'
import { textOf } from '../log/message'
import { numbering, type Numbered } from '../log/numbering'
import type { EntryNumber, StepNumber } from '../log/numbers'
import { FULL_PAIRING, isHead, Steps } from '../log/steps'
import { summaryOf } from './describe'
import type { EditDraft } from './draft'
import { cleared } from './edit-log'
import { placeOf } from './place'

/** What a teacher should know of a draft. None of it stops a person from saving it. */
export interface Checks {
  /** Facts of the range that later actions use, with the first such step, and whether the draft has them. */
  readonly needed: readonly { readonly text: string; readonly step: StepNumber; readonly kept: boolean }[]
  /** What the summary names, and its range does not. */
  readonly unsupported: readonly string[]
  /** What the draft names that the agent could not have known. No recipe trains a draft that has any. */
  readonly leaks: readonly Leak[]
  /** Words that betray a teacher. */
  readonly wording: readonly string[]
  /** Set if the reasoning is outside the length that ACM accepts. */
  readonly thinkLength: number | undefined
}

/** The checks that a model's draft must pass. */
export type Faults = Pick<Checks, 'leaks' | 'wording' | 'thinkLength'>

export const THINK_LENGTH = { least: 200, most: 1200 }

export const TEACHER_WORDS =
  /\b(coach(?:es|ing)?|feedback|review(?:s|ed|ers?)?|advise[dr]?|advisors?|guidance|guided|external|instructed|told me|someone said)\b/gi

interface Index {
  readonly numbered: readonly Numbered[]
  readonly uses: FactUses
  readonly steps: Steps<Full>
}

/** Checks run at each pause in typing, so what depends on the log alone is kept for as long as the log is. */
const indexes = new WeakMap<Log, Index>()

function indexOf(log: Log): Index {
  let index = indexes.get(log)
  if (!index) {
    index = {
      numbered: numbering(log),
      uses: factUses(log),
      steps: Steps.of<Full>(log, FULL_PAIRING),
    }
    indexes.set(log, index)
  }
  return index
}

interface Scope {
  /** In the open log, the position from which events are the draft's future. */
  readonly point: number
  readonly range: ReadonlySet<string>
  readonly visible: ReadonlySet<string>
}

function scopeOf(log: Log, draft: Exclude<EditDraft, { kind: 'delete' }>): Result<Scope> {
  if (draft.kind === 'rewrite') {
    const op = log.events[draft.replaces]
    if (op?.kind !== 'replace') return refuse('That is not a memory call.')
    const range = new Set(op.splices.flatMap(({ remove }) => remove))
    return ok({ point: draft.replaces + 1, range, visible: range })
  }
  const rest = cleared<Full, Event>(log, draft, FULL_PAIRING)
  if (!rest.ok) return rest
  const place = placeOf<Full>(rest.value.log, rest.value.draft, FULL_PAIRING)
  if (!place.ok) return place
  const next = rest.value.log.events[place.value.position]?.id
  const point = next === undefined ? log.events.length : log.events.findIndex(({ id }) => id === next)
  return ok({ point, range: new Set(place.value.range), visible: new Set(idsOf(place.value.context.slots)) })
}

function neededFacts(
  { numbered, uses, steps }: Index,
  scope: Scope,
  lane: string,
  said: string,
): Checks['needed'] {
  const has = factsIn(said)
  const idOf = (number: EntryNumber): string => numbered[number]?.id ?? ''
  const needed = uses.flatMap(({ key, text, holders, uses: users }) => {
    const use = users.find((number) => number >= scope.point && numbered[number]?.lane === lane)
    const inView = holders.map(idOf).filter((id) => scope.visible.has(id))
    if (use === undefined || inView.length === 0 || !inView.every((id) => scope.range.has(id))) return []
    return [{ text, step: steps.span(idOf(use)).last, kept: has.has(key) }]
  })
  return needed.sort((a, b) => a.step - b.step)
}

const reasoningOf = (draft: EditDraft): string =>
  'think' in draft ? draft.think : 'analysis' in draft ? draft.analysis : ''

const planOf = (draft: EditDraft): string => ('remainingWork' in draft ? draft.remainingWork : '')

const isAcmCall = ({ kind }: EditDraft): boolean => kind === 'manage_context' || kind === 'query_memory'

/** An action's field names are the tool's, so only their values are the teacher's. */
const valuesOf = (value: unknown): string[] =>
  typeof value === 'object' && value !== null ? Object.values(value).flatMap(valuesOf) : [String(value)]

export function textsOf(draft: EditDraft): TeacherText {
  const acts =
    draft.kind === 'query_memory'
      ? [draft.query, draft.answer]
      : draft.kind === 'action'
        ? valuesOf(draft.fields)
        : []
  return {
    said: [reasoningOf(draft), summaryOf(draft), planOf(draft), ...acts].join('\n'),
    acmReasoning: isAcmCall(draft) ? reasoningOf(draft) : undefined,
    finalAnswer: draft.kind === 'answer' ? draft.answer : undefined,
  }
}

/** The checks that need nothing but the draft. */
export function checkWords(draft: EditDraft): Pick<Checks, 'wording' | 'thinkLength'> {
  const reasoning = reasoningOf(draft)
  return {
    wording: [...new Set(`${reasoning}\n${planOf(draft)}`.toLowerCase().match(TEACHER_WORDS))],
    thinkLength:
      isAcmCall(draft) && (reasoning.length < THINK_LENGTH.least || reasoning.length > THINK_LENGTH.most)
        ? reasoning.length
        : undefined,
  }
}

/** The leaks of a draft of this log. For a branch, `recorded` is its recorded run. */
export function leaksOfDraft(log: Log, draft: EditDraft, recorded?: Log): Result<Leak[]> {
  if (draft.kind === 'delete') return ok([])
  const scope = scopeOf(log, draft)
  if (!scope.ok) return scope
  const lane = log.events[draft.replaces ?? -1]?.lane ?? draft.lane
  return ok(findLeaks({ trajectory: log, lane, position: scope.value.point, recorded }, textsOf(draft)))
}

/** Its leaks, the checks of ACM's teacher, and what a summary drops or makes up. It needs no model. */
export function checkDraft(log: Log, draft: EditDraft, recorded?: Log): Result<Checks> {
  if (draft.kind === 'delete')
    return ok({ needed: [], unsupported: [], leaks: [], wording: [], thinkLength: undefined })
  const scope = scopeOf(log, draft)
  if (!scope.ok) return scope
  const index = indexOf(log)
  const { range } = scope.value
  const [summary, plan] = [summaryOf(draft), planOf(draft)]
  const leaks = unwrap(leaksOfDraft(log, draft, recorded))
  const sources = index.numbered.flatMap((entry) =>
    'parts' in entry && (range.has(entry.id) || isHead(index.steps.span(entry.id)))
      ? [textOf(entry.parts)]
      : [],
  )
  const claims = [...factsIn(summary ?? '').values()].filter(
    (fact) => !leaks.some(({ text }) => text === fact.text),
  )
  return ok({
    needed: summary === undefined ? [] : neededFacts(index, scope.value, draft.lane, `${summary}\n${plan}`),
    unsupported: claims
      .filter(({ key }) => !sources.some((source) => source.includes(key)))
      .map(({ text }) => text),
    leaks,
    ...checkWords(draft),
  })
}
