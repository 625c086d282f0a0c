import { readContent, readToolCall, reasoning } from '../chat/content'
import { label, record, str, unread, type JsonRecord } from '../chat/json'
import type { Importer } from '../importer'
import { anyRecord, lineImporter, type LineMapping } from '../transcripts/importers'

const GUESSED =
  'This output has no prompt, and only the total usage of a turn. Calls are told apart by the results between them. The rollout in ~/.codex/sessions has all of these.'

/** An item's tool, arguments and result. The items are in Codex's exec_events.rs. */
function toolOf(
  item: JsonRecord,
  kind: unknown,
): [name: unknown, input: unknown, output: unknown] | undefined {
  switch (kind) {
    case 'command_execution':
      return ['shell', { command: item.command }, item.aggregated_output]
    case 'file_change':
      return ['apply_patch', { changes: item.changes }, item.status]
    case 'mcp_tool_call':
      return [
        `${label(item.server)}.${label(item.tool)}`,
        item.arguments,
        record(item.result).content ?? record(item.error).message,
      ]
    case 'collab_tool_call':
      return [item.tool, { prompt: item.prompt }, item.agents_states]
    case 'web_search':
      return ['web_search', { query: item.query }, undefined]
    default:
      return undefined
  }
}

const map: LineMapping = (to) => {
  const started = new Set<string>()
  let turn = 0
  to.caveats.set(GUESSED, 'gap')
  return ({ type, item: fields, thread_id, session_id, usage, error }) => {
    const item = record(fields)
    // The first versions said `item_type` and `assistant_message`.
    const kind = item.type ?? item.item_type
    const tool = toolOf(item, kind)
    to.header.sourceId ??= label(thread_id ?? session_id)
    if (type === 'turn.started') [turn, to.open] = [turn + 1, undefined]
    if (type === 'turn.completed') to.header.extra = unread({ usage }, [])
    if (type === 'turn.failed') to.fail(str(record(error).message) ?? 'The turn failed.')
    if (tool) {
      const [name, input, content] = tool
      // A resumed thread numbers its items from 0 again.
      const id = `turn_${turn}_${label(item.id)}`
      const isDone = type === 'item.completed'
      // A search has its query only once it is done.
      if (!started.has(id) && (isDone || kind !== 'web_search')) {
        started.add(id)
        to.extend([readToolCall({ id, name, input })])
      }
      if (isDone) to.result({ callId: id, content, isError: item.status === 'failed' })
    } else if (type === 'item.completed' && kind === 'reasoning') to.extend(reasoning(str(item.text)))
    else if (type === 'item.completed' && /^(agent|assistant)_message$/.test(str(kind) ?? ''))
      to.extend(readContent(item.text))
  }
}

/** The events that `codex exec --json` prints. */
export const codexExec: Importer = {
  ...lineImporter({ format: 'codex-exec', agent: 'Codex', map }),
  detect: anyRecord(
    ({ type, thread_id, item }) =>
      (type === 'thread.started' && thread_id != null) ||
      (type === 'item.completed' && /^item_\d/.test(str(record(item).id) ?? '')),
  ),
}
