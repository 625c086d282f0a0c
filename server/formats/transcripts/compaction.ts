import { text, type EventDraft, type Item, type LaneWriter, type ReplaceEvent } from '@/server/engine/log'
import { defined } from '../chat/json'
import type { ItemDraft } from '../chat/message'
import { keepOrInsert, spliceTo, type SpliceInsertion } from '../threads/splice'

/** Visible items that stay: those written since a mark, or those that a function picks. */
type Kept<Mark> = Mark | ((visible: readonly Item[]) => readonly Item[]) | undefined

/**
 * A change of context as a producer logs it. The new context is `before`, then `summary`, then `after`.
 * With none of them, the context is cleared.
 */
export interface LoggedCompaction<Mark> extends Partial<
  Pick<ReplaceEvent, 'id' | 'cause' | 'trigger' | 'tokensBefore' | 'uncertain'>
> {
  readonly before?: Kept<Mark>
  /** A user message, or items. One that is in the context already is kept, and the first new one is the summary. */
  readonly summary?: string | readonly ItemDraft[] | undefined
  readonly after?: Kept<Mark>
}

function summaryOf(lane: LaneWriter, summary: LoggedCompaction<unknown>['summary']): SpliceInsertion[] {
  if (!summary) return []
  if (typeof summary === 'string')
    return [lane.log.item({ role: 'user', tag: 'summary', parts: [text(summary)] })]
  const inserted = keepOrInsert(lane, summary)
  const first = summary.some(({ tag }) => tag) ? undefined : inserted.find((entry) => !('keep' in entry))
  return inserted.map((entry) => (entry === first ? { ...entry, tag: 'summary' } : entry))
}

/** Writes nothing if the context stays as it is. */
export function writeCompaction<Mark extends object>(
  lane: LaneWriter,
  { before, summary, after, ...op }: LoggedCompaction<Mark>,
  idsSince: (mark: Mark) => ReadonlySet<string | undefined>,
  base: Pick<EventDraft<ReplaceEvent>, 'time' | 'origin'>,
): void {
  const visible = lane.context.slots.map(({ item }) => item)
  const keep = (kept: Kept<Mark>): SpliceInsertion[] => {
    if (typeof kept === 'function') return kept(visible).map(({ id }) => ({ keep: id }))
    const ids = kept && idsSince(kept)
    return visible.flatMap(({ id }) => (ids?.has(id) ? { keep: id } : []))
  }
  const splice = spliceTo(lane, [...keep(before), ...summaryOf(lane, summary), ...keep(after)])
  if (splice.remove.length + splice.insert.length > 0)
    lane.replace({ cause: summary ? 'summary' : 'window', ...defined({ ...op, ...base }), splices: [splice] })
}
