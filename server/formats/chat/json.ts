import { parseJson, type Extra } from '@/server/engine/log'

/** Tolerant guards for other programs' JSON. A value of the wrong type reads as absent. */

export type JsonRecord = Readonly<Record<string, unknown>>

export const isRecord = (value: unknown): value is JsonRecord =>
  typeof value === 'object' && value !== null && !Array.isArray(value)

/** The value if it is an object, else an empty one, so that nested fields can be read in a chain. */
export const record = (value: unknown): JsonRecord => (isRecord(value) ? value : {})

export const list = (value: unknown): readonly unknown[] => (Array.isArray(value) ? value : [])

/** The objects in a list. */
export const records = (value: unknown): JsonRecord[] => list(value).filter(isRecord)

export const str = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined)

/** A role or another word from a fixed list, whatever its case, width, padding or full stop. */
export function keyword(value: unknown): string | undefined {
  if (typeof value !== 'string') return undefined
  return /^[a-z_-]*$/.test(value) ? value : value.normalize('NFKC').trim().replace(/\.$/, '').toLowerCase()
}

/** A name or id: a string that is not empty, or a number as text. */
export function label(value: unknown): string | undefined {
  if (typeof value === 'bigint' || Number.isFinite(value)) return String(value)
  return str(value) || undefined
}

/** A finite number, also when it is written as a string or is a 64-bit integer. */
export function num(value: unknown): number | undefined {
  const readable = typeof value === 'bigint' || (typeof value === 'string' && value.trim() !== '')
  const number = readable ? Number(value) : value
  return typeof number === 'number' && Number.isFinite(number) ? number : undefined
}

/** A whole number, zero or more. */
export function count(value: unknown): number | undefined {
  const number = num(value)
  return number !== undefined && number >= 0 && number <= Number.MAX_SAFE_INTEGER
    ? Math.round(number)
    : undefined
}

const ZONELESS = /^\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?$/

/**
 * Milliseconds since 1970, from a date in text or from seconds, milli-, micro- or nanoseconds (told apart by
 * size). A time with no zone is read as UTC, so that a file imports the same everywhere.
 */
export function timestamp(value: unknown): number | undefined {
  if (value instanceof Date) return num(value.getTime())
  if (typeof value === 'string' && value.length === 24 && value.endsWith('Z')) return num(Date.parse(value))
  const number = num(value)
  if (number === undefined) {
    const date = str(value) ?? ''
    return num(Date.parse(ZONELESS.test(date) ? `${date.replace(' ', 'T')}Z` : date))
  }
  if (number <= 0) return undefined
  if (number < 1e11) return Math.round(number * 1e3)
  if (number < 1e14) return Math.round(number)
  return Math.round(number / (number < 1e17 ? 1e3 : 1e6))
}

/** The value that a string of JSON holds. Any other value, or a string that is not JSON, comes back as it is. */
export function parsed(value: unknown): unknown {
  if (typeof value !== 'string' || !/^\s*[[{]/.test(value)) return value
  try {
    return parseJson(value)
  } catch {
    return value
  }
}

/** Parquet gives 64-bit integers, which `JSON.stringify` refuses. A replacer would slow every other value down. */
export function jsonOf(value: unknown): string {
  try {
    return JSON.stringify(value)
  } catch {
    return JSON.stringify(value, (_key, field) => (typeof field === 'bigint' ? Number(field) : field))
  }
}

/** A string as it is, and any other value as JSON. Null is empty. */
export function sourceText(value: unknown): string {
  if (value === undefined || value === null) return ''
  return str(value) ?? jsonOf(value)
}

/** The fields of a record that were not read, for `extra`. Nulls are left out; undefined if none is left. */
export function unread(source: JsonRecord, readKeys: readonly string[]): Extra | undefined {
  let fields: Extra | undefined
  for (const key in source) {
    const value = source[key]
    if (value == null || readKeys.includes(key)) continue
    // Assigning to that key would set the prototype.
    if (key === '__proto__') fields = { ...fields, [key]: value }
    else (fields ??= {})[key] = value
  }
  return fields
}

/** The same object without its undefined fields. */
export function defined<T extends object>(value: T): T {
  // Assigning to that key would set the prototype.
  if (Object.hasOwn(value, '__proto__'))
    return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== undefined)) as T
  const kept = {} as T
  for (const key in value) if (value[key] !== undefined) kept[key] = value[key]
  return kept
}
