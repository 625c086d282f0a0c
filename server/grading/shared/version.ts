import { anchorOf, editIdIn, findAnchor, rewriterOf, type Anchor } from '@/server/engine/edits'
import type { Event, Log } from '@/server/engine/log'

// A grade is about one version of a call. An edit that rewrites or moves the call makes another.

function versionId(event: Event): string {
  const rewriter = rewriterOf(event)
  return rewriter === undefined ? event.id : `${rewriter}:replace`
}

/** The anchor for a grade of this event. Each rewriting of a summary has its own. */
export const versionAnchor = (event: Event): Anchor => ({ ...anchorOf(event), id: versionId(event) })

/** The position of the version that was graded. Undefined if the log holds another version of it, or none. */
export function findVersion(log: Pick<Log, 'events'>, anchor: Anchor): number | undefined {
  const rewritten = log.events.findIndex((event) => rewriterOf(event) && versionId(event) === anchor.id)
  if (rewritten >= 0) return rewritten
  const position = findAnchor(log, anchor)
  const event = log.events[position ?? -1]
  if (!event) return undefined
  if (event.id === anchor.id)
    return rewriterOf(event) && anchorOf(event).hash !== anchor.hash ? undefined : position
  // The same text under another id is still the same call if an import changed the id, but a different call if an edit
  // did.
  return event.origin === 'edit' || editIdIn(anchor.id) !== undefined ? undefined : position
}

/** `findVersion` for many anchors. One that names an event exactly takes no pass over the log. */
export function versionsIn(log: Pick<Log, 'events'>): (anchor: Anchor) => number | undefined {
  const positions = new Map(log.events.map((event, position) => [versionId(event), position]))
  return (anchor) => {
    const position = positions.get(anchor.id)
    const event = log.events[position ?? -1]
    return event && anchorOf(event).hash === anchor.hash ? position : findVersion(log, anchor)
  }
}
