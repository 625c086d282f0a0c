import { must } from '@/server/common/control'
import { RECALL_TOOL, recallHint } from '../../log/memory/recall'
import { isObservation } from '../../log/message'
import type { ItemNumber, StepNumber } from '../../log/numbers'
import type { SizedItem } from '../../log/skeleton'
import type { CallBilling, ContextView } from '../strategy'

// The constants in this folder were fitted to real sessions, as docs/strategies.md describes.

/** A smaller saving is not worth the chance of a fetch. */
const FEWEST_SAVED = 60
/** A result ages by this many steps at each of the user's next three requests. */
const [STEPS_FOR_REQUEST, MOST_REQUESTS] = [6, 3]
/** While its file is in use, a result is no older than this many times the steps since the last use. */
const IN_USE = 2
/** A command's output is needed again less often than a file is, and a small result less often than a large one. */
const [COMMAND_SHARE, SIZE_EXPONENT] = [0.5, 0.2]

/** A tool result that is still whole. */
export interface KeptResult {
  readonly item: SizedItem
  readonly slot: number
  readonly step: StepNumber
  readonly stub: string
  /** What masking it takes off the prompt. */
  readonly tokens: number
  /** The user's requests before it. */
  readonly requests: number
  /** How long it stays, as a share of `keep`. */
  readonly share: number
  /** The last step that used its file or ran its command. */
  usedAt: StepNumber
  /** True once its file has been changed or read again, or its command run again. */
  isOutdated: boolean
  /** Its age over the age at which it is safe to mask. */
  ripeness: number
  /** What it has cost since it was ripe, in millionths of a dollar. */
  rent: number
}

export const isFetched = (item: SizedItem): boolean => isObservation(item) && item.tool === RECALL_TOOL.name

/** The names tell the model which stub to fetch, and are enough to open a file or search for a symbol without one. */
const stubOf = ({ id, lines }: SizedItem, names: readonly string[]): string =>
  `(${lines} lines removed${names.length > 0 ? `, with: ${names.join(' ')}` : ''})${recallHint(id)}`

interface RipeningOptions {
  readonly keep: number
  readonly outdatedShare: number
  readonly names: boolean
}

/** The results of one lane that could be masked. A call costs their number, and not the length of the context. */
export class KeptResults {
  /** In the order of their slots. */
  list: KeptResult[] = []
  /** What this strategy's masks take off the prompt now, less what fetches have brought back. */
  maskedTokens = 0
  readonly #masked = new Map<ItemNumber, number>()
  #seenSlots: number | undefined
  #requests = 0

  constructor(private readonly options: RipeningOptions) {}

  /** Takes in the new slots, or all of them again after another's op, and charges the coming call's rent. */
  update(view: ContextView, { last, unchangedSlots, price }: CallBilling): void {
    const isChanged = !last || unchangedSlots < last.slots || this.#seenSlots !== last.slots
    const rents = new Map(isChanged ? this.list.map(({ item, rent }) => [item.id, rent]) : [])
    if (isChanged) [this.list, this.maskedTokens] = [[], 0]
    for (let slot = isChanged ? view.headLength : last.slots; slot < view.slots.length; slot++)
      this.#add(view, slot, rents)
    this.#seenSlots = view.slots.length
    for (const result of this.list) {
      result.ripeness = this.#ripeness(result, view.step)
      if (result.ripeness >= 1) result.rent += result.tokens * price.cacheRead
    }
  }

  remove(masked: readonly KeptResult[]): void {
    for (const { item, tokens } of masked) {
      this.#masked.set(item.id, tokens)
      this.maskedTokens += tokens
    }
    this.list = this.list.filter(({ item }) => !this.#masked.has(item.id))
  }

  #add(view: ContextView, slot: number, rents: ReadonlyMap<ItemNumber, number>): void {
    const { item, stub: shown } = must(view.slots[slot])
    if (item.role === 'user' && item.tag === undefined) this.#requests++
    if (!isObservation(item)) return
    const step = view.steps.span(item.id).last
    for (const earlier of item.shows === undefined ? [] : this.list) {
      if (earlier.item.shows !== item.shows) continue
      earlier.usedAt = step
      earlier.isOutdated ||= item.outdates === item.shows && !item.failed
    }
    this.maskedTokens += this.#masked.get(item.id) ?? 0
    // What the model has asked for stays, or it could be masked and fetched over and over.
    if (isFetched(item)) this.maskedTokens -= view.tokensOf(slot, slot + 1)
    if (shown || isFetched(item)) return
    const stub = stubOf(item, this.options.names ? view.newNames(item.id) : [])
    const tokens = view.tokensOf(slot, slot + 1) - view.tokensOfText(stub)
    if (tokens < FEWEST_SAVED) return
    this.list.push({
      item,
      slot,
      step,
      stub,
      tokens,
      requests: this.#requests,
      share: (tokens / 1000) ** SIZE_EXPONENT * ((item.shows ?? 0) > 0 ? 1 : COMMAND_SHARE),
      usedAt: step,
      isOutdated: false,
      ripeness: 0,
      rent: rents.get(item.id) ?? 0,
    })
  }

  #ripeness({ step, usedAt, requests, share, isOutdated }: KeptResult, now: StepNumber): number {
    // The model has yet to see it.
    if (step >= now) return 0
    const { keep, outdatedShare } = this.options
    const steps = Math.min(now - step, IN_USE * (1 + now - usedAt))
    const age = steps + STEPS_FOR_REQUEST * Math.min(MOST_REQUESTS, this.#requests - requests)
    return age / (keep * share * (isOutdated ? outdatedShare : 1))
  }
}
