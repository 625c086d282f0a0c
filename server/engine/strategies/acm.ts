import { z } from 'zod'
import { archivedItems, MANAGE_CONTEXT_TOOL, QUERY_MEMORY_TOOL } from '../log/memory/acm'
import { isObservation } from '../log/message'
import type { SizedItem } from '../log/skeleton'
import { isReply } from './cuts'
import { count, flag, share, SUMMARY_PARAMS } from './params'
import { defineStrategy, type ContextView, type Op, type SummariseOp } from './strategy'

export const REPEAT_TOKENS = 15_000

const params = z.object({
  scheduler: flag('Compress at a pattern or at the threshold. Off, only the model decides.').default(true),
  threshold: share('The share of the budget at which it compresses.', 0.05).default(0.8),
  gap: count('The fewest steps between two compressions.', 1, 50).default(5),
  patterns: flag(
    'Also compress at a repeated search, a page opened again, or a run of short results.',
  ).default(true),
  repeatTokens: count('The context that a repeated search or page needs.', 0, 100_000).default(REPEAT_TOKENS),
  shortTokens: count('The context that a run of short results needs.', 0, 100_000).default(20_000),
  shortResults: count('The length of such a run.', 1, 20).default(4),
  shortChars: count('A result under this many characters is short.', 1, 4000).default(400),
  dropCall: flag('Archive the calling message too.').default(true),
  hint: flag("Show the context's size after the newest tool result.").default(true),
  reserve: count('The tokens reserved for the reply, which the hint adds.', 0, 65_536).default(16_384),
  ...SUMMARY_PARAMS,
})

const isMemoryCall = (item: SizedItem): boolean => item.tool === MANAGE_CONTEXT_TOOL.name

type Made = NonNullable<Extract<SummariseOp, { cause: 'manage_context' }>['made']>

/** What a call archives. Without `dropCall`, the step that makes it stays. It waits for results that are due. */
function rangeOf(view: ContextView, made: Made | undefined, dropCall: boolean): number[] {
  const items = archivedItems(view.slots, view.steps)
  if (items.some((id) => (view.lateResult(id) ?? -1) > view.call)) return []
  if (made && !items.includes(made.reply)) return []
  return made && !dropCall ? items.slice(0, items.indexOf(made.reply)) : items
}

export const acm = defineStrategy({
  name: 'acm',
  description: 'The agent summarises everything since its last summary, and can query what was archived.',
  params,
  tools: [MANAGE_CONTEXT_TOOL, QUERY_MEMORY_TOOL],
  usesBudget: true,
  recallable: true,
  caveats: [
    'Its cost includes a query_memory call for facts that a written summary lost, and none for a placeholder.',
  ],
  start(options) {
    const { dropCall } = options
    const size = { share: options.summaryShare, maxTokens: options.summaryMax }
    let [hasSummarised, lastStep, shortRun] = [false, 0, 0]

    function isDue(repeats: boolean, view: ContextView): boolean {
      if (!options.scheduler || view.step - lastStep < (hasSummarised ? options.gap : 1)) return false
      const { tokens } = view
      const pattern =
        (repeats && tokens >= options.repeatTokens) ||
        (shortRun >= options.shortResults && tokens >= options.shortTokens)
      return (options.patterns && pattern) || tokens >= options.threshold * view.budget
    }

    return {
      *step(appended, view): Generator<Op> {
        let made: Made | undefined
        let repeats = false
        for (const item of appended) {
          if (isReply(item)) repeats = view.repeats(item.id)
          if (isObservation(item)) shortRun = item.chars < options.shortChars ? shortRun + 1 : 0
          if (isMemoryCall(item) && isReply(item)) made = { reply: item.id, result: undefined }
          else if (isMemoryCall(item) && item.answers !== undefined)
            made = { reply: item.answers, result: item.id }
        }
        const items = made || isDue(repeats, view) ? rangeOf(view, made, dropCall) : []
        if (items.length > 0) {
          ;[hasSummarised, lastStep, shortRun] = [true, view.step, 0]
          yield {
            kind: 'summarise',
            cause: 'manage_context',
            items,
            size,
            dropCall,
            ...(made && { made }),
          }
        }
        if (options.hint && view.step > 0) {
          const text = `\n\n[CURRENT CONTEXT TOKEN: ${view.tokens + options.reserve}]`
          yield { kind: 'transient', placement: 'suffix', text }
        }
      },
    }
  },
})
