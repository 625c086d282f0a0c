import { hashText } from '@/server/common/hash'
import { hashItem, type CallEvent, type Event, type Log, type MessageEvent } from '@/server/engine/log'
import { defined, num, str, unread } from './chat/json'
import { withServerWork } from './hosted/server-work'
import type { PlannedLog } from './plan'
import { IMPORTERS } from './registry'

/*
 * A session that is resumed, forked or sent to the background may copy its parent's calls with no marker. Such a call
 * is paid for in one log, and is inherited in all the others.
 */

/** In the `extra` of an event that is inherited only because it is a copy, so that this can be undone. */
const COPY = 'copyOfAnother'

/** What a log has of calls that another may have too. */
export interface CallClaims {
  /** Of the logs that hold a call, the one with the lowest rank pays: that which was opened first, or else ended first. */
  readonly rank: string
  /** The start of the rank, which stays as the log grows. */
  readonly opened: string
  /** Two calls are one if they share a key. */
  readonly calls: readonly {
    readonly id: string
    readonly keys: readonly string[]
    readonly isCopy: boolean
  }[]
}

const isCopy = (event: Event): boolean => event.extra?.[COPY] === true

/** A copy says the same, and has two of these: the response's ids, its time, and the size of its prompt. */
function keysOf(call: CallEvent, reply: MessageEvent | undefined): string[] {
  const parts = (reply?.parts ?? call.discarded ?? []).filter(({ type }) => type !== 'reasoning')
  const said = [call.status, hashItem({ role: 'assistant', parts })]
  // An id that Pleat made up comes from the text, and so proves nothing.
  const given = call.id.startsWith('call:') ? str(call.extra?.response_id) : call.id.replace(/(~\d+)+$/, '')
  const ids = given && [given, reply?.extra?.requestId ?? reply?.extra?.request_id]
  const time = reply?.time ?? call.endTime ?? call.time
  const size = call.usage?.promptTokens ?? 0
  const keys = []
  for (const facts of [ids && time && { ids, time }, ids && { ids, size }, time && { time, size }])
    if (facts) keys.push(hashText(JSON.stringify([said, facts])))
  return keys
}

/** Each call's keys, and the reply that they were made with. Reading a log asks for them, and so does storing it. */
const keyed = new WeakMap<CallEvent, { readonly reply: MessageEvent | undefined; readonly keys: string[] }>()

const sortable = (time: number | undefined): string => `${Math.round(time ?? 0)}`.padStart(15, '0')

export const makesCopies = ({ header }: Log): boolean =>
  IMPORTERS.some(({ format, copiesCalls }) => format === header.format && copiesCalls)

/** Undefined for a log whose producer makes no such copies. */
export function claimsOf(log: Log): CallClaims | undefined {
  if (!makesCopies(log)) return undefined
  const { header, events } = log
  let byId: Map<string, Event> | undefined
  const calls: CallClaims['calls'][number][] = []
  events.forEach((call, position) => {
    if (call.kind !== 'call' || (call.origin !== undefined && !isCopy(call))) return
    const next = events[position + 1]
    const named =
      call.reply === undefined || next?.id === call.reply
        ? call.reply && next
        : (byId ??= new Map(events.map((event) => [event.id, event]))).get(call.reply)
    const reply = named && named.kind === 'message' ? named : undefined
    let known = keyed.get(call)
    if (!known || known.reply !== reply) keyed.set(call, (known = { reply, keys: keysOf(call, reply) }))
    calls.push({ id: call.id, keys: known.keys, isCopy: isCopy(call) })
  })
  const isTimed = ({ time }: Event): boolean => time !== undefined
  const opened = sortable(num(header.extra?.openedAt) ?? events.find(isTimed)?.time)
  const ended = sortable(events.findLast(isTimed)?.time)
  return { opened, rank: opened + ended + hashText(`${header.sourceId} ${events.length}`), calls }
}

/** The ids of the calls that another log pays for, or that repeat an earlier call of this one. */
export function copiesAmong({ calls }: CallClaims, isPaidElsewhere: (key: string) => boolean): Set<string> {
  const [copies, seen] = [new Set<string>(), new Set<string>()]
  for (const { id, keys } of calls) {
    if (keys.some((key) => seen.has(key) || isPaidElsewhere(key))) copies.add(id)
    for (const key of keys) seen.add(key)
  }
  return copies
}

/** Each copied call with what led to it, its reply, and the reply's results. */
function copiedEvents({ events }: Log, calls: ReadonlySet<string>): Set<Event> {
  const copied = new Set<Event>()
  const lanes = new Map<string, { readonly call?: CallEvent; readonly since: Event[] }>()
  for (const event of events) {
    const lane = lanes.get(event.lane) ?? { since: [] }
    lanes.set(event.lane, event.kind === 'call' ? { call: event, since: [] } : lane)
    if (event.kind === 'call') {
      if (calls.has(event.id)) for (const each of [...lane.since, event]) copied.add(each)
    } else if (
      lane.call &&
      (event.id === lane.call.reply || (event.kind === 'message' && event.role === 'tool'))
    ) {
      if (calls.has(lane.call.id)) copied.add(event)
    } else lane.since.push(event)
  }
  return copied
}

/** The log with these calls, and no others, marked as copies. The very same object if they are so already. */
export function withCopies(log: Log, calls: ReadonlySet<string>): Log {
  if (calls.size === 0 && !log.events.some(isCopy)) return log
  const copied = copiedEvents(log, calls)
  const events = log.events.map((event): Event => {
    if (copied.has(event))
      return event.origin ? event : { ...event, origin: 'inherited', extra: { ...event.extra, [COPY]: true } }
    return isCopy(event)
      ? defined({ ...event, origin: undefined, extra: unread(event.extra ?? {}, [COPY]) })
      : event
  })
  return events.every((event, index) => event === log.events[index]) ? log : { ...log, events }
}

/** Which log pays for each call, among logs that are read together and not stored. */
export class CallPayers {
  readonly #ranks = new Map<string, string>()

  /** Reads the sessions among some logs, if there are several. A fault is left for the real reading to report. */
  static async among(logs: readonly PlannedLog[]): Promise<CallPayers> {
    const payers = new CallPayers()
    const sessions = logs.filter(({ importer }) => importer.copiesCalls)
    for (const { importer, file, companions } of sessions.length > 1 ? sessions : []) {
      try {
        for await (const run of importer.read(file, { warn: () => undefined, columns: {}, companions }))
          payers.#add(withServerWork(run.trajectory), file.path)
      } catch {
        continue
      }
    }
    return payers
  }

  /** `place` tells a log from an equal one, and is the same when it is given to `marked`. */
  #add(log: Log, place: string): void {
    const claims = claimsOf(log)
    const rank = `${claims?.rank} ${place}`
    for (const key of claims?.calls.flatMap(({ keys }) => keys) ?? [])
      if (rank <= (this.#ranks.get(key) ?? rank)) this.#ranks.set(key, rank)
  }

  marked(log: Log, place: string): Log {
    const claims = claimsOf(log)
    if (!claims) return log
    const rank = `${claims.rank} ${place}`
    const copies = copiesAmong(claims, (key) => (this.#ranks.get(key) ?? rank) < rank)
    // A run that was exported keeps the marks that its store gave it.
    for (const { id, isCopy } of claims.calls) if (isCopy) copies.add(id)
    return withCopies(log, copies)
  }
}
