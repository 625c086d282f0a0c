import { greatest, group } from 'd3-array'
import { whole } from '@/server/common/figures'
import { opaqueContent, toolCallsOf, type Event, type Log, type Part } from '@/server/engine/log'
import { valueAt } from '../chat/columns'
import { record } from '../chat/json'
import type { SourceFile } from '../importer'
import { excerpt } from '../input/text'
import { FileInventory, signOf } from './inventory'
import type { DistinctSample } from './sample'

/** Logs repeat text in other words, and hold notes that no model saw. So less than this is no sign of a fault. */
const MUCH = 0.5
const FEWEST_TEXTS = 2
/** Outside its messages, a run may have this many counts that are only totals. */
const TOTALS_PER_RUN = 4

/** What of a run is in some context or reply. A field that was kept in `extra` was not understood. */
function partsIn(event: Event): readonly Part[] {
  const said = (text: string | undefined): Part[] => (text ? [{ type: 'text', text }] : [])
  switch (event.kind) {
    case 'message':
      return event.parts
    case 'call':
      if (!event.error && !event.transient) return event.discarded ?? []
      return [
        ...(event.discarded ?? []),
        ...said(event.error),
        ...(event.transient ?? []).flatMap(({ text }) => said(text)),
      ]
    case 'replace':
      return event.splices.flatMap(({ insert }) =>
        insert.flatMap((item) => ('keep' in item ? [] : item.parts)),
      )
    case 'mask':
      return said(event.stub)
    case 'preamble':
      return said(event.system)
    case 'release':
      return []
  }
}

function textsIn(parts: readonly Part[], texts: string[] = []): string[] {
  for (const part of parts) {
    if (part.type === 'tool_result') textsIn(part.content, texts)
    else if (part.type === 'tool_call') texts.push(part.arguments)
    else if (part.type === 'opaque') texts.push(opaqueContent(part).text)
    else if (part.type !== 'image') texts.push(part.text)
  }
  return texts
}

const quoted = (place: string): string => (place === '' ? '' : ` (at "${excerpt(place, 80)}")`)

function lossIn(sample: DistinctSample, what: string, fewest: number): string[] {
  const { finds } = sample
  const lost = finds.filter(({ isReached }) => !isReached)
  if (lost.length < fewest || lost.length <= MUCH * finds.length) return []
  const [commonest] = [...group(lost, ({ place }) => place)].sort((a, b) => b[1].length - a[1].length)
  const amount = sample.isWhole
    ? `${lost.length} of ${finds.length}`
    : `about ${Math.round((10 * lost.length) / finds.length) * 10}% of the`
  return [`${amount} ${what}${quoted(commonest?.[0] ?? '')}`]
}

/** Holds the runs that were read from a file against what the file seems to hold. It knows no format. */
export class ImportAudit {
  readonly #inventory = new FileInventory()
  #records = 0
  #runs = 0
  #calls = 0
  #callsWithUsage = 0

  /** If the user named the column of the messages, the other columns are not meant to be read. */
  constructor(private readonly column: string | undefined) {}

  readonly note = (value: unknown): void =>
    this.#inventory.add((this.column && valueAt(record(value), this.column)) ?? value)

  /** The same file, whose records are noted the first time that they are read. */
  watch(file: SourceFile): SourceFile {
    const noteNew = (value: unknown, index: number): void => {
      if (index < this.#records) return
      this.#records++
      this.note(value)
    }
    return {
      ...file,
      async *records(warn) {
        let index = 0
        for await (const entry of file.records(warn)) {
          noteNew(entry.value, index++)
          yield entry
        }
      },
    }
  }

  /** Ticks off what a run holds, and returns the length of its text. */
  reach({ events }: Log, fresh: readonly Event[] = events): number {
    // A call that failed or was copied from another run need have no usage.
    const calls = events
      .filter((event) => event.kind === 'call')
      .filter(({ status, origin }) => status === 'ok' && origin !== 'inherited')
    this.#runs++
    this.#calls += calls.length
    this.#callsWithUsage += calls.filter(({ usage }) => usage).length

    const parts: Part[] = []
    for (const event of fresh) for (const part of partsIn(event)) parts.push(part)
    const called = new Set<string>()
    for (const { id, name } of toolCallsOf(parts)) called.add(id).add(name)
    for (const find of this.#inventory.toolCalls.finds)
      find.isReached ||= find.signs.some((sign) => called.has(sign))

    const texts = textsIn(parts)
    const open = this.#inventory.texts.finds.filter(({ isReached }) => !isReached)
    // Most texts are in the run as they were, which spares a search for them.
    const starts = new Set(open.length > 0 ? texts.map(signOf) : [])
    for (const find of open)
      find.isReached = find.signs.some(
        (sign) => starts.has(sign) || texts.some((text) => text.includes(sign)),
      )
    return texts.reduce((sum, text) => sum + text.length, 0)
  }

  /** For a file whose one run has grown: `fresh` are the events that it did not have when it was last given. */
  reachAgain(log: Log, fresh: readonly Event[]): void {
    this.#runs = this.#calls = this.#callsWithUsage = 0
    this.reach(log, fresh)
  }

  /** Once all runs are read: what was not understood, as a message, if that is much. */
  verdict(format: string): string | undefined {
    const { texts, toolCalls, usage } = this.#inventory
    const fields = [...usage.values()].map(({ spoken, other, place }) => ({
      counted: spoken + (other > TOTALS_PER_RUN * this.#runs ? other : 0),
      place,
    }))
    const { counted = 0, place = '' } = greatest(fields, (field) => field.counted) ?? {}
    const expected = Math.min(counted, this.#calls)
    const losses = [
      ...lossIn(texts, 'texts', FEWEST_TEXTS),
      ...lossIn(toolCalls, 'tool calls', 1),
      ...(this.#callsWithUsage < (1 - MUCH) * expected
        ? [
            `the token counts of ${whole(expected - this.#callsWithUsage)} of ${whole(this.#calls)} calls${quoted(place)}`,
          ]
        : []),
    ]
    if (losses.length === 0) return undefined
    return `The file was read as ${format}, but Pleat did not understand ${new Intl.ListFormat('en-GB').format(losses)}. It may be from a program or a version that Pleat does not know, so do not rely on its figures.`
  }
}
