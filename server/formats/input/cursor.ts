import { CHUNK_BYTES } from './bytes'
import { countLines, isOpener, scanValue, skipSpace, type Extent } from './json-scan'
import { LIMITS, MB } from './limits'
import type { TextChunks } from './text'

/** Lets the cursor finish a line without copying the rest of the next chunk. */
async function* splitAtFirstLine(chunks: TextChunks): TextChunks {
  for await (const chunk of chunks) {
    const end = chunk.indexOf('\n') + 1
    if (end > 0) yield chunk.slice(0, end)
    if (end < chunk.length) yield chunk.slice(end)
  }
}

/** A position in a stream of JSON text. It holds only what it has read ahead from there. */
export class JsonCursor {
  text = ''
  at = 0
  line = 1
  column = 0
  readonly #chunks: AsyncIterator<string>
  /** How many characters of the stream came before `text`. */
  #passed = 0

  constructor(chunks: TextChunks) {
    this.#chunks = splitAtFirstLine(chunks)[Symbol.asyncIterator]()
  }

  async close(): Promise<void> {
    await this.#chunks.return?.()
  }

  moveTo(position: number): void {
    const passed = this.text.slice(this.at, position)
    const lines = countLines(passed, 0, passed.length)
    const lastBreak = lines > 0 ? passed.lastIndexOf('\n') : -1
    this.line += lines
    this.column = lastBreak < 0 ? this.column + passed.length : passed.length - lastBreak - 1
    this.at = position
    // Frees a long record's text while its value is in use. A slice alone would keep the whole string alive.
    if (position > Math.max(16 * MB, this.held)) this.#restartAt(structuredClone(this.text.slice(position)))
  }

  /** `text` begins where the cursor stands. */
  #restartAt(text: string): void {
    this.text = text
    this.#passed += this.at
    this.at = 0
  }

  /** Moves past white space, and returns the character there: none at the end of the stream. */
  async nextChar(): Promise<string | undefined> {
    do this.moveTo(skipSpace(this.text, this.at))
    while (this.at === this.text.length && (await this.#readMore()))
    return this.text[this.at]
  }

  /** The first character that is not white space, from `distance` characters ahead. The cursor stays. */
  async peek(distance: number, limit: number): Promise<string | undefined> {
    for (;;) {
      const char = this.text[skipSpace(this.text, this.at + distance)]
      if (char !== undefined || this.held > limit || !(await this.#readMore())) return char
    }
  }

  /** The extent of the value here. It is `open` if the stream ends first, or more than `limit` characters pass. */
  async value(limit: number = LIMITS.recordBytes): Promise<Extent> {
    for (;;) {
      const extent = scanValue(this.text, this.at)
      if (extent.state !== 'open' || this.held > limit || !(await this.#readMore())) return extent
    }
  }

  /** Moves to the start of the next line, or to the end. */
  async skipLine(): Promise<void> {
    for (;;) {
      const lineBreak = this.text.indexOf('\n', this.at)
      this.moveTo(lineBreak < 0 ? this.text.length : lineBreak + 1)
      if (lineBreak >= 0 || !(await this.#readMore())) return
    }
  }

  /** Moves to the next line that opens a value no further in than `column`, or to the end. */
  async skipToValue(column: number): Promise<void> {
    for (;;) {
      await this.skipLine()
      const char = await this.nextChar()
      if (char === undefined || (isOpener(char) && this.column <= column)) return
    }
  }

  get offset(): number {
    return this.#passed + this.at
  }

  get held(): number {
    return this.text.length - this.at
  }

  /** Once much is held, it about doubles that, so scanning a long value again from its start stays linear. */
  async #readMore(): Promise<boolean> {
    const { held } = this
    const wanted = Math.max(held + 1, Math.min(2 * held - CHUNK_BYTES, LIMITS.recordBytes + 1))
    const pieces = [this.text.slice(this.at)]
    for (let length = held; length < wanted;) {
      const next = await this.#chunks.next()
      if (next.done) break
      pieces.push(next.value)
      length += next.value.length
    }
    if (pieces.length === 1) return false
    this.#restartAt(held === 0 ? (pieces[1] ?? '') : pieces.join(''))
    return true
  }
}
