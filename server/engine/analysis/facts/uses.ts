import { must } from '@/server/common/control'
import type { MaskEvent, PreambleEvent } from '../../log/events'
import type { Log } from '../../log/log'
import { LogMemo } from '../../log/memo'
import { textOf, type Item } from '../../log/message'
import { actionsOf, factsIn, visitFacts, type Fact } from './extract'
import { KeyFinder } from './key-finder'

/** One fact that the agent met and later put in an action. Numbers are those of `numbering`. */
export interface UsedFact extends Fact {
  /** The items whose text holds it, in the order in which they entered a context, up to the last use. */
  readonly holders: readonly number[]
  /** The replies whose actions hold it, after some earlier item did. A reply is a holder for later uses. */
  readonly uses: readonly number[]
  /** The mask events whose stubs hold it, if any do. */
  readonly stubs?: readonly number[]
}

/** Plain JSON, whose size grows with the log and not with uses × holders. */
export type FactUses = readonly UsedFact[]

const MEMORY_TOOLS = new Set(['compress', 'manage_context'])

/** A memory call's arguments are a summary, which repeats facts without needing them. */
function factsUsedBy(item: Item, memo: LogMemo): Map<string, Fact> {
  const actions = memo.of(actionsOf, item.parts).filter((action) => !MEMORY_TOOLS.has(action.tool))
  return factsIn(actions.map((action) => action.command.replace(`${action.tool} `, '')).join('\n'))
}

const NO_FACTS: ReadonlyMap<string, Fact> = new Map()

const usedBy = (item: Item, memo: LogMemo): ReadonlyMap<string, Fact> =>
  item.role === 'assistant' && item.tag === undefined ? memo.of(factsUsedBy, item) : NO_FACTS

function* itemsInOrder({ events }: Pick<Log, 'events'>): Generator<[number, Item]> {
  let inserted = events.length
  for (const [number, event] of events.entries()) {
    if (event.kind === 'message') yield [number, event]
    if (event.kind !== 'replace') continue
    for (const entry of event.splices.flatMap((splice) => splice.insert)) {
      if (!('keep' in entry)) yield [inserted++, entry]
    }
  }
}

/** It walks the smaller of the two. */
export function inBoth(a: ReadonlySet<string>, b: ReadonlySet<string>): string[] {
  const both = []
  const other = a.size < b.size ? b : a
  for (const key of other === a ? b : a) if (other.has(key)) both.push(key)
  return both
}

function keysIn(text: string): Set<string> {
  const keys = new Set<string>()
  visitFacts(text, (key) => keys.add(key))
  return keys
}

const keysHeldBy = (item: Item): Set<string> => keysIn(textOf(item.parts))
const keysInStubOf = ({ stub }: MaskEvent): Set<string> => keysIn(stub)
const keysGivenBy = ({ system, tools }: PreambleEvent): Set<string> => keysIn(JSON.stringify([system, tools]))

/** A log that grows will be asked for other keys, so all of an item's are worth finding and keeping. */
function finderOf(wanted: ReadonlySet<string>, memo: LogMemo): (item: Item) => Iterable<string> {
  if (memo.isLasting) return (item) => inBoth(memo.of(keysHeldBy, item), wanted)
  const finder = new KeyFinder(wanted)
  return (item) => finder.keysIn(textOf(item.parts))
}

/**
 * Facts of a system prompt or a tool definition are left out, since no compression can lose them. With `from`, so are
 * those that no action has from that event on. They are in the order in which actions first have them.
 */
export function factUses(log: Pick<Log, 'events'>, from = 0, memo = new LogMemo()): FactUses {
  const wanted = new Set<string>()
  for (const event of log.events.slice(from))
    if (event.kind === 'message') for (const key of usedBy(event, memo).keys()) wanted.add(key)
  for (const event of log.events)
    if (event.kind === 'preamble')
      for (const key of inBoth(memo.of(keysGivenBy, event), wanted)) wanted.delete(key)
  if (wanted.size === 0) return []

  const places = new Map<string, { holders: number[]; uses: number[]; stubs?: number[] }>()
  for (const key of wanted) places.set(key, { holders: [], uses: [] })
  const used = new Map<string, Fact>()
  const wantedIn = finderOf(wanted, memo)
  for (const [number, item] of itemsInOrder(log)) {
    for (const [key, fact] of number < log.events.length ? usedBy(item, memo) : NO_FACTS) {
      const place = places.get(key)
      if (!place) continue
      if (!used.has(key)) used.set(key, fact)
      if (place.holders.length > 0) place.uses.push(number)
      place.holders.push(number)
    }
    for (const key of wantedIn(item)) {
      const { holders } = must(places.get(key))
      if (holders.at(-1) !== number) holders.push(number)
    }
  }
  log.events.forEach((event, number) => {
    if (event.kind !== 'mask') return
    for (const key of inBoth(memo.of(keysInStubOf, event), wanted))
      (must(places.get(key)).stubs ??= []).push(number)
  })
  return [...used.values()].flatMap((fact) => {
    const place = must(places.get(fact.key))
    const [{ holders }, last] = [place, place.uses.at(-1)]
    return last === undefined ? [] : { ...fact, ...place, holders: holders.slice(0, holders.indexOf(last)) }
  })
}
