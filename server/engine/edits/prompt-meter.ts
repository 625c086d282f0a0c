import { must } from '@/server/common/control'
import type { CountTokens } from '@/server/common/tokens'
import type { CallEvent, Event } from '../log/events'
import type { Log } from '../log/log'
import { measure } from '../log/measure'
import { Measurer } from '../log/measurer'
import { LogMemo } from '../log/memo'
import { numbering } from '../log/numbering'
import { Prompts } from '../log/prompts'
import type { SkeletonCall, SkeletonEvent, SkeletonLane } from '../log/skeleton'

/** A log as it was measured before it was edited. Its calibration holds for every edited version. */
export interface Yardstick {
  readonly count: CountTokens
  readonly memo: LogMemo
  readonly lanes: readonly SkeletonLane[]
  /** By the events' ids. */
  readonly sizes: ReadonlyMap<string, SkeletonEvent | undefined>
}

export function yardstickOf(log: Log, count: CountTokens): Yardstick {
  const memo = new LogMemo()
  const { lanes, events } = measure(log, count, undefined, memo)
  return { count, memo, lanes, sizes: new Map(log.events.map(({ id }, position) => [id, events[position]])) }
}

/** What `calibrateAs` does to a whole branch. */
function calibrated(event: SkeletonEvent, recorded: SkeletonEvent | undefined): SkeletonEvent {
  if (event.kind === 'call' && recorded?.kind === 'call') return { ...event, gap: recorded.gap }
  if (event.kind !== 'message' || recorded?.kind !== 'message') return event
  return {
    ...event,
    tokens: event.tokens - (event.imageTokens ?? 0) + (recorded.imageTokens ?? 0),
    reasoningTokens: Math.max(event.reasoningTokens, recorded.reasoningTokens),
  }
}

/** The size of a lane's next prompt, as `analyse` would give it, while the events of an edited log are pushed in order. */
export class PromptMeter {
  readonly #measurer: Measurer
  readonly #prompts: Prompts
  /** The tokens of a prompt that are not in the log. */
  #gap: number

  /** `log` has the events that will be pushed, but for those of later edits. */
  constructor(
    log: Log,
    private readonly lane: string,
    private readonly yardstick: Yardstick,
  ) {
    const { count, memo, lanes } = yardstick
    this.#measurer = new Measurer(log, count, log.header.model, memo)
    const forks = new Map(log.lanes.map(({ id, forkAfter }) => [id, this.#measurer.numberOf(forkAfter)]))
    this.#prompts = new Prompts(lanes.map((each) => ({ ...each, forkAfter: forks.get(each.id) })))
    this.#gap = lanes.find(({ id }) => id === lane)?.calibration.hidden ?? 0
  }

  push(event: Event): void {
    const sized = this.#sized(event)
    this.#prompts.apply(sized)
    if (sized.kind === 'call' && sized.lane === this.lane) this.#gap = this.#send(sized).gap
  }

  /** For the lane's next event, which is not pushed. */
  tokensAt(call: CallEvent): number {
    const sized = this.#sized(call)
    return this.#send(must(sized.kind === 'call' ? sized : undefined)).tokens
  }

  #send(call: SkeletonCall): { tokens: number; gap: number } {
    const prompt = this.#prompts.lane(this.lane).sync(call)
    const counted = prompt.tokens + prompt.transientTokens(call)
    const isCarried = call.origin === 'carried'
    const gap = (isCarried ? call.gap : undefined) ?? this.#gap
    const recorded = isCarried ? undefined : call.usage?.promptTokens
    if (!recorded) return { tokens: counted + gap, gap }
    return { tokens: recorded, gap: call.origin === 'replayed' ? gap : Math.max(0, recorded - counted) }
  }

  #sized(event: Event): SkeletonEvent {
    const measurer = this.#measurer
    for (const entry of numbering({ events: [event] }))
      measurer.adopt(entry, measurer.numberOf(entry.id) ?? measurer.numbered.length)
    return calibrated(
      measurer.event(event, must(measurer.numberOf(event.id))),
      this.yardstick.sizes.get(event.id),
    )
  }
}
