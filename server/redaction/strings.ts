import { replaced, type TextSpan } from './decodings'

/** `field` is a path such as `messages.3.content`, and `name` the key that the text stands under. */
export type Rewrite = (text: string, field: string, name: string) => string

/** Bytes in Base64, which a label would only damage. */
function isEncoded(holder: object, name: string, text: string): boolean {
  const type: unknown = Reflect.get(holder, 'type')
  if (name === 'url') return /^data:image\/[\w.+-]+;base64,/.test(text)
  return name === 'data'
    ? type === 'image' || type === 'base64'
    : name === 'signature' && type === 'reasoning'
}

/** Rewrites every text in a JSON value, and copies only what changes. */
export function mapStrings<T>(value: T, rewrite: Rewrite, field = '', name = ''): T {
  if (typeof value === 'string') return rewrite(value, field, name) as T
  if (typeof value !== 'object' || value === null) return value
  let copy: object | undefined
  for (const key of Object.keys(value)) {
    const before = (value as Record<string, unknown>)[key]
    if (typeof before === 'string' && isEncoded(value, key, before)) continue
    const after: unknown = mapStrings(before, rewrite, field ? `${field}.${key}` : key, key)
    if (!Object.is(after, before))
      Reflect.set((copy ??= Array.isArray(value) ? [...value] : { ...value }), key, after)
  }
  return (copy ?? value) as T
}

/** The strings of a JSON text, with their quotes. One pattern for a whole string would overflow the stack on a long one. */
function* stringsIn(json: string): Generator<TextSpan> {
  let start: number | undefined
  for (const { 0: mark, index } of json.matchAll(/\\.|"/g)) {
    if (mark !== '"') continue
    if (start !== undefined) yield { start, end: index + 1 }
    start = start === undefined ? index : undefined
  }
}

const AFTER_KEY = /(\s*:\s*)(\d+(?=\s*[,}]))?/y

/** Each string, and each whole number that is a field's value, with the name of the field that it is the value of. */
function* literalsIn(json: string): Generator<TextSpan & { readonly name: string }> {
  let [name, valueStart] = ['', -1]
  for (const span of stringsIn(json)) {
    yield { start: span.start, end: span.end, name: span.start === valueStart ? name : '' }
    AFTER_KEY.lastIndex = span.end
    const [, colon, number] = AFTER_KEY.exec(json) ?? []
    if (colon === undefined) continue
    ;[name, valueStart] = [json.slice(span.start + 1, span.end - 1), span.end + colon.length]
    if (number) yield { start: valueStart, end: valueStart + number.length, name }
  }
}

function isJson(source: string): boolean {
  try {
    return JSON.parse(source) !== undefined
  } catch {
    return false
  }
}

/** Rewrites the strings in a call's arguments one by one, so that they stay JSON and keep their layout. */
export function inArguments(source: string, rewrite: (text: string, name: string) => string): string {
  if (!isJson(source)) return rewrite(source, '')
  return replaced(source, [...literalsIn(source)], ({ start, end, name }) => {
    const json = source.slice(start, end)
    const text = json[0] === '"' ? (JSON.parse(json) as string) : json
    const after = rewrite(text, name)
    return after === text ? json : JSON.stringify(after)
  })
}
