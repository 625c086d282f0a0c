import { LRUCache } from 'lru-cache'
import { endOfMatch } from '@/server/common/literal'
import { decodings, merged } from './decodings'
import { matches, type Found } from './found'
import { issuedKeys } from './issuers'
import { namedValues } from './names'

/** A replay sends the same texts at every call, and a data set repeats them from one example to the next. */
const seen = new LRUCache<string, readonly Found[]>({
  maxSize: 16_000_000,
  sizeCalculation: (_, text) => text.length + 100,
})

type Finder = (text: string) => Iterable<Found>

/** Eight bytes or more. In a process with many patterns, V8 runs out of stack on a long match of `+`, and not of `*`. */
const BASE64_START = /(?<![A-Za-z\d+/])[A-Za-z\d+/]{11}/g
const BASE64_LINE = /[A-Za-z\d+/]*/y
const BASE64_WRAP = /\n[A-Za-z\d+/]{4}/y
const BASE64_PADDING = /={0,2}/y
const WRAPPED_AT = [64, 76]
const PRINTABLE = /^[\t\n\r -~]{8}/

/** Each stretch of Base64, with the further lines that it was wrapped to. */
function* base64In(text: string): Generator<{ index: number; encoded: string }> {
  let end = 0
  for (const { index } of text.matchAll(BASE64_START)) {
    if (index < end) continue
    for (let line = index; ; line = end + 1) {
      end = endOfMatch(BASE64_LINE, text, line)
      if (!WRAPPED_AT.includes(end - line) || endOfMatch(BASE64_WRAP, text, end) < 0) break
    }
    end = endOfMatch(BASE64_PADDING, text, end)
    yield { index, encoded: text.slice(index, end) }
  }
}

/** Base64 that encodes a text with a find in it is taken whole. */
function* inBase64(text: string, find: Finder): Generator<Found> {
  for (const { encoded, index } of base64In(text)) {
    if (!PRINTABLE.test(Buffer.from(encoded.slice(0, 12), 'base64').toString('latin1'))) continue
    const [found] = find(Buffer.from(encoded, 'base64').toString())
    if (found) yield { ...found, value: encoded, start: index, end: index + encoded.length }
  }
}

/** What `find` gives for a text at any level of escaping or in Base64, with its place in the text as it was given. */
export const atEveryLevel = (text: string, find: Finder): Found[] =>
  [...decodings(text)].flatMap(({ text: plain, original }) =>
    [...find(plain), ...inBase64(plain, find)].map((found) => ({ ...found, ...original(found) })),
  )

/** In order, and with no overlap. */
export function credentialsIn(text: string): readonly Found[] {
  if (text.length < 8) return []
  let found = seen.get(text)
  if (!found) {
    found = merged(atEveryLevel(text, (plain) => [...namedValues(plain), ...issuedKeys(plain)]))
    seen.set(text, found)
  }
  return found
}

const EMAIL =
  /(?<![\w\\])(?!git@)[A-Za-z\d][\w.+-]{0,63}@(?:[A-Za-z\d-]{1,63}\.){1,8}(?!(?:png|jpe?g|gif|svg|webp|service)\b)[A-Za-z]{2,24}\b/g

/** The host after a password in a URL is not one. */
export function emailsIn(text: string): Found[] {
  const taken = credentialsIn(text)
  return atEveryLevel(text, (plain) => matches(plain, EMAIL, 'email', 'address')).filter(
    (email) => !taken.some(({ start, end }) => start < email.end && email.start < end),
  )
}
