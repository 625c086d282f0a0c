import { gunzipSync, gzipSync, type ZlibOptions } from 'node:zlib'
import { z } from 'zod'
import { messageOf, UserError } from '@/server/common/control'

/** A stored value that is not what its column holds. */
class DamagedValue extends UserError {}

/** Reads one column of JSON. `row` is the row's key, for the message of a `DamagedValue`. */
export interface ColumnCodec<T> {
  /** Text is JSON, and bytes are gzipped JSON. */
  read(stored: string | Uint8Array, row: string): T
}

/** Most values are short, and zlib spends longer on clearing its full tables than on them. */
function deflateOptions(length: number): ZlibOptions {
  const windowBits = Math.min(15, Math.max(10, Math.ceil(Math.log2(length + 262))))
  return { level: 2, windowBits, memLevel: windowBits - 7, chunkSize: Math.min(length + 64, 1 << 16) }
}

/** Copied, since zlib's result is a view of a larger buffer. */
export const packJson = (json: string): Uint8Array =>
  new Uint8Array(gzipSync(json, deflateOptions(json.length)))

/** Most runs have no metadata and no finding. */
const EMPTY = new Map(['null', '[]'].map((json) => [json, packJson(json)]))

/** The form in which a `Bytes` column holds JSON. */
export function pack(value: unknown): Uint8Array {
  const json = JSON.stringify(value)
  return (json.length <= 4 && EMPTY.get(json)) || packJson(json)
}

/**
 * The codec of a column such as `Grade.body`. The schema only checks: the value is given as it was stored, with the
 * order of its keys and with fields that the schema does not name. So its type is the schema's input.
 */
export function columnCodec<Schema extends z.ZodType>(
  column: `${string}.${string}`,
  schema: Schema,
  decompress: (bytes: Uint8Array) => Buffer = gunzipSync,
): ColumnCodec<z.input<Schema>> {
  const damaged = (row: string, reason: string): DamagedValue =>
    new DamagedValue(`The store is damaged at ${column}, row ${row}: ${reason}. Restore it from a backup.`)
  const decode = (stored: string | Uint8Array, row: string): unknown => {
    try {
      return JSON.parse(typeof stored === 'string' ? stored : decompress(stored).toString())
    } catch (error) {
      // The parser's own message quotes the text, which the reader may have no right to see.
      throw damaged(row, error instanceof SyntaxError ? 'it is not JSON' : messageOf(error))
    }
  }
  return {
    read(stored, row) {
      const value = decode(stored, row)
      const [issue] = schema.safeParse(value).error?.issues ?? []
      if (issue) throw damaged(row, [issue.path.join('.'), issue.message].filter(Boolean).join(': '))
      return value as z.input<Schema>
    },
  }
}

/**
 * A schema for a large value that Pleat has worked out, such as a report. It checks the fields that it is given, and
 * takes them as proof of the rest. What people write gets a full schema.
 */
export function outlineOf<T>(fields: { readonly [Field in keyof T]?: z.ZodType }): z.ZodType<T, T> {
  const outline = z.object(fields as z.ZodRawShape)
  return z.custom<T>().superRefine((value, context) => {
    for (const { path, message } of outline.safeParse(value).error?.issues ?? [])
      context.addIssue({ code: 'custom', path, message })
  })
}
