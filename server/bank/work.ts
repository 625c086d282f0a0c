import type { Backend } from '@/server/inference/backend'
import { Caller, Meter } from '@/server/replay/caller'
import type { SetContext } from '@/server/replay/replay-set'
import { getLog } from '@/server/store/logs'
import type { JudgeOrder } from './order'
import type { Reader } from './study'

/** The job that a part of the loop runs in. */
export type Work = Pick<SetContext, 'id' | 'store' | 'journal' | 'signal' | 'progress'>

export interface Failed {
  readonly id: string
  readonly name: string
  readonly error: string
}

/** Its calls are in the journal under `key`, so none is paid for twice. */
export function readerOf(
  { id, journal, signal }: Work,
  backend: Backend,
  key: string,
  { seed, window }: Pick<JudgeOrder, 'seed' | 'window'>,
): Reader {
  const line = { backend, journal, signal, scope: `${id}/bank`, meter: new Meter({ price: undefined }) }
  return { backend: new Caller(line, key), seed, window }
}

/** Works through some logs in turn. Each is known before the first is begun, and one that has ended is not done again. */
export async function eachLog<T>(
  work: Work,
  ids: readonly string[],
  task: (log: { id: string; name: string }) => Promise<T>,
): Promise<T[]> {
  const logs = []
  for (const id of new Set(ids)) logs.push({ id, name: (await getLog(work.store, id)).name })
  const results = []
  for (const [done, log] of logs.entries()) {
    work.signal.throwIfAborted()
    work.progress({ done, total: logs.length, message: log.name })
    results.push(await work.journal.once(`${log.id}/done`, () => task(log)))
  }
  return results
}
