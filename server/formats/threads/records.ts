import { isUserError } from '@/server/common/control'
import { isRecord, type JsonRecord } from '../chat/json'
import type { SourceFile, Warn } from '../importer'

export interface ObjectRecord {
  readonly value: JsonRecord
  readonly line: number
}

export const NOT_AN_OBJECT = 'Skipped a record that is not an object.'

/** The objects in a file. Any other value is reported and skipped. */
export async function* objectsIn(file: SourceFile, warn?: Warn): AsyncGenerator<ObjectRecord> {
  for await (const { value, line } of file.records(warn)) {
    if (isRecord(value)) yield { value, line }
    else warn?.(NOT_AN_OBJECT, line)
  }
}

/** Warnings about a companion name it, since a bare line number would point into the main file. */
export const warnAbout =
  (companion: SourceFile, warn: Warn): Warn =>
  (message, line) =>
    warn(`${companion.path}${line === undefined ? '' : `, line ${line}`}: ${message}`)

/** The first object in a file. Undefined if it has none, or is not JSON. */
export async function firstObject(file: SourceFile | undefined): Promise<JsonRecord | undefined> {
  if (!file) return undefined
  for await (const { value } of companionObjects(file, () => undefined)) return value
  return undefined
}

/** The objects in a companion. One that cannot be read is reported, and does not fail the run. */
export async function* companionObjects(file: SourceFile, warn: Warn): AsyncGenerator<ObjectRecord> {
  try {
    yield* objectsIn(file, warnAbout(file, warn))
  } catch (error) {
    if (!isUserError(error)) throw error
    warnAbout(file, warn)(error.message)
  }
}
