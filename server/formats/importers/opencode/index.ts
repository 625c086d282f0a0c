import { join } from 'node:path'
import { isRecord, label, record, records, str, timestamp, unread, type JsonRecord } from '../../chat/json'
import type { ItemDraft } from '../../chat/message'
import type { Importer } from '../../importer'
import { anyRecord, documentImporter, lineImporter, type LineMapping } from '../../transcripts/importers'
import type { Transcript } from '../../transcripts/transcript'
import { callOf, readPart, writeResult } from './parts'
import { opencodeStore } from './store'

const OPENCODE = { format: 'opencode', agent: 'OpenCode', lacks: 'its system prompt or its tool definitions' }

const errorText = (error: unknown): string =>
  str(record(record(error).data).message ?? record(error).name) ?? 'The request failed.'

/** Early versions have all the steps of a turn in one message. */
function stepsOf(parts: readonly JsonRecord[]): JsonRecord[][] {
  // Some exports have the parts of a message out of order.
  if (parts.filter(({ type }) => type === 'step-finish').length < 2) return [[...parts]]
  const steps: JsonRecord[][] = [[]]
  for (const part of parts) {
    if (part.type === 'step-start' && steps.at(-1)?.some(({ type }) => type === 'step-finish')) steps.push([])
    steps.at(-1)?.push(part)
  }
  return steps
}

function writeReply(to: Transcript, info: JsonRecord, parts: readonly JsonRecord[]): void {
  const steps = stepsOf(parts)
  for (const step of steps) {
    const [said, id] = [step.flatMap(readPart), label(info.id)]
    const isLast = step === steps.at(-1)
    const finish = step.find(({ type }) => type === 'step-finish')
    const tools = step.filter(({ type }) => type === 'tool')
    const call = {
      ...callOf(steps.length > 1 ? record(finish) : { ...finish, ...info }),
      model: label(info.modelID),
      time: step === steps[0] ? timestamp(record(info.time).created) : undefined,
    }
    // A message ends only after its tools, so the first of them tells when the model's reply did.
    to.at(record(record(tools[0]?.state).time).start ?? (isLast ? record(info.time).completed : undefined))
    // A reply that the user stopped is sent back. One that failed is not.
    const isKept =
      record(info.error).name === 'MessageAbortedError' && said.some(({ type }) => type !== 'reasoning')
    if (info.error && isLast && !isKept)
      return to.fail(errorText(info.error), { ...call, discarded: said.length > 0 ? said : undefined })
    // OpenCode writes a reply itself for a command or a task that the user ran.
    if (!call.usage && !step.some(({ type }) => type === 'step-start') && tools.length > 0)
      to.say('assistant', said, { id })
    else if (said.length > 0 || call.usage) to.reply(said, call, id)
    for (const tool of tools) writeResult(to, tool)
  }
}

/** An export, or a session from the store with its sub-agents as `children`. */
function writeSession({ info: session, messages, children }: JsonRecord, to: Transcript): void {
  const { id, title, directory, time, revert } = record(session)
  Object.assign(to.header, {
    sourceId: label(id),
    name: str(title)?.replace(/^(New|Child) session - \d.*/, ''),
    extra: unread({ cwd: directory, openedAt: record(time).created }, []),
  })
  let request: { readonly items: ItemDraft[]; readonly tail: unknown } | undefined
  for (const message of records(messages)) {
    const [info, parts] = [record(message.info), records(message.parts)]
    const compaction = parts.find(({ type }) => type === 'compaction')
    const item = { id: label(info.id), parts: parts.flatMap(readPart) }
    to.at(record(info.time).created).enter(info.id)
    if (compaction) request = { items: [{ ...item, role: 'user' }], tail: compaction }
    else if (info.role === 'user') to.say('user', item.parts, { id: item.id })
    else if (info.summary !== true) writeReply(to, info, parts)
    else if (!info.error && item.parts.length > 0) {
      to.sideCall('Summariser', { ...callOf(info), model: label(info.modelID) })
      const { tail_start_id: tail, auto } = record(request?.tail)
      to.at(record(info.time).completed).compact({
        summary: [...(request?.items ?? []), { ...item, role: 'assistant', tag: 'summary' }],
        after: to.markOf(tail),
        trigger: auto === undefined ? undefined : auto ? 'auto' : 'manual',
      })
    }
  }
  to.catchUp(Infinity)
  // Messages that were undone stay until the next prompt.
  to.rewind(to.markOf(record(revert).messageID))
  for (const child of records(children)) writeSession(child, to.lane(label(record(child.info).id) ?? ''))
}

/** The output of `opencode export`, and the sessions in OpenCode's database. */
export const opencode: Importer = {
  ...documentImporter({ ...OPENCODE, map: writeSession }),
  detect: anyRecord(
    ({ info, messages }) =>
      isRecord(info) && records(messages).some((message) => isRecord(message.info) && 'parts' in message),
  ),
  store: opencodeStore,
  copiesCalls: true,
  folders: ({ env, home }) => [
    {
      agent: 'OpenCode',
      path: join(env.XDG_DATA_HOME || join(home, '.local', 'share'), 'opencode'),
      files: ['opencode*.db{,-wal}'],
    },
  ],
}

const mapEvents: LineMapping = (to) => {
  let reply: Transcript['open']
  to.caveats.set(
    'The output of opencode run has no prompt, model or sub-agent. Use opencode export for those.',
    'gap',
  )
  return ({ type, timestamp: time, sessionID, part: fields, error }) => {
    const part = record(fields)
    to.at(time).header.sourceId ??= label(sessionID)
    if (type === 'error') to.fail(errorText(error))
    else if (type === 'step_start') reply = to.open = undefined
    else reply = to.extend(readPart(part), reply)
    if (type === 'step_finish' && reply) Object.assign(reply.call, callOf(part))
    if (part.type === 'tool') writeResult(to, part)
  }
}

/** The events that `opencode run --format json` prints. */
export const opencodeEvents: Importer = {
  ...lineImporter({ ...OPENCODE, map: mapEvents }),
  detect: anyRecord(
    ({ type, sessionID, part }) => type === 'step_start' && sessionID != null && isRecord(part),
  ),
}
