import type { EventDraft, Header, PreambleEvent } from '@/server/engine/log'
import { readSystem } from '../../chat/content'
import {
  count,
  isRecord,
  label,
  record,
  sourceText,
  str,
  timestamp,
  unread,
  type JsonRecord,
} from '../../chat/json'
import type { ItemDraft } from '../../chat/message'
import { readTools } from '../../chat/tools'
import type { Run } from '../../shared/run'
import type { ThreadWriter } from '../../threads/write'
import { nameFrom } from '../../threads/naming'
import { readCompaction } from './compaction'
import { History, type Stamp } from './history'
import { Inheritance } from './inheritance'
import { promptOf, readItem } from './items'
import { PreambleItems } from './preamble'
import { UsageMeter } from './usage'

/** The lines of one rollout. It keeps the items, and none of the events that repeat them. */
export class CodexRollout {
  readonly #history = new History()
  readonly #meter = new UsageMeter()
  readonly #failedCalls = new Set<unknown>()
  /** The reasons why the log does not show the whole context. */
  readonly #gaps: string[] = []
  readonly #caveats: string[] = []
  #preamble = new PreambleItems({ system: undefined, tools: [] })
  #written = this.#preamble.current
  #opening: EventDraft<PreambleEvent> | undefined
  #meta: JsonRecord | undefined
  #inheritance: Inheritance | undefined
  #title: string | undefined
  #prompt: string | undefined
  #budget: number | undefined
  #exitReason: string | undefined

  /** `hasBase` says that the lines of the rollout that this one goes on from will be added. */
  constructor(private readonly hasBase: boolean) {}

  /** A line in the `{type, payload}` envelope. */
  add(line: JsonRecord, isOfBase = false): void {
    const payload = record(line.payload)
    const time = timestamp(line.timestamp)
    const isCopy = isOfBase || this.#inheritance?.isCopy(line, time)
    const stamp: Stamp = { time, origin: isCopy ? 'inherited' : undefined }
    switch (line.type) {
      case 'session_meta':
        return this.#start(isRecord(payload.meta) ? payload.meta : payload, time)
      case 'turn_context':
        return this.#turnContext(payload)
      case 'response_item':
        return this.#responseItem(payload, stamp)
      case 'event_msg':
        return this.#event(payload, stamp)
      case 'token_usage_record': {
        const usage = this.#meter.fromRecord(payload)
        return usage && this.#history.addUsage(usage, stamp, label(payload.response_id))
      }
      case 'compacted': {
        const compaction = readCompaction(payload, this.#preamble)
        if (compaction.uncertain !== undefined) this.#gaps.push(compaction.uncertain)
        this.#history.compact(compaction, stamp)
        return this.#writePreamble(stamp)
      }
    }
  }

  finish(fileName: string, writer?: ThreadWriter): Run {
    const meta = this.#meta ?? {}
    const history = this.#history
    const unlogged = this.#preamble.hasTools ? [] : ['Codex did not log its tool definitions.']
    const name = this.#title ?? this.#prompt ?? fileName
    const nickname = label(meta.agent_nickname)
    const header: Header = {
      name: nickname === undefined ? name : `${nickname}: ${name}`,
      format: 'codex',
      sourceId: label(meta.id),
      fidelity: this.#gaps.length > 0 ? 'partial' : 'rebuilt',
      caveats: [...unlogged, ...this.#caveats, ...this.#gaps],
      agent: 'Codex',
      model: history.request.model,
      budget: this.#budget,
      exitReason: this.#exitReason,
      extra: unread(meta, ['id', 'base_instructions', 'instructions', 'dynamic_tools']),
    }
    return history.write(header, writer)
  }

  /** Only the first `session_meta` line counts. A later one is copied from a parent, or written on resuming. */
  #start(meta: JsonRecord, time: number | undefined): void {
    if (this.#meta) return
    this.#meta = meta
    this.#inheritance = new Inheritance(meta, time ?? timestamp(meta.timestamp))
    this.#history.request = { model: str(meta.model) }
    const system = readSystem(meta.base_instructions)
    if (system === undefined) this.#caveats.push('This version of Codex does not log its system prompt.')
    if (meta.history_base != null && !this.hasBase) {
      this.#gaps.push(
        'This thread goes on from another rollout, which was not found. Import the folder that holds both.',
      )
    }
    const tools = readTools(meta.dynamic_tools)
    this.#preamble = new PreambleItems({ system, tools: tools ?? [] })
    this.#written = this.#preamble.current
    this.#opening = { time, system, tools }
    this.#history.main.preamble(this.#opening)
  }

  /** Before the first message, the opening preamble is amended. */
  #writePreamble(stamp: Stamp): void {
    const { current } = this.#preamble
    if (current === this.#written) return
    this.#written = current
    if (this.#opening && this.#history.main.entries.length === 1) Object.assign(this.#opening, current)
    else this.#history.main.preamble({ ...stamp, ...current })
  }

  #responseItem(payload: JsonRecord, stamp: Stamp): void {
    if (payload.type === 'configuration_update') {
      const { request } = this.#history
      request.settings = { ...request.settings, ...record(payload.reasoning) }
    }
    const items = this.#preamble.take(payload) ?? readItem(payload)
    this.#writePreamble(stamp)
    for (const item of items) this.#item(item, payload, stamp)
  }

  #turnContext({ model, effort, summary, service_tier }: JsonRecord): void {
    this.#history.request = { model: str(model), settings: unread({ effort, summary, service_tier }, []) }
  }

  #item(item: ItemDraft, source: JsonRecord, stamp: Stamp): void {
    if (stamp.origin === undefined) this.#prompt ??= nameFrom(promptOf(item))
    if (source.name === 'spawn_agent' && stamp.origin === undefined) {
      this.#caveats.push('Each sub-agent has a rollout of its own, which imports as a separate run.')
    }
    const parts = item.parts.map((part) =>
      part.type === 'tool_result' && this.#failedCalls.has(part.callId) ? { ...part, isError: true } : part,
    )
    this.#history.add({ ...item, parts }, stamp)
  }

  #event(event: JsonRecord, stamp: Stamp): void {
    const info = record(event.info)
    this.#budget = count(event.model_context_window ?? info.model_context_window) || this.#budget
    if (event.call_id != null && (event.success === false || event.status === 'failed')) {
      this.#failedCalls.add(event.call_id)
    }
    switch (event.type) {
      case 'token_count': {
        const usage = this.#meter.fromCount(info)
        return usage && this.#history.addUsage(usage, stamp)
      }
      case 'thread_rolled_back':
        return this.#history.rollBack(count(event.num_turns) ?? 0)
      case 'error':
        return this.#history.fail(sourceText(event.message), stamp)
      case 'thread_name_updated':
        if (stamp.origin === undefined) this.#title = nameFrom(str(event.thread_name))
        return
      case 'task_started':
      case 'turn_started':
        return this.#endTurn(undefined)
      case 'task_complete':
      case 'turn_complete':
        return this.#endTurn('completed')
      case 'turn_aborted':
        return this.#endTurn(str(event.reason) ?? 'aborted')
    }
  }

  #endTurn(exitReason: string | undefined): void {
    this.#exitReason = exitReason
    this.#history.endTurn()
  }
}
