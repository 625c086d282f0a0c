import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { record, records, str } from './chat/json'
import type { FileSample } from './importer'
import { anyRecord } from './transcripts/importers'

const hasTables =
  (...names: string[]) =>
  ({ tables = [] }: FileSample): boolean =>
    names.every((name) => tables.includes(name))

const CURSOR = 'Import the .jsonl transcripts under ~/.cursor/projects instead.'

/** Files of known producers that Pleat does not read: what each is, how it is told, and what to give Pleat instead. */
const REFUSALS: readonly (readonly [
  what: string,
  tells: (sample: FileSample) => boolean,
  instead: string,
])[] = [
  ['the database of Cursor’s editor', hasTables('cursorDiskKV'), CURSOR],
  ['the database of Cursor’s CLI', hasTables('blobs', 'meta'), CURSOR],
  [
    'a plain-text transcript of Cursor',
    ({ head, values }) => values.length === 0 && /^user:\s+<user_query>/.test(legacyHookDecode(head)),
    'Later versions write .jsonl transcripts, which Pleat reads.',
  ],
  [
    'Copilot CLI’s index of its sessions',
    hasTables('sessions', 'turns', 'checkpoints'),
    'Import ~/.copilot/session-state instead.',
  ],
  [
    'a chat of Copilot in VS Code',
    anyRecord((value) => 'responderUsername' in record(value.v ?? value)),
    'Have Copilot export OpenTelemetry with its content, and import that.',
  ],
  [
    'the chat panel of Cline or Roo Code',
    anyRecord(({ ts, type, say }) => ts != null && type === 'say' && say != null),
    'Import the task’s folder, which also has api_conversation_history.json.',
  ],
  [
    'a piece of a session from OpenCode’s earlier storage folder',
    anyRecord(
      ({ id, sessionID, projectID }) =>
        /^(ses|msg|prt)_/.test(str(id) ?? '') && (sessionID ?? projectID) != null,
    ),
    'Import opencode.db, or the output of "opencode export".',
  ],
  [
    'the wire log of Kimi CLI',
    anyRecord(({ message }) => record(message).type === 'TurnBegin'),
    'Import the context.jsonl beside it instead.',
  ],
  [
    'the output of "codex exec --json" before version 0.44',
    anyRecord(({ id, msg }) => id != null && record(msg).type === 'task_started'),
    'Import its rollout from ~/.codex/sessions instead.',
  ],
  [
    'a message history of Pydantic AI',
    anyRecord(({ kind, parts }) => kind === 'request' && records(parts).some((part) => 'part_kind' in part)),
    'Turn on its instrumentation, and import the OpenTelemetry traces.',
  ],
]

/** Why a file of a known producer is not read. Undefined for any other file. */
export function refusalOf(sample: FileSample): string | undefined {
  const [what, , instead] = REFUSALS.find(([, tells]) => tells(sample)) ?? []
  return what && `It is ${what}, which Pleat does not read. ${instead}`
}
