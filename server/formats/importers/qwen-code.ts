import { join } from 'node:path'
import { count, isRecord, label, record, records, str } from '../chat/json'
import { splitResults } from '../chat/message'
import { readUsage } from '../chat/usage'
import type { Importer } from '../importer'
import { firstObject } from '../threads/records'
import { anyRecord, lineImporter, type LineMapping } from '../transcripts/importers'
import { readParts } from './gemini-cli/items'

/** See `ChatRecord` in Qwen Code's chatRecordingService.ts. A rewind is a record whose parent is an earlier one. */
const map: LineMapping = (to) => (line) => {
  const [id, payload] = [label(line.uuid), record(line.systemPayload)]
  const parts = readParts(record(line.message).parts)
  to.at(line.timestamp).enter(id, line.parentUuid)
  to.origin = line.forkedFrom ? 'inherited' : undefined
  if (!line.forkedFrom && !line.isSidechain) to.header.sourceId ??= label(line.sessionId)
  to.thread.name ??= label(line.agentName)
  const event = record(payload.uiEvent)
  if (line.subtype === 'realtime_message') return
  if (line.type === 'assistant') {
    const usage = readUsage(line.usageMetadata)
    to.model = label(line.model) ?? to.model
    to.header.budget = count(line.contextWindowSize) || to.header.budget
    // A sub-agent's reply has a line for its text and one for each tool call.
    if (usage || !to.open) to.reply(parts, { usage }, id)
    else to.extend(parts)
  } else if (line.type !== 'system') to.say('user', parts, { id })
  else if (line.subtype === 'custom_title') to.header.name = str(payload.customTitle)
  // Other telemetry repeats the usage of replies, or reports ones that were not kept.
  else if (event['event.name'] === 'qwen-code.api_error')
    to.fail(str(event.error_message ?? event.error) ?? 'API error')
  else if (line.subtype === 'chat_compression' && payload.compressedHistory) {
    const summary = records(payload.compressedHistory).flatMap(({ role, parts }) =>
      splitResults({ role: role === 'model' ? 'assistant' : 'user', parts: readParts(parts) }),
    )
    to.compact({ id, summary, tokensBefore: count(record(payload.info).originalTokenCount) })
  }
}

/** Qwen Code's chats: lines linked as Claude Code's are, with Gemini's parts. */
export const qwenCode: Importer = {
  ...lineImporter({
    format: 'qwen-code',
    agent: 'Qwen Code',
    lacks: 'its system prompt, its tool definitions or the summariser’s usage',
    map,
    async subagents(file) {
      const { sessionId, isSidechain } = record(await firstObject(file))
      const files = isSidechain ? [] : await file.neighbours.under(`../subagents/${label(sessionId)}`)
      return files.filter(({ path }) => path.endsWith('.jsonl'))
    },
  }),
  detect: anyRecord(
    (line) => 'parentUuid' in line && (isRecord(line.systemPayload) || 'parts' in record(line.message)),
  ),
  copiesCalls: true,
  folders: ({ env, home }) => [
    {
      agent: 'Qwen Code',
      path: join(env.QWEN_RUNTIME_DIR || env.QWEN_HOME || join(home, '.qwen'), 'projects'),
      files: ['*/chats/**/*.jsonl', '*/subagents/*/agent-*.jsonl'],
    },
  ],
}
