import { join } from 'node:path'
import { readContent, readToolCall } from '../chat/content'
import { isRecord, label, record, str } from '../chat/json'
import type { Importer } from '../importer'
import { stemOf } from '../threads/naming'
import { anyRecord, lineImporter, type LineMapping } from '../transcripts/importers'

const NO_RESULTS = 'A transcript of Cursor has no tool results, and says [REDACTED] where it left text out.'

const map: LineMapping = (to) => (line) => {
  const parts = readContent(record(line.message).content)
  // `cursor-agent -p --output-format stream-json` says `type` for `role`, and has lines for tools and their results.
  const [[key, tool] = []] = Object.entries(record(line.tool_call)).filter(([, value]) => isRecord(value))
  const { name = key?.replace(/ToolCall$/, ''), args, result } = record(tool)
  to.at(line.timestamp_ms)
  to.header.sourceId ??= label(line.session_id)
  to.model = label(line.model) ?? to.model
  if (line.role) to.caveats.set(NO_RESULTS, 'gap')
  if (line.role === 'assistant') to.reply(parts)
  else if (line.type === 'assistant') to.extend(parts)
  else if ((line.role ?? line.type) === 'user') to.say('user', parts)
  else if (line.subtype === 'started' && key)
    to.extend([readToolCall({ id: line.call_id, name, input: args ?? record(tool).arguments })])
  else if (line.subtype === 'completed' && key) {
    const { success } = record(result)
    to.result({
      callId: line.call_id,
      content: record(success).content ?? success ?? result,
      isError: !success,
    })
  } else if (line.type === 'turn_ended' && line.status === 'error')
    to.fail(str(line.error) ?? 'The turn failed.')
}

/** Cursor's agent transcripts. Those of sub-agents are in a folder beside them. */
export const cursor: Importer = {
  ...lineImporter({
    format: 'cursor',
    agent: 'Cursor',
    lacks: 'its system prompt, its tool definitions, its compactions or any usage',
    map,
    subagents: async (file) =>
      file.path.split('/').at(-2) === stemOf(file.path) ? file.neighbours.under('subagents') : [],
  }),
  detect: anyRecord(
    (line) =>
      (line.type === 'tool_call' && isRecord(line.tool_call) && 'subtype' in line) ||
      (/^(user|assistant)$/.test(str(line.role) ?? '') &&
        !('type' in line || 'content' in line) &&
        Array.isArray(record(line.message).content)),
  ),
  folders: ({ home }) => [
    { agent: 'Cursor', path: join(home, '.cursor', 'projects'), files: ['*/agent-transcripts/**/*.jsonl'] },
  ],
}
