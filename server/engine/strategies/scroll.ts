import { z } from 'zod'
import { must } from '@/server/common/control'
import { CUT_CHARS, digestText, headlineOf, kernelRecordOf, outputLimit, type Variable } from '../log/kernel'
import { isObservation, isSummary, type Tool } from '../log/message'
import type { StepNumber } from '../log/numbers'
import type { SizedItem } from '../log/skeleton'
import { idsBetween, isReply, stepStarts } from './cuts'
import { count, flag, share } from './params'
import { blockOf, indexText, withBlock, type Block, type Index, type IndexLine } from './scroll-index'
import { defineStrategy, type ContextView, type Op, type Policy } from './strategy'

const KERNEL_TOOL = {
  name: 'execute_python',
  description:
    'Run Python, with no network or files. Variables last for the run, and only what you print enters the context. ' +
    'ms.search(query, k=10, kind=None, seq_range=None) finds messages in the whole history, as dicts with seq and snippet. ' +
    'ms.expand(seqs) gives their full content. To mark a milestone for the index, put ⟦ headline ⟧ on a line of your reply.',
  parameters: { type: 'object', required: ['source'], properties: { source: { type: 'string' } } },
} as const satisfies Tool

const params = z.object({
  target: share('The share of the budget to evict down to.', 0.05).default(1),
  cap: count('The blocks at which a level of the index folds into the next.', 3, 120).default(10),
  age: flag('Shrink old tool results.').default(true),
  ageSteps: count('The newest steps whose results stay whole.', 1, 20).default(3),
  ageChars: count('Only a result over this many characters is shrunk.', 1, 8000).default(600),
  keepChars: count('The characters that a shrunk result keeps.', 0, 2000).default(200),
  digest: flag('End each prompt with a note of how much is evicted.').default(true),
})

/** Undefined for what an earlier compaction put in the context, which is no row of the log. */
const seqOf = (view: ContextView, id: number): number | undefined => (view.seqOf ? view.seqOf(id) : id)

const message = (index: Index): string =>
  `<system-info>\nEarlier steps were moved to the log. Read them with ms.search or ms.expand.\n${indexText(index)}\n</system-info>`

/** A line for each headline. Without any, the first and last tool call stand in for them. */
function evictedBlock(view: ContextView, start: number, end: number): Block {
  const lines: IndexLine[] = []
  let [from, to] = [Infinity, 0]
  let first: string | undefined
  let last: string | undefined
  for (let slot = start; slot < end; slot++) {
    const { item } = must(view.slots[slot])
    const seq = isSummary(item) ? undefined : seqOf(view, item.id)
    if (seq === undefined) continue
    ;[from, to] = [Math.min(from, seq), Math.max(to, seq)]
    if (!isReply(item)) continue
    first ??= item.tool
    last = item.tool ?? last
    const content = view.content(item.id)
    const headline = content && headlineOf(content)
    if (headline) lines.push({ from: seq, to: seq, first: headline, last: headline })
  }
  from = Math.min(from, to)
  return blockOf(0, from, to, lines.length > 0 ? lines : [{ from, to, first, last }])
}

class Scroll implements Policy {
  #index: Index = []
  #evicted = 0
  #replies = 0
  #variables: readonly Variable[] = []
  readonly #ageing: { item: SizedItem; step: StepNumber }[] = []

  constructor(private readonly options: z.output<typeof params>) {}

  *step(appended: readonly SizedItem[], view: ContextView): Generator<Op> {
    const { age, ageSteps, ageChars, keepChars, digest } = this.options
    for (const item of appended) {
      const result = isObservation(item) ? view.content(item.id) : undefined
      this.#variables = (result && kernelRecordOf(result)?.variables) ?? this.#variables
      if (isReply(item)) this.#replies++
      else if (age && isObservation(item) && item.chars > ageChars)
        this.#ageing.push({ item, step: this.#replies })
    }
    while (this.#ageing[0] && this.#ageing[0].step <= this.#replies - ageSteps) {
      const { id } = must(this.#ageing.shift()).item
      const stub = `\n[…tool output aged out of this prompt. Read it with ms.expand([${seqOf(view, id)}]).]`
      yield { kind: 'mask', item: id, stub, keepChars }
    }
    if (digest) yield this.#digest()
    if (view.tokens <= view.budget) return
    const sweep = this.#sweep(view)
    if (sweep) yield sweep
    if (sweep && digest) yield this.#digest()
    if (view.tokens > view.budget) yield* cutNewest(view)
  }

  #digest(): Op {
    return { kind: 'transient', placement: 'message', text: digestText(this.#variables, this.#evicted) }
  }

  /** Evicts the fewest steps that bring the prompt, with its new index, down to the target. */
  #sweep(view: ContextView): Op | undefined {
    const { headLength } = view
    const hasIndex = this.#evicted > 0 && view.slots[headLength]?.item.tag === 'summary'
    const oldest = headLength + (hasIndex ? 1 : 0)
    const excess = view.tokens - this.options.target * view.budget
    let tried: { start: number; index: Index; text: string } | undefined
    const evicting = (start: number): NonNullable<typeof tried> => {
      if (tried?.start === start) return tried
      const index = withBlock(this.#index, evictedBlock(view, oldest, start), this.options.cap)
      return (tried = { start, index, text: message(index) })
    }
    const isEnough = (start: number): boolean => {
      const spare = view.tokensOf(headLength, start) - excess
      return start > oldest && spare >= 0 && spare >= view.tokensOfText(evicting(start).text)
    }
    const start = stepStarts(view, isEnough).at(-1) ?? 0
    if (start <= oldest) return undefined
    const { index, text } = evicting(start)
    this.#index = index
    this.#evicted += start - oldest
    const splices = [{ remove: idsBetween(view, headLength, start), text, tag: 'summary' as const }]
    return { kind: 'replace', cause: 'eviction', splices }
  }
}

/** Cuts the newest step's long results, as the kernel cuts its own output. */
function cutNewest(view: ContextView): Op[] {
  const limit = outputLimit(view.budget)
  const newest = view.slots.slice(stepStarts(view).at(-1) ?? view.slots.length)
  const cuts = newest
    .filter(({ item, stub }) => isObservation(item) && item.chars > limit && !stub)
    .map(({ item }): Op => {
      const stub = `\n[…cut from ${item.chars} characters. Print less, or read it with ms.expand([${seqOf(view, item.id)}]).]`
      return { kind: 'mask', item: item.id, stub, keepChars: CUT_CHARS }
    })
  const text =
    'The head, the index and the newest step were over the budget, so its results were cut before the model saw them.'
  return cuts.length > 0 ? [...cuts, { kind: 'finding', finding: 'result-cut', message: text }] : []
}

export const scroll = defineStrategy({
  name: 'scroll',
  description: 'Evicts old steps to a searchable log, and leaves a tiered index of them.',
  params,
  tools: [KERNEL_TOOL],
  usesBudget: true,
  recallable: true,
  caveats: [
    'Its cost includes one search for each message out of view whose facts a step used. Tool names stand in for its headlines.',
  ],
  start: (options) => new Scroll(options),
})
