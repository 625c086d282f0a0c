import { must } from '@/server/common/control'
import type { Event } from './events'
import type { Log } from './log'

/** For JSON values. It is quick where the two share most of their parts. */
export function isSameValue(a: unknown, b: unknown): boolean {
  if (a === b) return true
  if (typeof a !== 'object' || typeof b !== 'object' || a === null || b === null) return false
  if (Array.isArray(a))
    return Array.isArray(b) && a.length === b.length && a.every((entry, at) => isSameValue(entry, b[at]))
  if (Array.isArray(b) || a instanceof Date) return JSON.stringify(a) === JSON.stringify(b)
  const [left, right] = [a as Record<string, unknown>, b as Record<string, unknown>]
  let fields = 0
  for (const key in left) {
    const value = left[key]
    if (value === undefined) continue
    if (value !== right[key] && !isSameValue(value, right[key])) return false
    fields++
  }
  for (const key in right) if (right[key] !== undefined) fields--
  return fields === 0
}

/** How many entries two lists begin with, as the very same objects. */
export function commonStart(before: readonly unknown[], after: readonly unknown[]): number {
  const end = Math.min(before.length, after.length)
  let length = 0
  // V8's `===` looks into each object, which takes several times as long on a list that is not in the CPU's cache.
  while (length < end && Object.is(before[length], after[length])) length++
  return length
}

export interface SharedLog {
  readonly log: Log
  /** The events that the earlier version does not have as they are. */
  readonly fresh: readonly Event[]
}

/** A log in which each event that an earlier version has too is that version's object. See `LogMemo`. */
export function sharingWith(earlier: Log | undefined, log: Log): SharedLog {
  const before = earlier?.events ?? []
  const fresh: Event[] = []
  /** Those from the first event that has moved on. */
  let later: Map<string, Event> | undefined
  const events = log.events.slice()
  for (let position = 0; position < events.length; position++) {
    let known = before[position]
    if (Object.is(known, events[position])) continue
    const event = must(events[position])
    if (later || known?.id !== event.id)
      known = (later ??= new Map(before.slice(position).map((each) => [each.id, each]))).get(event.id)
    if (known && isSameValue(known, event)) events[position] = known
    else fresh.push(event)
  }
  return { log: { ...log, events }, fresh }
}
