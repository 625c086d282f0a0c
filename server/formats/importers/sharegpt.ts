import { isRecord, label, list, parsed, record, records, str, type JsonRecord } from '../chat/json'
import { readRole } from '../chat/message'
import { rowRecords, sampleRows } from '../chat/row-records'
import { readRow } from '../chat/rows'
import { readRuns } from '../chat/runs'
import type { Importer } from '../importer'

const format = 'sharegpt'
const THOUGHT_THEN_CALLS = /^(\s*<think>[^]*?<\/think>\s*)?([^]*)$/

/** LLaMA-Factory writes one call or a list of them as JSON, perhaps after a think block. */
function callTurn(value: unknown): JsonRecord {
  const [, thought, body = value] = typeof value === 'string' ? (THOUGHT_THEN_CALLS.exec(value) ?? []) : []
  const json = parsed(body)
  const calls = records(Array.isArray(json) ? json : [json])
  const isReadable = calls.length > 0 && calls.every((call) => label(call.name ?? record(call.function).name))
  return { role: 'assistant', ...(isReadable ? { content: thought, tool_calls: calls } : { content: value }) }
}

/** Turns have no call ids. A result that follows no structured call answers an action written in the text. */
function asMessages(turns: readonly unknown[]): unknown[] {
  let afterCalls = false
  return turns.map((turn) => {
    if (!isRecord(turn)) return turn
    const { from, value, ...rest } = turn
    const [role, content] = [from ?? rest.role, value ?? rest.content]
    const isCall = /^(function_call|tool_call)$/i.test(str(role) ?? '')
    const message: JsonRecord = { ...rest, ...(isCall ? callTurn(content) : { role, content }) }
    if (readRole(role) === 'tool') {
      return afterCalls ? message : { ...message, role: 'user', message_type: 'observation' }
    }
    afterCalls = list(parsed(message.tool_calls)).length > 0 || message.function_call != null
    return message
  })
}

/**
 * Rows of `conversations`, whose turns have `from` and `value`, or `role` and `content`.
 * A row that is the start of another is still a run of its own.
 */
export const sharegpt: Importer = {
  format,
  detect: ({ values }) =>
    sampleRows(values).some(
      ({ row, entries }) => row.conversations != null || entries.some((turn) => turn.from != null),
    ),
  read: (file, context) =>
    readRuns(
      file,
      context,
      (value, place) => [readRow(value, place, { format, messages: asMessages })],
      rowRecords(file, context),
    ),
}
