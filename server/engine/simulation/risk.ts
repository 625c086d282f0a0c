import { must } from '@/server/common/control'
import { factsIn, type Fact } from '../analysis/facts/extract'
import type { FactUses, UsedFact } from '../analysis/facts/uses'
import type { Skeleton, SkeletonEvent, SkeletonReplace } from '../log/skeleton'
import { offersRecall } from '../strategies/recall'
import type { Simulation } from './result'

const FATES = ['masked', 'released', 'dropped', 'summarised'] as const

/** A fact that an action used while nothing in view held it. */
export interface FactAtRisk {
  readonly fact: UsedFact
  /** The first reply that used it out of view, and its lane. */
  readonly use: number
  readonly lane: string
  /** The last item that held it, and what became of that item. */
  readonly holder: number
  readonly fate: (typeof FATES)[number]
}

/** An item's state in a lane: not there, in view, or one of `FATES`. */
const [ABSENT, IN_VIEW, MASKED, RELEASED, DROPPED, SUMMARISED] = [0, 1, 2, 3, 4, 5]

const factsByUse = new WeakMap<FactUses, (UsedFact[] | undefined)[]>()

function byUse(uses: FactUses): (UsedFact[] | undefined)[] {
  let index = factsByUse.get(uses)
  if (index) return index
  factsByUse.set(uses, (index = []))
  for (const fact of uses) for (const use of fact.uses) (index[use] ??= []).push(fact)
  return index
}

function applyReplace(states: Uint8Array, { splices, cause }: SkeletonReplace): void {
  let fate = DROPPED
  const kept = new Set<number>()
  for (const { insert } of splices) {
    for (const entry of insert) {
      if ('keep' in entry) kept.add(entry.keep)
      else if (cause !== 'eviction') fate = SUMMARISED
    }
  }
  for (const { remove, insert } of splices) {
    for (const id of remove)
      if ((states[id] === IN_VIEW || states[id] === MASKED) && !kept.has(id)) states[id] = fate
    for (const entry of insert) if (!('keep' in entry)) states[entry.id] = IN_VIEW
  }
}

/** The newest holder that the lane had, if none is in view. A fact that the lane never held is not its loss. */
function lostHolder({ holders }: UsedFact, states: Uint8Array): number | undefined {
  let lost: number | undefined
  for (let index = holders.length - 1; index >= 0; index--) {
    const state = states[must(holders[index])] ?? ABSENT
    if (state === IN_VIEW) return undefined
    if (state !== ABSENT) lost ??= holders[index]
  }
  return lost
}

/**
 * The facts that later actions used and that the log's ops took out of view, each once, in the order of use.
 * The log is a simulation, or a recorded run with its own `uses`. A summary that a model wrote for a
 * simulation keeps the facts that its text holds; a placeholder keeps none. A stub keeps those that it
 * names. Where `recall` is on offer, a result that was fetched for one reply is in view for the later ones.
 */
export function factsAtRisk(
  {
    skeleton,
    summaries = [],
    texts,
    strategy,
  }: { readonly skeleton: Skeleton } & Partial<Pick<Simulation, 'summaries' | 'texts' | 'strategy'>>,
  uses: FactUses,
): FactAtRisk[] {
  const used = byUse(uses)
  const forks = skeleton.lanes.filter((lane) => lane.forkAfter !== undefined)
  const written = new Set(summaries.filter((summary) => summary.written).map((summary) => summary.summary))
  const writtenFacts: [id: number, facts: ReadonlyMap<string, Fact>][] = []
  const lanes = new Map<string, Uint8Array>()
  const isFetched = strategy !== undefined && offersRecall(strategy)
  /** By item: its newest mask. A simulation gives an item that two lanes share the same names in both. */
  const masks = new Map<number, Extract<SkeletonEvent, { kind: 'mask' }>>()
  const risks = new Map<UsedFact, FactAtRisk>()
  let lane: string | undefined
  let states: Uint8Array = new Uint8Array(0)

  const isInStub = (fact: UsedFact, holder: number): boolean => {
    const mask = states[holder] === MASKED ? masks.get(holder) : undefined
    if (!mask) return false
    const made = texts?.get(mask.stub.key)?.text
    if (made === undefined) return fact.stubs?.includes(mask.id) ?? false
    return made.includes(fact.key) && factsIn(made).has(fact.key)
  }

  const check = (fact: UsedFact, use: number, lane: string): FactAtRisk | undefined => {
    const holder = lostHolder(fact, states)
    if (holder === undefined || risks.has(fact) || fact.holders.some((id) => isInStub(fact, id))) return
    if (writtenFacts.some(([id, held]) => states[id] === IN_VIEW && held.has(fact.key))) return
    risks.set(fact, { fact, use, lane, holder, fate: must(FATES[must(states[holder]) - MASKED]) })
    return risks.get(fact)
  }

  for (const event of skeleton.events) {
    if (event.lane !== lane) {
      lane = event.lane
      states = lanes.get(lane) ?? new Uint8Array(skeleton.nextId)
      lanes.set(lane, states)
    }
    const { kind } = event
    if (kind === 'message') {
      const facts = used[event.id]
      if (facts && event.origin !== 'inherited')
        for (const risk of facts.map((fact) => check(fact, event.id, event.lane)))
          if (isFetched && risk?.fate === 'masked') states[risk.holder] = IN_VIEW
      states[event.id] = IN_VIEW
    } else if (kind === 'mask') {
      states[event.item] = MASKED
      masks.set(event.item, event)
    } else if (kind === 'release') states[event.item] = RELEASED
    else if (kind === 'replace') {
      applyReplace(states, event)
      for (const entry of written.size > 0 ? event.splices.flatMap((splice) => splice.insert) : []) {
        if ('id' in entry && written.has(entry.id))
          writtenFacts.push([entry.id, factsIn(texts?.get(entry.key)?.text ?? '')])
      }
    }
    if (forks.length === 0) continue
    for (const fork of forks) if (fork.forkAfter === event.id) lanes.set(fork.id, states.slice())
  }
  return [...risks.values()]
}
