import { soughtPattern } from '@/server/common/literal'
import { numbering, textOf, type EntryNumber, type Numbered } from '@/server/engine/log'
import { loadLog } from '@/server/store/log-contents'
import type { Store } from '@/server/store/store'
import { contentsOf, type EventContent } from './contents'

export interface Hit {
  readonly number: EntryNumber
  readonly count: number
  readonly onlyInReasoning: boolean
}

function textsOf(entry: Numbered): (string | undefined)[] {
  if ('parts' in entry) return [textOf(entry.parts)]
  if (entry.kind === 'mask') return [entry.stub]
  if (entry.kind === 'preamble') return [entry.system, entry.tools && JSON.stringify(entry.tools)]
  if (entry.kind !== 'call') return []
  return [entry.error, textOf(entry.discarded ?? []), ...(entry.transient ?? []).map(({ text }) => text)]
}

/** The numbers whose text holds the query, with how often it does. */
export async function findInRun(store: Store, id: string, query: string): Promise<Hit[]> {
  const log = await loadLog(store, id)
  if (query === '') return []
  const pattern = soughtPattern(query)
  return numbering(log).flatMap((entry, number) => {
    let count = 0
    for (const text of textsOf(entry)) while (text !== undefined && pattern.test(text)) count++
    if (count === 0) return []
    const thinks = 'parts' in entry && entry.parts.some((part) => part.type === 'reasoning')
    const onlyInReasoning =
      thinks && textOf(entry.parts.filter((part) => part.type !== 'reasoning')).search(pattern) < 0
    return [{ number, count, onlyInReasoning }]
  })
}

/** With the content of the first hit, which a page shows next and would otherwise have to ask for. */
export async function seekInRun(
  store: Store,
  id: string,
  query: string,
): Promise<{ hits: Hit[]; first: EventContent | undefined }> {
  const hits = await findInRun(store, id, query)
  const [first] = hits[0] ? await contentsOf(store, id, [hits[0].number]) : []
  return { hits, first }
}
