import type { Log } from '../../log/log'
import { textOf, type Item } from '../../log/message'
import { actionsOf, factsIn, visitFacts, type Fact } from './extract'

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
function factsUsedBy(item: Item): Map<string, Fact> {
  if (item.role !== 'assistant' || item.tag !== undefined) return new Map()
  const actions = actionsOf(item.parts).filter((action) => !MEMORY_TOOLS.has(action.tool))
  return factsIn(actions.map((action) => action.command.replace(`${action.tool} `, '')).join('\n'))
}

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

/** Facts of a system prompt or a tool definition are left out, since no compression can lose them. */
export function factUses(log: Pick<Log, 'events'>): FactUses {
  const usedBy = new Map<number, Map<string, Fact>>()
  const index = new Map<string, Fact & { holders: number[]; uses: number[]; stubs?: number[] }>()
  for (const [number, event] of log.events.entries()) {
    if (event.kind !== 'message') continue
    const used = factsUsedBy(event)
    usedBy.set(number, used)
    for (const [key, fact] of used) if (!index.has(key)) index.set(key, { ...fact, holders: [], uses: [] })
  }
  for (const event of log.events) {
    if (event.kind !== 'preamble') continue
    for (const key of factsIn(JSON.stringify([event.system, event.tools])).keys()) index.delete(key)
  }
  for (const [number, item] of itemsInOrder(log)) {
    const hold = (key: string): void => {
      const holders = index.get(key)?.holders
      if (holders && holders.at(-1) !== number) holders.push(number)
    }
    for (const key of usedBy.get(number)?.keys() ?? []) {
      const entry = index.get(key)
      if (entry?.holders.length) entry.uses.push(number)
      hold(key)
    }
    visitFacts(textOf(item.parts), hold)
  }
  for (const [number, event] of log.events.entries()) {
    for (const key of event.kind === 'mask' ? factsIn(event.stub).keys() : []) {
      const entry = index.get(key)
      if (entry) (entry.stubs ??= []).push(number)
    }
  }
  return [...index.values()].flatMap((entry) => {
    const last = entry.uses.at(-1)
    return last === undefined
      ? []
      : { ...entry, holders: entry.holders.slice(0, entry.holders.indexOf(last)) }
  })
}
