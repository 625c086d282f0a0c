import type { Colour } from '@/server/charts/palette'
import {
  compactionName,
  itemTitle,
  kindOf,
  sentenceCase,
  sizeOf,
  sizesText,
  transcriptOf,
  type Compaction,
  type Profiled,
  type TranscriptLine,
} from '@/server/engine/analysis'
import {
  insertedBy,
  stepsNamed,
  type Bare,
  type MessageNumber,
  type SizedItem,
  type StepNumber,
} from '@/server/engine/log'

/** One line of what a grader is shown. It says nothing of who wrote it, so that a pair can be judged blind. */
export interface ExhibitEntry {
  /** The numbers of the entries that the line shows when it is unfolded. */
  readonly numbers: readonly number[]
  readonly step?: StepNumber
  readonly colour: Colour
  readonly title?: string
  readonly label: string
  readonly tokens: number
  readonly open: boolean
}

export interface Section {
  readonly title: string
  readonly entries: readonly ExhibitEntry[]
}

/** What is judged, and beside it what it is judged against, most telling first. */
export interface Layout {
  readonly title: string
  /** What the log does not say of it. */
  readonly caveat?: string | undefined
  readonly lead: Section
  readonly beside: readonly Section[]
}

export interface Labelled extends Profiled {
  readonly labels: readonly string[]
}

/** How many rows show before and after a step or a memory call. The run's page has the rest. */
const AROUND = 60

function entryOf(
  run: Labelled,
  lane: string,
  items: readonly SizedItem[],
  look: Pick<ExhibitEntry, 'colour' | 'title' | 'step'>,
): ExhibitEntry {
  const numbers = items.map(({ id }) => id)
  return {
    ...look,
    numbers,
    label: run.labels[numbers[0] ?? -1] ?? '',
    tokens: sizeOf(run, lane, items),
    open: false,
  }
}

const itemEntry = (run: Labelled, lane: string, item: SizedItem): ExhibitEntry =>
  entryOf(run, lane, [item], { colour: kindOf(item), title: itemTitle(run, item) })

const writtenBy = (run: Labelled, { event }: Compaction): ExhibitEntry[] =>
  event.splices.flatMap(insertedBy<Bare>).map((item) => itemEntry(run, event.lane, item))

function rowEntries(run: Labelled, lane: string, rows: readonly TranscriptLine[]): ExhibitEntry[] {
  return rows.flatMap((row) => {
    if (row.type === 'compaction') return writtenBy(run, row.compaction)
    if (row.type === 'message') return itemEntry(run, lane, row.message)
    if (row.type !== 'step') return []
    const colour = row.results.length > 0 ? 'observation' : 'agent'
    return entryOf(run, lane, [row.reply, ...row.results], { colour, step: row.step })
  })
}

const opened = (entries: readonly ExhibitEntry[]): ExhibitEntry[] =>
  entries.map((entry) => ({ ...entry, open: true }))

function taskOf(run: Labelled, lane: string, rows: readonly TranscriptLine[]): Section {
  const start = rows.findIndex(({ type }) => type === 'step')
  const head = rows
    .slice(0, start < 0 ? undefined : start)
    .filter((row) => row.type === 'message' && row.message.role === 'user')
  return { title: 'Task', entries: opened(rowEntries(run, lane, head.slice(-3))) }
}

export function memoryCallLayout(run: Labelled, compaction: Compaction): Layout {
  const { event, span } = compaction
  const { lane } = event
  const { rows, rowOf } = transcriptOf(run, lane)
  const after = (rowOf.get(event.id) ?? rows.length) + 1
  const itemsOf = (numbers: readonly number[]): SizedItem[] =>
    numbers.flatMap((number) => run.outline.lives.get(number)?.item ?? [])
  const call = itemsOf(event.by === undefined ? [] : [event.by]).map((item) =>
    entryOf(run, lane, [item], { colour: 'agent', title: 'The call' }),
  )
  const steps = span.loose ? '' : ` · ${stepsNamed(span)}`
  return {
    title: `${sentenceCase(compactionName(compaction))}${steps} · ${sizesText(compaction)} tokens`,
    caveat: event.uncertain,
    lead: { title: 'What the model got', entries: opened([...writtenBy(run, compaction), ...call]) },
    beside: [
      {
        title: 'What it replaced',
        entries: itemsOf(compaction.removed).map((item) => itemEntry(run, lane, item)),
      },
      { title: 'What followed', entries: rowEntries(run, lane, rows.slice(after, after + AROUND)) },
      taskOf(run, lane, rows),
    ],
  }
}

export function stepLayout(run: Labelled, lane: string, reply: MessageNumber): Layout {
  const { rows, rowOf } = transcriptOf(run, lane)
  const at = rowOf.get(reply) ?? 0
  const between = (from: number, to: number): ExhibitEntry[] =>
    rowEntries(run, lane, rows.slice(Math.max(0, from), to))
  return {
    title: `Step ${run.outline.steps.span(reply).last}`,
    lead: { title: 'The step', entries: opened(between(at, at + 1)) },
    beside: [
      { title: 'Before, latest first', entries: between(at - AROUND, at).reverse() },
      { title: 'What followed', entries: between(at + 1, at + 1 + AROUND) },
      taskOf(run, lane, rows),
    ],
  }
}

/** For a call that is proposed after the step of `reply`. `range` is what it would take out of the context. */
export function proposedLayout(
  run: Labelled,
  lane: string,
  reply: MessageNumber,
  range: readonly number[],
): Layout {
  const { title, lead, beside } = stepLayout(run, lane, reply)
  const items = range.flatMap((number) => run.outline.lives.get(number)?.item ?? [])
  if (items.length === 0) return { title, lead: { ...lead, title: 'The step before it' }, beside }
  return {
    title,
    lead: { title: 'What it would replace', entries: items.map((item) => itemEntry(run, lane, item)) },
    beside: beside.slice(1),
  }
}

export function runLayout(run: Labelled, lane: string): Layout {
  const { rows } = transcriptOf(run, lane)
  const entries = rowEntries(run, lane, rows)
  const ending = opened(entries.filter(({ step }) => step !== undefined).slice(-1))
  return {
    title: 'The whole run',
    lead: { title: 'Task and last step', entries: [...taskOf(run, lane, rows).entries, ...ending] },
    beside: [{ title: 'All steps', entries }],
  }
}

export interface ExhibitSide {
  readonly run: Labelled
  /** The number of its first message or op that the other side lacks. */
  readonly fork: number
}

/** Lays out two branches, each from the event at which they diverge. The sections after B's are drawn from B's log. */
export function pairLayout(a: ExhibitSide, b: ExhibitSide, lane: string): Layout {
  const own = ({ run, fork }: ExhibitSide): ExhibitEntry[] =>
    rowEntries(
      run,
      lane,
      transcriptOf(run, lane).rows.filter(({ number }) => number >= fork),
    ).map((entry, index) => ({ ...entry, open: index < 2 }))
  const shared = transcriptOf(b.run, lane).rows.filter(({ number }) => number < b.fork)
  return {
    title: 'Two branches, from where they part',
    lead: { title: 'A', entries: own(a) },
    beside: [
      { title: 'B', entries: own(b) },
      {
        title: 'Before both, latest first',
        entries: rowEntries(b.run, lane, shared.slice(-AROUND)).reverse(),
      },
      taskOf(b.run, lane, shared),
    ],
  }
}
