import { sum } from 'd3-array'
import { counted } from '@/server/common/figures'
import {
  FULL_PAIRING,
  insertedBy,
  isSummary,
  MAIN_LANE,
  Steps,
  textOf,
  type Full,
  type Item,
  type Log,
} from '@/server/engine/log'
import { stepsText } from '@/server/teaching/model/material'

/** What a model reads of one run: about 30,000 tokens. */
export const READ_CHARS = 100_000
/** No message is cut to less, so a run of thousands of steps is longer than that. */
export const LEAST_CHARS = 80
const MOST_CHARS = 4000
/** Questions are often about summaries, and a run has few. */
const SUMMARY_ROOM = 8
/** A message's title, and the note of its cut. */
export const FRAME_CHARS = 50

/** The main lane of a run as a grader reads it: every message, and each compaction at its place. */
export class RunReading {
  /** The number of each step's reply, from step 1. */
  readonly replies: readonly number[]
  readonly #steps: Steps<Full>
  readonly #entries: (Item | string)[] = []
  readonly #limit: number

  constructor(log: Log) {
    const lane = log.lanes.find(({ kind }) => kind === 'main')?.id ?? MAIN_LANE
    this.#steps = Steps.of<Full>(log, FULL_PAIRING)
    const positions = new Map(log.events.map(({ id }, position) => [id, position]))
    this.replies = this.#steps.replies(lane).flatMap((id) => positions.get(id) ?? [])
    for (const event of log.events) {
      if (event.lane !== lane) continue
      if (event.kind === 'message') this.#entries.push(event)
      if (event.kind !== 'replace') continue
      const removed = counted(
        sum(event.splices, ({ remove }) => remove.length),
        'message',
      )
      this.#entries.push(
        `[compaction: ${removed} left the agent's context]`,
        ...event.splices.flatMap(insertedBy<Full>),
      )
    }
    const sizes = this.#entries.map(
      (entry) => (typeof entry === 'string' ? entry : textOf(entry.parts)).length,
    )
    const sizeAt = (limit: number): number =>
      sum(this.#entries, (entry, index) => FRAME_CHARS + Math.min(sizes[index] ?? 0, limit * roomOf(entry)))
    let limit = MOST_CHARS
    while (limit > LEAST_CHARS && sizeAt(limit) > READ_CHARS)
      limit = Math.max(LEAST_CHARS, Math.floor(limit * 0.85))
    this.#limit = limit
  }

  /** `most` is what the grader allows a message, which it lowers when the text does not fit its window. */
  text(most: number): string {
    const limit = Math.max(LEAST_CHARS, Math.floor((this.#limit * most) / MOST_CHARS))
    return this.#entries
      .map((item) =>
        typeof item === 'string'
          ? item
          : stepsText([{ item, stub: undefined }], this.#steps, limit * roomOf(item)),
      )
      .join('\n\n')
  }
}

const roomOf = (entry: Item | string): number =>
  typeof entry !== 'string' && isSummary(entry) ? SUMMARY_ROOM : 1
