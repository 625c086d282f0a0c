import { createHash } from 'node:crypto'
import { Readable } from 'node:stream'
import { isRecord, type JsonRecord } from '../chat/json'
import type { SourceFile, SourceRecord, Warn } from '../importer'
import { collect } from '../input/bytes'
import { jsonRecords } from '../input/json-records'
import { MB } from '../input/limits'
import { UNREADABLE_CHARACTERS } from '../input/text'
import { NOT_AN_OBJECT } from '../threads/records'

/** So much of what was read is compared when a file grows. An earlier change of any length moves these bytes. */
const COMPARED_BYTES = MB
const NEWLINE = 10

export type LineWarning = Parameters<Warn>
export type TakeLine = (value: JsonRecord, line: number) => void | Promise<void>

/** What a file has gained. */
export interface FileGrowth {
  readonly tail: FileTail
  readonly bytes: Buffer
  /** The same bytes, from the start of an earlier line. */
  readonly lines: Buffer
}

const digestOf = (bytes: Buffer): string => createHash('sha256').update(bytes).digest('hex')

/** A place in a file of JSON lines, from which it is read on. Its records and warnings are those of one reading. */
export class FileTail {
  size = 0
  sha256 = digestOf(Buffer.alloc(0))
  readonly #hash = createHash('sha256')
  #compared = this.sha256
  #version: string | undefined
  #hasUnreadable = false
  /** The line of the last record. Each reading begins with it again, which puts the parser in the state that it had. */
  #last: { readonly line: number; readonly start: number } | undefined
  readonly #warnings: LineWarning[] = []
  /** About what follows the last record, such as half a line. They last until the next reading. */
  #unsettled: LineWarning[] = []

  constructor(readonly path: string) {}

  readonly warn: Warn = (...warning) => void this.#warnings.push(warning)

  get warnings(): LineWarning[] {
    return [...this.#warnings, ...this.#unsettled]
  }

  /** The line of its last record. */
  get lines(): number {
    return this.#last?.line ?? 0
  }

  isUpToDate(file: SourceFile): boolean {
    return file.size === this.size && file.stamp?.version === this.#version
  }

  /**
   * Nothing if the file was not merely added to, or is not a record to a line. The tail is then of no more use.
   * Without `take`, the bytes are not parsed. `report` words the parser's warnings.
   */
  async readOn(
    file: SourceFile,
    take?: TakeLine,
    report = (warn: Warn): Warn => warn,
  ): Promise<FileGrowth | undefined> {
    if (this.size > 0 && file.size <= this.size) return undefined
    const [lineStart, comparedStart] = [this.#last?.start ?? 0, Math.max(0, this.size - COMPARED_BYTES)]
    const start = Math.min(lineStart, comparedStart)
    const read = await collect(file.raw(start, file.size))
    const range = (from: number, to = file.size): Buffer => read.subarray(from - start, to - start)
    if (start + read.length < file.size || digestOf(range(comparedStart, this.size)) !== this.#compared)
      return undefined

    const growth = { tail: this, bytes: range(this.size), lines: range(lineStart) }
    this.size = file.size
    this.sha256 = this.#hash.update(growth.bytes).copy().digest('hex')
    this.#compared = digestOf(range(Math.max(start, file.size - COMPARED_BYTES)))
    this.#version = file.stamp?.version
    return !take || (await this.#parse(growth.lines, take, report)) ? growth : undefined
  }

  async #parse(bytes: Buffer, take: TakeLine, report: (warn: Warn) => Warn): Promise<boolean> {
    const known = this.#last
    const firstLine = known?.line ?? 1
    const warn = report((...warning) => void this.#unsettled.push(warning))
    const note: Warn = (message, line) => {
      if (message !== UNREADABLE_CHARACTERS || !this.#hasUnreadable) warn(message, line)
      this.#hasUnreadable ||= message === UNREADABLE_CHARACTERS
    }
    this.#unsettled = []
    let last: SourceRecord | undefined
    for await (const record of jsonRecords(Readable.from([bytes]), note, undefined, firstLine)) {
      const isNew = last !== undefined || known === undefined
      last = record
      if (isNew && !isRecord(record.value)) note(NOT_AN_OBJECT, record.line)
      this.#warnings.push(...this.#unsettled.splice(0))
      if (isNew && isRecord(record.value)) await take(record.value, record.line)
    }
    if (!last) return /^\s*(\{|$)/.test(bytes.toString('utf8', 0, 100))

    let start = 0
    for (let line = firstLine; line < last.line; line++) start = bytes.indexOf(NEWLINE, start) + 1
    const end = bytes.indexOf(NEWLINE, start)
    this.#last = { line: last.line, start: start + (known?.start ?? 0) }
    return bytes.toString('utf8', start, end < 0 ? undefined : end).trim().length === last.bytes
  }
}
