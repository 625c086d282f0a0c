import { UserError } from '@/server/common/control'
import {
  LogBuilder,
  renderRulesFor,
  text,
  textOf,
  type CallDraft,
  type Header,
  type Log,
  type Part,
} from '@/server/engine/log'
import { Caveats } from '../chat/caveats'
import { ChatWriter } from '../chat/chat-writer'
import { readOutcome } from '../chat/columns'
import {
  count,
  defined,
  keyword,
  label,
  list,
  num,
  record,
  records,
  str,
  timestamp,
  unread,
  type JsonRecord,
} from '../chat/json'
import { readMessage, type ItemDraft } from '../chat/message'
import { readAnswer, type ResponseMessage } from '../chat/response'
import { instanceIdIn, readRuns, warnOfSkipped, type RowContext } from '../chat/runs'
import { readTools } from '../chat/tools'
import type { Importer } from '../importer'
import { failedCall } from '../threads/failure'

const format = 'mini-swe-agent'

/** Fields of a message's `extra` that are read, or that repeat its text. */
const NOTE_KEYS = ['response', 'model_response', 'actions', 'raw_output', 'cost', 'timestamp']

/** With the Responses API, the whole response stands in the list in place of a message. */
const isResponse = (entry: JsonRecord): boolean =>
  entry.object === 'response' || (Array.isArray(entry.output) && entry.type == null)

const isReasoning = (part: Part): boolean => part.type === 'reasoning'

class RunWriter {
  calls = 0
  #replied = false

  constructor(
    readonly chat: ChatWriter,
    readonly defaults: CallDraft,
  ) {}

  add(entry: JsonRecord): void {
    const notes = record(entry.extra)
    const time = timestamp(notes.timestamp ?? entry.timestamp)
    const answer = readAnswer(isResponse(entry) ? entry : notes.response)
    const call = { ...this.defaults, ...answer?.call, ...defined({ cost: num(notes.cost), endTime: time }) }
    const items = isResponse(entry)
      ? [answer?.reply ?? { role: 'assistant' as const, parts: [] }]
      : readMessage(entry)

    // Version 2 drops a reply that it cannot parse, and records it on the error message that it sends next.
    const rejected =
      answer?.reply?.parts ??
      (typeof notes.model_response === 'string' ? [text(notes.model_response)] : undefined)
    if (rejected && items.every((item) => item.role !== 'assistant')) {
      this.chat.addCall({ ...call, discarded: rejected })
      this.calls++
    }
    for (const item of items.map((item) => withReasoning(item, answer))) {
      const extra = unread({ ...item.extra, ...notes }, ['extra', ...NOTE_KEYS])
      // Interruptions, format errors and commands that a person typed are marked, and are not results.
      const isResult =
        item.role === 'user' && this.#replied && (notes.interrupt_type ?? notes.actions) == null
      this.chat.add({ ...item, time, extra, tag: isResult ? 'observation' : undefined }, call)
      if (item.role !== 'assistant') continue
      this.#replied = true
      this.calls++
    }
  }
}

/**
 * Version 1 keeps a reply's reasoning in the response, and never sends it back. Most models' rendering drops it
 * too. Where it would be counted as part of later prompts, it goes in `extra`.
 */
function withReasoning(item: ItemDraft, answer: ResponseMessage | undefined): ItemDraft {
  const thoughts = answer?.reply?.parts.filter(isReasoning) ?? []
  if (item.role !== 'assistant' || thoughts.length === 0 || item.parts.some(isReasoning)) return item
  const isCounted = renderRulesFor(answer?.call.model).reasoning === 'keep'
  if (isCounted) return { ...item, extra: { ...item.extra, reasoning: textOf(thoughts) } }
  return { ...item, parts: [...thoughts, ...item.parts] }
}

function readHeader(run: JsonRecord, place: RowContext): Omit<Header, 'fidelity'> {
  const info = record(run.info)
  const task = label(run.instance_id ?? info.instance_id) ?? instanceIdIn(place.name)
  return {
    name: task ?? place.name,
    format,
    task,
    agent: [format, label(info.mini_version)].filter(Boolean).join(' '),
    model: label(record(record(info.config).model).model_name),
    outcome: readOutcome(info.resolved ?? run.resolved),
    exitReason: label(info.exit_status),
    cost: num(record(info.model_stats).instance_cost),
    extra: unread({ ...run, ...info }, ['info', 'messages', 'instance_id', 'exit_status', 'mini_version']),
  }
}

function readRun(run: JsonRecord, place: RowContext): Log {
  const entries = records(run.messages)
  if (entries.length === 0) throw new UserError('it has no messages.')
  warnOfSkipped(
    place,
    list(run.messages),
    (entry) => isResponse(record(entry)) || readMessage(entry).length > 0,
  )
  const info = record(run.info)
  const header = readHeader(run, place)
  const kwargs = record(record(record(info.config).model).model_kwargs)
  const settings = unread(kwargs, ['api_key', 'extra_headers', 'drop_params'])

  const log = new LogBuilder()
  const tools = readTools(entries.find(isResponse)?.tools)
  const chat = new ChatWriter(log.main, new Caveats(), { tools })
  const writer = new RunWriter(chat, { model: header.model, settings })
  const isExit = (entry: JsonRecord): boolean => keyword(entry.role) === 'exit'
  for (const entry of entries) if (!isExit(entry)) writer.add(entry)
  chat.endStep()

  let missing = (count(record(info.model_stats).api_calls) ?? 0) - writer.calls
  const exception = str(record(entries.findLast(isExit)?.extra).exception_str)
  if (exception !== undefined && missing-- > 0) {
    chat.addCall({ ...writer.defaults, ...failedCall(`${header.exitReason ?? 'Error'}: ${exception}`) })
  }
  if (missing > 0)
    chat.caveats.add(
      `The agent counted ${missing} more model ${missing === 1 ? 'call' : 'calls'} than the log kept.`,
    )
  if (!tools && entries.some((entry) => list(entry.tool_calls).length > 0)) {
    chat.caveats.add('The definition of the bash tool is not in the log.')
  }
  const model = header.model ?? log.events.find((event) => event.kind === 'call')?.model
  return log.finish(defined({ ...header, model, ...chat.caveats.header }))
}

function isRun(run: JsonRecord): boolean {
  if (str(run.trajectory_format)?.startsWith(format)) return true
  return Array.isArray(run.messages) && record(run.info).model_stats != null
}

/**
 * The `.traj.json` files of mini-swe-agent 1 and 2.
 * `Submitted` says only that the agent stopped, so it is no outcome.
 */
export const miniSweAgent: Importer = {
  format,
  detect: ({ values }) => values.some((value) => isRun(record(value))),
  read: (file, context) => readRuns(file, context, (value, place) => [readRun(record(value), place)]),
}
