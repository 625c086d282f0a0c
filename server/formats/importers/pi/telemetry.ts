import { label, records, str, type JsonRecord } from '../../chat/json'
import type { Importer } from '../../importer'
import { anyRecord, lineImporter, type LineMapping } from '../../transcripts/importers'
import type { Transcript } from '../../transcripts/transcript'
import { compactionText, piMessages } from './messages'

const SNAPSHOTS_ONLY =
  'The plug-in logs messages only as a turn starts or ends, so the last turn of an agent may be missing.'

const keyOf = ({ role, timestamp, toolCallId, responseId }: JsonRecord): string =>
  JSON.stringify([role, timestamp, toolCallId, responseId])

/** Each snapshot is an agent's whole context, so only what is new in it is written. */
function snapshots(to: Transcript): (messages: JsonRecord[]) => void {
  const write = piMessages(to)
  let opening: string | undefined
  return (messages) => {
    const [first] = messages
    if (!first) return
    if (opening !== undefined && opening !== keyOf(first)) {
      const after = messages.map((message) => to.markOf(keyOf(message))).find(Boolean)
      const isSummary = first.role === 'compactionSummary'
      to.at(first.timestamp).compact({
        summary: isSummary ? compactionText(first.summary) : undefined,
        after,
      })
      if (isSummary) to.enter(keyOf(first))
    }
    opening = keyOf(first)
    for (const message of messages) {
      if (to.markOf(keyOf(message))) continue
      to.at(message.timestamp).enter(keyOf(message))
      write(message)
    }
  }
}

const map: LineMapping = (main) => {
  const agents = new Map<string, ReturnType<typeof snapshots>>()
  let mainKey: string | undefined
  main.caveats.set(SNAPSHOTS_ONLY, 'gap')
  return ({ type, sessionKey, messages }) => {
    const key = label(sessionKey) ?? ''
    if (!str(type)?.startsWith('agent.') || records(messages).length === 0) return
    if (!key.includes(':subagent:')) mainKey ??= key
    const write =
      agents.get(key) ?? snapshots(key === mainKey ? main : main.lane(key.replace(/^.*:subagent:/, '')))
    agents.set(key, write)
    write(records(messages))
  }
}

/** The events of OpenClaw's telemetry plug-in. Each session key is a lane of one run. */
export const openclawTelemetry: Importer = {
  ...lineImporter({
    format: 'openclaw-telemetry',
    agent: 'OpenClaw',
    lacks: 'its system prompt or its tool definitions',
    map,
  }),
  detect: anyRecord(
    ({ type, sessionKey }) => /^(agent|tool)\.(start|end)$/.test(str(type) ?? '') && sessionKey != null,
  ),
}
