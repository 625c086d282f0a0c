import { join } from 'node:path'
import { textOf, toolResultOf, type Item } from '@/server/engine/log'
import { readContent } from '../../chat/content'
import { count, isRecord, label, record, str, timestamp, unread } from '../../chat/json'
import type { Importer } from '../../importer'
import { anyRecord, lineImporter, type LineMapping } from '../../transcripts/importers'
import { compactionText, piCall, piMessages } from './messages'
import { openclawStore } from './store'
import { endedIn, isOpenclaw, openclawTies } from './subagents'

const NO_PROMPT = 'This version of the agent does not log its system prompt or its tool definitions.'

/** See docs/session-format.md in Pi's package. `--mode json` has the same header, and a `message_end` for each message. */
const map: LineMapping = (to) => {
  const write = piMessages(to)
  /** The call that each entry with a result answers. */
  const results = new Map<unknown, unknown>()
  let [index, forkedAt] = [0, 0]
  to.caveats.set(NO_PROMPT, 'note')
  return (entry) => {
    const [id, message] = [label(entry.id), record(entry.message)]
    // Version 1 has no ids, and counts entries from its header.
    if (entry.type !== 'session')
      to.enter(id ?? index, entry.type === 'leaf' ? entry.targetId : entry.parentId)
    index++
    to.at(entry.timestamp ?? message.timestamp)
    to.origin = (timestamp(entry.timestamp) ?? Infinity) < forkedAt ? 'inherited' : undefined
    if (isOpenclaw(entry)) to.header.agent = 'OpenClaw'
    for (const child of to.header.agent ? endedIn(entry) : []) {
      const spawn = [...to.delegations.values()].find(({ result }) => result?.includes(`"${child.key}"`))
      if (spawn) to.delegations.set(child.id, spawn)
    }
    if (message.role === 'system') to.caveats.delete(NO_PROMPT)
    if (entry.usage)
      to.sideCall(entry.type === 'usage' ? (label(entry.kind) ?? 'Other') : 'Summariser', piCall(entry))
    switch (entry.type) {
      case 'session':
        // A fork opens with a copy of its parent's entries, which keep their times.
        if (entry.parentSession ?? entry.branchedFrom) forkedAt = timestamp(entry.timestamp) ?? 0
        to.startedBy = to.header.sourceId ??= id
        to.header.extra = unread({ cwd: entry.cwd, openedAt: timestamp(entry.timestamp) }, [])
        return
      case 'session_info':
        to.header.name = str(entry.name)
        return
      case 'model_change':
        to.model = label(entry.modelId)
        return
      case 'message':
      case 'message_end':
        if (message.role === 'toolResult') results.set(id, message.toolCallId)
        return write(message, id)
      case 'custom_message':
        return write({ ...entry, role: 'custom' }, id)
      case 'branch_summary':
        return write({ ...entry, role: 'branchSummary' }, id)
      case 'context_edit': {
        const target = results.get(entry.targetId) ?? entry.targetId
        const isTarget = (item: Item): boolean => (toolResultOf(item.parts)?.callId ?? item.id) === target
        if (entry.replacement == null)
          return to.compact({ id, cause: 'eviction', before: (all) => all.filter((item) => !isTarget(item)) })
        return to.mask(isTarget, textOf(readContent(record(entry.replacement).content ?? entry.replacement)))
      }
      case 'compaction':
        return to.compact({
          id,
          summary: compactionText(entry.summary),
          after: to.markOf(entry.firstKeptEntryId ?? entry.firstKeptEntryIndex),
          tokensBefore: count(entry.tokensBefore),
        })
      case 'compaction_end':
      case 'auto_compaction_end':
        if (!isRecord(entry.result)) return
        return to.compact({
          summary: compactionText(entry.result.summary),
          tokensBefore: count(entry.result.tokensBefore),
          uncertain: 'Pi’s JSON output does not say which messages a compaction kept. Its session file does.',
        })
    }
  }
}

/** The sessions of Pi, and of OpenClaw, which is built on it. */
export const pi: Importer = {
  ...lineImporter({ format: 'pi', agent: 'Pi', map }),
  detect: anyRecord(
    ({ type, id, cwd, version, parentId, message }) =>
      (type === 'session' && id != null && (cwd ?? version) != null) ||
      (type === 'message' && parentId !== undefined && 'stopReason' in record(message)),
  ),
  store: openclawStore,
  ties: openclawTies,
  copiesCalls: true,
  folders: ({ env, home }) => [
    {
      agent: 'Pi',
      path:
        env.PI_CODING_AGENT_SESSION_DIR ||
        join(env.PI_CODING_AGENT_DIR || join(home, '.pi', 'agent'), 'sessions'),
      files: ['{*,*/*}.jsonl'],
    },
    {
      agent: 'OpenClaw',
      path: join(env.OPENCLAW_STATE_DIR || join(home, '.openclaw'), 'agents'),
      // A session that was reset keeps its file under a longer name. A trajectory repeats a session.
      files: [
        '*/sessions/!(*.trajectory|*.checkpoint.*).jsonl{,.reset.*}',
        '*/agent/openclaw-agent.sqlite{,-wal}',
      ],
    },
  ],
}
