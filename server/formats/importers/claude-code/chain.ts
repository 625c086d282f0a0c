import { isDeepStrictEqual } from 'node:util'
import { textOf, toolCallsOf, type Extra } from '@/server/engine/log'
import { readContent } from '../../chat/content'
import {
  label,
  list,
  parsed,
  record,
  sourceText,
  str,
  timestamp,
  unread,
  type JsonRecord,
} from '../../chat/json'
import { splitResults } from '../../chat/message'
import { readUsage } from '../../chat/usage'
import { serverNotes } from '../../hosted/marks'
import { failedCall } from '../../threads/failure'
import type { MutableMessage, Thread, ThreadEntry, ThreadReply } from '../../threads/thread'
import { attachmentParts } from './attachments'
import { ClientState } from './client'
import { CompactBoundary, originOf, preservedLines, writeMicrocompaction } from './compaction'
import { Preambles } from './preambles'
import { checkpointOf, loadsTool, NOTHING_UNSENT, writeReminders, type UnsentText } from './reminders'
import type { RequestSnapshot, RequestLines } from './requests'

/** Fields kept out of `extra`: they are read here, are the same on every line, or repeat the message's text. */
const NOT_EXTRA = [
  ...['type', 'uuid', 'parentUuid', 'timestamp', 'message', 'isSidechain', 'isCompactSummary', 'agentId'],
  ...['sessionId', 'session_id', 'cwd', 'version', 'gitBranch', 'userType', 'slug', 'entrypoint'],
  ...['toolUseResult', 'tool_use_result', 'sourceToolAssistantUUID', 'planContent', 'parent_tool_use_id'],
]

const READ_IN_REPLIES = ['id', 'type', 'role', 'model', 'content', 'usage']

/** A prompt, reply or compaction, with the results and reminders that follow it. */
interface Turn {
  tip: ThreadEntry | undefined
  unsent: UnsentText
}

interface StartedReply {
  readonly entry: ThreadEntry
  readonly reply: ThreadReply
  readonly turn: Turn
  readonly requestId: unknown
}

/** A tool call that may have started a sub-agent. */
export interface DelegatingCall {
  readonly entry: ThreadEntry
  readonly id: string
  readonly input: JsonRecord
}

interface Link {
  turn: Turn
  readonly parent: string | undefined
  /** What the line added to the thread. */
  readonly entries: ThreadEntry[]
  /** The last entry of its turn, when the line was written. */
  tip?: ThreadEntry | undefined
}

const baseOf = (line: JsonRecord): Pick<MutableMessage, 'id' | 'time' | 'origin'> => ({
  id: label(line.uuid),
  time: timestamp(line.timestamp),
  origin: originOf(line),
})

const extraOf = (line: JsonRecord): Extra | undefined => unread(line, NOT_EXTRA)

/** Whether a line says again what a reply began with. */
const repeats = ({ message }: ThreadReply, line: JsonRecord): boolean =>
  isDeepStrictEqual(readContent(record(line.message).content)[0], message.parts[0])

/**
 * The lines of one agent. Parent links branch at every parallel tool call and hook, so they are followed
 * between turns only: a line whose parent lies in another turn than the current one is a rewind.
 */
export class Chain {
  readonly caveats = new Set<string>()
  readonly replies: StartedReply[] = []
  readonly delegations: DelegatingCall[] = []
  readonly #links = new Map<string, Link>()
  readonly #replies = new Map<string, StartedReply>()
  readonly #client = new ClientState()
  readonly #root: Turn = { tip: undefined, unsent: NOTHING_UNSENT }
  #turn = this.#root
  #latest = this.#root
  #compaction: CompactBoundary | undefined
  #time: number | undefined
  #sent: Pick<ThreadReply['call'], 'model' | 'time'> = {}
  readonly #preambles: Preambles

  constructor(
    readonly thread: Thread,
    private readonly requests: RequestLines,
  ) {
    this.#preambles = new Preambles(thread)
  }

  /** Where the conversation stood after a line. */
  entryAfter(uuid: string): ThreadEntry | undefined {
    return this.#links.get(uuid)?.tip
  }

  add(line: JsonRecord): void {
    const parent = label(line.parentUuid)
    const turn = this.#links.get(parent ?? '')?.turn ?? this.#turn
    const link: Link = { turn, parent, entries: [] }
    const count = this.thread.entries.length
    this.#client.see(line)
    if (line.type === 'assistant') this.#assistant(line, link)
    else if (line.type === 'user') this.#user(line, link)
    else if (line.type === 'attachment') this.#attachment(line, link)
    else if (line.type === 'system') this.#system(line, link)

    if (this.thread.entries.length > count) {
      if (line.type !== 'assistant') link.entries.push(...this.thread.entries.slice(count))
      link.turn = this.#turn
      this.#turn.tip = this.thread.head
    }
    link.tip = link.turn.tip
    if (link.entries.length > 0) this.#time = timestamp(line.timestamp) ?? this.#time
    if (typeof line.uuid === 'string') this.#links.set(line.uuid, link)
  }

  /**
   * Ends the chain, and gives the function that opens it again. A reminder that arrives late for an old turn does not
   * move the conversation back to it.
   */
  finish(): () => void {
    const [turn, latest, { head }] = [this.#turn, this.#latest, this.thread]
    const before = { ...latest }
    const unsend = checkpointOf(this.thread, latest.unsent)
    this.#remind(latest)
    return () => {
      unsend()
      Object.assign(latest, before)
      this.#turn = turn
      this.thread.head = head
    }
  }

  /** The usage that a `message_delta` of stream-json gives the reply in progress. */
  finishReply(usage: unknown): void {
    const call = this.replies.at(-1)?.reply.call
    const completionTokens = readUsage(usage)?.completionTokens
    if (call && completionTokens !== undefined) call.usage = { ...call.usage, completionTokens }
  }

  /** Ends a turn as a request does. */
  #remind(turn: Turn, request?: RequestSnapshot): void {
    this.#resume(turn)
    writeReminders(this.thread, turn.unsent, request)
    turn.tip = this.thread.head
    turn.unsent = NOTHING_UNSENT
  }

  #resume(turn: Turn): void {
    this.#turn = turn
    this.thread.head = turn.tip
  }

  #begin(after: Turn): void {
    this.#resume(after)
    this.#turn = this.#latest = { tip: after.tip, unsent: after.unsent }
    this.#compaction = undefined
  }

  #user(line: JsonRecord, link: Link): void {
    const items = splitResults({ role: 'user', parts: readContent(record(line.message).content) })
    const [first] = items
    if (!first || first.parts.length === 0) return
    const isStreamed = line.isSynthetic === true && this.#compaction !== undefined
    if (line.isCompactSummary === true || isStreamed)
      return this.#summary(line, { ...first, ...baseOf(line) })
    if (items.some((item) => item.role === 'tool')) this.#resume(this.#latest)
    else if (line.isMeta === true) this.#resume(link.turn)
    else this.#begin(line.parentUuid === null ? this.#root : link.turn)
    const base = baseOf(line)
    items.forEach((item, index) => {
      const id = index > 0 && base.id !== undefined ? `${base.id}:${index}` : base.id
      const message = Object.assign({}, item, base, { id, extra: index === 0 ? extraOf(line) : undefined })
      const entry = this.thread.message(message)
      if (item.role === 'tool') this.#note({ opener: undefined, result: message })
      else if (first.role !== 'tool') this.#note({ opener: this.#turn.unsent.opener ?? entry })
    })
    if (loadsTool(record(line.message).content)) this.#note({ hasLoadedTool: true })
  }

  #note(news: Partial<UnsentText>, turn = this.#turn): void {
    turn.unsent = Object.assign({}, turn.unsent, news)
  }

  /** Version 1.0 writes no boundary, so there the summary alone marks a compaction. */
  #summary(line: JsonRecord, summary: MutableMessage): void {
    if (!this.#compaction && this.thread.head) {
      this.#compact({ timestamp: line.timestamp, forkedFrom: line.forkedFrom }, this.#turn)
    }
    if (this.#compaction) {
      this.#compaction.summary = { id: summary.id, role: 'user', parts: summary.parts }
      this.#compaction = undefined
    } else {
      this.#begin(this.#turn)
      this.thread.message({ ...summary, tag: 'summary' })
    }
  }

  #compact(boundary: JsonRecord, after: Turn): void {
    const kept = preservedLines(boundary, (uuid) => this.#links.get(uuid)?.parent)
    const links = kept.flatMap((uuid) => this.#links.get(uuid) ?? [])
    this.#remind(links.length > 0 ? this.#turn : after)
    this.#begin(this.#turn)
    // The next line may name a kept message as its parent, and that is no rewind.
    for (const link of links) link.turn = this.#turn
    const compaction = new CompactBoundary(
      boundary,
      links.flatMap((link) => link.entries),
      () => kept.some((uuid) => this.#links.has(uuid)),
    )
    if (links.length === 0) this.#note({ opener: compaction })
    this.#compaction = compaction
    this.thread.add(timestamp(boundary.timestamp), (lane) => compaction.write(lane))
  }

  #assistant(line: JsonRecord, link: Link): void {
    const message = record(line.message)
    const base = baseOf(line)
    const parts = readContent(message.content)
    if (line.isApiErrorMessage === true) return this.#failure(line, link.turn, textOf(parts))
    if (message.model === '<synthetic>') {
      this.#remind(link.turn)
      this.#begin(link.turn)
      this.thread.message({ ...base, role: 'assistant', parts, extra: extraOf(line) })
      return
    }
    const id = label(message.id) ?? label(line.requestId)
    const { entry, reply, turn } = this.#continued(line, id) ?? this.#startReply(line, link, id)
    reply.message.parts = [...reply.message.parts, ...parts]
    for (const call of toolCallsOf(parts)) {
      const input = call.arguments.includes('"prompt"') ? record(parsed(call.arguments)) : undefined
      if (input?.prompt !== undefined) this.delegations.push({ entry, id: call.id, input })
    }
    // Every line repeats the usage, and the output count grows from line to line.
    reply.call.usage = readUsage(message.usage) ?? reply.call.usage
    reply.call.endTime = base.time ?? reply.call.endTime
    if (typeof line.costUSD === 'number') reply.call.cost = line.costUSD
    const notes = serverNotes(message)
    reply.call.extra = unread(notes ? { ...message, ...notes } : message, READ_IN_REPLIES)
    this.#client.replied(reply)
    link.turn = turn
    link.entries.push(entry)
  }

  /** The reply that a line goes on with. Some gateways give all their replies one id, and a copy has its original's. */
  #continued(line: JsonRecord, id: string | undefined): StartedReply | undefined {
    const known = this.#replies.get(id ?? '')
    if (!known || (known.requestId ?? line.requestId) !== (line.requestId ?? known.requestId))
      return undefined
    if (known.entry === this.thread.head) return known
    const before = known.reply.call.usage?.promptTokens
    const now = readUsage(record(line.message).usage)?.promptTokens
    if (before && now && before !== now) return undefined
    // The results of a reply's first tool calls, or a prompt, can be logged before its last lines.
    return known === this.replies.at(-1) && !repeats(known.reply, line) ? known : undefined
  }

  #startReply(line: JsonRecord, link: Link, id: string | undefined): StartedReply {
    const base = baseOf(line)
    const request = this.requests.of(line)
    // Where the request's own time is not logged, it was sent when the line before it was written.
    const time = Math.min(request?.time ?? this.#time ?? Infinity, base.time ?? Infinity)
    const model = str(record(line.message).model)
    const reply: ThreadReply = {
      // Not spread from `base`: V8 would give each such object a shape of its own, which slows all that reads it.
      call: {
        id,
        time: time < Infinity ? time : undefined,
        origin: base.origin,
        model,
        settings: request?.settings,
      },
      message: {
        id: base.id,
        time: base.time,
        origin: base.origin,
        role: 'assistant',
        parts: [],
        extra: extraOf(line),
      },
    }
    this.#remind(link.turn, request)
    if (request?.preamble) this.#preambles.request(request.preamble, request.time)
    link.turn.tip = this.thread.head
    this.#begin(link.turn)
    const started = { entry: this.thread.reply(reply), reply, turn: this.#turn, requestId: line.requestId }
    this.#client.started(reply)
    this.replies.push(started)
    if (id !== undefined) this.#replies.set(id, started)
    return started
  }

  #failure(line: JsonRecord, after: Turn, error: string): void {
    this.#remind(after)
    this.thread.call({ ...baseOf(line), ...failedCall(error) })
  }

  #attachment(line: JsonRecord, link: Link): void {
    const attachment = record(line.attachment)
    const parts = attachmentParts(line)
    if (attachment.type === 'prompt_snapshot') {
      this.#resume(link.turn)
      this.#preambles.snapshot(attachment, baseOf(line))
    } else if (attachment.type === 'model_call') {
      this.#sideCall(line, attachment)
    } else if (parts.length > 0) {
      const role = line.renderedRole === 'system' ? 'system' : 'user'
      const message: MutableMessage = { ...baseOf(line), role, parts, extra: { attachment: attachment.type } }
      const within = this.#compaction?.kept.length ? this.#compaction : undefined
      // Only versions that log a reminder's role were seen to send it elsewhere than it is logged.
      if (line.renderedRole != null)
        this.#note(
          { reminders: [...link.turn.unsent.reminders, { message, entries: link.entries, within }] },
          link.turn,
        )
      else {
        this.#resume(link.turn)
        this.thread.message(message)
      }
    }
  }

  /** A call that Claude Code makes for itself: a line as it is sent, and one with its usage. The reply is not logged. */
  #sideCall(line: JsonRecord, { sent, came }: JsonRecord): void {
    if (sent != null) this.#sent = { model: str(record(sent).model), time: timestamp(line.timestamp) }
    if (came == null) return
    const { requestId, usage } = record(came)
    const { time: endTime, origin } = baseOf(line)
    this.thread.call({ ...this.#sent, id: label(requestId), origin, endTime, usage: readUsage(usage) })
  }

  #system(line: JsonRecord, link: Link): void {
    if (line.subtype === 'compact_boundary') {
      this.#compact(line, this.#links.get(label(line.logicalParentUuid) ?? '')?.turn ?? this.#turn)
    } else if (line.subtype === 'microcompact_boundary') {
      if (list(record(line.microcompactMetadata).compactedToolIds).length === 0) {
        this.caveats.add('Old tool results were cleared from the context, and the log does not say which.')
      }
      this.thread.add(timestamp(line.timestamp), (lane) => writeMicrocompaction(lane, line))
    } else if (line.subtype === 'api_error') {
      const error = record(line.error)
      const detail = error.message ?? record(record(error.error).error).message ?? line.error ?? line.content
      this.#failure(line, this.#turn, sourceText(detail))
    } else if (line.subtype === 'local_command') {
      this.#user({ ...line, content: null, isMeta: true, message: { content: line.content } }, link)
    }
  }
}
