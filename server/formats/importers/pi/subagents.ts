import { textOf } from '@/server/engine/log'
import { readContent } from '../../chat/content'
import { label, record, str, type JsonRecord } from '../../chat/json'
import type { SourceFile, Ties } from '../../importer'
import { companionObjects } from '../../threads/records'

/*
 * OpenClaw gives each sub-agent a session of its own, which does not name its parent. The result of `sessions_spawn` has
 * only the child's key. The child's session id comes later, in the notice that the parent gets when the child has ended.
 */

const ENDED =
  /^\[Internal task completion event\]\nsource: subagent\nsession_key: (\S+)\nsession_id: (\S+)$/gm
/** OpenClaw shows itself within so many entries. Pi has no sub-agents, so its sessions are read no further. */
const OPENING = 10

export const isOpenclaw = (entry: JsonRecord): boolean =>
  /openclaw/.test(str(entry.cwd ?? entry.customType) ?? '') || entry.customType === 'model-snapshot'

/** The sub-agents whose end an entry announces. */
export function endedIn(entry: JsonRecord): { key: string; id: string }[] {
  const { role, content } =
    entry.type === 'custom_message' ? { role: 'custom', content: entry.content } : record(entry.message)
  if (role !== 'user' && role !== 'custom') return []
  return [...textOf(readContent(content)).matchAll(ENDED)].map(([, key = '', id = '']) => ({ key, id }))
}

export async function openclawTies(file: SourceFile): Promise<Ties | undefined> {
  const children = new Set<string>()
  let id: string | undefined
  let [count, isOwn] = [0, false]
  for await (const { value: entry } of companionObjects(file, () => undefined)) {
    isOwn ||= isOpenclaw(entry)
    if (!isOwn && ++count === OPENING) break
    if (entry.type === 'session') id ??= label(entry.id)
    for (const child of endedIn(entry)) children.add(child.id)
  }
  return isOwn && id !== undefined ? { id, children: [...children] } : undefined
}
