import type { Extra, Tool } from '@/server/engine/log'
import { readSystem } from '../../chat/content'
import { list, record, records, str, timestamp, unread, type JsonRecord } from '../../chat/json'
import { readTools } from '../../chat/tools'
import type { FileOrder, OrderedMap } from '../../threads/file-order'

export interface SessionPreamble {
  readonly system: string | undefined
  readonly tools: Tool[] | undefined
}

/** What an `api-request` line says of a request. Recent versions write one before each reply. */
export interface RequestSnapshot {
  readonly time?: number | undefined
  readonly settings?: Extra | undefined
  readonly preamble?: SessionPreamble | undefined
  /** Whether one of its new messages has the system role. Older models get reminders as the user's text. */
  readonly hasSystemMessage: boolean
}

/** A session's `api-request` lines. Each names the `api-request-shape` and `api-request-blob` lines before it by hash. */
export class RequestLines {
  readonly #preambles: OrderedMap<unknown, SessionPreamble>
  readonly #systemMessages: OrderedMap<unknown, true>
  readonly #requests: OrderedMap<unknown, RequestSnapshot>
  /** What the latest snapshot with tools says of the model. */
  readonly #model: OrderedMap<'hasSystemTurns', boolean>

  constructor(order: FileOrder) {
    this.#preambles = order.map()
    this.#systemMessages = order.map()
    this.#requests = order.map()
    this.#model = order.map()
  }

  add(line: JsonRecord): void {
    const { type, tools: listed, systemTurns } = record(line.attachment)
    if (type === 'prompt_snapshot' && listed != null) this.#model.set('hasSystemTurns', systemTurns === true)
    if (line.type === 'api-request-shape') {
      const { system, tools } = record(line.shape)
      this.#preambles.set(line.shapeHash, { system: readSystem(system), tools: readTools(tools) ?? [] })
    } else if (line.type === 'api-request-blob') {
      if (record(line.message).role === 'system') this.#systemMessages.set(line.hash, true)
    } else if (line.type === 'api-request' && line.id != null) {
      this.#requests.set(line.id, {
        time: timestamp(line.timestamp),
        settings: unread(record(line.params), ['model', 'betas']),
        preamble: this.#preambles.get(line.shapeHash),
        hasSystemMessage: list(line.tail).some((hash) => this.#systemMessages.get(hash)),
      })
    }
  }

  /** The request that a reply's line answers. A fork copies replies without their requests, and a snapshot stands in. */
  of({ requestRef }: JsonRecord): RequestSnapshot | undefined {
    if (requestRef == null) return undefined
    const request = this.#requests.get(requestRef)
    const hasSystemMessage = request ? undefined : this.#model.get('hasSystemTurns')
    return hasSystemMessage === undefined ? request : { hasSystemMessage }
  }
}

/** Where the cached part of the system prompt ends. It is not sent. */
const BOUNDARY = '__SYSTEM_PROMPT_DYNAMIC_BOUNDARY__'

/** A `prompt_snapshot`. The one before a session's first call has neither the tools nor the opening sentence. */
export function readSnapshot(snapshot: JsonRecord, opening: string | undefined): SessionPreamble {
  const sections = [snapshot.systemPrompt].flat().filter((section) => section !== BOUNDARY)
  const body = sections.flatMap((section) => readSystem(section) ?? []).join('\n\n')
  return {
    system: readSystem([str(snapshot.cliPrefix) ?? opening, body]),
    tools: readTools(records(snapshot.tools).map(({ schema, ...tool }) => ({ ...tool, ...record(schema) }))),
  }
}
