import {
  text,
  textOf,
  toolCallsOf,
  type CallDraft,
  type Header,
  type Item,
  type Origin,
  type Part,
  type Role,
} from '@/server/engine/log'
import { readResultContent } from '../chat/content'
import { defined, label, timestamp } from '../chat/json'
import { splitResults } from '../chat/message'
import { failedCall } from '../threads/failure'
import { Thread, type MutableMessage, type ThreadEntry, type ThreadReply } from '../threads/thread'
import { writeCompaction, type LoggedCompaction } from './compaction'

/** A tool's result, in a producer's own values. */
interface LoggedResult {
  readonly callId?: unknown
  readonly name?: unknown
  readonly content: unknown
  readonly isError?: unknown
}

/** A place in a transcript, to go back to or to keep messages from. */
export interface TranscriptMark {
  readonly head: ThreadEntry | undefined
  readonly position: number
}

/** A tool call that may have started a sub-agent. */
export interface Delegation {
  readonly entry: ThreadEntry
  readonly arguments: string
  result?: string
}

/** What a mapping says of its run. The rest of the header is worked out. */
type HeaderFields = { -readonly [Field in keyof Header]?: Header[Field] | undefined }

/**
 * One agent's history, which a mapping writes record by record in the words that all producers share.
 * `finishRun` makes a run of it at any point.
 */
export class Transcript {
  readonly thread: Thread
  /** Sub-agents and side calls, by their keys. */
  readonly lanes = new Map<string, Transcript>()
  /** By the ids of the calls. */
  readonly delegations = new Map<string, Delegation>()
  readonly header: HeaderFields = {}
  /** What this log cannot tell, and whether that leaves some context unknown. */
  readonly caveats = new Map<string, 'note' | 'gap'>()
  /** The texts of the user's messages before the first reply. */
  readonly prompts: string[] = []
  /** For a sub-agent: its key among the `delegations` of the agent that started it, where its own log has that. */
  startedBy: string | undefined
  /** These hold for what is written next. */
  model: string | undefined
  origin: Origin | undefined
  /** The last reply, until anything else is written. */
  open: ThreadReply | undefined
  #time: number | undefined
  /** When the context last changed, which stands for the time of the next request. */
  #changed: number | undefined
  readonly #replies = new Map<ThreadReply, ThreadEntry>()
  readonly #starts = new Map<unknown, TranscriptMark>()
  readonly #ends = new Map<unknown, ThreadEntry | undefined>()
  #record: unknown
  #waiting: { readonly time: number; readonly write: () => void }[] = []

  constructor(key = 'main', kind: Thread['kind'] = 'main', name?: string) {
    this.thread = new Thread(key, kind, name)
  }

  /** Sets the time of what is written next, from any form of it. */
  at(when: unknown): this {
    const time = timestamp(when)
    if (time !== undefined) this.catchUp(time)
    this.#time = time
    return this
  }

  /** Holds an op back until `at` passes its time. A document notes it on the old message, and not where it happened. */
  later(time: number, write: () => void): void {
    this.#waiting.push({ time, write })
  }

  catchUp(time: number): void {
    const due = this.#waiting.filter((op) => op.time <= time).sort((a, b) => a.time - b.time)
    if (due.length > 0) this.#waiting = this.#waiting.filter((op) => op.time > time)
    for (const op of due) {
      this.#time = op.time
      op.write()
    }
  }

  /** A message that is no reply of this run's. Each tool result among its parts becomes an item of its own. */
  say(role: Role, said: string | Part[], more: Pick<MutableMessage, 'id' | 'tag' | 'extra'> = {}): void {
    const parts = typeof said === 'string' ? [text(said)] : said
    if (parts.length === 0 || said === '') return
    for (const item of splitResults({ ...more, role, parts })) {
      const tag = item.role === role ? more.tag : undefined
      this.thread.message({ ...item, tag, ...this.#base() })
      const [first] = item.parts
      const delegation = first?.type === 'tool_result' && this.delegations.get(first.callId ?? '')
      if (delegation) delegation.result = textOf(first.content)
      if (item.role === 'user' && this.#replies.size === 0) this.prompts.push(textOf(item.parts))
    }
  }

  result({ callId, name, content, isError }: LoggedResult): void {
    const result = { callId: label(callId), name: label(name), isError: isError === true || undefined }
    this.say('tool', [defined({ type: 'tool_result', ...result, content: readResultContent(content) })])
  }

  reply(parts: Part[], call: CallDraft = {}, id?: string): ThreadReply {
    const reply: ThreadReply = { call: this.#call(call), message: { id, role: 'assistant', parts: [] } }
    Object.assign(reply.message, this.#base())
    this.#replies.set(reply, this.thread.reply(reply))
    return (this.open = this.extend(parts, reply))
  }

  /** Adds to a reply that comes in pieces: the given one, else the open one, else a new one. */
  extend(parts: Part[], reply = this.open): ThreadReply {
    const entry = reply && this.#replies.get(reply)
    if (!reply || !entry) return this.reply(parts)
    reply.message.parts = [...reply.message.parts, ...parts]
    for (const call of toolCallsOf(parts))
      this.delegations.set(call.id || `#${this.delegations.size}`, { entry, arguments: call.arguments })
    return reply
  }

  /** A call that put nothing in the context. */
  call(call: CallDraft): void {
    this.thread.call(this.#call(call))
  }

  fail(error: string, call: CallDraft = {}): void {
    this.call({ ...call, ...failedCall(error) })
  }

  /** A call that is costed and is not the agent's, such as a summariser's. */
  sideCall(name: string, call: CallDraft): void {
    const side = this.lane(`${name.toLowerCase()}:${this.thread.entries.length}`, name, 'auxiliary')
    side.thread.start ??= this.thread.head
    side.thread.call({ model: this.model, time: this.#time, origin: this.origin, ...defined(call) })
  }

  preamble(preamble: Pick<Parameters<Thread['preamble']>[0], 'system' | 'tools'>): void {
    if (preamble.system !== undefined || preamble.tools)
      this.thread.preamble({ ...preamble, time: this.#time, origin: this.origin })
  }

  compact(compaction: LoggedCompaction<TranscriptMark>): void {
    const base = this.#base()
    const { entries } = this.thread
    const end = entries.length
    const since = (mark: TranscriptMark): Set<string | undefined> =>
      new Set(entries.slice(mark.position, end).map(({ id }) => id))
    this.thread.add(base.time, (lane) => writeCompaction(lane, compaction, since, base))
  }

  /** Masks the visible items that `picks` takes. */
  mask(picks: (item: Item) => boolean, stub: string): void {
    const base = this.#base()
    this.thread.add(base.time, (lane) => {
      for (const { item } of lane.context.slots.filter((slot) => picks(slot.item)))
        lane.mask(defined({ ...base, item: item.id, stub }))
    })
  }

  /** The transcript of a sub-agent. `finishRun` finds the call that started it. */
  lane(key: string, name?: string, kind: Thread['kind'] = 'subagent'): Transcript {
    const lane = this.lanes.get(key) ?? new Transcript(key, kind)
    lane.thread.name = name ?? lane.thread.name
    this.lanes.set(key, lane)
    return lane
  }

  get mark(): TranscriptMark {
    return { head: this.thread.head, position: this.thread.entries.length }
  }

  /** Where the record with that id began. See `enter`. */
  markOf(id: unknown): TranscriptMark | undefined {
    return this.#starts.get(id)
  }

  /** Abandons all since a mark, which becomes a rewind lane. */
  rewind(mark: TranscriptMark | undefined): void {
    if (mark) [this.thread.head, this.open] = [mark.head, undefined]
  }

  /**
   * Begins a record. In a log that is a tree, it goes on from the end of its parent, or from nothing if that is null.
   * A parent that is not in the log is taken to be the record before.
   */
  enter(id: unknown, parentId?: unknown): void {
    if (id == null || id === this.#record) return
    if (this.#record !== undefined) this.#ends.set(this.#record, this.thread.head)
    if (parentId === null) this.rewind({ head: undefined, position: 0 })
    else if (parentId !== this.#record && this.#ends.has(parentId))
      this.rewind({ head: this.#ends.get(parentId), position: 0 })
    this.#starts.set((this.#record = id), this.mark)
  }

  #base(): Pick<MutableMessage, 'time' | 'origin'> {
    this.open = undefined
    this.#changed = this.#time ?? this.#changed
    return { time: this.#time, origin: this.origin }
  }

  #call(call: CallDraft): CallDraft {
    this.model = call.model ?? this.model
    this.header.model = this.model ?? this.header.model
    const times = { time: this.#changed ?? this.#time, endTime: this.#time }
    return { model: this.model, origin: this.origin, ...times, ...defined(call) }
  }
}
