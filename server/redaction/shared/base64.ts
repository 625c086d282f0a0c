import type { TextSpan } from '../decodings'

/** Where `base64`, OpenSSL or a mailer ends a line, as it is or escaped in JSON. */
export const BASE64_LINE_END = /(?=[\r\n\\])(?<=[A-Za-z\d+/]{60})(?:\r?\n|(?:\\{1,16}r)?\\{1,16}n)/g

/**
 * What a text becomes inside Base64, in both alphabets. It can start at any of three offsets, and the characters at
 * its ends, which also depend on its neighbours, are left out.
 */
export function base64Forms(text: string): string[] {
  const bytes = String.fromCharCode(...new TextEncoder().encode(text))
  const forms = [0, 1, 2].map((offset) =>
    btoa(' '.repeat(offset) + bytes).slice(
      Math.ceil((offset * 4) / 3),
      Math.floor(((offset + bytes.length) * 4) / 3),
    ),
  )
  return [...new Set([...forms, ...forms.map((form) => form.replaceAll('+', '-').replaceAll('/', '_'))])]
}

/** The matches of a global pattern, which may run across the line ends of wrapped Base64. */
export function matchesAcrossLines(text: string, pattern: RegExp): TextSpan[] {
  const found = [...text.replace(BASE64_LINE_END, '').matchAll(pattern)]
  const lineEnds = found.length > 0 ? [...text.matchAll(BASE64_LINE_END)] : []
  const placeOf = (joined: number): number =>
    lineEnds.reduce((at, { 0: end, index }) => (index <= at ? at + end.length : at), joined)
  return found.map(({ 0: match, index }) => ({
    start: placeOf(index),
    end: placeOf(index + match.length - 1) + 1,
  }))
}
