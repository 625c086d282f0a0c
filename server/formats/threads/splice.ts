import { group } from 'd3-array'
import { hashItem, type Item, type LaneWriter, type Splice } from '@/server/engine/log'
import { defined } from '../chat/json'
import type { ItemDraft } from '../chat/message'

export type SpliceInsertion = Splice['insert'][number]

/** The smallest single splice after which the lane's context is `next`. */
export function spliceTo(lane: LaneWriter, next: readonly SpliceInsertion[]): Splice {
  const visible = lane.visible
  const keeps = (entry: SpliceInsertion | undefined, id: string | undefined): boolean =>
    entry !== undefined && 'keep' in entry && entry.keep === id
  let head = 0
  while (keeps(next[head], visible[head])) head++
  let tail = 0
  const room = Math.min(next.length, visible.length) - head
  while (tail < room && keeps(next.at(-1 - tail), visible.at(-1 - tail))) tail++
  const remove = visible.slice(head, visible.length - tail)
  const before = remove.length === 0 ? visible[head] : undefined
  return defined({ remove, insert: next.slice(head, next.length - tail), before })
}

/** Each draft as the visible item that says the same, or else as a new item. No item is kept twice. */
export function keepOrInsert(
  lane: LaneWriter,
  drafts: readonly ItemDraft[],
  keyOf: (item: Pick<Item, 'role' | 'parts'>) => string = hashItem,
): SpliceInsertion[] {
  const visible = group(lane.context.slots, ({ item }) => keyOf(item))
  // From the end, since of two equal items a compaction keeps the later.
  const matches = drafts.toReversed().map((draft) => visible.get(keyOf(draft))?.pop()?.item.id)
  return drafts.map((draft) => {
    const keep = matches.pop()
    return keep === undefined ? lane.log.item(defined(draft)) : { keep }
  })
}
