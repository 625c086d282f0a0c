import { join, posix } from 'node:path'
import { count, label, record, records, sourceText, str, type JsonRecord } from '../../chat/json'
import { splitResults } from '../../chat/message'
import type { Importer, SourceFile, UserAccount, Warn } from '../../importer'
import { stemOf } from '../../threads/naming'
import { companionObjects, objectsIn, type ObjectRecord } from '../../threads/records'
import { finishRun } from '../../transcripts/finish'
import { anyRecord } from '../../transcripts/importers'
import { Transcript } from '../../transcripts/transcript'
import { partsOf, writeMessage } from './messages'
import { writeTask } from './task'

const CLINE = { format: 'cline', agent: 'Cline', lacks: 'its tool definitions' }
const LAST_ONLY = 'Cline keeps only its latest compaction.'

const isSession = (value: JsonRecord): boolean =>
  'sessionId' in value && 'updated_at' in value && Array.isArray(value.messages)

/** The CLI's session: see docs/messages-contract-v1.md in Cline's SDK. A compaction is the context for the first so many messages. */
function writeSession(session: JsonRecord, compaction: JsonRecord, to: Transcript): void {
  to.header.sourceId = label(session.sessionId)
  to.preamble({ system: str(session.system_prompt) })
  records(session.messages).forEach((message, index) => {
    writeMessage(to.at(message.ts), message)
    if (index + 1 !== count(compaction.source_message_count)) return
    const summary = records(compaction.messages).flatMap((each) =>
      splitResults({ role: each.role === 'assistant' ? 'assistant' : 'user', parts: partsOf(each) }),
    )
    to.compact({ summary, uncertain: LAST_ONLY })
  })
}

/** The chat panel of a task. Or a session's compaction and its sub-agents, in the folder that is named after it. */
async function companions({ path, neighbours }: SourceFile): Promise<SourceFile[]> {
  const name = posix.basename(path)
  if (name === 'api_conversation_history.json')
    return [await neighbours.file('ui_messages.json')].flatMap((file) => file ?? [])
  if (name !== `${posix.basename(posix.dirname(path))}.messages.json`) return []
  return (await neighbours.beside()).filter(
    (file) => file.path !== path && /\.(messages|compaction)\.json$/.test(file.path),
  )
}

async function all(source: AsyncIterable<ObjectRecord>): Promise<JsonRecord[]> {
  const values = []
  for await (const { value } of source) values.push(value)
  return values
}

async function readOthers(files: readonly SourceFile[], warn: Warn): Promise<JsonRecord[]> {
  return (await Promise.all(files.map((file) => all(companionObjects(file, warn))))).flat()
}

/** Where editors keep their extensions' data. */
function editorFolders({ env, home, platform }: UserAccount, extension: string): string[] {
  const settings = {
    win32: env.APPDATA || join(home, 'AppData', 'Roaming'),
    darwin: join(home, 'Library', 'Application Support'),
  }[platform as string]
  const root = settings ?? (env.XDG_CONFIG_HOME || join(home, '.config'))
  // A `join` of nothing but variables would have the web app's bundler trace the whole project.
  const editors = ['Code', 'Code - Insiders', 'VSCodium', 'Cursor', 'Windsurf'].map(
    (editor) => `${root}/${editor}`,
  )
  return [...editors, `${home}/.vscode-server/data`].map(
    (editor) => `${editor}/User/globalStorage/${extension}`,
  )
}

/** The tasks of Cline and of Roo Code, which began as a fork of it, and the sessions of Cline's CLI. */
export const cline: Importer = {
  format: 'cline',
  detect: anyRecord(
    (value) =>
      isSession(value) ||
      (value.role === 'user' &&
        records(value.content).some((block) => sourceText(block.text).startsWith('<environment_details>'))) ||
      (value.role === 'assistant' && 'providerId' in record(value.modelInfo)),
  ),
  companions,
  async *read(file, { warn, companions: given }) {
    const values = await all(objectsIn(file, warn))
    const others = await readOthers(given ?? (await companions(file)), warn)
    const sessions = values.filter(isSession)
    for (const session of sessions.length > 0 ? sessions : [undefined]) {
      const to = new Transcript()
      if (session) writeSession(session, record(others.find((other) => 'source_message_count' in other)), to)
      else writeTask(values, others, to)
      others
        .filter(isSession)
        .forEach((other, index) => writeSession(other, {}, to.lane(`${label(other.sessionId)}:${index}`)))
      yield finishRun(
        to,
        session ? CLINE : { ...CLINE, lacks: 'its system prompt or its tool definitions' },
        stemOf(file.path),
      )
    }
  },
  folders(account) {
    const { env, home } = account
    const tasks = 'tasks/*/{api_conversation_history,ui_messages}.json'
    const data = env.CLINE_DATA_DIR || join(env.CLINE_DIR || join(home, '.cline'), 'data')
    return [
      { agent: 'Cline', path: data, files: [tasks, 'sessions/*/*.{messages,compaction}.json'] },
      ...editorFolders(account, 'saoudrizwan.claude-dev').map((path) => ({
        agent: 'Cline',
        path,
        files: [tasks],
      })),
      ...editorFolders(account, 'rooveterinaryinc.roo-cline').map((path) => ({
        agent: 'Roo Code',
        path,
        files: [tasks],
      })),
    ]
  },
}
