import type { Context, SpliceOf } from '../log/context'
import { Fold, idsOf } from '../log/fold'
import type { EventNumber } from '../log/numbers'
import type { Stepped } from '../log/steps'
import type { Editable, EditableEvent } from './point'

/** For each item that an edit adds, the earlier items whose removal takes it along. */
export type Followers<S extends Stepped> = ReadonlyMap<S['id'], readonly S['id'][]>

/** An op's splices after one edit. What they remove is added to `gone`. */
export function rebaseSplices<S extends Stepped>(
  splices: readonly SpliceOf<S>[],
  visible: Pick<ReadonlySet<S['id']>, 'has'>,
  followers: Followers<S>,
  gone: Set<S['id']>,
): SpliceOf<S>[] {
  const kept = new Set(
    splices.flatMap(({ insert }) => insert.flatMap((entry) => ('keep' in entry ? [entry.keep] : []))),
  )
  for (const { remove } of splices) for (const id of remove) if (!kept.has(id)) gone.add(id)

  const taken = [...followers].filter(
    ([id, leaders]) => visible.has(id) && leaders.every((leader) => gone.has(leader)),
  )
  const owner = (leaders: readonly S['id'][]): SpliceOf<S> | undefined =>
    splices.find(({ remove }) => remove.some((id) => leaders.includes(id)))
  return splices.map((splice) => {
    const remove = [
      ...splice.remove.filter((id) => visible.has(id)),
      ...taken.filter(([, leaders]) => owner(leaders) === splice).map(([id]) => id),
    ]
    // A splice that has lost its place goes before whatever took that place.
    const place = splice.remove[0] ?? splice.before
    const stand =
      place === undefined || visible.has(place)
        ? place
        : [...followers].find(([id, leaders]) => visible.has(id) && leaders.includes(place))?.[0]
    const insert = splice.insert.filter((entry) => !('keep' in entry) || visible.has(entry.keep))
    return remove.length > 0 || stand === undefined ? { remove, insert } : { remove, insert, before: stand }
  })
}

export interface Insertion<S extends Stepped, E> {
  readonly lane: string
  readonly position: EventNumber
  readonly inserted: readonly E[]
  readonly followers: Followers<S>
}

const STALE =
  'An earlier edit changed the context that this was written for. Check its range, its summary and its step numbers.'

/** A summary that an edit comes before can be made to fit, but only a person can say whether it still holds. */
function flagged<S extends Stepped, E extends EditableEvent<S>>(event: E): E {
  const op: EditableEvent<S> = event
  const summarises =
    op.kind === 'replace' && op.splices.some(({ insert }) => insert.some((entry) => !('keep' in entry)))
  return summarises ? { ...event, uncertain: Reflect.get(op, 'uncertain') ?? STALE } : event
}

/**
 * Inserts events into a lane, and carries the rest of the log over them. A later op is cut down to the items
 * that are still visible, and is dropped if none is.
 */
export function insertEvents<S extends Stepped, E extends EditableEvent<S>>(
  log: Editable<S, E>,
  { lane: edited, position, inserted, followers }: Insertion<S, E>,
): E[] {
  const events = [...log.events.slice(0, position), ...inserted]
  const fold = new Fold<S>(log.lanes)
  for (const event of events) fold.apply(event)

  const forkPoints = new Set(log.lanes.map((lane) => lane.forkAfter))
  // For each lane whose context the edit changes, the items that its later ops have removed.
  const changed = new Map([[edited, new Set<S['id']>()]])
  for (const event of log.events.slice(position)) {
    const gone = changed.get(event.lane)
    const carried = gone ? carry<S, E>(flagged<S, E>(event), fold.lane(event.lane), followers, gone) : event
    // An op with nothing left to do stays, empty, where a lane forks from it.
    const next = carried ?? (forkPoints.has(event.id) ? emptyOp<S, E>(event) : undefined)
    if (!next) continue
    fold.apply(next)
    events.push(next)
    for (const lane of gone && forkPoints.has(event.id) ? log.lanes : []) {
      if (lane.forkAfter === event.id) changed.set(lane.id, new Set(gone))
    }
  }
  return events
}

export const emptyOp = <S extends Stepped, E extends EditableEvent<S>>({ id, lane }: E): E =>
  ({ kind: 'preamble', id, lane, origin: 'carried' }) as E

/** An event as it can follow a changed context. An op with nothing left to do gives `undefined`. */
function carry<S extends Stepped, E extends EditableEvent<S>>(
  event: E,
  context: Context<S>,
  followers: Followers<S>,
  gone: Set<S['id']>,
): E | undefined {
  const carried = event.origin === 'edit' ? event : { ...event, origin: 'carried' }
  const op: EditableEvent<S> = event
  if (op.kind === 'mask' || op.kind === 'release') return context.indexOf(op.item) < 0 ? undefined : carried
  if (op.kind !== 'replace') return carried
  const splices = rebaseSplices(op.splices, new Set(idsOf(context.slots)), followers, gone)
  return hasEffect(splices) ? { ...carried, splices } : undefined
}

export const hasEffect = <S extends Stepped>(splices: readonly SpliceOf<S>[]): boolean =>
  splices.some(({ remove, insert }) => remove.length + insert.length > 0)
