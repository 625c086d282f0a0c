import type { Log } from '@/server/engine/log'
import { defined } from '@/server/formats/chat/json'
import { titleOf } from '@/server/formats/requests/title'
import { withServerWork } from '@/server/formats/hosted/server-work'
import { writeClientRun } from '@/server/formats/requests/write'
import { editedLog } from './edited-log'
import type { LiveTerms } from './live-facts'
import type { Threads } from './threads'

/** A key that a program made up says nothing as a name. */
const RANDOM_KEY = /^[0-9a-f-]{16,}$/i
const MOST_NOTES = 20
const MIXED = 'Some of its calls were held out and some were not, so it is in neither arm.'

/** The terms of a run's first request. Its holdout is 0 if the run has calls of both arms. */
export function termsOf({ live }: Threads, key: string): LiveTerms | undefined {
  const [first, ...rest] = [...(live.get(key)?.values() ?? [])].map(({ terms }) => terms)
  return first && rest.some(({ arm }) => arm !== first.arm)
    ? { ...first, arm: 'strategy', holdout: 0 }
    : first
}

function clientLog(threads: Threads, key: string): Log {
  const turns = threads.threader.runs.get(key) ?? []
  const name = (RANDOM_KEY.test(key) ? titleOf(turns) : undefined) ?? key
  const records = [...(threads.live.get(key)?.values() ?? [])]
  const notes = records.flatMap((each) => [...each.turns.flatMap((turn) => turn.notes), ...each.notes])
  if (new Set(records.map(({ terms }) => terms.arm)).size > 1) notes.unshift(MIXED)
  const live = termsOf(threads, key)
  return writeClientRun(
    turns,
    defined({
      name,
      format: 'requests',
      sourceId: key,
      task: threads.labels.get(key)?.task,
      strategy: live?.arm === 'strategy' ? live.setting : undefined,
      caveats: [...new Set(notes)].slice(0, MOST_NOTES),
      extra: live && { live },
    }),
  )
}

/** A run as the agent asked for it, whatever a strategy made of its requests. */
export const askedLog = (threads: Threads, key: string): Log => withServerWork(clientLog(threads, key))

/** A run as it was sent to the model. */
export function sentLog(threads: Threads, key: string): Log {
  const [asked, records] = [clientLog(threads, key), threads.live.get(key)]
  const isEdited = records && [...records.values()].some(({ turns }) => turns.length > 0)
  return withServerWork(isEdited ? editedLog(asked, records) : asked)
}
