import { join } from 'node:path'
import type { CallDraft, Part } from '@/server/engine/log'
import { readContent, readToolCall, reasoning } from '../chat/content'
import { label, num, record, records, str, unread, type JsonRecord } from '../chat/json'
import { usageFrom } from '../chat/usage'
import type { Importer } from '../importer'
import { anyRecord, documentImporter } from '../transcripts/importers'
import type { Transcript } from '../transcripts/transcript'

/** The CLI notes OpenAI's usage on a reply. With Anthropic, whose cache writes it then has, the prompt leaves out the cache. */
function callOf(usage: JsonRecord): CallDraft {
  const details = record(usage.prompt_tokens_details ?? usage.promptTokensDetails)
  const [prompt, written] = [
    usage.prompt_tokens ?? usage.promptTokens,
    details.cache_write_tokens ?? details.cacheWriteTokens,
  ]
  const read = details.cache_read_tokens ?? details.cached_tokens ?? details.cachedTokens
  const output = usage.completion_tokens ?? usage.completionTokens
  return {
    model: label(usage.model),
    usage: usageFrom({ [written == null ? 'prompt' : 'uncached']: prompt, read, written, output }),
    cost: (num(usage.cost_cents) ?? 0) / 100 || undefined,
  }
}

const contentOf = (items: unknown): string[] => records(items).flatMap(({ content }) => str(content) ?? [])

/** See `ChatHistoryItem` in Continue's core/index.d.ts. */
function map({ sessionId, title, history, usage, workspaceDirectory }: JsonRecord, to: Transcript): void {
  Object.assign(to.header, {
    sourceId: label(sessionId),
    name: str(title)?.replace(/^(New|Untitled) Session$/, ''),
    cost: num(record(usage).totalCost) || undefined,
    extra: unread({ cwd: workspaceDirectory, usage }, []),
  })
  const answered = new Set<unknown>()
  let thoughts: Part[] = []
  for (const item of records(history)) {
    const message = record(item.message)
    const [said, summary] = [readContent(message.content), str(item.conversationSummary)]
    const states = records(item.toolCallStates ?? [item.toolCallState])
    if (message.role === 'thinking')
      thoughts.push(...reasoning(str(message.content), str(message.signature ?? message.redactedThinking)))
    else if (message.role === 'user') to.say('user', [...readContent(contentOf(item.contextItems)), ...said])
    // The CLI's own lines for the user have this role too, and are never sent.
    else if (message.role === 'system') continue
    else if (message.role === 'tool') {
      if (!answered.has(message.toolCallId))
        to.result({ callId: message.toolCallId, content: message.content })
    } else if (summary !== undefined && summary === message.content) {
      // The CLI saves a compacted session without the messages that it summarised.
      to.caveats.set('The session was compacted, and the messages before its summary are gone.', 'gap')
      to.say('assistant', said, { tag: 'summary' })
      continue
    } else {
      const calls = records(message.toolCalls ?? states.map(({ toolCall }) => toolCall)).map(readToolCall)
      const parts = [
        ...thoughts,
        ...reasoning(thoughts.length > 0 ? undefined : str(record(item.reasoning).text)),
        ...said,
        ...calls,
      ]
      to.model = label(records(item.promptLogs)[0]?.modelTitle) ?? to.model
      if (parts.length > 0) to.reply(parts, callOf(record(message.usage)))
      thoughts = []
      for (const { toolCallId: callId, output, status } of states.filter((state) => state.output)) {
        answered.add(callId)
        to.result({ callId, content: contentOf(output).join('\n\n'), isError: status === 'errored' })
      }
    }
    if (summary) to.compact({ summary: `Previous conversation summary:\n\n${summary}` })
  }
}

/** The sessions of Continue's CLI and of its editor extensions. */
export const continueDev: Importer = {
  ...documentImporter({
    format: 'continue',
    agent: 'Continue',
    lacks: 'its system prompt, its tool definitions or times',
    map,
  }),
  detect: anyRecord(
    ({ sessionId, history }) => sessionId != null && records(history).some((item) => 'contextItems' in item),
  ),
  folders: ({ env, home }) => [
    {
      agent: 'Continue',
      path: join(env.CONTINUE_GLOBAL_DIR || join(home, '.continue'), 'sessions'),
      files: ['*-*.json'],
    },
  ],
}
