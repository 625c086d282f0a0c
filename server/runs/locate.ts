import { numbering, type EntryNumber } from '@/server/engine/log'
import { loadLog, readEntries } from '@/server/store/log-contents'
import { getLog } from '@/server/store/logs'
import type { Store } from '@/server/store/store'

/** An entry as a link names it. Its number changes as the log grows, and its id does not. */
export interface LinkedEntry {
  readonly number: EntryNumber
  readonly id?: string | undefined
}

/**
 * Gives each entry its id or, if it has one, the number that it has now. One that the log no longer holds becomes null.
 * The numbers are those of `revision`, so there is no answer once the log has another.
 */
export async function locateEntries(
  store: Store,
  logId: string,
  revision: number,
  linked: readonly (LinkedEntry | null)[],
): Promise<(LinkedEntry | null)[] | null> {
  const numbers = linked.flatMap((entry) => entry?.number ?? [])
  const entries = await readEntries(store, logId, numbers)
  const located: (LinkedEntry | null)[] = []
  for (const entry of linked) {
    const there = entry && entries.get(entry.number)?.id
    if (entry?.id === undefined || entry.id === there)
      located.push(entry && there ? { number: entry.number, id: there } : null)
    else {
      const number = numbering(await loadLog(store, logId)).findIndex(({ id }) => id === entry.id)
      located.push(number < 0 ? null : { number, id: entry.id })
    }
  }
  return (await getLog(store, logId)).revision === revision ? located : null
}
