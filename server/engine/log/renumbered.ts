import type { SizedItem, SkeletonEvent } from './skeleton'

/** Inserted items are numbered after all the events, so their numbers, from `first` up, move when a log grows. */
export function renumbered(event: SkeletonEvent, first: number, by: number): SkeletonEvent {
  if (by === 0 || event.kind === 'call' || event.kind === 'preamble') return event
  if (event.kind === 'message' && (event.answers ?? 0) < first) return event
  const moved = (number: number): number => (number < first ? number : number + by)
  const item = <Item extends SizedItem>(sized: Item): Item => ({
    ...sized,
    id: moved(sized.id),
    answers: sized.answers && moved(sized.answers),
  })
  if (event.kind === 'message') return item(event)
  if (event.kind !== 'replace') return event.item < first ? event : { ...event, item: moved(event.item) }
  const splices = event.splices.map(({ remove, insert, before }) => ({
    remove: remove.map(moved),
    insert: insert.map((entry) => ('keep' in entry ? { keep: moved(entry.keep) } : item(entry))),
    before: before && moved(before),
  }))
  return { ...event, splices, by: event.by && moved(event.by) }
}
