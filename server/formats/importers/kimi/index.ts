import { join, posix } from 'node:path'
import type { CallDraft } from '@/server/engine/log'
import { readContent, readToolCall } from '../../chat/content'
import { count, label, record, records, str, type JsonRecord } from '../../chat/json'
import { readTools } from '../../chat/tools'
import { usageFrom } from '../../chat/usage'
import type { Importer } from '../../importer'
import type { ThreadReply } from '../../threads/thread'
import { anyRecord, lineImporter, type LineMapping } from '../../transcripts/importers'
import type { Transcript, TranscriptMark } from '../../transcripts/transcript'
import { contextLines } from './context'

const SHORTENED =
  'Kimi kept only the start and the end of the user’s messages. Pleat shows those that it kept whole.'

function usageOf(usage: unknown): CallDraft['usage'] {
  const { inputOther, inputCacheRead, inputCacheCreation, output } = record(usage)
  return usageFrom({ uncached: inputOther, read: inputCacheRead, written: inputCacheCreation, output })
}

/** What the user typed, and not a reminder or a notice. Only these count for an undo, or outlive a compaction. */
const isTyped = ({ kind = 'user', trigger }: JsonRecord): boolean =>
  kind === 'user' || trigger === 'user-slash'

/** A step's pieces come one by one, and its first results can come before its last tool call. */
function steps(to: Transcript): (event: JsonRecord) => void {
  let reply: ThreadReply | undefined
  return (event) => {
    const { output, isError } = record(event.result)
    if (event.type === 'step.begin') reply = to.open = undefined
    else if (event.type === 'content.part') reply = to.extend(readContent(event.part), reply)
    else if (event.type === 'tool.call')
      reply = to.extend([readToolCall({ ...event, id: event.toolCallId })], reply)
    else if (event.type === 'tool.result') to.result({ callId: event.toolCallId, content: output, isError })
    else if (event.type === 'step.end' && (reply ?? event.usage))
      Object.assign(to.extend([], reply).call, { id: label(event.messageId), usage: usageOf(event.usage) })
  }
}

/** The records are in Kimi Code's agent/records/types.ts, and what they do in agent/context/index.ts. */
const map: LineMapping = (to) => {
  const [step, older] = [steps(to), contextLines(to)]
  const prompts: (TranscriptMark & { readonly id: string })[] = []
  let request: unknown
  return (line) => {
    to.at(line.time)
    switch (line.type) {
      case undefined:
        return older(line)
      case 'metadata':
        // The log has no id but the millisecond in which it began.
        to.header.sourceId ??= label(line.created_at)
        return
      case 'config.update':
      case 'profile.bind':
        return to.preamble({ system: str(line.systemPrompt) })
      case 'llm.tools_snapshot':
        return to.preamble({ tools: readTools(line.tools) })
      case 'llm.request':
        request = line.kind
        to.model = label(line.model) ?? to.model
        return
      case 'usage.record':
        // For a step, it repeats the usage.
        return request === 'compaction'
          ? to.sideCall('Summariser', { usage: usageOf(line.usage) })
          : undefined
      case 'context.append_loop_event':
        return step(record(line.event))
      case 'context.append_message': {
        const { role, content, toolCalls, toolCallId, isError, origin } = record(line.message)
        if (role === 'tool') return to.result({ callId: toolCallId, content, isError })
        const id = role === 'user' && isTyped(record(origin)) ? `prompt:${to.mark.position}` : undefined
        if (id) prompts.push({ ...to.mark, id })
        const parts = [...readContent(content), ...records(toolCalls).map(readToolCall)]
        return to.say(role === 'assistant' || role === 'system' ? role : 'user', parts, { id })
      }
      case 'context.undo':
        return to.rewind(prompts.splice(Math.max(0, prompts.length - (count(line.count) ?? 0)))[0])
      case 'context.clear':
        return to.compact({})
      case 'context.apply_compaction': {
        const [kept, head = 0] = [count(line.keptUserMessageCount), count(line.keptHeadUserMessageCount)]
        const op = {
          summary: str(line.contextSummary ?? line.summary),
          tokensBefore: count(line.tokensBefore),
        }
        // Early versions kept the latest messages of every kind.
        if (kept === undefined)
          return to.compact({ ...op, after: (all) => all.slice(count(line.compactedCount)) })
        return to.compact({
          ...op,
          uncertain: head > 0 ? SHORTENED : undefined,
          before: (all) =>
            all
              .filter(({ id }) => id.startsWith('prompt:'))
              .filter((_, index, typed) => index < head || index >= typed.length - (kept - head)),
        })
      }
    }
  }
}

/** Kimi Code's `agents/main/wire.jsonl`, with a folder beside it for each sub-agent, and Kimi CLI's `context.jsonl`. */
export const kimi: Importer = {
  ...lineImporter({
    format: 'kimi',
    agent: 'Kimi',
    map,
    subagents: async ({ path, neighbours }) =>
      path.endsWith('agents/main/wire.jsonl')
        ? (await neighbours.under('..')).filter(
            (other) => other.path !== path && other.path.endsWith('/wire.jsonl'),
          )
        : [],
    keyOf: ({ path }) => posix.basename(posix.dirname(path)),
  }),
  detect: anyRecord(
    ({ type, role }) =>
      type === 'context.append_message' || /^_(checkpoint|usage|system_prompt)$/.test(str(role) ?? ''),
  ),
  copiesCalls: true,
  folders: ({ env, home }) => [
    {
      agent: 'Kimi Code',
      path: join(env.KIMI_CODE_HOME || join(home, '.kimi-code'), 'sessions'),
      files: ['*/*/agents/*/wire.jsonl'],
    },
    {
      agent: 'Kimi CLI',
      path: join(env.KIMI_SHARE_DIR || join(home, '.kimi'), 'sessions'),
      files: ['*/*/context*.jsonl'],
    },
  ],
}
