const ZERO = 48

/** The texts that match a search, by id. An empty id in a list reads as 0, which is no text's. */
export class TextMarks {
  readonly #marks: Uint8Array
  isEmpty = true

  /** No text above `last` matches. */
  constructor(last: number) {
    this.#marks = new Uint8Array(last + 1)
  }

  /** Takes ids between commas. */
  add(list: string | null | undefined): void {
    if (!list) return
    const marks = this.#marks
    let id = 0
    for (let at = 0; at < list.length; at++) {
      const digit = list.charCodeAt(at) - ZERO
      if (digit < 0) marks[id] = 1
      id = digit < 0 ? 0 : id * 10 + digit
    }
    marks[id] = 1
    this.isEmpty = false
  }

  has(id: number): boolean {
    return this.#marks[id] === 1
  }

  /** Takes a list in which a comma or a space follows each id. */
  hasAnyOf(list: string): boolean {
    const marks = this.#marks
    for (let at = 0, id = 0; at < list.length; at++) {
      const digit = list.charCodeAt(at) - ZERO
      if (digit < 0 && marks[id] === 1) return true
      id = digit < 0 ? 0 : id * 10 + digit
    }
    return false
  }
}
