import { insertedBy } from '../log/numbering'
import type { EntryNumber, ItemNumber, StepNumber } from '../log/numbers'
import { renderRulesFor } from '../log/render-rules'
import type { Bare, Sized, SkeletonMessage, SkeletonPreamble } from '../log/skeleton'
import type { CallAnalysis } from './analysis'
import type { Compaction } from './outline'
import type { Profiled } from './profiled'

/** One line of a lane's transcript. `number` is that of its first event. */
export type TranscriptLine = { readonly number: EntryNumber } & (
  | {
      readonly type: 'step'
      readonly step: StepNumber
      /** Absent for a reply that was scripted. */
      readonly call: CallAnalysis | undefined
      readonly reply: SkeletonMessage
      readonly results: SkeletonMessage[]
    }
  | { readonly type: 'message'; readonly message: SkeletonMessage }
  | { readonly type: 'preamble'; readonly preamble: SkeletonPreamble }
  | { readonly type: 'unanswered'; readonly call: CallAnalysis }
  | { readonly type: 'compaction'; readonly compaction: Compaction }
)

export interface LaneTranscript {
  readonly rows: readonly TranscriptLine[]
  /** The index of the row that shows each number. A mask or a release shows in the row of its item. */
  readonly rowOf: ReadonlyMap<number, number>
}

export function transcriptOf({ skeleton, analysis, outline }: Profiled, lane: string): LaneTranscript {
  const rows: TranscriptLine[] = []
  const rowOf = new Map<number, number>()
  const stepRows = new Map<number, number>()
  const calls = new Map<number, CallAnalysis>()
  for (const call of analysis.calls) calls.set(call.event.reply ?? call.event.id, call)
  const compactions = new Map(outline.compactions.map((compaction) => [compaction.event.id, compaction]))
  const add = (row: TranscriptLine): void => void rowOf.set(row.number, rows.push(row) - 1)

  for (const event of skeleton.events) {
    if (event.lane !== lane) continue
    const number = event.id
    const call = calls.get(number)
    const compaction = compactions.get(number)
    if (event.kind === 'preamble' && (event.system ?? event.tools))
      add({ type: 'preamble', number, preamble: event })
    if (event.kind === 'call' && call) add({ type: 'unanswered', number, call })
    if (compaction) {
      for (const { id } of compaction.event.splices.flatMap(insertedBy<Bare>)) rowOf.set(id, rows.length)
      add({ type: 'compaction', number, compaction })
    }
    if (event.kind === 'mask' || event.kind === 'release') rowOf.set(number, rowOf.get(event.item) ?? 0)
    if (event.kind !== 'message') continue

    const { last: step, loose } = outline.steps.span(number)
    const index = loose ? undefined : stepRows.get(step)
    const row = index === undefined ? undefined : rows[index]
    if (row?.type === 'step' && index !== undefined) {
      row.results.push(event)
      rowOf.set(number, index)
    } else if (loose || event.role !== 'assistant') {
      add({ type: 'message', number, message: event })
    } else {
      stepRows.set(step, rows.length)
      if (call) rowOf.set(call.event.id, rows.length)
      add({ type: 'step', number, step, call, reply: event, results: [] })
    }
  }
  return { rows, rowOf }
}

export type Visibility = 'folded' | 'masked' | 'released' | undefined

/** What had become of some items by the time of a call. */
export function visibilityOf(
  { outline }: Profiled,
  ids: readonly ItemNumber[],
  call: CallAnalysis | undefined,
): Visibility {
  const lives = ids.flatMap((id) => outline.lives.get(id) ?? [])
  const by = (moment: number | undefined): boolean => moment !== undefined && moment < (call?.position ?? 0)
  if (lives.some(({ leftAt }) => by(leftAt))) return 'folded'
  if (lives.some(({ maskedAt }) => by(maskedAt))) return 'masked'
  return lives.some(({ releasedAt }) => by(releasedAt)) ? 'released' : undefined
}

/** What some messages add to a lane's prompt: in its own tokens, with their reasoning and the template's framing. */
export function sizeOf(
  { skeleton, prompting }: Pick<Profiled, 'skeleton'> & Partial<Pick<Profiled, 'prompting'>>,
  lane: string,
  items: readonly (Sized & { readonly reasoningTokens?: number })[],
): number {
  const { model, calibration } = skeleton.lanes.find(({ id }) => id === lane) ?? {}
  const { messageOverhead } = { ...renderRulesFor(model), ...prompting?.rules }
  return items.reduce(
    (sum, { tokens, reasoningTokens = 0 }) =>
      sum + Math.round((tokens + reasoningTokens) * (calibration?.scale ?? 1)) + messageOverhead,
    0,
  )
}

/** The figure beside a row. A step's is that of its reply and its results. A compaction and a failed call have none. */
export function rowSize(run: Profiled, lane: string, row: TranscriptLine): number | undefined {
  if (row.type === 'step') return sizeOf(run, lane, [row.reply, ...row.results])
  if (row.type === 'message') return sizeOf(run, lane, [row.message])
  if (row.type !== 'preamble') return undefined
  const { system, tools } = row.preamble
  return sizeOf(
    run,
    lane,
    [system, tools].flatMap((text) => (text?.tokens ? [text] : [])),
  )
}

/** Counted sizes in the lane's own tokens. */
export function scaled({ skeleton }: Profiled, lane: string, tokens: number): number {
  return Math.round(tokens * (skeleton.lanes.find(({ id }) => id === lane)?.calibration.scale ?? 1))
}
