import { join } from 'node:path'
import { readContent, readToolCall } from '../chat/content'
import { label, record, str, type JsonRecord } from '../chat/json'
import type { Importer } from '../importer'
import { firstObject } from '../threads/records'
import { anyRecord, lineImporter, type LineMapping } from '../transcripts/importers'

const map: LineMapping = (to) => {
  /** Where each message ended. */
  const ends = new Map<unknown, typeof to.mark>()
  return (line) => {
    // A session file has the message in a field. `droid exec -o stream-json` has its text on the line, and lines for tools.
    const message: JsonRecord = { content: line.text, ...line, ...record(line.message) }
    const id = label(line.id)
    to.at(line.timestamp)
    to.header.sourceId ??= label(line.type === 'session_start' ? id : (line.session_id ?? line.sessionId))
    to.model = label(message.modelId ?? message.model) ?? to.model
    switch (line.type) {
      case 'session_start':
        to.startedBy = label(line.callingToolUseId)
        to.header.name = str(
          line.sessionTitle === 'New Session' ? line.title : (line.sessionTitle ?? line.title),
        )
        return
      case 'message':
        if (message.visibility === 'user_only') return
        if (message.role === 'assistant') to.reply(readContent(message.content), {}, id)
        else to.say('user', readContent(message.content), { id })
        return ends.set(id, to.mark)
      case 'tool_call':
        return to.extend([
          readToolCall({ id: line.toolCallId ?? id, name: line.toolName, input: line.parameters }),
        ])
      case 'tool_result':
        return to.result({
          callId: line.toolCallId ?? id,
          content: line.value ?? line.error,
          isError: line.isError,
        })
      case 'compaction_state':
        // The summary stands for all up to its anchor. It can also open a new session, with nothing before it.
        if (ends.size === 0) return to.say('user', readContent(line.summaryText), { id, tag: 'summary' })
        return to.compact({
          id,
          cause: 'summary',
          summary: str(line.summaryText),
          after: ends.get(record(line.anchorMessage).id),
        })
    }
  }
}

/** Factory's Droid. A sub-agent has a session of its own, whose first line names its parent. */
export const droid: Importer = {
  ...lineImporter({
    format: 'droid',
    agent: 'Droid',
    lacks: 'its system prompt, its tool definitions or the usage of each call',
    map,
  }),
  detect: anyRecord(
    (line) =>
      (line.type === 'session_start' && 'id' in line && ('title' in line || 'owner' in line)) ||
      (line.type === 'message' &&
        'text' in line &&
        'role' in line &&
        ('session_id' in line || 'sessionId' in line)),
  ),
  async ties(file) {
    const first = await firstObject(file)
    const id = first?.type === 'session_start' ? label(first.id) : undefined
    return id === undefined ? undefined : { id, parent: label(first?.callingSessionId), children: [] }
  },
  copiesCalls: true,
  folders: ({ env, home }) => [
    {
      agent: 'Droid',
      path: join(env.FACTORY_HOME_OVERRIDE || home, '.factory', 'sessions'),
      files: ['{*,*/*}.jsonl'],
    },
  ],
}
