import { must } from '@/server/common/control'
import {
  type CallDraft,
  type CallEvent,
  type EventDraft,
  type Lane,
  type LaneWriter,
  type MessageEvent,
  type PreambleEvent,
} from '@/server/engine/log'
import { CallLinker } from '../chat/call-linker'
import { defined } from '../chat/json'

type Mutable<T> = { -readonly [K in keyof T]: T[K] }
export type MutableMessage = Mutable<EventDraft<MessageEvent>>

/** A call and its answer. Both can be amended until the thread is written. */
export interface ThreadReply {
  readonly call: Mutable<CallDraft>
  readonly message: MutableMessage
}

/** Copies of a message's drafts as they were written, and the events that they gave. */
interface WrittenDrafts {
  readonly draft: MutableMessage
  readonly call: CallDraft | undefined
  readonly wanted: string
  readonly message: MessageEvent
  readonly event: CallEvent | undefined
}

/** Whether a draft is as it was copied, its parts aside. A field is given a new value, and is never changed in place. */
function hasFields<Draft extends object>(draft: Draft | undefined, copy: Draft | undefined): boolean {
  let fields = 0
  for (const key in draft) {
    const value = draft[key]
    if (value !== copy?.[key] && key !== 'parts') return false
    if (value !== undefined) fields++
  }
  return fields === (copy ? Object.keys(copy).length : 0)
}

/** Something that happened in a thread, and is not yet in a log. */
export interface ThreadEntry {
  readonly thread: Thread
  parent: ThreadEntry | undefined
  readonly time: number | undefined
  readonly write: (lane: LaneWriter) => void
  /** The id of the last event that it wrote, once it is written. */
  id?: string | undefined
  /** Its place, while the thread is being written. */
  path: ThreadPath | undefined
}

/** A path through a thread that becomes one lane. */
export interface ThreadPath {
  readonly lane: Lane
  readonly start: ThreadEntry | undefined
  readonly forks: boolean
  /** The event that the lane's context stands after. */
  last?: string | undefined
  writer?: LaneWriter
}

/**
 * One agent's history, as a tree. A log reveals only later that a turn was abandoned or that a reply had more
 * to it, so importers collect entries here, and `writeThreads` turns them into lanes.
 */
export class Thread {
  readonly entries: ThreadEntry[] = []
  /** The parent of the next entry. Move it back to rewind: what does not lead to the last head is abandoned. */
  head: ThreadEntry | undefined
  /** The entry of another thread that started this one. */
  start: ThreadEntry | undefined
  /** Whether the thread begins with the context that `start` left. */
  forks = false
  #linker = new CallLinker()
  /** The entries that were moved since `checkpoint`. */
  #moved: ThreadEntry[] | undefined

  constructor(
    readonly id: string,
    public kind: Lane['kind'] = 'main',
    public name?: string | undefined,
  ) {}

  /** `write` runs when the lane's context is known, so ops can look at it. */
  add(time: number | undefined, write: ThreadEntry['write']): ThreadEntry {
    this.head = { thread: this, parent: this.head, time, write, id: undefined, path: undefined }
    this.entries.push(this.head)
    return this.head
  }

  message(draft: MutableMessage): ThreadEntry {
    return this.add(draft.time, this.#writer(draft))
  }

  reply({ call, message }: ThreadReply): ThreadEntry {
    return this.add(call.time ?? message.time, this.#writer(message, call))
  }

  /** A thread that has grown is written again, and nearly all of its drafts then give the events that they gave. */
  #writer(draft: MutableMessage, call?: CallDraft): ThreadEntry['write'] {
    let last: WrittenDrafts | undefined
    return (lane) => {
      const parts = this.#linker.linkParts(draft.parts, last?.message.parts)
      const isSame =
        parts === last?.message.parts && hasFields(draft, last.draft) && hasFields(call, last.call)
      if (last && isSame && lane.repeat(last.wanted, last.message, last.event)) return
      const drafts = { draft: defined(draft), call: call && defined(call) }
      drafts.draft.parts = parts
      const message = drafts.call ? lane.reply(drafts.call, drafts.draft) : lane.message(drafts.draft)
      const event = call && (lane.log.events.at(-2) as CallEvent)
      // An id that the call did not ask for has a counter, which may not be needed next time.
      const isPlain = !event || event.id === (call.id ?? `call:${message.id}`)
      const wanted = draft.id ?? message.id.replace(/(~\d+)+$/, '')
      last = isPlain ? { draft: drafts.draft, call: drafts.call, wanted, message, event } : undefined
    }
  }

  call(draft: CallDraft): ThreadEntry {
    return this.add(draft.time, (lane) => lane.call(defined(draft)))
  }

  /** Writes nothing if the lane has this system prompt and these tools already. */
  preamble(draft: EventDraft<PreambleEvent>): ThreadEntry {
    return this.add(draft.time, (lane) => {
      const { system = lane.context.system, tools = lane.context.tools } = draft
      const same =
        system === lane.context.system && JSON.stringify(tools) === JSON.stringify(lane.context.tools)
      if (!same) lane.preamble(defined(draft))
    })
  }

  /** Moves the entry that was added last to just before an earlier one of its branch. */
  moveBefore(later: ThreadEntry): void {
    const entry = must(this.entries.pop(), 'The entry to move')
    this.head = entry.parent
    entry.parent = later.parent
    later.parent = entry
    this.entries.splice(this.entries.lastIndexOf(later), 0, entry)
    this.#moved?.push(entry)
  }

  /** Gives the function that takes back all that is added or moved from here on. */
  checkpoint(): () => void {
    const { head, entries } = this
    const { length } = entries
    const moved: ThreadEntry[] = (this.#moved = [])
    return () => {
      for (const entry of moved.reverse()) {
        const index = entries.lastIndexOf(entry)
        entries.splice(index, 1)
        must(entries[index]).parent = entry.parent
      }
      this.#moved = undefined
      this.head = head
      entries.length = length
    }
  }

  /** Gives the function that puts the writing of the thread's own lane back to where it is now. Call that only once. */
  checkpointWriting(trunk: ThreadPath): () => void {
    const { writer, last } = trunk
    const restoreContext = writer?.context.checkpoint()
    const restoreLinker = this.#linker.checkpoint()
    return () => {
      Object.assign(trunk, { writer, last })
      restoreContext?.()
      restoreLinker()
    }
  }

  /** Forgets an earlier writing, so that a thread which has grown can be written again. */
  unwrite(): void {
    this.#linker = new CallLinker()
    for (const entry of this.entries) entry.id = entry.path = undefined
  }

  /** Takes back the entry that was added last. */
  undo(): void {
    this.head = this.entries.pop()?.parent
  }
}
