import { join } from 'node:path'
import { isRecord, label, record, str, type JsonRecord } from '../../chat/json'
import type { Importer, SourceFile, Ties } from '../../importer'
import { byLine } from '../../threads/by-line'
import { stemOf } from '../../threads/naming'
import { companionObjects } from '../../threads/records'
import { Session, SIDE_CALLS } from './session'

/** Lines that can fill the start of a file before any message does, each with a field that it has. */
const BOOKKEEPING = new Map<unknown, string>([
  ['summary', 'leafUuid'],
  ['file-history-snapshot', 'snapshot'],
  ['queue-operation', 'operation'],
])

function isLine(line: JsonRecord): boolean {
  if ((BOOKKEEPING.get(line.type) ?? '') in line) return true
  if ('parentUuid' in line && 'uuid' in line) return !('parts' in record(line.message))
  if (line.subtype === 'init') return 'session_id' in line
  const inSession = 'sessionId' in line || 'session_id' in line || 'uuid' in line
  return (line.type === 'user' || line.type === 'assistant') && inSession && 'content' in record(line.message)
}

/** Until 2.1.2 a sub-agent's file lay beside the session's, and only the result of its call names it. */
const SIBLING_VERSIONS = /^2\.(0\.|1\.[01]$)/

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/

async function companions(file: SourceFile): Promise<SourceFile[]> {
  const stem = stemOf(file.path)
  const folders = new Set([stem])
  const siblings = new Set<string>()
  let isAlone: boolean | undefined
  for await (const { value: line } of companionObjects(file, () => undefined)) {
    const version = str(line.version)
    if (version === undefined) continue
    if (line.isSidechain === true && line.agentId !== undefined) break
    const session = label(line.sessionId) ?? stem
    // Lines copied from an earlier session keep its id, and its sub-agents belong to its own file.
    if (UUID.test(stem) && session !== stem) continue
    folders.add(session)
    if (!SIBLING_VERSIONS.test(version)) break
    // The rest of the file could only name sub-agents' files beside it.
    isAlone ??= UUID.test(stem) && (await file.neighbours.lacksNames?.('agent-')) === true
    if (isAlone) break
    const agent = label(record(line.toolUseResult).agentId)
    if (agent !== undefined) siblings.add(`agent-${agent}.jsonl`)
  }
  const found = await Promise.all([
    ...[...folders].map((folder) => file.neighbours.under(`${folder}/subagents`)),
    ...[...siblings].map(async (name) => (await file.neighbours.file(name)) ?? []),
  ])
  const isPart = (path: string): boolean =>
    stemOf(path).startsWith('agent-') || path.includes(`/subagents/${SIDE_CALLS}/`)
  return found.flat().filter(({ path }) => path !== file.path && isPart(path))
}

/** Each line of a sub-agent's file has its session's id. */
async function ties(file: SourceFile): Promise<Ties | undefined> {
  const stem = stemOf(file.path)
  let id: string | undefined
  for await (const { value: line } of companionObjects(file, () => undefined)) {
    const [session, agent] = [label(line.sessionId), label(line.agentId)]
    if (session === undefined || line.uuid === undefined) continue
    if (id === undefined && line.isSidechain === true && agent !== undefined)
      return { id: `${session}/${agent}`, parent: session }
    id = session
    if (!UUID.test(stem) || session === stem) break
  }
  return id === undefined ? undefined : { id }
}

/** Claude Code's session files, and its `--output-format stream-json`. */
export const claudeCode: Importer = {
  format: 'claude-code',
  folders: ({ env, home }) => [
    {
      agent: 'Claude Code',
      path: join(env.CLAUDE_CONFIG_DIR || join(home, '.claude'), 'projects'),
      files: ['*/*.jsonl', '*/*/subagents/**/*.{jsonl,meta.json}'],
    },
  ],
  detect: ({ values }) => values.filter(isRecord).some(isLine),
  companions,
  ties,
  copiesCalls: true,
  ...byLine((file, { warn }) => {
    const session = new Session()
    return {
      add: (value, line) => session.add(value, '', warn, line),
      companion({ path }, warnOfIt) {
        const stem = stemOf(path)
        if (stem.endsWith('.meta')) return undefined
        return (value, line) => session.add({ ...value, isSidechain: true }, `/${stem}`, warnOfIt, line)
      },
      finish: (writer) => session.finish(stemOf(file.path), writer),
      get isSpent() {
        return session.isSpent
      },
    }
  }, companions),
}
