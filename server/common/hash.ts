const DIGITS = Array.from('0123456789abcdef', (digit) => digit.charCodeAt(0))

const digit = (word: number, shift: number): number => DIGITS[(word >>> shift) & 15] ?? 0

/** As one flat string. `toString(16)` and `padStart` cost more than the digest of a short text. */
// prettier-ignore
const hex = (a: number, b: number): string =>
  String.fromCharCode(
    digit(a, 28), digit(a, 24), digit(a, 20), digit(a, 16), digit(a, 12), digit(a, 8), digit(a, 4), digit(a, 0),
    digit(b, 28), digit(b, 24), digit(b, 20), digit(b, 16), digit(b, 12), digit(b, 8), digit(b, 4), digit(b, 0),
  )

function avalanche(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x85ebca6b)
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35)
  return twice ^ (twice >>> 16)
}

/**
 * A 64-bit digest for ids and anchors within one log. It reads UTF-16 units in place and is synchronous,
 * which the browser's own digests are not. It is not cryptographic: the store addresses content by SHA-256.
 * Stored ids depend on it, so its results must never change.
 */
export function hashText(text: string): string {
  const { length } = text
  let high = 0x811c9dc5 ^ length
  let low = 0x27d4eb2f
  for (let index = 0; index < length; index++) {
    // V8 has many kinds of string, and would look the method up anew for each unit.
    const unit = String.prototype.charCodeAt.call(text, index)
    high = Math.imul(high ^ unit, 0x9e3779b1)
    high = (high << 13) | (high >>> 19)
    low = Math.imul(low + unit, 0x85ebca77)
    low = (low << 17) | (low >>> 15)
  }
  return hex(avalanche(high + avalanche(low)), avalanche(low ^ avalanche(high)))
}
