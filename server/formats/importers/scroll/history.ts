import { LogBuilder, toolCallsOf, type Log, type Part } from '@/server/engine/log'
import { readContent, readResultContent, reasoning } from '../../chat/content'
import {
  defined,
  isRecord,
  label,
  parsed,
  record,
  records,
  str,
  timestamp,
  unread,
  type JsonRecord,
} from '../../chat/json'
import { readMessage, readRole } from '../../chat/message'
import type { SessionStore } from '../../importer'
import { columnsOf, rowsOf, stampsOf } from '../../store/rows'

const UNKNOWN_EVICTIONS =
  'The database stores no ops: what was aged or evicted is unknown, so every context is shown whole. It has no system prompt or usage.'
const JOINED_STEPS =
  'QwenPaw stores a whole turn as one row. It is split into calls where text follows a tool call, so tool calls in a row count as one call.'
/** Rows that only repeat or index others. */
const DERIVED = ['tool_call', 'turn_record', 'session_record']
/** Scroll's evaluations load earlier conversations under this run id. */
const SEED_RUN = 'seed'

/** AgentScope's block for any media. */
function asBlock(block: JsonRecord): JsonRecord {
  return block.type === 'data' && str(record(block.source).media_type)?.startsWith('image/')
    ? { ...block, type: 'image' }
    : block
}

/** `blocks` holds one OpenAI message in Scroll, and AgentScope's blocks in QwenPaw and in Scroll's first versions. */
function partsOf(row: JsonRecord): Part[] {
  const blocks = records(parsed(row.blocks))
  const parts = blocks.flatMap((block) =>
    'role' in block ? readMessage(block).flatMap((item) => item.parts) : readContent(asBlock(block)),
  )
  const thoughts = parts.some(({ type }) => type === 'reasoning')
    ? []
    : reasoning(str(record(parsed(row.metadata)).reasoning))
  return [...thoughts, ...(blocks.length > 0 ? parts : readContent(row.content))]
}

function repliesIn(parts: readonly Part[]): Part[][] {
  const replies: Part[][] = [[]]
  parts.forEach((part, index) => {
    if (part.type !== 'tool_call' && parts[index - 1]?.type === 'tool_call') replies.push([])
    replies.at(-1)?.push(part)
  })
  return replies
}

/** The text of a run refers to rows by `seq`, so each event keeps it. */
function baseOf(row: JsonRecord): {
  id: string
  time?: number | undefined
  extra?: JsonRecord | undefined
  origin?: 'inherited' | undefined
} {
  const metadata = unread(record(parsed(row.metadata)), ['reasoning', 'step_index'])
  const extra = unread({ seq: row.seq, headline: row.headline, metadata }, [])
  return defined({
    id: `seq:${label(row.seq)}`,
    time: timestamp(row.created_at),
    extra,
    origin: row.run_id === SEED_RUN ? 'inherited' : undefined,
  })
}

function writeResult(log: LogBuilder, row: JsonRecord): void {
  const isError = /error|denied/.test(str(row.tool_state) ?? '') || undefined
  const result = defined({
    type: 'tool_result' as const,
    callId: label(row.tool_call_id),
    name: label(row.name),
    content: readResultContent(row.content),
    isError,
  })
  log.main.message({ ...baseOf(row), role: 'tool', parts: [result] })
}

/** Writes a model's row and the results that follow it, each after the reply that asked for it. */
function writeTurn(log: LogBuilder, row: JsonRecord, results: readonly JsonRecord[]): void {
  const base = baseOf(row)
  const waiting = new Map<unknown, JsonRecord>(results.map((result) => [result.tool_call_id, result]))
  const written = new Set<JsonRecord>()
  for (const parts of repliesIn(partsOf(row))) {
    log.main.reply(defined({ time: base.time, origin: base.origin }), { ...base, parts })
    for (const result of toolCallsOf(parts)
      .map(({ id }) => waiting.get(id))
      .filter(isRecord)) {
      if (!written.has(result)) writeResult(log, result)
      written.add(result)
    }
  }
  for (const result of results) if (!written.has(result)) writeResult(log, result)
}

function readSession(all: readonly JsonRecord[]): Log {
  const log = new LogBuilder()
  const rows = all.filter(({ kind }) => !DERIVED.includes(str(kind) ?? ''))
  for (let index = 0; index < rows.length;) {
    const row = record(rows[index++])
    if (row.kind === 'model_turn') {
      const start = index
      while (rows[index]?.kind === 'tool_result') index++
      writeTurn(log, row, rows.slice(start, index))
    } else if (row.kind === 'tool_result') writeResult(log, row)
    else {
      const role = readRole(row.role) ?? 'user'
      log.main.message({ ...baseOf(row), role: role === 'tool' ? 'user' : role, parts: partsOf(row) })
    }
  }
  const first = record(all[0])
  const isQwenPaw = 'agent_id' in first
  const session = label(first.session_id) ?? 'session'
  return log.finish(
    defined({
      name: session,
      format: 'scroll',
      sourceId: session,
      fidelity: 'partial',
      caveats: isQwenPaw ? [UNKNOWN_EVICTIONS, JOINED_STEPS] : [UNKNOWN_EVICTIONS],
      task: label(first.task_id),
      agent: isQwenPaw ? 'qwenpaw' : 'scroll',
      extra: unread({ run_id: first.run_id, agent_id: first.agent_id }, []),
    }),
  )
}

const TABLE = 'conversation_history'

/** The history database of Scroll or QwenPaw. A session is taken out as one record, with its rows under the table's name. */
export const scrollStore: SessionStore = {
  tables: [`${TABLE}.blocks`],
  // A row can be rewritten in place, so its length is in the stamp.
  list: (query) =>
    stampsOf(
      query,
      'session_id',
      "count(*) || ' ' || max(seq) || ' ' || total(length(blocks)) || ' ' || total(length(content))",
      `${TABLE} GROUP BY session_id`,
    ),
  extract: (query, id) => [
    { [TABLE]: rowsOf(query, TABLE, columnsOf(query, TABLE), 'WHERE session_id = ? ORDER BY seq', id) },
  ],
}

export const isHistory = (value: unknown): boolean =>
  records(record(value)[TABLE]).some((row) => 'seq' in row && 'blocks' in row)

export const readHistory = (value: unknown): Log => readSession(records(record(value)[TABLE]))
