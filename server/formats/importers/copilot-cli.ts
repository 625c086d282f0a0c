import { join } from 'node:path'
import type { CallDraft } from '@/server/engine/log'
import { readContent, readToolCall, reasoning } from '../chat/content'
import { count, isRecord, label, record, records, str, unread, type JsonRecord } from '../chat/json'
import { usageFrom } from '../chat/usage'
import type { Importer } from '../importer'
import type { ThreadReply } from '../threads/thread'
import { anyRecord, lineImporter, type LineMapping } from '../transcripts/importers'
import type { Transcript, TranscriptMark } from '../transcripts/transcript'

const TRUNCATED =
  'The log says how many messages were dropped, and not which. Pleat drops the oldest after the task.'

function callOf(counts: JsonRecord): CallDraft {
  const {
    inputTokens: prompt,
    outputTokens: output,
    cacheReadTokens: read,
    cacheWriteTokens: written,
  } = counts
  return { model: label(counts.model), usage: usageFrom({ prompt, output, read, written }) }
}

/** One agent's events. Their types are in the Copilot SDK's generated/session-events.ts. */
function agentEvents(to: Transcript): (type: unknown, data: JsonRecord) => void {
  /** By the id of the API call, whose reply can come in several messages, before or after its usage. */
  const replies = new Map<unknown, ThreadReply>()
  const usages = new Map<unknown, CallDraft['usage']>()
  let compactionStart: TranscriptMark | undefined
  return (type, data) => {
    switch (type) {
      case 'system.message':
        return data.role === 'developer'
          ? to.say('system', readContent(data.content))
          : to.preamble({ system: str(data.content) })
      case 'user.message':
      case 'system.notification':
        return to.say('user', readContent(data.transformedContent ?? data.content))
      case 'assistant.message': {
        const parts = [
          ...reasoning(str(data.reasoningText), str(data.reasoningOpaque)),
          ...readContent(data.content),
          ...records(data.toolRequests).map((request) =>
            readToolCall({ ...request, id: request.toolCallId }),
          ),
        ]
        const earlier = data.chunkIndex ? replies.get(data.apiCallId) : undefined
        const reply = earlier
          ? to.extend(parts, earlier)
          : to.reply(parts, { model: label(data.model) }, label(data.messageId))
        reply.call.usage = usages.get(data.apiCallId) ?? callOf(data).usage ?? reply.call.usage
        return replies.set(data.apiCallId, reply)
      }
      // The first is only for a program that listens to the SDK. Later versions write the second to the log.
      case 'assistant.usage':
      case 'session.usage_record': {
        const counts = record(data.usage ?? data)
        if (counts.apiCallId == null) return
        const [reply, { usage }] = [replies.get(counts.apiCallId), callOf(counts)]
        if (reply) reply.call.usage = usage
        to.header.budget = count(counts.maxPromptTokens) || to.header.budget
        return usages.set(counts.apiCallId, usage)
      }
      case 'tool.execution_complete': {
        const content = record(data.result).content ?? record(data.error).message
        if (data.isUserRequested) return to.say('user', readContent(content))
        return to.result({ callId: data.toolCallId, content, isError: data.success === false })
      }
      case 'session.error':
        return to.fail(str(data.message) ?? 'Error')
      case 'session.compaction_start':
        // It runs in the background, and what comes meanwhile is kept.
        compactionStart = to.mark
        return
      case 'session.compaction_complete':
        if (data.success === false) return
        if (data.compactionTokensUsed) to.sideCall('Summariser', callOf(record(data.compactionTokensUsed)))
        to.header.budget = count(data.tokenLimit) || to.header.budget
        return to.compact({
          cause: 'summary',
          summary: str(data.summaryContent),
          after: compactionStart,
          trigger: label(data.trigger),
        })
      case 'session.truncation': {
        const dropped = count(data.messagesRemovedDuringTruncation) ?? 0
        return to.compact({ before: (all) => all.toSpliced(1, dropped), uncertain: TRUNCATED })
      }
      case 'session.context_cleared':
        return to.compact({})
      case 'session.snapshot_rewind':
        return to.rewind(to.markOf(data.upToEventId))
      case 'session.model_change':
        if (data.newModel !== 'auto') to.model = label(data.newModel)
    }
  }
}

const map: LineMapping = (main) => {
  const agents = new Map<Transcript, ReturnType<typeof agentEvents>>()
  /** The tool call that started each sub-agent, by the sub-agent's id. */
  const calls = new Map<unknown, string | undefined>()
  return ({ type, id, agentId, timestamp, data: fields }) => {
    const data = record(fields)
    if (type === 'subagent.started') {
      calls.set(agentId ?? data.toolCallId, label(data.toolCallId))
      return main.lane(label(data.toolCallId) ?? '', label(data.agentDisplayName))
    }
    if (type === 'session.start') {
      main.header.sourceId ??= label(data.sessionId)
      main.model = label(data.selectedModel)
    }
    if (type === 'session.title_changed') main.header.name = str(data.title)
    if (type === 'session.shutdown') main.header.extra = unread({ modelMetrics: data.modelMetrics }, [])
    const key = calls.get(agentId) ?? label(data.parentToolCallId ?? agentId)
    const to = key === undefined ? main : main.lane(key)
    const write = agents.get(to) ?? agentEvents(to)
    agents.set(to, write)
    to.at(timestamp).enter(id)
    write(type, data)
  }
}

/** GitHub Copilot CLI's `events.jsonl`, and the output of `--output-format json`. */
export const copilotCli: Importer = {
  ...lineImporter({
    format: 'copilot-cli',
    agent: 'Copilot CLI',
    lacks: 'its tool definitions, or in earlier versions the size of each prompt',
    map,
  }),
  detect: anyRecord(
    ({ type, data, id }) =>
      /^(session\.(start|tools_updated|mcp_servers_loaded)|(user|assistant)\.message)$/.test(
        str(type) ?? '',
      ) &&
      isRecord(data) &&
      id != null,
  ),
  folders: ({ env, home }) => [
    {
      agent: 'Copilot CLI',
      path: join(env.COPILOT_HOME || join(home, '.copilot'), 'session-state'),
      files: ['*/events.jsonl', '*.jsonl'],
    },
  ],
}
