import { must } from '@/server/common/control'
import { MANAGE_CONTEXT_TOOL } from '../log/memory/acm'
import type { Sized, SizedItem } from '../log/skeleton'
import type { WrittenSummary, WrittenText } from '../strategies/stepper/drafts'
import type { SummariseOp } from '../strategies/strategy'
import { copyOfCall } from './copies'
import { madeKey, roughTokens } from './made-text'
import { SUMMARISER_LANE, type SummaryRequest } from './result'
import type { SimulatedLane } from './simulated-lane'

/** About the length of a summariser's instructions. */
const INSTRUCTION_TOKENS = 150

const MEMORY_CALL = `${MANAGE_CONTEXT_TOOL.name} {}`

/** What the items add to the prompt. */
function shownTokens(view: SimulatedLane, items: readonly number[]): number {
  const { slots } = view
  const start = view.prompt.context.indexOf(items[0] ?? -1)
  if (start >= 0 && items.every((id, index) => slots[start + index]?.item.id === id))
    return view.tokensOf(start, start + items.length)
  const wanted = new Set(items)
  let tokens = 0
  for (let index = slots.length - 1; index >= 0 && wanted.size > 0; index--) {
    if (wanted.delete(must(slots[index]).item.id)) tokens += view.tokensOf(index, index + 1)
  }
  return tokens
}

/** A call that writes for the strategy. It is costed, and is not among the agent's own. */
function addCall(view: SimulatedLane, lane: string, outputTokens: number): void {
  const { log, source } = view
  const call = copyOfCall(must(view.pending))
  call.id = log.nextId++
  call.lane = lane
  call.model ??= source.model
  call.endTime = call.usage = call.reply = undefined
  call.status = 'ok'
  call.outputTokens = outputTokens
  call.transientTokens = 0
  if (lane !== source.id) call.transientMessages = 0
  call.auxiliary = true
  log.push(call)
}

/** A summariser has a prompt of its own: instructions, the task and the range. So nothing of it is cached. */
function addSummariserCall(view: SimulatedLane, rangeTokens: number, summary: Sized): void {
  const { log } = view
  const id = log.nextId++
  const tokens = INSTRUCTION_TOKENS + view.tokensOf(0, view.headLength) + rangeTokens
  const system = { key: madeKey('summariser', id), tokens }
  log.push({
    kind: 'preamble',
    id,
    lane: SUMMARISER_LANE,
    origin: view.pending?.origin,
    system,
    tools: undefined,
  })
  addCall(view, SUMMARISER_LANE, Math.round(summary.tokens * view.source.calibration.scale))
}

const placeholder = (what: string, tokens: number): WrittenText => ({
  text: `[Placeholder for ${what}: ${tokens} tokens that no model wrote]`,
  tokens,
  isPlaceholder: true,
})

/** What is known of a summary before it is put in. */
export type AskedSummary = Omit<SummaryRequest, 'event' | 'summary'>

export function askedSummary(
  view: SimulatedLane,
  { cause, items, size }: SummariseOp,
  rangeTokens = shownTokens(view, items),
): AskedSummary {
  const { log, lane, source } = view
  const key = `${lane}/${cause}/${items[0] ?? ''}/${items.at(-1) ?? ''}/${items.length}`
  const shown = Math.min(size.maxTokens, size.share * rangeTokens)
  const tokens = Math.max(1, Math.round(shown / source.calibration.scale))
  return {
    key,
    lane,
    cause,
    items,
    tokens,
    maxTokens: size.maxTokens,
    written: Boolean(log.options.summaries?.[key]),
  }
}

/** Answers the stepper with the model's summary if the options hold one, and else a placeholder. Both are costed. */
export class SimulatedSummary {
  readonly written: WrittenSummary
  readonly #request: AskedSummary
  readonly #rangeTokens: number

  constructor(
    private readonly view: SimulatedLane,
    op: SummariseOp,
  ) {
    const { log, lane, step } = view
    this.#rangeTokens = shownTokens(view, op.items)
    this.#request = askedSummary(view, op, this.#rangeTokens)
    const { key, items, tokens } = this.#request
    const known = log.options.summaries?.[key]
    const summary = known ?? placeholder(`a summary of ${items.length} messages after step ${step}`, tokens)
    this.written =
      op.cause === 'compress'
        ? { ...summary, plan: known?.plan ?? placeholder(`the plan after step ${step}`, op.planTokens) }
        : summary
    if (op.cause === 'manage_context' && !op.made) addCall(view, lane, roughTokens(MEMORY_CALL))
  }

  /** Adds the call that wrote the items. The next event must be the `replace` that puts them in. */
  record(inserted: readonly SizedItem[]): void {
    const { view } = this
    const summary = must(inserted.find(({ role }) => role !== 'assistant'))
    // With `compress`, the agent writes the summary and the plan itself, in one call on its whole context.
    if (this.#request.cause === 'compress')
      addCall(view, view.lane, summary.tokens + (inserted[1]?.tokens ?? 0))
    else addSummariserCall(view, this.#rangeTokens, summary)
    view.log.summaries.push(Object.assign({}, this.#request, { event: view.log.nextId, summary: summary.id }))
  }
}
