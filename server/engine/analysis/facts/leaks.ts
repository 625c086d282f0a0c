import type { Event } from '../../log/events'
import { laneHistory } from '../../log/lane-history'
import type { Log } from '../../log/log'
import { isSummary, textOf } from '../../log/message'
import type { EventNumber } from '../../log/numbers'
import { factsIn, withoutNoise } from './extract'

/** Something that a teacher names and the agent could not have known. */
export interface Leak {
  readonly text: string
  /** Where it first appears: in a later result or user message, or in the reference answer. */
  readonly source: 'later' | 'answer'
}

/** What a teacher wrote in the agent's place. */
export interface TeacherText {
  readonly said: string
  /** The reasoning before one of ACM's calls. ACM never lets it hold the reference answer, even one that was met. */
  readonly acmReasoning?: string | undefined
  /** A final answer. If it is a number, it may have been worked out. */
  readonly finalAnswer?: string | undefined
}

export interface TeachingPoint {
  readonly trajectory: Log
  readonly lane: string
  /** The position from which events are the future. */
  readonly position: EventNumber
  /** The recorded run of a branch. Its teacher has seen the steps that an earlier edit or a replay cut off. */
  readonly recorded?: Log | undefined
}

/** A shorter answer, such as "yes", turns up by chance. */
const SHORTEST_ANSWER = 4

/** Capitalised words in the middle of a sentence. */
const PROPER_NAMES = /(?<=\p{Ll}{2},? ["“'(*]{0,2})\p{Lu}\p{Ll}{2,}(?: \p{Lu}\p{Ll}{2,})*(?![\p{L}\p{N}_])/gu
/** Scripts that put no space between words have no edges to look for. */
const WORD_CHARACTER = /[\p{N}\p{Ll}\p{Lu}]/u

function textOfEvent(event: Event): string {
  if (event.kind === 'message') return textOf(event.parts)
  if (event.kind === 'preamble') return JSON.stringify([event.system, event.tools])
  if (event.kind === 'call') return (event.transient ?? []).map(({ text }) => text).join('\n')
  const inserted = event.kind === 'replace' ? event.splices.flatMap(({ insert }) => insert) : []
  return inserted.map((entry) => ('keep' in entry ? '' : textOf(entry.parts))).join('\n')
}

const plain = (text: string): string => withoutNoise(text).normalize('NFC').replace(/\s+/g, ' ')

interface Searchable {
  readonly cased: string
  readonly lower: string
}

function searchable(text: string): Searchable {
  const cased = plain(text)
  return { cased, lower: cased.toLowerCase() }
}

/** The check runs at each pause in typing, so an event's text is prepared once. */
const prepared = new WeakMap<Event, Searchable>()

function searchableOf(event: Event): Searchable {
  let text = prepared.get(event)
  if (!text) prepared.set(event, (text = searchable(textOfEvent(event))))
  return text
}

/** True if `name` is in the text, and not as a part of a longer word or number. */
function holds(text: string, name: string): boolean {
  const joins = (a = '', b = ''): boolean => WORD_CHARACTER.test(a) && WORD_CHARACTER.test(b)
  for (let at = text.indexOf(name); at >= 0; at = text.indexOf(name, at + 1))
    if (!joins(text[at - 1], name[0]) && !joins(name.at(-1), text[at + name.length])) return true
  return false
}

/** A tool's result or a user's message: what the agent can only be told. Its summaries are its own work. */
const isNews = (event: Event): boolean =>
  event.kind === 'message' &&
  event.role !== 'assistant' &&
  event.origin !== 'edit' &&
  event.answeredBy !== 'pleat' &&
  event.tag !== 'plan' &&
  !isSummary(event) &&
  !/^\[(summary_id|query_memory): /.test(searchableOf(event).cased)

/** The rest of the log, and the part of the recorded run that it no longer has. A judge's lane is in neither. */
function futuresOf({ trajectory, position, recorded }: TeachingPoint): Event[][] {
  const agents = ({ lanes }: Log, events: readonly Event[]): Event[] => {
    const auxiliary = new Set(lanes.filter(({ kind }) => kind === 'auxiliary').map(({ id }) => id))
    return events.filter(({ lane }) => !auxiliary.has(lane))
  }
  const later = agents(trajectory, trajectory.events.slice(position))
  if (!recorded || recorded === trajectory) return [later]
  const past = new Set(trajectory.events.slice(0, position).map(({ id }) => id))
  return [later, agents(recorded, recorded.events).filter(({ id }) => !past.has(id))]
}

interface Name {
  readonly text: string
  /** What is looked for. A file goes by its name, without its folder. */
  readonly key: string
  readonly isProper: boolean
}

function namesIn(text: string): Name[] {
  const facts = [...factsIn(text).values()].map((fact) => ({ ...fact, isProper: false }))
  const proper = new Set((text.normalize('NFC').match(PROPER_NAMES) ?? []).flatMap((run) => run.split(' ')))
  return [...facts, ...[...proper].map((word) => ({ text: word, key: word, isProper: true }))]
}

/** What a lane's agent has been shown. Keep one to check many points of a log: a name that was met is sought once. */
export class MetNames {
  readonly #shown: ReadonlySet<Event>
  /** A position that holds each. */
  readonly #found = new Map<string, EventNumber>()

  constructor(
    private readonly log: Log,
    lane: string,
  ) {
    this.#shown = new Set(laneHistory(log, lane).filter(({ origin }) => origin !== 'edit'))
  }

  /** The search goes backwards, since a teacher mostly writes of recent steps. */
  has(name: string, before: EventNumber): boolean {
    const lower = name.toLowerCase()
    if ((this.#found.get(lower) ?? Infinity) < before) return true
    for (let position = before - 1; position >= 0; position--) {
      const event = this.log.events[position]
      if (!event || !this.#shown.has(event) || !holds(searchableOf(event).lower, lower)) continue
      this.#found.set(lower, position)
      return true
    }
    return false
  }
}

/**
 * The one check for leaks, which the editor, the model teacher and the recipes share. A name that first appears in
 * one of the agent's later replies or summaries, or nowhere, was coined and is no leak. An earlier text of a teacher
 * does not count as having shown it to the agent.
 */
export function findLeaks(
  point: TeachingPoint,
  { said, acmReasoning, finalAnswer }: TeacherText,
  met = new MetNames(point.trajectory, point.lane),
): Leak[] {
  const { trajectory, position } = point
  const wasMet = (name: string): boolean => met.has(name, position)

  const reference = trajectory.header.referenceAnswer?.trim() ?? ''
  const answer = searchable(reference)
  const whole = answer.lower.replace(/\.$/, '')
  const holdsAnswer = (text = ''): boolean =>
    whole.length >= SHORTEST_ANSWER && holds(searchable(text).lower, whole)
  const isWorkedOut = /^[^\p{L}]*$/u.test(whole)
  const all = `${said}\n${finalAnswer ?? ''}`
  const judged = isWorkedOut ? said : all
  const givesAnswer = holdsAnswer(acmReasoning) || (holdsAnswer(judged) && !wasMet(whole))

  let found: Event[][] | undefined
  const futures = (): Event[][] => (found ??= futuresOf(point))
  const isCommonWord = (word: string): boolean =>
    futures()
      .flat()
      .some((event) => searchableOf(event).cased.includes(` ${word.toLowerCase()} `))
  const comesLater = ({ key, isProper }: Name): boolean =>
    futures().some((events) => {
      const first = events.find((event) => holds(searchableOf(event).cased, key))
      return first !== undefined && isNews(first)
    }) && !(isProper && isCommonWord(key))

  const leaks: Leak[] = givesAnswer ? [{ text: reference, source: 'answer' }] : []
  for (const name of namesIn(all)) {
    const isInAnswer = holds(answer.cased, name.key)
    if ((isInAnswer && givesAnswer) || wasMet(name.key)) continue
    if (isInAnswer && judged.includes(name.key)) leaks.push({ text: name.text, source: 'answer' })
    else if (comesLater(name)) leaks.push({ text: name.text, source: 'later' })
  }
  return leaks
}
