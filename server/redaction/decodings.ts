import { BASE64_LINE_END } from './shared/base64'

/** A stretch of a text, from `start` up to but not including `end`. */
export interface TextSpan {
  readonly start: number
  readonly end: number
}

/** A text with some levels of escaping undone. */
export interface Decoding {
  readonly text: string
  /** Where a stretch of it stands in the text that was given. */
  readonly original: (span: TextSpan) => TextSpan
}

/** JSON inside JSON four levels deep, and more for a shell, a line ending and a URL. */
const MOST_LEVELS = 7
const LETTERS: Readonly<Record<string, string>> = { n: '\n', r: '\r', t: '\t' }

const HEX = '[\\da-fA-F]'
const TRAILING = `%[89abAB]${HEX}`
const ESCAPES = new RegExp(
  [
    String.raw`\\(?:u${HEX}{4}|[nrt -/:-@[-\x60{-~])`,
    // A terminal's colours, which `grep` puts in the middle of a line.
    String.raw`\x1b\[[\d;]{0,40}[mK]`,
    String.raw`\r(?=\n)`,
  ].join('|'),
  'g',
)

const PERCENTS = new RegExp(
  `%(?:[0-7]${HEX}|[cdCD]${HEX}${TRAILING}|[eE]${HEX}(?:${TRAILING}){2}|[fF][0-4](?:${TRAILING}){3})`,
  'g',
)

function decoded(escape: string): string {
  if (escape[0] === '%') return Buffer.from(escape.replaceAll('%', ''), 'hex').toString()
  if (escape[0] !== '\\') return ''
  if (escape.length === 6) return String.fromCharCode(parseInt(escape.slice(2), 16))
  return LETTERS[escape.slice(1)] ?? escape.slice(1)
}

/** For each character of a text's decoding, the stretch of the text that it comes from. */
function sourcesIn(text: string, escapes: RegExp): { starts: Uint32Array; ends: Uint32Array } {
  const [starts, ends] = [new Uint32Array(text.length), new Uint32Array(text.length)]
  let [read, written] = [0, 0]
  const copyUpTo = (index: number): void => {
    for (; read < index; written++) [starts[written], ends[written]] = [read, ++read]
  }
  for (const { 0: escape, index } of text.matchAll(escapes)) {
    copyUpTo(index)
    read += escape.length
    for (let left = decoded(escape).length; left > 0; left--, written++)
      [starts[written], ends[written]] = [index, read]
  }
  copyUpTo(text.length)
  return { starts, ends }
}

function undone(outer: Decoding, escapes: RegExp): Decoding | undefined {
  const text = outer.text.replace(escapes, decoded)
  if (text.length === outer.text.length) return undefined
  let sources: ReturnType<typeof sourcesIn> | undefined
  return {
    text,
    original({ start, end }) {
      sources ??= sourcesIn(outer.text, escapes)
      return outer.original({ start: sources.starts[start] ?? 0, end: sources.ends[end - 1] ?? 0 })
    },
  }
}

/** One kind at a time, so that a value which holds the other kind's marks is whole at some level. */
const next = (outer: Decoding): Decoding | undefined => undone(outer, ESCAPES) ?? undone(outer, PERCENTS)

/** A text as it is, and then with one level after another of backslashes, colours and percent signs undone. */
export function* decodings(text: string): Generator<Decoding> {
  let current: Decoding | undefined = { text, original: (span) => span }
  for (let level = 0; current && level <= MOST_LEVELS; level++, current = next(current)) yield current
}

/** The same, and last with the lines of wrapped Base64 joined. */
export function* decodingsAndJoined(text: string): Generator<Decoding> {
  let last: Decoding | undefined
  for (last of decodings(text)) yield last
  const joined = last && undone(last, BASE64_LINE_END)
  if (joined) yield joined
}

/** In order. Spans that overlap become one, with the other fields of the longest. */
export function merged<T extends TextSpan>(spans: readonly T[]): T[] {
  const result: T[] = []
  for (const span of spans.toSorted((a, b) => a.start - b.start)) {
    const last = result.at(-1)
    if (!last || span.start >= last.end) {
      result.push(span)
      continue
    }
    const longest = span.end - span.start > last.end - last.start ? span : last
    result[result.length - 1] = { ...longest, start: last.start, end: Math.max(last.end, span.end) }
  }
  return result
}

/** `spans` are in order, and do not overlap. */
export function replaced<T extends TextSpan>(
  text: string,
  spans: readonly T[],
  replacement: (span: T) => string,
): string {
  let [result, from] = ['', 0]
  for (const span of spans) {
    result += text.slice(from, span.start) + replacement(span)
    from = span.end
  }
  return result + text.slice(from)
}
