import { UserError } from '@/server/common/control'
import type { SourceRecord, Warn } from '../importer'
import { untilCutOff, type Chunks, type CutOffError } from './bytes'
import { JsonCursor } from './cursor'
import { RecordParser } from './json-parse'
import { countLines, isOpener, skipSpace, type Extent } from './json-scan'
import { Scout } from './json-scout'
import { LIMITS, MB, sizeInWords } from './limits'
import { decodeChunks, excerpt, REPLACEMENT_CHARACTER, UNREADABLE_CHARACTERS } from './text'

/** How far to look for a second array after the first, which would make each of them a record. */
const LOOKAHEAD_LENGTH = 16 * MB
/** A value that is longer is measured before more of it is held. */
const UNMEASURED_LENGTH = 24 * MB
/** Past this many faults before any record, the file is not JSON. */
const LEADING_FAULTS = 20
const QUOTED_LENGTH = 160
/** A comment, or the fence that comes with JSON copied from a chat. */
const DECORATION = /^(\/\/|```)/

/**
 * The records of JSON text in any layout: one document, an outer array, JSONL, or documents one after
 * another. Where a file holds several arrays, each is a record. `again` opens the same bytes a second time, so
 * that a long record can be measured before it is held. `firstLine` is for text from the middle of a file.
 */
export async function* jsonRecords(
  chunks: Chunks,
  warn: Warn,
  again?: () => Chunks,
  firstLine = 1,
): AsyncGenerator<SourceRecord> {
  let cutOff: CutOffError | undefined
  const cursor = new JsonCursor(decodeChunks(untilCutOff(chunks, (error) => (cutOff = error))))
  cursor.line = firstLine
  const scout = again && new Scout(() => decodeChunks(again()))
  try {
    const reader = new RecordReader(cursor, warn, scout)
    for (let record; (record = reader.nextLine() ?? (await reader.next()));) yield record
    if (cutOff) warn(cutOff.message)
  } finally {
    await Promise.all([cursor.close(), scout?.close()])
  }
}

class RecordReader {
  readonly #parser = new RecordParser()
  #hasUnreadable = false
  #records = 0
  #faults = 0
  #inArray = false
  /** Whether the last record was a line of its own, so that the next line starts afresh. */
  #byLine = false

  constructor(
    private readonly cursor: JsonCursor,
    private readonly warn: Warn,
    private readonly scout: Scout | undefined,
  ) {}

  /** Nothing at the end. */
  async next(): Promise<SourceRecord | undefined> {
    const { cursor } = this
    while (this.#records > 0 || this.#faults < LEADING_FAULTS) {
      const char = await cursor.nextChar()
      if (char === undefined) break
      if (await this.#skipPunctuation(char)) continue
      const record =
        this.nextLine() ?? (this.#inArray || isOpener(char) ? await this.#record() : await this.#skipText())
      if (record) return record
    }
    if (this.#inArray) this.warn(`The JSON is cut off: its outer array is never closed.`, cursor.line)
    return undefined
  }

  async #skipPunctuation(char: string): Promise<boolean> {
    const { cursor } = this
    if (char === '[' && !this.#inArray && this.#records === 0 && (await this.#isOuterArray())) {
      this.#inArray = true
    } else if (char === ']' && this.#inArray) {
      this.#inArray = false
    } else if (char !== ',') {
      return false
    }
    cursor.moveTo(cursor.at + 1)
    return true
  }

  async #isOuterArray(): Promise<boolean> {
    const { cursor } = this
    const first = await cursor.peek(1, LOOKAHEAD_LENGTH)
    if (!isOpener(first) && first !== ']' && first !== '"') return false
    const { state, end } = await cursor.value(LOOKAHEAD_LENGTH)
    return state !== 'whole' || !isOpener(await cursor.peek(end - cursor.at, 2 * LOOKAHEAD_LENGTH))
  }

  async #record(): Promise<SourceRecord | undefined> {
    const { cursor } = this
    const { line } = cursor
    let extent = await cursor.value(UNMEASURED_LENGTH)
    const isLong = extent.state === 'open' && cursor.held > UNMEASURED_LENGTH
    const isTooLong = isLong && (await this.scout?.isLonger(cursor.offset, LIMITS.recordBytes))
    if (isLong && !isTooLong) extent = await cursor.value()
    if (isTooLong || extent.end - cursor.at > LIMITS.recordBytes) {
      throw new UserError(
        `The JSON value on line ${line} is larger than ${sizeInWords(LIMITS.recordBytes)}, the limit for one record. A file of many records can be of any size.`,
      )
    }
    if (extent.state !== 'whole') return this.#skipBroken(extent)

    const text = cursor.text.slice(cursor.at, extent.end)
    const parsed = this.#parser.parse(text)
    if ('fault' in parsed) {
      this.#fault(`Not valid JSON: ${parsed.fault}.`, line + parsed.linesIn)
      return this.#inArray ? void cursor.moveTo(extent.end) : this.#resume()
    }
    return this.#accept(parsed.value, text)
  }

  /** The usual case in JSONL needs no scan: the next line is held whole, and is one valid object. */
  nextLine(): SourceRecord | undefined {
    const { cursor } = this
    if (!this.#byLine) return undefined
    cursor.moveTo(skipSpace(cursor.text, cursor.at))
    const end =
      cursor.column === 0 && cursor.text[cursor.at] === '{' ? cursor.text.indexOf('\n', cursor.at) : -1
    if (end < 0 || end - cursor.at > UNMEASURED_LENGTH) return undefined
    const text = cursor.text.slice(cursor.at, end).trimEnd()
    const parsed = this.#parser.parse(text)
    return 'value' in parsed ? this.#accept(parsed.value, text) : undefined
  }

  #accept(value: unknown, text: string): SourceRecord {
    const { cursor } = this
    const { line } = cursor
    if (!this.#hasUnreadable && text.includes(REPLACEMENT_CHARACTER)) {
      this.#hasUnreadable = true
      this.warn(UNREADABLE_CHARACTERS, line)
    }
    cursor.moveTo(cursor.at + text.length)
    this.#byLine = !this.#inArray && cursor.line === line
    this.#records++
    return { value, line, bytes: text.length }
  }

  async #skipBroken({ state, end }: Extent): Promise<undefined> {
    const { cursor } = this
    const { line } = cursor
    const lastLine = line + countLines(cursor.text, cursor.at, end)
    const faultLine = this.#spansLines() ? lastLine : line
    const reachesEnd = (await cursor.peek(end - cursor.at, MB)) === undefined
    await this.#resume()
    const isLast = (await cursor.nextChar()) === undefined
    if (state === 'deep') {
      this.#fault(`The JSON is nested more than ${LIMITS.jsonDepth} levels deep.`, line)
    } else if (isLast && reachesEnd) {
      const where = lastLine === line ? 'on this line' : `on line ${line}`
      this.#fault(`The JSON is cut off: the value that starts ${where} is never closed.`, lastLine)
    } else {
      this.#fault('Not valid JSON: a string or a bracket is left open.', faultLine)
    }
    if (isLast && this.#inArray) {
      // The array's own bracket, if it has one, was passed over with the broken value.
      this.#inArray = false
      if (!reachesEnd) this.warn('Nothing after the broken value could be read.', line)
    }
    return undefined
  }

  /** Whether the value here is pretty-printed, with its bracket alone on the first line. */
  #spansLines(): boolean {
    const { text, at } = this.cursor
    const next = skipSpace(text, at + 1)
    return countLines(text, at, next) > 0 && !(isOpener(text[next]) && text[next - 1] === '\n')
  }

  async #skipText(): Promise<undefined> {
    const { cursor } = this
    await cursor.peek(QUOTED_LENGTH, MB)
    const [start = ''] = cursor.text.slice(cursor.at, cursor.at + QUOTED_LENGTH).split('\n')
    if (!DECORATION.test(start)) this.#fault(`Not JSON: "${excerpt(start)}".`, cursor.line)
    await cursor.skipLine()
    return undefined
  }

  async #resume(): Promise<undefined> {
    const { cursor } = this
    await (this.#byLine && !this.#spansLines() ? cursor.skipLine() : cursor.skipToValue(cursor.column))
    return undefined
  }

  #fault(message: string, line: number): void {
    this.#faults++
    this.warn(message, line)
  }
}
