import {
  text,
  textOf,
  toolCallsOf,
  toolResultOf,
  type CallDraft,
  type Header,
  type Origin,
  type Usage,
} from '@/server/engine/log'
import { unread } from '../../chat/json'
import { joinReply, type ItemDraft } from '../../chat/message'
import type { Run } from '../../shared/run'
import { failedCall } from '../../threads/failure'
import { Thread, type ThreadEntry, type ThreadReply } from '../../threads/thread'
import { writeThreads, type ThreadWriter } from '../../threads/write'
import { writeCompaction, type CodexCompaction } from './compaction'
import { promptOf } from './items'

export interface Stamp {
  readonly time: number | undefined
  readonly origin: Origin | undefined
}

/** Joins a rollout's items into replies, and gives each its usage, which can be logged before or after it. */
export class History {
  readonly main = new Thread('main')
  readonly summarisers: Thread[] = []
  /** The model and settings of the current turn. */
  request: Pick<CallDraft, 'model' | 'settings'> = {}
  /** Where each prompt now in the history began. */
  readonly #turns: (ThreadEntry | undefined)[] = []
  #latest: { readonly reply: ThreadReply; readonly entry: ThreadEntry; open: boolean } | undefined
  /** A call whose usage is known and whose reply is not. */
  #unanswered: CallDraft | undefined
  #sentAt: number | undefined
  /** The tool calls of the latest reply that have no result, and whether their turn has ended. */
  readonly #open = new Set<string | undefined>()
  #hasEnded = false

  add(item: ItemDraft, stamp: Stamp): void {
    if (item.role === 'tool') this.#open.delete(toolResultOf(item.parts)?.callId)
    else if (this.#hasEnded) this.#abortCalls(stamp)
    for (const { id } of toolCallsOf(item.parts)) this.#open.add(id)
    if (item.role === 'assistant') return this.#modelItem(item, stamp)
    if (this.#latest) this.#latest.open = false
    if (promptOf(item) !== undefined) {
      this.endTurn()
      this.#turns.push(this.main.head)
    }
    this.main.message({ ...item, ...stamp })
    this.#sentAt = stamp.time
  }

  /** Codex makes up this result for each call that was cut off, and does not log it. */
  #abortCalls(stamp: Stamp): void {
    for (const callId of this.#open) {
      const parts = [{ type: 'tool_result' as const, callId, content: [text('aborted')] }]
      if (callId) this.main.message({ role: 'tool', parts, ...stamp })
    }
    this.#open.clear()
    this.#hasEnded = false
  }

  addUsage(usage: Usage, stamp: Stamp, responseId?: string): void {
    const extra = unread({ response_id: responseId }, [])
    const latest = this.#latest
    if (latest) latest.open = false
    if (latest && !latest.reply.call.usage) {
      Object.assign(latest.reply.call, { usage, extra })
      return
    }
    if (this.#unanswered) this.main.call(this.#unanswered)
    this.#unanswered = { ...this.#call(stamp), usage, extra }
  }

  fail(error: string, stamp: Stamp): void {
    this.endTurn()
    this.main.call({ ...this.#call(stamp), ...failedCall(error) })
  }

  /** Usage that no reply claimed is a call that answered with nothing. */
  endTurn(): void {
    if (this.#unanswered) this.main.call({ ...this.#unanswered, discarded: [] })
    this.#unanswered = this.#latest = undefined
    this.#hasEnded = this.#open.size > 0
  }

  /** The run as if its turn ended here. The history stays open for more. */
  write(header: Header, writer?: ThreadWriter): Run {
    const unanswered = this.#unanswered && this.main.call({ ...this.#unanswered, discarded: [] })
    try {
      return writeThreads([this.main, ...this.summarisers], header, writer)
    } finally {
      if (unanswered) this.main.undo()
    }
  }

  rollBack(turns: number): void {
    this.endTurn()
    this.#open.clear()
    const dropped = this.#turns.splice(Math.max(0, this.#turns.length - turns))
    if (dropped.length > 0) this.main.head = dropped[0]
  }

  compact(compaction: CodexCompaction, stamp: Stamp): void {
    // A local compaction logs the summariser's answer as if it were the agent's.
    const latest = this.#latest?.entry === this.main.head ? this.#latest?.reply : undefined
    const answer = textOf(latest?.message.parts.filter((part) => part.type === 'text') ?? [])
    if (latest && answer !== '' && compaction.summary.endsWith(answer)) {
      this.main.undo()
      this.#summariser().reply(latest)
    } else if (this.#unanswered) {
      this.#summariser().call(this.#unanswered)
    }
    this.#unanswered = this.#latest = undefined
    this.#open.clear()
    this.main.add(stamp.time, (lane) => writeCompaction(lane, compaction, stamp))
    this.#sentAt = stamp.time
  }

  #summariser(): Thread {
    const thread = new Thread('summariser', 'auxiliary', 'Summariser')
    thread.start = this.main.head
    thread.forks = true
    this.summarisers.push(thread)
    return thread
  }

  #call({ time, origin }: Stamp): CallDraft {
    return { ...this.request, origin, time: this.#sentAt ?? time, endTime: time }
  }

  #modelItem(item: ItemDraft, stamp: Stamp): void {
    if (this.#latest?.open) {
      const { reply } = this.#latest
      Object.assign(reply.message, joinReply(reply.message, item))
      reply.call.endTime = stamp.time
      return
    }
    const call = { ...this.#call(stamp), usage: this.#unanswered?.usage }
    const reply = { call, message: { ...item, ...stamp } }
    this.#unanswered = undefined
    this.#latest = { reply, entry: this.main.reply(reply), open: true }
  }
}
