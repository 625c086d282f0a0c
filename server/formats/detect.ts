import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import { valueAt } from './chat/columns'
import { record } from './chat/json'
import type { FileSample, Importer, SessionStore, SourceFile, SourceRecord } from './importer'
import { collect, startsWith } from './input/bytes'
import { isCompressed } from './input/compression'
import { MB } from './input/limits'
import { isParquet } from './input/parquet'
import { headOf } from './input/source-file'
import { isTar } from './input/tar'
import { excerpt } from './input/text'
import { checkUnpackedSize } from './input/unpacked-size'
import { isZip, zipEntryNames } from './input/zip'
import { holdParsed } from './last-parsed'
import { refusalOf } from './refusals'
import { IMPORTERS } from './registry'
import { schemaOf } from './store/rows'
import { isSqlite, withSnapshot } from './store/snapshot'

const HEAD_BYTES = 4096
export const SAMPLE_RECORDS = 100
/** A sample stops at this size, once it has a few records. */
const SAMPLE_BYTES = 2 * MB
const FEW_RECORDS = 5
/** An agent's session is known by its first lines, and there are often thousands of such files. */
const SESSION_RECORDS = 12

const OTHER_BINARIES = [
  ['BZh', 'bzip2 data'],
  ['\xfd7zXZ', 'xz data'],
  ['7z\xbc\xaf', 'a 7-Zip archive'],
  ['Rar!', 'a RAR archive'],
  ['ARROW1', 'an Arrow file'],
  ['%PDF', 'a PDF'],
] as const

export type Detected =
  | { readonly kind: 'log'; readonly importer: Importer }
  | { readonly kind: 'zip' | 'tar' }
  | { readonly kind: 'store'; readonly store: SessionStore }
  /** `damaged`: it begins like JSON, so it may well be a log. */
  | { readonly kind: 'other' | 'damaged'; readonly reason: string }

export const formatsRead = (): string => [...new Set(IMPORTERS.map(({ format }) => format))].join(', ')

/** Refusals come first, since a generic format might take such a file and misread it. */
function claim(sample: FileSample): Detected | undefined {
  const reason = refusalOf(sample)
  if (reason) return { kind: 'other', reason }
  const importer = IMPORTERS.find((each) => each.detect(sample))
  return importer && { kind: 'log', importer }
}

function isSession(sample: FileSample): boolean {
  const found = claim(sample)
  return found?.kind === 'log' && found.importer.folders !== undefined
}

async function detectDatabase(file: SourceFile, head: Uint8Array): Promise<Detected> {
  const tables = await withSnapshot(file, schemaOf)
  const store = IMPORTERS.find((each) => each.store?.tables.every((name) => tables.includes(name)))?.store
  const reason = 'It is a SQLite database, and not that of an agent that Pleat knows.'
  return store ? { kind: 'store', store } : (claim({ head, values: [], tables }) ?? { kind: 'other', reason })
}

async function firstRecords(
  file: SourceFile,
  head: Uint8Array,
): Promise<{ values: unknown[]; fault: string | undefined }> {
  const values: unknown[] = []
  let fault: string | undefined
  let size = 0
  const records = file.records((message, line) => {
    fault ??= line === undefined ? message : `Line ${line}: ${message}`
  })
  const all: SourceRecord[] = []
  for await (const entry of records) {
    all.push(entry)
    values.push(entry.value)
    size += entry.bytes ?? 0
    const isEnough =
      (values.length === SESSION_RECORDS && isSession({ head, values })) ||
      values.length >= SAMPLE_RECORDS ||
      (size > SAMPLE_BYTES && values.length >= FEW_RECORDS)
    if (isEnough) return { values, fault }
  }
  if (fault === undefined) holdParsed(file, all)
  return { values, fault }
}

function describe(value: unknown): string {
  if (Array.isArray(value)) return 'an array'
  if (typeof value !== 'object' || value === null) return `the value ${excerpt(JSON.stringify(value))}`
  const keys = Object.keys(value).map((key) => excerpt(key))
  if (keys.length === 0) return 'an empty object'
  return `an object with the keys ${keys.slice(0, 12).join(', ')}${keys.length > 12 ? ', …' : ''}`
}

/** Tries the importers again, with the messages taken from the column that the user named. */
function claimMapped({ head, values }: FileSample, column: string | undefined): Detected | undefined {
  if (column === undefined) return undefined
  return claim({ head, values: values.map((row) => ({ messages: valueAt(record(row), column) })) })
}

async function detectRecords(
  file: SourceFile,
  head: Uint8Array,
  isJson: boolean,
  messagesColumn: string | undefined,
): Promise<Detected> {
  const { values, fault } = await firstRecords(file, head)
  const claimed =
    values.length > 0 ? (claim({ head, values }) ?? claimMapped({ head, values }, messagesColumn)) : undefined
  if (claimed) return claimed
  if (fault !== undefined && (isJson || values.length === 0)) {
    return { kind: isJson ? 'damaged' : 'other', reason: fault }
  }
  if (values.length === 0) return { kind: 'other', reason: 'The file is empty: it holds no records.' }
  const reason = `Unknown format: its first record is ${describe(values[0])}. Pleat reads ${formatsRead()}.`
  return { kind: 'other', reason }
}

/** Says what a file is, by its content alone. */
export async function detect(file: SourceFile, messagesColumn?: string): Promise<Detected> {
  let head = await collect(file.raw(0, HEAD_BYTES))
  if (isCompressed(head)) {
    await checkUnpackedSize(file)
    head = await headOf(file, HEAD_BYTES)
  }
  if (isTar(head)) return { kind: 'tar' }
  if (isZip(head)) return claim({ head, values: [], entries: await zipEntryNames(file) }) ?? { kind: 'zip' }
  if (isSqlite(head)) return detectDatabase(file, head)
  if (isParquet(head)) return detectRecords(file, head, false, messagesColumn)

  const text = legacyHookDecode(head)
  const isJson = /^\s*(\[\s*)*\{\s*("|$)/.test(text)
  if (!isJson) {
    const claimed = claim({ head, values: [] })
    if (claimed) return claimed
    const known = OTHER_BINARIES.find(([magic]) => startsWith(head, magic))
    if (known || text.includes('\0')) {
      const what = known?.[1] ?? 'binary data, or UTF-16 without a byte-order mark'
      return { kind: 'other', reason: `Not JSON: it is ${what}, which Pleat does not read.` }
    }
    // A README may quote a log, so text before the JSON is passed over only in a file that the user named.
    if (file.foundIn !== undefined && /^\s*[^\s[{]/.test(text)) {
      return { kind: 'other', reason: `Not JSON: it starts with "${excerpt(text)}".` }
    }
  }
  return detectRecords(file, head, isJson || head.length === 0, messagesColumn)
}
