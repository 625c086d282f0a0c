import { isObservation, isSummary } from '../log/message'
import type { SizedItem, Skeleton, SkeletonLane } from '../log/skeleton'
import { isHead, stepsNamed } from '../log/steps'
import type { CallAnalysis } from './analysis'
import type { Compaction } from './outline'
import type { Profiled } from './profiled'

export const sentenceCase = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1)

/** Such as ` in Explore`. Empty for the main lane. */
export function inLane({ lanes }: Skeleton, id: string): string {
  const lane = lanes.find((known) => known.id === id)
  return lane && lane.kind !== 'main' ? ` in ${laneTitle(lane)}` : ''
}

export const callName = (skeleton: Skeleton, { number, event }: CallAnalysis): string =>
  `call ${number}${inLane(skeleton, event.lane)}`

/** The compaction that wrote an item. */
export const makerOf = ({ outline }: Profiled, id: number): Compaction | undefined =>
  outline.compactions.find(({ inserted }) => inserted.includes(id))

/** What an item is, in two or three words. */
export function itemTitle(run: Profiled, item: SizedItem): string {
  const span = run.outline.steps.span(item.id)
  if (item.tag === 'plan') return 'Remaining work'
  if (item.tag === 'demo') return 'Demonstration'
  if (isSummary(item)) {
    const maker = makerOf(run, item.id)
    const name =
      item.tag === 'placeholder' ? 'Placeholder' : maker ? sentenceCase(compactionName(maker)) : 'Summary'
    return span.loose ? name : `${name} · ${stepsNamed(span)}`
  }
  if (isObservation(item)) return span.loose ? 'Result' : `Result ${span.last}`
  if (item.role === 'assistant') return span.loose ? 'Reply' : `Reply ${span.last}`
  return item.role === 'system' ? 'System' : isHead(span) ? 'Task' : 'User'
}

export function compactionName({ event, number, inserted }: Compaction): string {
  if (event.cause === 'eviction') return `eviction ${number}`
  return `${inserted.length > 0 ? 'summary' : 'cut'} ${number}`
}

export const laneTitle = ({ name, id, kind }: SkeletonLane): string => name ?? (kind === 'main' ? 'main' : id)
