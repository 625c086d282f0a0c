import { ok, refuse, type Result } from '../control'
import type { Event } from '../events'
import { factsIn, visitFacts, type Fact } from '../facts/extract'
import { factUses, type FactUses } from '../facts/uses'
import { idsOf, type Full } from '../fold'
import { textOf } from '../message'
import { numbering, type Numbered } from '../numbering'
import { FULL_PAIRING, isHead, Steps } from '../steps'
import type { Trajectory } from '../trajectory'
import { summaryOf } from './describe'
import type { EditDraft } from './draft'
import { cleared } from './edit-log'
import { placeOf } from './place'

/** What a teacher should know of a draft. None of it stops a person from saving it. */
export interface Checks {
  /** Facts of the range that later actions use, with the first such step, and whether the draft has them. */
  readonly needed: readonly { readonly text: string; readonly step: number; readonly kept: boolean }[]
  /** What the summary names, and its range does not. */
  readonly unsupported: readonly string[]
  /** What the draft names that first appears after its point, or only in the reference answer. */
  readonly leaks: readonly { readonly text: string; readonly source: 'later' | 'answer' }[]
  /** Words that betray a teacher. */
  readonly wording: readonly string[]
  /** Set if the reasoning is outside the length that ACM accepts. */
  readonly thinkLength: number | undefined
}

export const THINK_LENGTH = { least: 200, most: 1200 }

export const TEACHER_WORDS =
  /\b(coach(?:es|ing)?|feedback|review(?:s|ed|ers?)?|advise[dr]?|advisors?|guidance|guided|external|instructed|told me|someone said)\b/gi

/** A shorter answer, such as "yes", turns up by chance. */
export const SHORTEST_ANSWER = 4

interface Index {
  readonly numbered: readonly Numbered[]
  readonly uses: FactUses
  readonly steps: Steps<Full>
  /** For each fact's key, the position of the first event that holds it. */
  readonly firstSeen: ReadonlyMap<string, number>
}

export function textOfEvent(event: Event): string {
  if (event.kind === 'message') return textOf(event.parts)
  if (event.kind === 'preamble') return JSON.stringify([event.system, event.tools])
  const inserted = event.kind === 'replace' ? event.splices.flatMap(({ insert }) => insert) : []
  return inserted.map((entry) => ('keep' in entry ? '' : textOf(entry.parts))).join('\n')
}

/** Checks run at each pause in typing, so what depends on the log alone is kept for as long as the log is. */
const indexes = new WeakMap<Trajectory, Index>()

function indexOf(trajectory: Trajectory): Index {
  let index = indexes.get(trajectory)
  if (!index) {
    const firstSeen = new Map<string, number>()
    trajectory.events.forEach((event, position) =>
      visitFacts(textOfEvent(event), (key) => void (firstSeen.has(key) || firstSeen.set(key, position))),
    )
    index = {
      numbered: numbering(trajectory),
      uses: factUses(trajectory),
      steps: Steps.of<Full>(trajectory, FULL_PAIRING),
      firstSeen,
    }
    indexes.set(trajectory, index)
  }
  return index
}

interface Scope {
  /** In the open log, the position from which events are the draft's future. */
  readonly point: number
  readonly range: ReadonlySet<string>
  readonly visible: ReadonlySet<string>
}

function scopeOf(trajectory: Trajectory, draft: Exclude<EditDraft, { kind: 'delete' }>): Result<Scope> {
  if (draft.kind === 'rewrite') {
    const op = trajectory.events[draft.replaces]
    if (op?.kind !== 'replace') return refuse('That is not a memory call.')
    const range = new Set(op.splices.flatMap(({ remove }) => remove))
    return ok({ point: draft.replaces + 1, range, visible: range })
  }
  const rest = cleared<Full, Event>(trajectory, draft, FULL_PAIRING)
  if (!rest.ok) return rest
  const place = placeOf<Full>(rest.value.log, rest.value.draft, FULL_PAIRING)
  if (!place.ok) return place
  const next = rest.value.log.events[place.value.position]?.id
  const point =
    next === undefined ? trajectory.events.length : trajectory.events.findIndex(({ id }) => id === next)
  return ok({ point, range: new Set(place.value.range), visible: new Set(idsOf(place.value.context.slots)) })
}

function neededFacts(
  { numbered, uses, steps }: Index,
  scope: Scope,
  lane: string,
  said: string,
): Checks['needed'] {
  const has = factsIn(said)
  const idOf = (number: number): string => numbered[number]?.id ?? ''
  const needed = uses.flatMap(({ key, text, holders, uses: users }) => {
    const use = users.find((number) => number >= scope.point && numbered[number]?.lane === lane)
    const inView = holders.map(idOf).filter((id) => scope.visible.has(id))
    if (use === undefined || inView.length === 0 || !inView.every((id) => scope.range.has(id))) return []
    return [{ text, step: steps.span(idOf(use)).last, kept: has.has(key) }]
  })
  return needed.sort((a, b) => a.step - b.step)
}

/** The checks of ACM's teacher, and what a summary drops or makes up. It needs no model. */
export function checkDraft(trajectory: Trajectory, draft: EditDraft): Result<Checks> {
  if (draft.kind === 'delete')
    return ok({ needed: [], unsupported: [], leaks: [], wording: [], thinkLength: undefined })
  const scope = scopeOf(trajectory, draft)
  if (!scope.ok) return scope
  const index = indexOf(trajectory)
  const { point, range } = scope.value
  const summary = summaryOf(draft)
  const reasoning = 'think' in draft ? draft.think : 'analysis' in draft ? draft.analysis : ''
  const plan = 'remainingWork' in draft ? draft.remainingWork : ''
  // A final answer may be the reference answer. Only the way to it must be honest.
  const acts =
    draft.kind === 'query_memory'
      ? [draft.query, draft.answer]
      : draft.kind === 'action'
        ? [JSON.stringify(draft.fields)]
        : []
  const written = [reasoning, summary, plan, ...acts].join('\n')

  const isLater = ({ key }: Fact): boolean => (index.firstSeen.get(key) ?? -1) >= point
  const leaks: Checks['leaks'][number][] = [...factsIn(written).values()]
    .filter(isLater)
    .map(({ text }) => ({ text, source: 'later' }))
  const answer = trajectory.header.referenceAnswer?.trim() ?? ''
  const holdsAnswer = (text: string): boolean => text.toLowerCase().includes(answer.toLowerCase())
  const wasSeen = (): boolean =>
    trajectory.events.slice(0, point).some((event) => holdsAnswer(textOfEvent(event)))
  // A summary may repeat an answer that the agent had met. ACM's reasoning may never hold it.
  if (answer.length >= SHORTEST_ANSWER && holdsAnswer(written) && (holdsAnswer(reasoning) || !wasSeen()))
    leaks.unshift({ text: answer, source: 'answer' })

  const sources = index.numbered.flatMap((entry) =>
    'parts' in entry && (range.has(entry.id) || isHead(index.steps.span(entry.id)))
      ? [textOf(entry.parts)]
      : [],
  )
  const claims = [...factsIn(summary ?? '').values()].filter((fact) => !isLater(fact))
  const isTimed = draft.kind === 'manage_context' || draft.kind === 'query_memory'
  return ok({
    needed: summary === undefined ? [] : neededFacts(index, scope.value, draft.lane, `${summary}\n${plan}`),
    unsupported: claims
      .filter(({ key }) => !sources.some((source) => source.includes(key)))
      .map(({ text }) => text),
    leaks,
    wording: [...new Set(`${reasoning}\n${plan}`.toLowerCase().match(TEACHER_WORDS))],
    thinkLength:
      isTimed && (reasoning.length < THINK_LENGTH.least || reasoning.length > THINK_LENGTH.most)
        ? reasoning.length
        : undefined,
  })
}
