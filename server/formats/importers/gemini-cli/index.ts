import { join } from 'node:path'
import { label, record, records, str, unread, type JsonRecord } from '../../chat/json'
import type { Importer, SourceFile, Ties, Warn } from '../../importer'
import { byName, nameFrom, stemOf } from '../../threads/naming'
import { companionObjects, firstObject, objectsIn, warnAbout, type ObjectRecord } from '../../threads/records'
import { writeThreads } from '../../threads/write'
import { Chat } from './chat'
import { ChatRecording } from './recording'

const NO_SYSTEM_PROMPT = 'Gemini CLI does not log its system prompt or its tool definitions.'
const SHRANK =
  'A prompt is less than half of the one before it, and the log does not say what left the context.'

const isRecording = (value: JsonRecord): boolean =>
  'sessionId' in value &&
  ('projectHash' in value || records(value.messages).some(({ type }) => type === 'gemini'))

/** Sub-agents are in a folder named after the session. */
async function companions(file: SourceFile): Promise<SourceFile[]> {
  const session = label(record(await firstObject(file)).sessionId)?.replace(/[^\w-]/g, '_')
  const files = session === undefined ? [] : await file.neighbours.under(session)
  return files.filter(({ path }) => /\.jsonl?(\.gz|\.zst)?$/.test(path))
}

/** A sub-agent's file does not name its session, but the call that started it names the sub-agent. */
async function ties(file: SourceFile): Promise<Ties | undefined> {
  let id: string | undefined
  const children = new Set<string>()
  for await (const { value } of companionObjects(file, () => undefined)) {
    id ??= label(value.sessionId)
    for (const message of [value, ...records(record(value.$set ?? value).messages)]) {
      for (const { agentId } of records(message.toolCalls))
        if (typeof agentId === 'string') children.add(agentId)
    }
  }
  return id === undefined ? undefined : { id, children: [...children] }
}

async function readChat(source: AsyncIterable<ObjectRecord>, warn: Warn): Promise<Chat> {
  const recording = new ChatRecording()
  for await (const entry of source) recording.add(entry, warn)
  return new Chat(recording)
}

/**
 * Gemini CLI's chat recordings: one JSON document, or a JSONL log of messages and updates.
 * The document forgets rewinds, and may forget compressions. Thoughts are digests, shorter than the reasoning billed.
 */
export const geminiCli: Importer = {
  format: 'gemini-cli',
  folders: ({ env, home }) => [
    {
      agent: 'Gemini CLI',
      path: join(env.GEMINI_CLI_HOME || home, '.gemini', 'tmp'),
      files: ['*/chats/**/*.{json,jsonl}'],
    },
  ],
  detect: ({ values }) => records(values).some((value) => isRecording(value) || value.type === 'gemini'),
  companions,
  copiesCalls: true,
  ties,
  async *read(file, { warn, companions: given }) {
    const main = await readChat(objectsIn(file, warn), warn)
    const chats = [main]
    for (const companion of byName(given ?? (await companions(file)))) {
      chats.push(await readChat(companionObjects(companion, warn), warnAbout(companion, warn)))
    }
    const agents = new Map(chats.flatMap((chat) => [...chat.agents]))
    for (const { thread, prompt } of chats.slice(1)) {
      thread.start = agents.get(thread.id)?.entry
      thread.name = agents.get(thread.id)?.name ?? prompt ?? 'Sub-agent'
    }
    const { meta } = main.recording
    const shrank = chats.some((chat) => chat.shrankUnseen)
    yield writeThreads(
      chats.map((chat) => chat.thread),
      {
        name: nameFrom(str(meta.summary)) ?? main.prompt ?? stemOf(file.path),
        format: 'gemini-cli',
        sourceId:
          label(meta.sessionId) && [meta.sessionId, meta.startTime].map(label).filter(Boolean).join('@'),
        fidelity: shrank ? 'partial' : 'rebuilt',
        caveats: [NO_SYSTEM_PROMPT, ...(shrank ? [SHRANK] : [])],
        agent: 'Gemini CLI',
        model: main.model,
        extra: unread(meta, ['sessionId', 'summary', 'lastUpdated']),
      },
    )
  },
}
