import { join } from 'node:path'
import { isRecord, record, records, type JsonRecord } from '../../chat/json'
import type { Importer } from '../../importer'
import { byLine } from '../../threads/by-line'
import { stemOf } from '../../threads/naming'
import { companionObjects } from '../../threads/records'
import { historyBases } from './history-base'
import { CodexRollout } from './rollout'

const LINE_TYPES: readonly unknown[] = [
  'session_meta',
  'response_item',
  'turn_context',
  'event_msg',
  'compacted',
]

const isBareMeta = (value: JsonRecord): boolean =>
  'id' in value &&
  'timestamp' in value &&
  'instructions' in value &&
  !('type' in value) &&
  !('object' in value)

/** The TypeScript CLI of early 2025 saved one document. */
const isDocument = (value: JsonRecord): boolean =>
  isBareMeta(record(value.session)) && Array.isArray(value.items)

/** A record as lines of today's form. Before version 0.32 there was no envelope. */
function linesOf(value: JsonRecord): JsonRecord[] | undefined {
  if (isRecord(value.payload)) return [value]
  if (isDocument(value))
    return [record(value.session), ...records(value.items)].flatMap((entry) => linesOf(entry) ?? [])
  if (isBareMeta(value)) return [{ type: 'session_meta', payload: value }]
  if ('record_type' in value) return []
  const isItem =
    (value.type ?? value.role) != null && !LINE_TYPES.includes(value.type) && !('timestamp' in value)
  return isItem ? [{ type: 'response_item', payload: value }] : undefined
}

/**
 * Codex's rollout files.
 * Each fork and sub-agent is a run of its own, so totals do not depend on the order of import. Results are logged whole,
 * though Codex may have shortened a long one for the model.
 */
export const codex: Importer = {
  format: 'codex',
  folders: ({ env, home }) => [
    {
      agent: 'Codex',
      path: env.CODEX_HOME || join(home, '.codex'),
      files: ['{sessions,archived_sessions}/**/rollout-*.{json,jsonl,jsonl.zst}'],
    },
  ],
  detect: ({ values }) =>
    records(values).some(
      (value) =>
        (LINE_TYPES.includes(value.type) && isRecord(value.payload)) ||
        value.record_type === 'state' ||
        isDocument(value) ||
        (isBareMeta(value) && records(values).some((other) => other.type === 'message')),
    ),
  companions: historyBases,
  copiesCalls: true,
  ...byLine(async (file, { warn }) => {
    const bases = await historyBases(file)
    const rollout = new CodexRollout(bases.length > 0)
    return {
      async add(value, line) {
        const lines = linesOf(value)
        if (!lines) warn('Skipped a line with no payload.', line)
        for (const entry of lines ?? []) rollout.add(entry)
        // They go after the fork's first line, which has its own id and system prompt.
        for (const base of bases.splice(0))
          for await (const copied of companionObjects(base, warn)) rollout.add(copied.value, true)
      },
      finish: (writer) => rollout.finish(stemOf(file.path), writer),
    }
  }),
}
