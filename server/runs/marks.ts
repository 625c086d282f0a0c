import { must } from '@/server/common/control'
import { hashText } from '@/server/common/hash'
import {
  hashItem,
  insertedBy,
  LogMemo,
  type CallEvent,
  type Event,
  type Full,
  type Item,
  type Log,
  type Part,
  type ToolCallPart,
} from '@/server/engine/log'
import { endOfString } from '@/server/formats/input/json-scan'

/*
 * A mark is a digest of one part of a message, or of one op, together with every step that led to it. So a log
 * holds all of another exactly if it has all of its marks. That stays true when a sub-agent's lane is added, when
 * turns move to a rewind lane, and when the last step gains parts, and it fails if a finished step differs at all.
 * Ids, names and unread fields leave no mark, so a file's name and encoding do not matter.
 */
const MARK_LENGTH = 12

const [QUOTE, BACKSLASH, SPACE, DELETE] = [0x22, 0x5c, 0x20, 0x7f]

/** False for what `JSON.stringify` writes, which most arguments are. */
function mayHaveSpacing(json: string): boolean {
  for (let at = 0; at < json.length; at++) {
    const code = json.charCodeAt(at)
    if (code <= SPACE || code >= DELETE || code === BACKSLASH) return true
    if (code === QUOTE && json[(at = endOfString(json, at))] !== '"') return true
  }
  return false
}

/** JSON without the spacing between its tokens. Spaces inside its strings, such as a program's indentation, stay. */
function compact(json: string): string {
  if (!/^\s*[[{]/.test(json) || !mayHaveSpacing(json)) return json
  let inString = false
  return json.replace(/\\.|"|\s+/g, (found) => {
    if (found === '"') inString = !inString
    return inString || found.trim() ? found : ''
  })
}

function compacted(call: ToolCallPart): ToolCallPart {
  const json = compact(call.arguments)
  return json === call.arguments ? call : { ...call, arguments: json }
}

const partDigest = (role: Item['role'], part: Part): string =>
  hashItem({ role, parts: [part.type === 'tool_call' ? compacted(part) : part] })

const itemDigests = ({ role, parts }: Item): string[] => [
  role,
  ...parts.map((part) => partDigest(role, part)),
]

/** `said` has a digest of each earlier item, by id. */
function digestsOf(event: Event, said: ReadonlyMap<string, string>): string[] {
  switch (event.kind) {
    case 'message':
      return itemDigests(event)
    case 'preamble':
      return [
        JSON.stringify([event.system, event.tools?.map(({ name, description }) => [name, description])]),
      ]
    case 'replace':
      return [
        event.cause,
        ...event.splices.map(({ remove }) => remove.map((id) => said.get(id)).join()),
        ...event.splices.flatMap(insertedBy<Full>).flatMap(itemDigests),
      ]
    case 'call':
      return [event.status, ...(event.discarded ?? []).map((part) => partDigest('assistant', part))]
    default:
      return [`${event.kind} ${said.get(event.item)} ${'stub' in event && event.stub}`]
  }
}

/** Where a lane stands. */
interface Position {
  /** A digest of all its finished steps. */
  readonly before: string
  /** The same with what the open step holds so far, and how many events that is. */
  readonly through: string
  readonly count: number
  /** That of the open step's call. It is final only once the next call starts. */
  readonly usage?: CallEvent['usage']
}

/** The marks of a log's events, with what it takes to go on from any of them. */
interface Marked {
  readonly marks: string
  /** After each event: how long the marks are, and where its lane stands. */
  readonly after: { readonly length: number; readonly at: Position }[]
  /** By id. They may still hold events that the log has lost, which nothing refers to. */
  readonly afterEvent: Map<string | undefined, Position>
  readonly said: Map<string, string>
}

function markFrom({ header, lanes, events }: Log, from: number, earlier: Marked | undefined): Marked {
  const seed = hashText(header.format)
  const forks = new Map(lanes.map(({ id, forkAfter }) => [id, forkAfter]))
  const {
    after = [],
    afterEvent = new Map<string | undefined, Position>(),
    said = new Map<string, string>(),
  } = earlier ?? {}
  after.length = from
  const ofLane = new Map<string, Position>()
  after.forEach(({ at }, position) => ofLane.set(must(events[position]).lane, at))
  let length = after.at(-1)?.length ?? 0
  const marks = [earlier?.marks.slice(0, length)]
  for (const event of events.slice(from)) {
    let at = ofLane.get(event.lane) ?? afterEvent.get(forks.get(event.lane))
    at ??= { before: seed, through: seed, count: 0 }
    if (event.kind === 'call' && event.reply !== undefined) {
      const before = hashText(`${at.through} ${at.usage?.promptTokens} ${at.usage?.cachedTokens}`)
      at = { before, through: before, count: 0, usage: event.usage }
    } else {
      const digests = digestsOf(event, said)
      const whole = hashText(digests.join())
      // Two copies of a session may each come to the same reply, but not at the same moment.
      const time = event.kind === 'message' && event.role === 'assistant' ? event.time : undefined
      const place = `${at.before} ${at.count} ${time}`
      digests.forEach((digest, index) =>
        marks.push(hashText(`${place} ${index} ${digest}`).slice(0, MARK_LENGTH)),
      )
      length += digests.length * MARK_LENGTH
      said.set(event.id, whole)
      at = { before: at.before, through: hashText(at.through + whole), count: at.count + 1, usage: at.usage }
    }
    // An inserted item leaves no digest, though an event of an earlier version may have had its id.
    if (event.kind === 'replace')
      for (const { id } of event.splices.flatMap(insertedBy<Full>)) said.delete(id)
    ofLane.set(event.lane, at)
    afterEvent.set(event.id, at)
    after.push({ length, at })
  }
  return { marks: marks.join(''), after, afterEvent, said }
}

/** All the marks of a log, one after another. */
export const marksOf = (log: Log, memo = new LogMemo()): string =>
  memo.resume<Marked>('marks', log, (from, earlier) => markFrom(log, from, earlier)).marks

/** Whether a log holds all of another, by their marks. */
export function holdsAll(marks: string, other: string): boolean {
  if (marks.startsWith(other)) return true
  if (other.length > marks.length) return false
  const counts = new Map<string, number>()
  const tally = (all: string, change: number): void => {
    for (let start = 0; start < all.length; start += MARK_LENGTH) {
      const mark = all.slice(start, start + MARK_LENGTH)
      counts.set(mark, (counts.get(mark) ?? 0) + change)
    }
  }
  tally(marks, 1)
  tally(other, -1)
  return [...counts.values()].every((count) => count >= 0)
}

/** A digest of how each reply begins, wherever it stands. */
export function openingsOf({ events }: Log, most = Infinity): string[] {
  const openings: string[] = []
  for (const event of events) {
    const part = event.kind === 'message' && event.role === 'assistant' ? event.parts[0] : undefined
    if (part && openings.push(partDigest('assistant', part)) >= most) break
  }
  return openings
}
